// Transfer validates the ranking and early dropping on real features, and prints
// Markdown tables. Each folder is one data set, with a feature file for each backbone.
// The experiment on groups simulates its data.
//
//	go run ./bench/transfer ranking|race|layers [flags] FOLDER...
//	go run ./bench/transfer groups -runs 200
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
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/transfer"
)

var (
	runs      = flag.Int("runs", 20, "pilots, races or trials for each data set or backbone")
	pilotSize = flag.Int("pilot", 400, "images in a pilot")
	only      = flag.String("only", "", "take the backbones, or the layouts of groups, whose names match this expression")
	work      = flag.String("work", "transfer-work", "folder of the references: logistic.py's, and those that this program keeps")
	images    = flag.Int("images", 2000, "the most images in a race")
	verbose   = flag.Bool("v", false, "add a row for each backbone")

	ctx = context.Background()
)

// A dataSet is some backbones' features of the same images.
type dataSet struct {
	name      string
	backbones []backbone
	paths     []string
	groups    []int // of near copies
}

type backbone struct {
	transfer.Samples
	name, key string       // key has the data set's name too
	taps      []models.Tap // if its rows hold several
}

func main() {
	log.SetFlags(0)
	experiments := map[string]func([]dataSet){"ranking": ranking, "race": race, "layers": layers, "groups": groups}
	if len(os.Args) < 3 || experiments[os.Args[1]] == nil {
		log.Fatal("usage: transfer ranking|race|layers [flags] FOLDER..., or transfer groups -runs N")
	}
	stopOn(flag.CommandLine.Parse(os.Args[2:]))
	var sets []dataSet
	for _, folder := range flag.Args() {
		sets = append(sets, load(folder))
	}
	experiments[os.Args[1]](sets)
}

// load reads a folder's files, and keeps the images that all of them name.
func load(folder string) dataSet {
	d, seen := dataSet{name: filepath.Base(folder)}, map[string]int{}
	var sets []*features.Set
	for _, path := range must(filepath.Glob(filepath.Join(folder, "*.npz"))) {
		set := must(features.Read(path))
		set.Name, sets = strings.TrimSuffix(filepath.Base(path), ".npz"), append(sets, set)
		for _, image := range set.Paths {
			seen[image]++
		}
	}
	for _, set := range sets {
		b := backbone{transfer.Samples{Classes: set.Classes}, set.Name, d.name + "/" + set.Name, set.Taps}
		d.paths, d.groups = nil, nil
		for i, image := range set.Paths {
			if seen[image] == len(sets) {
				b.Rows, b.Labels = append(b.Rows, set.Row(i)), append(b.Labels, set.Labels[i])
				d.paths, d.groups = append(d.paths, image), append(d.groups, set.Groups[i])
			}
		}
		if len(b.Rows) == 0 || len(d.backbones) > 0 && !slices.Equal(b.Labels, d.backbones[0].Labels) {
			log.Fatalf("%s must name the same images as the other files, in the same order", b.key)
		}
		if must(regexp.MatchString(*only, b.name)) {
			d.backbones = append(d.backbones, b)
		}
	}
	return d
}

// remember keeps a reference that is slow to compute in the work folder.
func remember[T any](key string, compute func() T) T {
	path := filepath.Join(*work, key+".json")
	if _, err := os.Stat(path); err != nil {
		stopOn(atomicfile.WriteBytes(path, must(json.Marshal(compute()))))
	}
	return read[T](path)
}

func read[T any](path string) (value T) {
	stopOn(json.Unmarshal(must(os.ReadFile(path)), &value))
	return value
}

// A tally is named lists of numbers.
type tally map[string][]float64

// add appends a value to a list of each tally.
func add(name string, value float64, tallies ...tally) {
	for _, t := range tallies {
		t[name] = append(t[name], value)
	}
}

func (t tally) sum(name string) (sum float64) {
	for _, value := range t[name] {
		sum += value
	}
	return sum
}

// percent is 100 times a list's mean.
func (t tally) percent(name string) float64 { return 100 * t.sum(name) / float64(len(t[name])) }

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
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
