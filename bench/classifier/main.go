// Command classifier compares what fit states with what its file does on images that it never saw.
//
//	go run ./bench/classifier [-labels 600] [-choose] BANK
//
// BANK holds SET/MODEL.npz, from "rmtfeat extract --layer auto", with the same models for every set. Each set is halved
// by group. A classifier is fitted to some images of each half and run on the whole other half, and on the other sets.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
	"github.com/rmtfeat/rmtfeat/internal/split"
	"github.com/rmtfeat/rmtfeat/transfer"
)

var (
	labels = flag.Int("labels", 600, "the images to fit to")
	choose = flag.Bool("choose", false, "let fit choose among the models, in place of taking each in turn")
	seed   = flag.Uint64("seed", 0, "halves the sets")
	only   = flag.String("sets", "", "the sets to fit to, with commas between (default all)")
)

// A bank holds features by set and model.
type bank map[string]map[string]*features.Set

// An outcome gathers the results of some classifiers.
type outcome struct {
	stated, untouched, optimism []float64 // by classifier
	ordinary, foreign           []float64 // the shares that it marks
	confidence, right           []float64 // by prediction
}

func main() {
	flag.Parse()
	if err := run(context.Background(), flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, dir string) error {
	b, err := readBank(dir)
	if err != nil {
		return err
	}
	fmt.Println("| set | model | stated | untouched | gap | taken off | ECE | ECE of chance alone | ordinary marked | foreign marked |\n|---|---|---|---|---|---|---|---|---|---|")
	var rows [][]float64
	for _, set := range slices.Sorted(maps.Keys(b)) {
		if *only != "" && !slices.Contains(strings.Split(*only, ","), set) {
			continue
		}
		names, together := slices.Sorted(maps.Keys(b[set])), 1
		if *choose {
			together = len(names)
		}
		for candidates := range slices.Chunk(names, together) {
			o, err := b.measure(ctx, set, candidates)
			if err != nil {
				return fmt.Errorf("%s: %w", set, err)
			}
			rows = append(rows, o.figures())
			printRow(set, strings.Join(candidates, ", "), o.figures())
		}
	}
	means := make([]float64, len(rows[0]))
	for _, row := range rows {
		for j, figure := range row {
			means[j] += figure / float64(len(rows))
		}
	}
	printRow("mean", "", means)
	return nil
}

func readBank(dir string) (bank, error) {
	paths, _ := filepath.Glob(filepath.Join(dir, "*", "*.npz")) // A malformed pattern finds nothing.
	if len(paths) == 0 {
		return nil, fmt.Errorf("%q holds no SET/MODEL.npz", dir)
	}
	b := bank{}
	for _, path := range paths {
		set, err := features.Read(path)
		if err != nil {
			return nil, err
		}
		name := filepath.Base(filepath.Dir(path))
		if b[name] == nil {
			b[name] = map[string]*features.Set{}
		}
		set.Name = strings.TrimSuffix(filepath.Base(path), ".npz")
		set.Model.Name, b[name][set.Name] = set.Name, set
	}
	return b, nil
}

func (b bank) measure(ctx context.Context, set string, candidates []string) (*outcome, error) {
	scratch, remove, err := atomicfile.TempDir("", "rmtfeat-bench-")
	if err != nil {
		return nil, err
	}
	defer remove()
	first, o := b[set][candidates[0]], &outcome{}
	halves := split.Samples{Labels: first.Labels, Groups: first.Groups}.Folds(2, *seed)
	for h, half := range halves {
		pool := first.Subset(half)
		pilot := split.Samples{Labels: pool.Labels, Groups: pool.Groups}.Pilot(*labels, *seed)
		var in analysis.Input
		for _, name := range candidates {
			in.Sets = append(in.Sets, b[set][name].Subset(half).Subset(pilot))
		}
		c, err := analysis.Fit(ctx, in)
		if err != nil {
			return nil, err
		}
		path := filepath.Join(scratch, "head.onnx")
		if err := os.WriteFile(path, c.ONNX, 0o600); err != nil {
			return nil, err
		}
		if err := o.addUntouched(ctx, path, c, b[set][c.Model.Name].Subset(halves[1-h])); err != nil {
			return nil, err
		}
		for other, sets := range b {
			if other == set {
				continue
			}
			in := analysis.Input{Sets: []*features.Set{sets[c.Model.Name]}}
			result, err := analysis.Predict(ctx, path, in, func(transfer.Prediction) error { return nil })
			if err != nil {
				return nil, err
			}
			o.foreign = append(o.foreign, float64(result.Unfamiliar)/float64(result.Samples))
		}
	}
	return o, nil
}

func (o *outcome) addUntouched(ctx context.Context, path string, c *analysis.Classifier, untouched *features.Set) error {
	row := 0
	result, err := analysis.Predict(ctx, path, analysis.Input{Sets: []*features.Set{untouched}}, func(p transfer.Prediction) error {
		o.confidence = append(o.confidence, float64(p.Confidence))
		o.right = append(o.right, indicator(p.Label == untouched.Classes[untouched.Labels[row]]))
		row++
		return nil
	})
	if err != nil {
		return err
	}
	accuracy := result.Score.Accuracy
	o.stated = append(o.stated, c.Accuracy)
	o.untouched = append(o.untouched, accuracy)
	o.optimism = append(o.optimism, c.Optimism)
	o.ordinary = append(o.ordinary, float64(result.Unfamiliar)/float64(result.Samples))
	return nil
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// calibrationError is the mean gap between confidence and accuracy over 15 bins of equal width (Guo et al. 2017).
// Perfect confidences would give the floor on so few images, where each bin's gap is normal.
func (o *outcome) calibrationError() (measured, floor float64) {
	var gaps, variances [15]float64
	for i, confidence := range o.confidence {
		bin := min(len(gaps)-1, int(confidence*float64(len(gaps))))
		gaps[bin] += confidence - o.right[i]
		variances[bin] += confidence * (1 - confidence)
	}
	n := float64(len(o.confidence))
	for bin, gap := range gaps {
		measured += math.Abs(gap) / n
		floor += math.Sqrt(2/math.Pi*variances[bin]) / n
	}
	return measured, floor
}

func (o *outcome) figures() []float64 {
	mean := func(values []float64) float64 { return 100 * stat.Mean(values, nil) }
	measured, floor := o.calibrationError()
	return []float64{
		mean(o.stated), mean(o.untouched), mean(o.stated) - mean(o.untouched), mean(o.optimism),
		measured, floor, mean(o.ordinary), mean(o.foreign),
	}
}

func printRow(set, model string, f []float64) {
	fmt.Printf("| %s | %s | %.1f | %.1f | %+.2f | %.2f | %.3f | %.3f | %.1f%% | %.1f%% |\n", set, model, f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7])
}
