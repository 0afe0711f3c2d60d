package main

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/rmtfeat/rmtfeat/transfer"
)

// A mixture is Gaussian classes with one covariance.
type mixture struct {
	name                      string
	classes, size, dimensions int
	length                    float64 // of a class mean, in units of the noise in its direction
	decay                     float64 // Dimension j has the variance j^−decay.
	alignment                 float64 // A mean's share of dimension j goes as that variance to the power 1 + alignment.
	tail                      float64 // Class a has a share of the labels that goes as a^−tail.
	wrong                     float64 // the share of the images that are drawn from a class at random, test images too
	group                     int     // images in a group, between which lies half of the variance within a class
}

var grid = []mixture{
	{name: "2 classes, white", classes: 2, size: 200, dimensions: 200, length: 1.5},
	{name: "2 classes, power law", classes: 2, size: 200, dimensions: 300, length: 1.7, decay: 1},
	{name: "5 classes, weak signal", classes: 5, size: 300, dimensions: 300, length: 1.8},
	{name: "10 classes, 32 dimensions", classes: 10, size: 400, dimensions: 32, length: 3},
	{name: "10 classes, white", classes: 10, size: 300, dimensions: 200, length: 3},
	{name: "10 classes, power law", classes: 10, size: 300, dimensions: 400, length: 3.5, decay: 1},
	{name: "10 classes, means in the top directions", classes: 10, size: 300, dimensions: 400, length: 3, decay: 1.2, alignment: 0.5},
	{name: "50 classes of 8, white", classes: 50, size: 400, dimensions: 128, length: 3.5},
	{name: "50 classes of 8, power law", classes: 50, size: 400, dimensions: 128, length: 3.5, decay: 1},
	{name: "250 classes of 4", classes: 250, size: 1000, dimensions: 64, length: 3.6},
	{name: "Tail of 10 classes, 137 to 14", classes: 10, size: 400, dimensions: 128, length: 3, decay: 1, tail: 1},
	{name: "Tail of 20 classes, 155 to 3, white", classes: 20, size: 400, dimensions: 128, length: 3.2, tail: 1.3},
	{name: "Tail of 20 classes, 155 to 3, power law", classes: 20, size: 400, dimensions: 128, length: 3.5, decay: 1, tail: 1.3},
	{name: "Tail of 50 classes, 133 to 3", classes: 50, size: 600, dimensions: 64, length: 3.6, tail: 1},
	{name: "10 classes, 20% random labels", classes: 10, size: 400, dimensions: 128, length: 4, wrong: 0.2},
	{name: "5 classes, 30% random labels, power law", classes: 5, size: 300, dimensions: 256, length: 4, decay: 1, wrong: 0.3},
	{name: "5 classes, 16 groups of 5 each", classes: 5, size: 400, dimensions: 128, length: 2.5, group: 5},
	{name: "10 classes, 6 groups of 8 each, power law", classes: 10, size: 480, dimensions: 64, length: 3, decay: 1, group: 8},
	{name: "No signal, 2 classes", classes: 2, size: 200, dimensions: 100},
	{name: "No signal, 10 classes, power law", classes: 10, size: 300, dimensions: 100, decay: 1},
}

// simulatedTasks draws the class means of the grid from a seed.
func simulatedTasks(seed uint64) (tasks []task) {
	for i, m := range grid {
		p := m.population(rand.New(rand.NewPCG(seed, uint64(i))))
		tasks = append(tasks, task{
			row: m.name, name: fmt.Sprint("simulated ", seed, "/", m.name), size: m.size,
			pilot: func(pilot uint64) transfer.Samples {
				return p.draw(rand.New(rand.NewPCG(seed<<32+pilot, 100)), p.counts(1), max(1, m.group))
			},
			splits: func(times int, use func(train, test transfer.Samples)) {
				random, even := rand.New(rand.NewPCG(seed, 200)), make([]int, m.classes)
				for a := range even {
					even[a] = 3000 / m.classes
				}
				for range max(4, 8/times) {
					use(p.draw(random, p.counts(times), max(1, m.group)), p.draw(random, even, 1))
				}
			},
		})
	}
	return tasks
}

type population struct {
	mixture
	deviations []float64
	means      [][]float64 // over the deviations
}

func (m mixture) population(random *rand.Rand) population {
	p := population{mixture: m}
	for j := range m.dimensions {
		p.deviations = append(p.deviations, math.Pow(float64(j+1), -m.decay/2))
	}
	var square float64
	for range m.classes {
		mean := make([]float64, m.dimensions)
		for j, deviation := range p.deviations {
			mean[j] = random.NormFloat64() * math.Pow(deviation, m.alignment)
		}
		square += floats.Dot(mean, mean) / float64(m.classes)
		p.means = append(p.means, mean)
	}
	for _, mean := range p.means {
		floats.Scale(m.length/math.Sqrt(square), mean)
	}
	return p
}

func (p population) counts(times int) (counts []int) {
	shares := make([]float64, p.classes)
	for a := range shares {
		shares[a] = math.Pow(float64(a+1), -p.tail)
	}
	for _, share := range shares {
		counts = append(counts, times*int(math.Round(float64(p.size)*share/floats.Sum(shares))))
	}
	return counts
}

func (p population) draw(random *rand.Rand, counts []int, group int) (s transfer.Samples) {
	shared, between := make([]float64, p.dimensions), 0.0
	if group > 1 {
		between = 0.5
	}
	for a, count := range counts {
		s.Classes = append(s.Classes, fmt.Sprint(a))
		for i := range count {
			for j := 0; j < len(shared) && group > 1 && i%group == 0; j++ {
				shared[j] = math.Sqrt(between) * random.NormFloat64()
			}
			mean, row := p.means[a], make([]float32, p.dimensions)
			if random.Float64() < p.wrong {
				mean = p.means[random.IntN(p.classes)]
			}
			for j, deviation := range p.deviations {
				row[j] = float32(deviation * (mean[j] + shared[j] + math.Sqrt(1-between)*random.NormFloat64()))
			}
			s.Groups = append(s.Groups, len(s.Rows)-i%group)
			s.Rows = append(s.Rows, row)
			s.Labels = append(s.Labels, a)
		}
	}
	return s
}
