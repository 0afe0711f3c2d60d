package main

import (
	"github.com/spf13/cobra"

	"github.com/rmtfeat/rmtfeat/datasets"
)

// addDataFlags adds the flags that say how images and their labels are read.
func addDataFlags(cmd *cobra.Command, o *datasets.Options) {
	flags := cmd.Flags()
	flags.StringArrayVar(&o.Labels, "labels", nil, "take the classes from a table `FILE`, or from a pattern on file names; repeat it to add more")
	flags.IntVar(&o.BitDepth, "bit-depth", 0, "16-bit images use `N` bits, from 8 to 16 (default found from the images)")
}
