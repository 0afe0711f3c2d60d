// Theory measures the predictions of rmtfeat against simulation and real features, and prints the
// tables of docs/theory.md.
//
//	go run ./bench/theory moments|accuracy|laws|verdicts
//	go run ./bench/theory real DIR/SET/MODEL.npz...
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/features"
)

func main() {
	log.SetFlags(0)
	tables := map[string]func(){
		"moments": moments, "accuracy": accuracy, "laws": laws, "verdicts": verdicts,
		"real": func() { realFeatures(os.Args[2:]) },
	}
	if len(os.Args) < 2 || tables[os.Args[1]] == nil {
		log.Fatal("usage: theory moments|accuracy|laws|verdicts, or theory real DIR/SET/MODEL.npz...")
	}
	tables[os.Args[1]]()
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func analyze(set *features.Set, seed uint64) *analysis.Analysis {
	return must(analysis.Analyze(context.Background(), set, analysis.AnalyzeOptions{Seed: seed}))
}

// header starts a Markdown table.
func header(names ...string) {
	fmt.Printf("\n| %s |\n|%s\n", strings.Join(names, " | "), strings.Repeat("---|", len(names)))
}

// row prints a row of a table. A float64 is a fraction, and is shown in percent.
func row(cells ...any) {
	for _, cell := range cells {
		if fraction, ok := cell.(float64); ok {
			cell = fmt.Sprintf("%.1f", 100*fraction)
		}
		fmt.Print("| ", cell, " ")
	}
	fmt.Println("|")
}

func decimal(value float64) string { return fmt.Sprintf("%.3f", value) }
