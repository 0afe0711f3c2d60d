// Library does through package analysis what one command does, and prints the seconds that the call took.
//
//	go run ./bench/library [-budget N] [-profile FILE] auto|fit|predict|select MODEL DATA
//
// For predict, MODEL is a file from fit.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime/pprof"
	"time"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/transfer"
)

func main() {
	budget := flag.Int("budget", 10, "how many images to select")
	profile := flag.String("profile", "", "write a CPU profile to this file")
	flag.Parse()
	if *profile != "" {
		file, err := os.Create(*profile)
		check(err)
		check(pprof.StartCPUProfile(file))
		defer pprof.StopCPUProfile()
	}
	began := time.Now()
	check(run(context.Background(), flag.Arg(0), flag.Arg(1), flag.Arg(2), *budget))
	fmt.Printf("%.2f\n", time.Since(began).Seconds())
}

func run(ctx context.Context, job, model, data string, budget int) (err error) {
	in := analysis.Input{Models: []string{model}, Data: data}
	switch job {
	case "auto":
		in.Model.Layer = models.AutoLayer
		_, err = in.LoadOne(ctx, nil)
	case "fit":
		_, err = analysis.Fit(ctx, in)
	case "predict":
		in.Models = nil
		_, err = analysis.Predict(ctx, model, in, func(transfer.Prediction) error { return nil })
	case "select":
		_, err = analysis.Select(ctx, in, budget)
	default:
		err = fmt.Errorf("there is no job %q", job)
	}
	return err
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
