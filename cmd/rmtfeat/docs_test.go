package main

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
	"github.com/rmtfeat/rmtfeat/internal/demo"
	"github.com/rmtfeat/rmtfeat/internal/fashion"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^ *```.*?^ *```|^    [^\n]*$")
	// A command starts a line of code, and stops at a comment, a pipe or a redirection.
	commandLine = regexp.MustCompile(`(?m)^ *(?:[-$] |run: )?(?:[A-Z_]+=\S+ )*rmtfeat ((?:[^#|>;&\n'"]|'[^'\n]*'|"[^"\n]*")*)`)
	shellWord   = regexp.MustCompile(`(?:[^\s'"]|'[^']*'|"[^"]*")+`)
)

// manual returns the text of each page, by its path.
func manual(t *testing.T) map[string]string {
	t.Helper()
	front, _ := filepath.Glob("../../*.md") // The patterns are well formed.
	docs, _ := filepath.Glob("../../docs/*.md")
	pages := map[string]string{}
	for _, page := range slices.Concat(front, docs) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		pages[page] = string(text)
	}
	return pages
}

// documentedCommands returns the arguments of every rmtfeat command in the manual's code and in --help.
func documentedCommands(t *testing.T) (commands [][]string) {
	t.Helper()
	code := examples(rootCommand())
	pages := manual(t)
	for _, page := range slices.Sorted(maps.Keys(pages)) {
		joined := strings.ReplaceAll(pages[page], "\\\n", " ")
		code += strings.Join(codeBlock.FindAllString(joined, -1), "\n") + "\n"
	}
	for _, match := range commandLine.FindAllStringSubmatch(code, -1) {
		args := shellWord.FindAllString(match[1], -1)
		for i := range args {
			args[i] = strings.NewReplacer(`'`, "", `"`, "").Replace(args[i])
		}
		if !slices.ContainsFunc(commands, func(seen []string) bool { return slices.Equal(seen, args) }) {
			commands = append(commands, args)
		}
	}
	return commands
}

func examples(cmd *cobra.Command) string {
	text := cmd.Example + "\n"
	for _, child := range cmd.Commands() {
		text += examples(child)
	}
	return text
}

// TestDocumentedCommands parses each command, and runs it with the demo's assets under the names that it uses.
func TestDocumentedCommands(t *testing.T) {
	commands, photos := documentedCommands(t), t.TempDir()
	if err := writeGarments(photos, fashion.Images().Classes, 6); err != nil {
		t.Fatal(err)
	}
	for _, args := range commands {
		t.Run(strings.Join(args, " "), func(t *testing.T) {
			t.Chdir(t.TempDir())
			t.Setenv("RMTFEAT_CACHE", t.TempDir())
			t.Setenv("HF_HUB_OFFLINE", "1")
			parse(t, args)
			if !notRun.MatchString(strings.Join(args, " ")) {
				succeed(t, stage(t, args, photos)...)
			}
		})
	}
}

// notRun matches the commands that are slow and have scripts of their own, or need what the demo doesn't have.
var notRun = regexp.MustCompile(`^(demo|simulate|gan train)|[$*]|\.csv|\.onnx:|` +
	`--(engine|precision|layer|size|groups|labels|class-map|classes|label-input|min-\w+|preprocess \S+\.json)\b`)

func parse(t *testing.T, args []string) {
	t.Helper()
	root := rootCommand()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	cmd, rest, err := root.Find(args)
	if err != nil {
		t.Fatal(err)
	}
	cmd.InitDefaultHelpFlag()
	if err := cmd.ParseFlags(rest); err != nil {
		t.Fatal(err)
	}
	if err := cmd.ValidateArgs(cmd.Flags().Args()); err != nil {
		t.Fatal(err)
	}
}

func succeed(t *testing.T, args ...string) {
	t.Helper()
	var output bytes.Buffer
	root := rootCommand()
	root.SetArgs(args)
	root.SetOut(&output)
	root.SetErr(&output)
	if code := run(t.Context(), root); code != exitSuccess {
		t.Fatalf("rmtfeat %s: exit code %d\n%s", strings.Join(args, " "), code, &output)
	}
}

// stage makes the files that a command reads. It returns the command, pointed at photos and at a small size.
func stage(t *testing.T, args []string, photos string) []string {
	t.Helper()
	write := func(path string, model []byte) {
		if strings.HasSuffix(path, "/") {
			path += "model.onnx"
		}
		if err := atomicfile.WriteBytes(path, model); err != nil {
			t.Fatal(err)
		}
	}
	staged := slices.Clone(args)
	for i := 1; i < len(args); i++ {
		switch before, arg := args[i-1], args[i]; before {
		case "--model", "inspect":
			write(arg, demo.Backbone) // A local file wins over the hub.
		case "lipschitz":
			write(arg, demo.Generator)
		case "--generator", "sample":
			write(arg, demo.Generator)
			staged = append(staged, "--per-class=8")
		case "--data":
			staged[i] = photos
		case "--features":
			write("backbone.onnx", demo.Backbone)
			staged[i] = strings.TrimSuffix(arg, ".npz") + ".npz"
			succeed(t, "extract", "--model=backbone.onnx", "--preprocess=unit", "--data", photos, "--out", staged[i])
		}
	}
	if slices.Contains(args, "--data") && !slices.Contains(args, "--model") { // The shortlist would need downloads.
		write("backbone.onnx", demo.Backbone)
		staged = append(staged, "--model=backbone.onnx")
	}
	if args[0] == "check" {
		succeed(t, append(slices.Clone(staged), "--update")...)
	}
	return staged
}
