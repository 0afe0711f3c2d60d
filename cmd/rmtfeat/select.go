package main

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
	"github.com/rmtfeat/rmtfeat/reports"
)

func init() {
	commands = append(commands, selectCommand)
	advisers = append(advisers,
		adviseOn(cluster.ErrBudget, "Give --budget the number of images that you will label, such as 10 for each class."),
		adviseOn(cluster.ErrEmptyPool, "Each image has a label, was picked before, or is a copy or in the group of one that is. Subfolders of --data count as labels."),
	)
}

var (
	toLabelFile   = outputKind{name: "an unfilled list of images", ours: reports.IsBlankToLabel}
	labellingPage = outputKind{name: "a page for labelling", ours: headMatches(regexp.QuoteMeta(reports.LabellingPageMark)), extension: ".html"}
)

func selectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "select --data DIR --budget N --out to-label.csv",
		Short: "Pick the images that are most worth labelling",
		Long: `Select picks the images to label, and writes them as a CSV file with an empty column for the labels. Beside it goes
an offline page on which you can label them with the keyboard. Filled in, the file is one for --labels.

The first round covers the kinds of image that there are. Later ones take the labels so far, and ask about the
images that are still in doubt. One pick in five is random, so that fit can tell how accurate it is.`,
		Example: `  rmtfeat select --data photos/ --budget 100 --out to-label.csv
  rmtfeat select --data photos/ --labels to-label.csv --budget 50 --out next.csv
  rmtfeat fit --data photos/ --labels to-label.csv --labels next.csv --out classifier.onnx`,
	}
	input, flags := addInputFlags(cmd), cmd.Flags()
	flags.Lookup("data").Usage = "the images: a `DIR`, or a CSV manifest"
	flags.Lookup("layer").Usage = "take features from the layer or mixture `NAME` (default auto, which chooses)"
	flags.Lookup("groups").Usage = "pick at most one picture of each object, by a table's column or a `PATTERN` on file names"
	budget := flags.Int("budget", 100, "pick `N` images")
	out := flags.String("out", "to-label.csv", "write the list to `FILE.csv`, and the page to FILE.html")
	asJSON := flags.Bool("json", false, "print the JSON instead of the summary")
	flags.Uint64Var(&input.in.Seed, "seed", 0, "draw the random picks by `N`")
	protect(cmd, "out", toLabelFile, labellingPage)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		in, err := input.input()
		switch {
		case err != nil:
			return err
		case !strings.EqualFold(filepath.Ext(*out), ".csv"):
			return errors.New("give --out the name of a file that ends in .csv")
		case in.Data == "" && len(in.Features)+len(in.Models) == 0:
			return errors.New("give --data, a folder of images, or --features")
		}
		in.Listed = announceClasses(false)
		selection, err := analysis.Select(cmd.Context(), in, *budget)
		if err != nil {
			return err
		}
		if err := guardOutputs(cmd, nil); err != nil { // Labels may have been saved there while the model ran.
			return err
		}
		page, err := writeSelection(selection, *out)
		if err != nil {
			return err
		}
		if err := printResult(cmd, selection, *asJSON); err != nil || *asJSON {
			return err
		}
		if page == "" {
			printf(cmd.OutOrStdout(), "\nWrote %s. Fill in its column label.\n", *out)
		} else {
			printf(cmd.OutOrStdout(), "\nWrote %s and %s. Label the images on that page and put the file that it saves in the list's place,\nor fill in the list itself.\n", *out, page)
		}
		printf(cmd.OutOrStdout(), "Then ask for more, or make the classifier:\n  %s\n  %s\n",
			onSameInput(cmd, "select", nil, "--labels", *out, "--out", nextRoundName(*out)),
			onSameInput(cmd, "fit", nil, "--labels", *out, "--out", "classifier.onnx"))
		return nil
	}
	return cmd
}

// writeSelection returns the path of the page, or "" if there are no pictures to make one of.
func writeSelection(s *analysis.Selection, out string) (page string, err error) {
	var list, html bytes.Buffer
	if err := reports.ToLabel(&list, s); err != nil {
		return "", err
	}
	page = withExtension(out, labellingPage.extension)
	if !slices.ContainsFunc(s.Images, func(image analysis.ToLabel) bool { return image.JPEG != nil }) {
		if labellingPage.ours(page) { // It shows the images of the list that is replaced.
			err = os.Remove(page)
		}
		return "", errors.Join(err, atomicfile.WriteBytes(out, list.Bytes()))
	}
	if err := reports.LabellingPage(&html, s, resolved(out)); err != nil {
		return "", err
	}
	return page, atomicfile.WriteAll(map[string][]byte{out: list.Bytes(), page: html.Bytes()})
}

// nextRoundName returns the first of round-2.csv, round-3.csv and so on that is free beside a list.
func nextRoundName(out string) string {
	for round := 2; ; round++ {
		name := filepath.Join(filepath.Dir(out), "round-"+strconv.Itoa(round)+".csv")
		if _, err := os.Stat(name); err != nil {
			return name
		}
	}
}
