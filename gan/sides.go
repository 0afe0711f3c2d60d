package gan

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/collect"
	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/rmt"
)

const (
	maxSideSamples, maxSideClasses  = 1000, 50
	maxPictures, maxPicturedClasses = 40, 10
	eigenvectorsPerSide             = 3
)

// sides draws equal samples of each population and of the generated features' twin, and measures each in the same way.
func sides(ctx context.Context, genuine, generated population, classes []classRows, kernel string, seed uint64) ([]Side, error) {
	available := func(class classRows) int {
		if genuine.set == nil {
			return len(class.generated) / 2 // The twin is drawn from more rows than it has.
		}
		return min(len(class.generated)/2, len(class.real))
	}
	classes = lists.Filter(classes, func(class classRows) bool { return available(class) >= 2 })
	if classes = classes[:min(len(classes), maxSideClasses)]; len(classes) == 0 {
		return []Side{}, nil
	}
	var names []string
	var counts, labels, realRows, generatedRows, pool, poolLabels []int
	for label, class := range classes {
		count := min(available(class), maxSideSamples/len(classes))
		names = append(names, class.name)
		counts = append(counts, count)
		labels = append(labels, slices.Repeat([]int{label}, count)...)
		generatedRows = append(generatedRows, class.generated[:count]...)
		realRows = append(realRows, class.real[:min(count, len(class.real))]...)
		drawnFrom := class.generated[:min(len(class.generated), 4*count)]
		pool = append(pool, drawnFrom...)
		poolLabels = append(poolLabels, slices.Repeat([]int{label}, len(drawnFrom))...)
	}
	twin, err := rmt.Twin(generated.matrix(pool), poolLabels, counts, seed)
	if err != nil {
		return nil, err
	}
	var result []Side
	var samples []*mat.Dense
	add := func(name string, x *mat.Dense, pictures []datasets.Thumbnail) {
		result = append(result, Side{Name: name, Classes: names, Counts: counts, Pictures: pictures})
		samples = append(samples, x)
	}
	if genuine.set != nil {
		add("real", genuine.matrix(realRows), genuine.pictures(realRows, counts))
	}
	add("generated", generated.matrix(generatedRows), generated.pictures(generatedRows, counts))
	add("twin", twin, nil)
	result, err = collect.Parallel(ctx, len(result), func(i int) (Side, error) { return observe(ctx, result[i], samples[i], labels, kernel, seed) })
	for i := 1; i < len(result); i++ {
		result[i].alignWith(result[i-1])
	}
	return result, err
}

// observe centres a sample on its own mean, and finds its spectrum and its clusters.
func observe(ctx context.Context, side Side, x *mat.Dense, labels []int, kernelName string, seed uint64) (Side, error) {
	n, p := x.Dims()
	linalg.CentreRows(x, nil)
	gram := linalg.Gram(1/float64(p), x)
	smaller := gram
	if p < n {
		smaller = linalg.Gram(1/float64(p), x.T())
	}
	values, err := linalg.Eigenvalues(smaller)
	if err != nil {
		return side, err
	}
	side.Eigenvalues = collect.Float32s(values[:min(n-1, p)])
	_, vectors, err := linalg.TopEigen(gram, min(eigenvectorsPerSide, n-1, p), seed)
	if err != nil {
		return side, err
	}
	for j := range vectors.RawMatrix().Cols {
		side.Eigenvectors = append(side.Eigenvectors, collect.Float32s(mat.Col(nil, j, vectors)))
	}
	if len(side.Classes) < 2 {
		return side, nil
	}
	kernel, err := cluster.ParseKernel(kernelName, cluster.MeanDistance(x))
	if err != nil {
		return side, err
	}
	// A collapsed generator may leave too few distinct points to cluster. The side then has no score.
	if found, err := cluster.Spectral(ctx, x, kernel, len(side.Classes), seed); err == nil {
		scores := cluster.Score(labels, found.Labels)
		side.Accuracy, side.NMI = &scores.Accuracy, &scores.NMI
	}
	return side, ctx.Err()
}

// alignWith flips the eigenvectors that point away from another side's, so that the two look alike where they are.
func (side Side) alignWith(other Side) {
	for j, vector := range side.Eigenvectors {
		var dot float32
		for i, v := range vector {
			dot += v * other.Eigenvectors[j][i]
		}
		for i := 0; dot < 0 && i < len(vector); i++ {
			vector[i] = -vector[i]
		}
	}
}

// pictures shows the first few rows of each class. The rows are in order of class.
func (p population) pictures(rows, counts []int) (pictures []datasets.Thumbnail) {
	counts = counts[:min(len(counts), maxPicturedClasses)]
	for class, count := range counts {
		for _, row := range rows[:min(count, maxPictures/len(counts))] {
			pictures = append(pictures, p.thumbnail(row, class))
		}
		rows = rows[count:]
	}
	return pictures
}
