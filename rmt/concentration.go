package rmt

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

// The checks see this many samples. Fewer in a class say little of its spread, and more cost a larger eigenproblem.
const minCheckedClass, minChecked, maxChecked = 20, 100, 1000

// The limits of the answers are a choice, not a theorem's. "go run ./bench/theory verdicts" shows what they tell apart.
const (
	// Scales that vary by under gaussianScale change no prediction. Past roughScale, the Gaussian density misses
	// by over 0.05 on the tuning sets with fewer samples than dimensions.
	gaussianScale, roughScale = 0.05, 0.4
	// A ratio of 2 between the tail exponents is an exponential tail in place of a Gaussian one.
	gaussianTails, roughTails = 1.2, 1.8
	// Over the root of the sample size, these are what chance alone can add to each measure.
	scaleNoise, tailNoise = 2, 10
)

// The reasons for which features can't be checked.
var (
	ErrTooFewToCheck = errors.New("telling whether features are Gaussian needs 100 images, in classes of 20 or more")
	ErrNoVariation   = errors.New("the features don't vary within a class")
)

// An Answer says whether features behave like a Gaussian mixture.
type Answer string

// The answers, best first.
const (
	Yes     Answer = "yes"
	Roughly Answer = "roughly"
	No      Answer = "no"
)

// A CheckName says what a [GaussianCheck] measures.
type CheckName string

// The checks.
const (
	CheckScale       CheckName = "uneven scales"
	CheckTails       CheckName = "heavy tails"
	CheckSubclusters CheckName = "sub-clusters"
)

// Concentration answers "do these features behave like a Gaussian mixture?".
type Concentration struct {
	Answer  Answer          `json:"answer"`  // The worst of the checks.
	Verdict string          `json:"verdict"` // Package reports writes it.
	Checks  []GaussianCheck `json:"checks"`
	Tails   []Tail          `json:"tails"`
}

// GaussianCheck is one measure of the distance from a Gaussian mixture.
type GaussianCheck struct {
	Name    CheckName `json:"name"`
	Meaning string    `json:"meaning"` // What Value measures, in words. Package reports writes it.
	Value   float64   `json:"value"`
	Yes     float64   `json:"yes"`     // The answer is "yes" up to this value,
	Roughly float64   `json:"roughly"` // and "roughly" up to this one.
	Answer  Answer    `json:"answer"`
}

// CheckConcentration measures how far the samples are from a Gaussian mixture. Each check is the size of an error,
// not a p-value, which any large sample would fail. It splits nothing and takes no seed, so the same samples always
// get the same answer.
func CheckConcentration(samples Samples) (*Concentration, error) {
	classes := samples.LargestClasses(minCheckedClass)
	total := len(slices.Concat(classes...))
	if total < minChecked {
		return nil, ErrTooFewToCheck
	}
	var rows, labels, counts []int
	for a, class := range classes {
		size := min(len(class), max(minCheckedClass, len(class)*maxChecked/total))
		rows = append(rows, class[:size]...)
		labels = append(labels, slices.Repeat([]int{a}, size)...)
		counts = append(counts, size/estimationRatio)
	}
	m, err := Estimate(linalg.PickRows(samples.X, rows), labels, counts)
	if err != nil {
		return nil, err
	}
	if mat.Norm(m.factor, 2) < math.Sqrt(negligible)*mat.Norm(m.means, 2) {
		return nil, ErrNoVariation
	}
	c := &Concentration{Answer: Yes}
	if c.Tails, err = m.tails(); err != nil {
		return nil, err
	}
	noise := 1 / math.Sqrt(float64(len(rows)))
	c.Add(CheckScale, m.WithScales().ScaleSpread(), gaussianScale+scaleNoise*noise, roughScale)
	heaviest := 0.0
	for _, tail := range c.Tails {
		heaviest = max(heaviest, min(tail.ExponentGaussian, gaussianExponent)/tail.Exponent)
	}
	c.Add(CheckTails, heaviest, gaussianTails+tailNoise*noise, roughTails+tailNoise*noise)
	return c, nil
}

// LargestClasses returns the rows of the [MaxClasses] largest classes that have at least minSize.
// Each class's rows are shuffled, always in the same way, so that any start of them is a fair sample.
func (s Samples) LargestClasses(minSize int) [][]int {
	n, _ := s.X.Dims()
	classes := make([][]int, max(len(s.Classes), 1))
	for _, row := range rand.New(rand.NewPCG(0, 0)).Perm(n) {
		if s.Labels == nil {
			classes[0] = append(classes[0], row)
		} else if a := s.Labels[row]; a >= 0 {
			classes[a] = append(classes[a], row)
		}
	}
	classes = slices.DeleteFunc(classes, func(rows []int) bool { return len(rows) < minSize })
	slices.SortStableFunc(classes, func(a, b []int) int { return len(b) - len(a) })
	return classes[:min(len(classes), MaxClasses)]
}

// Add records a check whose answer is yes up to one value and roughly up to another.
func (c *Concentration) Add(name CheckName, value, yes, roughly float64) {
	answer := No
	switch {
	case value <= yes:
		answer = Yes
	case value <= roughly:
		answer = Roughly
	}
	c.Checks = append(c.Checks, GaussianCheck{Name: name, Value: value, Yes: yes, Roughly: roughly, Answer: answer})
	if c.Answer == Yes || answer == No {
		c.Answer = answer
	}
}
