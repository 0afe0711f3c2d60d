package analysis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/memory"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/rmt"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// AnalyzeOptions says how to analyse features. The zero value gives the defaults.
type AnalyzeOptions struct {
	Normalize string // "center" (the default), "l2" or "none".
	Kernel    string // As cluster.ParseKernel reads it; Gaussian by default.
	Clusters  int    // The number of clusters; 0 takes the number of classes or, without labels, proposes one.
	TargetN   int    // A number of labelled images to add to the learning curve.
	Seed      uint64
	// SkipClosePairs leaves out the search for photos of one object, which generated images have no use for.
	SkipClosePairs bool

	// Images and Model, where there are any, supply the thumbnails and what the model saw.
	Images *datasets.Source
	Model  *models.Model

	Progress func(stage string, done, total int)
}

// Validate reports a mistake in the options, so that a caller can find it before extracting any features.
func (o AnalyzeOptions) Validate() error {
	switch {
	case o.Normalize != "" && o.Normalize != "center" && o.Normalize != "l2" && o.Normalize != "none":
		return fmt.Errorf("unknown normalisation %q: use center, l2 or none", o.Normalize)
	case o.Clusters < 0:
		return fmt.Errorf("can't make %d clusters: ask for 1 or more", o.Clusters)
	case o.TargetN < 0:
		return fmt.Errorf("can't forecast for %d labelled images: ask for 1 or more", o.TargetN)
	}
	_, err := cluster.ParseKernel(o.Kernel, 1)
	return err
}

// CheckAnalyzeLimits refuses more classes than a probe takes, and features that can't be analysed in a
// container's memory. It needs only the sizes, so a caller can ask before extracting anything.
func CheckAnalyzeLimits(samples, dimension, classes int) error {
	needed, order := 4*int64(samples)*int64(dimension), int64(min(samples, dimension))
	if err := transfer.CheckLimits(samples, dimension, classes); classes > transfer.MaxClasses {
		return err
	} else if err == nil && classes > 1 { // Past its other limit the probe is only left out.
		needed += 2 * 8 * order * order // A matrix and its eigenvectors.
	}
	return memory.Check(needed, fmt.Sprintf("analysing %d rows of %d features", samples, dimension))
}

// mostClusters bounds the eigenvectors of a clustering, whose memory grows as their square.
const mostClusters = 2000

// An analyzer holds what the stages of one analysis share.
type analyzer struct {
	AnalyzeOptions
	set    *features.Set // with its wild rows pulled in
	result *Analysis

	x      *normalised
	kernel cluster.Kernel
	found  []int // each row's cluster

	split     *split
	rotations []*rotation  // nil when the theory can't be tried
	density   *rmt.Density // of the first rotation's Gram matrix
}

// Analyze sets random matrix theory beside what the features really do. The same features and seed
// give the same result on any number of cores.
func Analyze(ctx context.Context, set *features.Set, options AnalyzeOptions) (*Analysis, error) {
	set = set.Labelled()
	a, err := newAnalyzer(set, options)
	if err != nil {
		return nil, err
	}
	stage := func(path, name string, run func(context.Context) error) { // path is where its part lies in the JSON
		if ctx.Err() != nil {
			return
		}
		if options.Progress != nil {
			options.Progress(name, 0, 0)
		}
		a.omit(path, run(ctx))
	}
	if count := cmp.Or(options.Clusters, len(set.Classes)); count > mostClusters {
		a.omit("clustering", fmt.Errorf("%d clusters are over the limit of %d", count, mostClusters))
	} else {
		stage("clustering", "Clustering", a.cluster)
	}
	// The probe fills the cores that the theory leaves idle. It starts after clustering, which takes the most memory.
	var noProbe, noPairs error
	parallel.For(2, func(i int) {
		if i == 1 {
			if noProbe = a.probe(ctx, set); !options.SkipClosePairs {
				a.result.ClosePairs, noPairs = closePairs(ctx, a.set, a.result.Probe, a.Seed)
			}
			return
		}
		stage("gram", "Estimating moments", a.gram)
		stage("gram.resolvent", "Solving for δ and Ω", a.resolvents)
		stage("kernels", "Predicting the kernels", a.kernels)
		stage("hermite", "Linearising", a.hermite)
		stage("concentration", "Checking concentration", a.concentration)
	})
	stage("seen", "Making thumbnails", a.pictures)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	a.omit("probe", noProbe)
	a.omit("close_pairs", noPairs)
	a.conclude()
	return a.result, nil
}

func newAnalyzer(set *features.Set, options AnalyzeOptions) (*analyzer, error) {
	if err := cmp.Or(options.Validate(), CheckAnalyzeLimits(set.Len(), set.Dimension, len(set.Classes))); err != nil {
		return nil, err
	}
	if options.Clusters > set.Len() {
		return nil, fmt.Errorf("can't make %d clusters of %d images: ask for fewer", options.Clusters, set.Len())
	}
	a := &analyzer{AnalyzeOptions: options, set: set, result: &Analysis{
		Schema: 1, Samples: set.Len(), Dimension: set.Dimension, Seed: options.Seed,
		Normalize: cmp.Or(options.Normalize, "center"), Classes: []ClassCount{}, Omitted: map[string]string{},
		Skipped: append([]datasets.Skip{}, set.Skipped...), Notes: []string{}, InputNotes: set.Notes,
	}}
	for class, count := range set.Counts() {
		a.result.Classes = append(a.result.Classes, ClassCount{set.Classes[class], count})
	}
	if model := set.Model; model != (models.Info{}) {
		a.result.Model = &model
	}
	a.set, a.result.Wildness = clipWild(set)
	var err error
	if a.x, err = normalise(a.set, a.result.Normalize); err != nil {
		return nil, err
	}
	a.kernel, err = cluster.ParseKernel(options.Kernel, a.x.tau)
	return a, err
}

// clipWild returns the set, or a copy of it with its wild rows pulled in as the probe does.
func clipWild(set *features.Set) (*features.Set, transfer.Wildness) {
	samples, wildness := transfer.SamplesOf(set).ClipWild()
	if len(wildness.Wild) == 0 || wildness.WildKept {
		return set, wildness
	}
	clipped := *set
	clipped.Values = slices.Concat(samples.Rows...)
	return &clipped, wildness
}

// omit records why the part at a JSON path is missing, if there is an error, and reports whether there was.
func (a *analyzer) omit(path string, err error) bool {
	if err != nil {
		a.result.Omitted[path] = asSentence(err)
	}
	return err != nil
}

func asSentence(err error) string {
	text := err.Error()
	if text[0] >= 'a' && text[0] <= 'z' {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return text + "."
}

var errNoClasses = errors.New("this needs labels with two classes or more")

// label returns a row's class, or -1 without labels.
func (a *analyzer) label(row int) int {
	if a.set.Labels == nil {
		return -1
	}
	return a.set.Labels[row]
}

// probe takes the set as it was given, so that the probe names its wild rows too.
func (a *analyzer) probe(ctx context.Context, set *features.Set) (err error) {
	if len(set.Classes) < 2 {
		return errNoClasses
	}
	samples, test := transfer.SamplesOf(set), testSplit(set)
	a.result.Probe, err = transfer.CrossValidate(ctx, samples, transfer.Options{Seed: a.Seed, TargetN: a.TargetN, Test: test})
	return err
}
