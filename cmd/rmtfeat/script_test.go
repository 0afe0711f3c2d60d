package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// scriptCommands are what the scripts can call besides testscript's own commands. Test files add to them.
var scriptCommands = map[string]func(ts *testscript.TestScript, neg bool, args []string){
	"exits": exitsCommand,
	"json":  jsonCommand,
}

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"rmtfeat": main})
}

// TestScripts runs testdata/script/*.txtar, each offline and with a cache of its own.
func TestScripts(t *testing.T) {
	testscript.Run(t, scriptParams(filepath.Join("testdata", "script")))
}

func scriptParams(dir string) testscript.Params {
	return testscript.Params{
		Dir:                 dir,
		Cmds:                scriptCommands,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("RMTFEAT_CACHE", filepath.Join(env.WorkDir, ".cache"))
			env.Setenv("HF_HUB_OFFLINE", "1")
			env.Values["T"] = env.T()
			return nil
		},
	}
}

// exitsCommand is "exits CODE PROGRAM ARG...": exec, with a given exit code and no crash.
func exitsCommand(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM ARG...")
	}
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
	if regexp.MustCompile(`goroutine \d+|internal error`).MatchString(ts.ReadFile("stderr")) {
		ts.Fatalf("the command crashed")
	}
}

// jsonCommand is "json FILE PATH [OP VALUE]". PATH, such as classes.0.name, must exist in FILE, which may be
// stdout; its last step may be "length". OP is ==, < or >.
func jsonCommand(ts *testscript.TestScript, neg bool, args []string) {
	if len(args) != 2 && len(args) != 4 {
		ts.Fatalf("usage: json FILE PATH [OP VALUE]")
	}
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &value))
	for step := range strings.SplitSeq(args[1], ".") {
		value = jsonChild(value, step)
	}
	holds := value != nil
	if len(args) == 4 {
		number, isNumber := value.(float64)
		bound, err := strconv.ParseFloat(args[3], 64)
		switch args[2] {
		case "==":
			holds = holds && fmt.Sprint(value) == args[3]
		case "<":
			holds = isNumber && err == nil && number < bound
		case ">":
			holds = isNumber && err == nil && number > bound
		default:
			ts.Fatalf("unknown comparison %q", args[2])
		}
	}
	if holds == neg {
		ts.Fatalf("%s is %v", args[1], value)
	}
}

func jsonChild(parent any, step string) any {
	switch parent := parent.(type) {
	case map[string]any:
		return parent[step]
	case []any:
		if step == "length" {
			return float64(len(parent))
		}
		if i, err := strconv.Atoi(step); err == nil && i < len(parent) {
			return parent[i]
		}
	}
	return nil
}
