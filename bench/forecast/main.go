// Forecast compares the forecast for 8 times the labels with the accuracy that they give, and prints Markdown tables.
// Each folder is one data set, with a feature file for each backbone.
//
//	go run ./bench/forecast real [flags] FOLDER...
//	go run ./bench/forecast simulated [flags]
//	go run ./bench/forecast fit [flags] FOLDER...
//
// The last finds the constants of [transfer.FittedConstants], from the folders and from simulations of its own.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
	"github.com/rmtfeat/rmtfeat/transfer"
)

var (
	runs = flag.Int("runs", 20, "pilots for each backbone or simulated mixture")
	only = flag.String("only", "", "take the tasks whose names match this expression")
	work = flag.String("work", "forecast-work", "folder that keeps what is slow to compute")

	ctx = context.Background()
)

// A task is a source of pilots, whose learning curve can be measured.
type task struct {
	row, name string // Tasks of one row are summed up together.
	size      int    // of a pilot
	pilot     func(seed uint64) transfer.Samples
	// splits calls use with training sets of this many times a pilot's size, and test sets that share no group with them.
	splits func(times int, use func(train, test transfer.Samples))
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: forecast real|simulated|fit [flags] [FOLDER...]")
	}
	stopOn(flag.CommandLine.Parse(os.Args[2:]))
	switch os.Args[1] {
	case "real":
		report(chosen(realTasks(flag.Args())))
	case "simulated":
		report(chosen(simulatedTasks(1)))
	case "fit":
		fit(chosen(tuningTasks(flag.Args())), chosen(simulatedTasks(2)))
	default:
		log.Fatalf("no experiment is named %q", os.Args[1])
	}
}

func chosen(all []task) (tasks []task) {
	for _, t := range all {
		if must(regexp.MatchString(*only, t.name)) {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// A truth is the share of each class, by row, that is taken for each class.
type truth [][]float64

func (t truth) accuracy() (mean float64) {
	for a, row := range t {
		mean += row[a] / float64(len(t))
	}
	return mean
}

func (t task) truth(times int) truth {
	return remember(fmt.Sprint(t.name, " at ", times*t.size), func() (shares truth) {
		totals := map[int]float64{}
		t.splits(times, func(train, test transfer.Samples) {
			for len(shares) < len(train.Classes) {
				shares = append(shares, make([]float64, len(train.Classes)))
			}
			for i, b := range must(must(transfer.Train(ctx, train, 0)).Predict(test.Rows)) {
				shares[test.Labels[i]][b]++
				totals[test.Labels[i]]++
			}
		})
		for a, row := range shares {
			for b := range row {
				row[b] /= totals[a]
			}
		}
		return shares
	})
}

// remember keeps a value in the work folder.
func remember[T any](key string, compute func() T) (value T) {
	path := filepath.Join(*work, key+".json")
	if _, err := os.Stat(path); err != nil {
		stopOn(atomicfile.WriteBytes(path, must(json.Marshal(compute()))))
	}
	stopOn(json.Unmarshal(must(os.ReadFile(path)), &value))
	return value
}

func header(columns ...string) {
	fmt.Printf("| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}

func must[T any](value T, err error) T {
	stopOn(err)
	return value
}

func stopOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
