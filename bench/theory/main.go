// Theory measures the predictions of rmtfeat against simulation and real features, and prints the
// tables of docs/validation.md.
//
//	go run ./bench/theory moments|accuracy|laws|verdicts
//	go run ./bench/theory [-kernel K] real DIR/SET/MODEL.npz...
package main

import (
	"flag"
	"fmt"
	"log"
	"strings"
)

func main() {
	log.SetFlags(0)
	kernel := flag.String("kernel", "gaussian", "the kernel that clusters real features")
	flag.Parse()
	tables := map[string]func(){
		"moments": moments, "accuracy": accuracy, "laws": laws, "verdicts": verdicts,
		"real": func() { realFeatures(*kernel, flag.Args()[1:]) },
	}
	if tables[flag.Arg(0)] == nil {
		log.Fatal("usage: theory moments|accuracy|laws|verdicts, or theory [-kernel K] real DIR/SET/MODEL.npz...")
	}
	tables[flag.Arg(0)]()
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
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
