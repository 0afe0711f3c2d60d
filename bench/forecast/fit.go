package main

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/rmtfeat/rmtfeat/transfer"
)

// A trial is what the constants need of one pilot.
type trial struct {
	transfer.Evidence
	N int // that was forecast for
}

// A row is the trials of one task, with the truth.
type row struct {
	name      string
	trials    []trial
	truth     float64
	tolerance float64 // the bias that counts as 1
}

func (t task) trials(tolerance float64) row {
	return row{t.name, remember(fmt.Sprint(t.name, ", ", *runs, " pilots"), func() (trials []trial) {
		for seed := range uint64(*runs) {
			probe := must(transfer.CrossValidate(ctx, t.pilot(seed), transfer.Options{}))
			trials = append(trials, trial{*probe.Evidence(), transfer.Horizon * probe.Samples})
		}
		return trials
	}), t.truth(transfer.Horizon).accuracy(), tolerance}
}

func (r row) bias(c transfer.ForecastConstants) (bias float64) {
	for _, t := range r.trials {
		bias += (t.Accuracy(t.N, c) - r.truth) / float64(len(r.trials))
	}
	return bias
}

// fit moves one constant at a time while that lowers the sum of the tasks' squared biases, each over its tolerance.
// GainError is the biases that are left, less what chance accounts for, over the gains.
func fit(measured, simulated []task) {
	var rows []row
	for _, t := range measured {
		rows = append(rows, t.trials(0.015))
	}
	for _, t := range simulated {
		rows = append(rows, t.trials(0.03))
	}
	c := transfer.ForecastConstants{Decay: 0.7, Margin: 1.4, Unevenness: 0.2, Elasticity: 0.8}
	loss := func() (sum float64) {
		for _, r := range rows {
			sum += math.Pow(r.bias(c)/r.tolerance, 2)
		}
		return sum
	}
	moves := []struct {
		constant        *float64
		step, low, high float64
	}{{&c.Decay, 0.05, 0, 1}, {&c.Margin, 0.2, 1, 3}, {&c.Unevenness, 0.05, 0, 1}, {&c.Elasticity, 0.05, 0.5, 1}}
	for least, before := loss(), math.Inf(1); least < before; {
		before = least
		for _, m := range moves {
			for _, step := range []float64{m.step, -m.step} {
				kept := *m.constant
				*m.constant = min(max(math.Round(100*(kept+step))/100, m.low), m.high)
				if l := loss(); l < least {
					least = l
					break
				}
				*m.constant = kept
			}
		}
	}

	var squaredBiases, squaredGains float64
	header("task", "truth", "bias")
	for _, r := range rows {
		var forecasts, gains []float64
		for _, e := range r.trials {
			accuracy := e.Accuracy(e.N, c)
			forecasts = append(forecasts, accuracy)
			gains = append(gains, accuracy-e.Now.Accuracy)
		}
		squaredBiases += math.Pow(r.bias(c), 2) - stat.Variance(forecasts, nil)/float64(len(forecasts))
		squaredGains += math.Pow(stat.Mean(gains, nil), 2)
		fmt.Printf("| %s | %.1f%% | %+.1f |\n", r.name, 100*r.truth, 100*r.bias(c))
	}
	c.GainError = math.Ceil(100*math.Sqrt(max(0, squaredBiases)/squaredGains)) / 100
	fmt.Printf("\n%+v\n", c)
}
