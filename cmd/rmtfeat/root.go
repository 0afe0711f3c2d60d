package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// commands builds the subcommands. Each command's file adds its own.
var commands []func() *cobra.Command

func rootCommand() *cobra.Command {
	var threads int
	root := &cobra.Command{
		Use:   "rmtfeat",
		Short: "From a folder of images to a classifier, with pretrained networks",
		Long: `rmtfeat takes a folder of images to a classifier that you can ship, with no Python and no GPU:

  select    Which images should I label?
  rank      Which backbone and layers should I use, and how many labels do I need?
  fit       Can I have that as a classifier, in one ONNX file?
  predict   What does it make of new images?
  analyze   What do these features look like, and does random matrix theory explain them?
  check     Did this change make my features worse?

Exit codes: 0 success, 1 a check failed, 2 anything else.`,
		Example: `  rmtfeat demo
  rmtfeat fit --data photos/ --out classifier.onnx
  rmtfeat predict --model classifier.onnx --data new/ --out predictions.csv
  rmtfeat analyze --model timm/resnet50.a1_in1k --data photos/`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, args []string) error {
			if threads < 0 {
				return fmt.Errorf("--threads is %d: give a positive number, or leave it out to use every core", threads)
			}
			runtime.GOMAXPROCS(threads) // 0 changes nothing.
			return guardOutputs(cmd, args)
		},
	}
	root.PersistentFlags().IntVar(&threads, "threads", 0, "use at most `N` cores (default all)")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	for _, build := range commands {
		root.AddCommand(build())
	}
	return root
}

// release is the version of an archive, which sets it at link time.
var release string

// version is the release, or else the tag or commit that the go command stamped on this binary.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return cmp.Or(info.Main.Version, "(devel)")
	}
	return release
}
