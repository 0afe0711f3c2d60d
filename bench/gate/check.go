package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/rmtfeat/rmtfeat/gate"
)

const checkImages = 1000

// check makes baselines of 1,000 images, and counts the failures after harmless changes and after
// adding as much noise as costs 4 points.
func check(sets []dataSet) {
	header("data", "trials", "alarms: rounding", "rotation", "fresh sample", "4-point drops caught", "their mean size", "images that flipped")
	row := func(name string, t tally) {
		fmt.Printf("| %s | %d | %.0f | %.0f | %.0f | %.1f%% | %.2f | %.1f%% |\n", name, len(t["caught"]),
			t.sum("rounding"), t.sum("rotation"), t.sum("fresh"), t.percent("caught"), t.percent("drop"), t.percent("flipped"))
	}
	all := tally{}
	for _, d := range sets {
		data := tally{}
		for _, b := range d.backbones {
			one, level := tally{}, remember(b.key+"-noise", b.costlyNoise)
			for seed := range uint64(*runs) {
				b.tryCheck(seed, level, all, data, one)
			}
			if *verbose {
				row(b.key, one)
			}
		}
		row(d.name, data)
	}
	row("all", all)
}

func (b backbone) tryCheck(seed uint64, level float64, tallies ...tally) {
	order, random := b.Order(seed), rand.New(rand.NewPCG(seed, 2))
	images := b.snapshot(order[:checkImages])
	baseline, _, err := gate.NewBaseline(ctx, images, seed)
	stopOn(err)
	run := func(name string, s gate.Snapshot) *gate.Verdict {
		verdict, _, err := gate.Check(ctx, baseline, s, gate.DefaultLimits())
		stopOn(err)
		add(name, indicator(verdict.Outcome == gate.Fail), tallies...)
		return verdict
	}
	changed := func(change func([][]float32) [][]float32) gate.Snapshot {
		s := images
		s.Rows = change(s.Rows)
		return s
	}
	run("rounding", changed(bfloat16))
	run("rotation", changed(func(rows [][]float32) [][]float32 { return rotate(rows, random) }))
	run("fresh", b.snapshot(order[checkImages:2*checkImages]))
	overall := run("caught", changed(func(rows [][]float32) [][]float32 { return addNoise(rows, level, random) })).Overall
	add("drop", -overall.Change, tallies...)
	add("flipped", float64(overall.Lost+overall.Gained)/checkImages, tallies...)
}

func (b backbone) snapshot(images []int) gate.Snapshot {
	s := gate.Snapshot{Samples: b.Subset(images)}
	for _, i := range images {
		s.Keys = append(s.Keys, strconv.Itoa(i))
	}
	return s
}

// costlyNoise finds the level of noise that costs a probe on 1,000 images 4 points on all the others.
func (b backbone) costlyNoise() float64 {
	const draws = 3
	accuracy := func(level float64) (mean float64) {
		for seed := range uint64(draws) {
			order, noisy := b.Order(1<<32+seed), b
			noisy.Rows = addNoise(b.Rows, level, rand.New(rand.NewPCG(seed, 3)))
			mean += noisy.heldOut(order[:checkImages], order[checkImages:]) / draws
		}
		return mean
	}
	clean, level := accuracy(0), 1.0
	for range 4 {
		level *= math.Pow(0.04/max(clean-accuracy(level), 0.004), 0.6) // The cost grows about as level^1.7.
	}
	return level
}

func mapRows(rows [][]float32, change func(row []float32)) [][]float32 {
	changed := make([][]float32, len(rows))
	for i, row := range rows {
		changed[i] = append(changed[i], row...)
		change(changed[i])
	}
	return changed
}

func bfloat16(rows [][]float32) [][]float32 {
	return mapRows(rows, func(row []float32) {
		for j, x := range row {
			row[j] = math.Float32frombits((math.Float32bits(x) + 0x8000) &^ 0xffff)
		}
	})
}

// rotate turns random planes by random angles, enough of them to mix every dimension.
func rotate(rows [][]float32, random *rand.Rand) [][]float32 {
	rows = mapRows(rows, func([]float32) {})
	for range 8 * len(rows[0]) {
		a, b := random.IntN(len(rows[0])), random.IntN(len(rows[0]))
		sin, cos := math.Sincos(2 * math.Pi * random.Float64())
		for i := 0; a != b && i < len(rows); i++ {
			x, y := float64(rows[i][a]), float64(rows[i][b])
			rows[i][a], rows[i][b] = float32(cos*x-sin*y), float32(sin*x+cos*y)
		}
	}
	return rows
}

// addNoise adds white noise whose deviation is level times the features' own.
func addNoise(rows [][]float32, level float64, random *rand.Rand) [][]float32 {
	var variance float64
	column := make([]float64, len(rows))
	for j := range rows[0] {
		for i, row := range rows {
			column[i] = float64(row[j])
		}
		variance += stat.Variance(column, nil) / float64(len(rows[0]))
	}
	return mapRows(rows, func(row []float32) {
		for j := range row {
			row[j] += float32(level * math.Sqrt(variance) * random.NormFloat64())
		}
	})
}
