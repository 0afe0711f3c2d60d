package main

import (
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/words"
	"github.com/rmtfeat/rmtfeat/reports"
)

// addDataFlags adds the flags that say how images and their labels are read.
func addDataFlags(cmd *cobra.Command, o *datasets.Options) {
	flags := cmd.Flags()
	flags.StringArrayVar(&o.Labels, "labels", nil, "take the classes from a table `FILE`, or from a pattern on file names; repeat it to add more")
	flags.IntVar(&o.BitDepth, "bit-depth", 0, "16-bit images use `N` bits, from 8 to 16 (default found from the images)")
}

// announceClasses returns a function that prints the classes of what was listed, so that wrong ones are seen before a long run.
// If there are none it may print the command that would give some.
func announceClasses(suggest bool) func(*datasets.Source) {
	previous := ""
	sayOnce := func(line string) {
		if line != previous {
			status.notef("%s", line)
		}
		previous = line
	}
	return func(source *datasets.Source) {
		if len(source.Classes) > 0 {
			sayOnce(reports.ClassNames(source.Classes))
		} else if suggest {
			const most = 3
			suggestions := source.SuggestLabels()
			for _, found := range suggestions[:min(most, len(suggestions))] {
				sayOnce("The folders give no classes. This would put " + words.Plural(found.Images, "image", "images") + " in " + reports.ClassNames(found.Classes))
				status.notef("  %s", shellCommand(slices.Concat(os.Args[1:], []string{"--labels", found.Labels})))
			}
		}
	}
}

var plainArgument = regexp.MustCompile(`^[\pL\d_./:=,+@-]+$`)

// shellCommand spells a call of this program as a shell takes it.
func shellCommand(args []string) string {
	return "rmtfeat " + strings.Join(lists.Map(args, shellArgument), " ")
}

func shellArgument(arg string) string {
	switch {
	case plainArgument.MatchString(arg):
		return arg
	case runtime.GOOS == "windows":
		return `"` + arg + `"`
	}
	return "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
}
