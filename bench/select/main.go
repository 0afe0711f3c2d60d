// Select measures how many labels select and fit save, and how honest their estimate of accuracy is. It prints Markdown
// tables. Each argument is a labelled feature file, in a folder named after its data set.
//
//	go run ./bench/select [flags] SET/MODEL.npz...
//
// A trial splits the images by group into a pool and a test set, hides the pool's labels, and reveals those that are
// asked for. It calls what the commands call, [analysis.Select] and [transfer.FitPool].
package main

import (
	"context"
	"flag"
	"log"
	"path/filepath"
	"slices"

	"github.com/rmtfeat/rmtfeat/features"
)

var (
	runs     = flag.Int("runs", 1, "trials for each file")
	poolSize = flag.Int("pool", 2000, "images in a pool, or six budgets if that is more; a third of a set is kept for testing first")
	perClass = flag.Int("labels", 10, "labels a class, on average")
	tailed   = flag.String("long-tailed", "", "also give the data `SET` a pool whose largest class is 20 times its smallest")

	ctx = context.Background()
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("usage: select [flags] SET/MODEL.npz...")
	}
	var names []string
	results := map[string][]result{}
	for file, path := range flag.Args() {
		set, name := must(features.Read(path)), filepath.Base(filepath.Dir(path))
		pools := []string{name}
		if name == *tailed {
			pools = append(pools, name+", long-tailed")
		}
		for _, pool := range pools {
			if !slices.Contains(names, pool) {
				names = append(names, pool)
			}
			for run := range *runs {
				results[pool] = append(results[pool], newTrial(set, pool != name, uint64(file**runs+run)).run())
			}
		}
		log.Print(path)
	}
	printTables(names, results)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
