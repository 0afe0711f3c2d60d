package analysis

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

const (
	mostOnSide          = 1000 // samples
	picturesOnSide      = 40
	classesPictured     = 10
	eigenvectorsPerSide = 3
)

// sides draws equal samples of each kind and of the generated features' twin, and runs the same things on each.
func (s *study) sides(ctx context.Context, pairs []classPair) ([]Side, error) {
	room := func(p classPair) int {
		if s.real == nil {
			return len(p.generated) / 2 // The twin is drawn from more rows than it has.
		}
		return min(len(p.generated)/2, len(p.real))
	}
	pairs = slices.DeleteFunc(slices.Clone(pairs), func(p classPair) bool { return room(p) < 2 })
	if pairs = pairs[:min(len(pairs), mostClasses)]; len(pairs) == 0 {
		return []Side{}, nil
	}
	var shared Side
	var labels, pool, poolLabels []int
	rows := map[*kind][]int{}
	for label, pair := range pairs {
		count := min(room(pair), mostOnSide/len(pairs))
		shared.Classes, shared.Counts = append(shared.Classes, pair.name), append(shared.Counts, count)
		labels = append(labels, slices.Repeat([]int{label}, count)...)
		rows[s.generated] = append(rows[s.generated], pair.generated[:count]...)
		rows[s.real] = append(rows[s.real], pair.real[:min(count, len(pair.real))]...)
		drawnFrom := pair.generated[:min(len(pair.generated), 4*count)]
		pool, poolLabels = append(pool, drawnFrom...), append(poolLabels, slices.Repeat([]int{label}, len(drawnFrom))...)
	}
	twin, err := cluster.Twin(s.generated.x.rows(pool), poolLabels, shared.Counts, s.Seed)
	if err != nil {
		return nil, err
	}
	kinds := s.kinds()
	sides, err := gather(ctx, len(kinds)+1, func(i int) (Side, error) {
		side := shared
		if i == len(kinds) {
			side.Name = "twin"
			return s.observe(ctx, side, twin, labels)
		}
		side.Name, side.Pictures = kinds[i].name, kinds[i].pictures(rows[kinds[i]], shared.Counts)
		return s.observe(ctx, side, kinds[i].x.rows(rows[kinds[i]]), labels)
	})
	for i := 1; i < len(sides); i++ {
		sides[i].alignWith(sides[i-1])
	}
	return sides, err
}

// observe centres a sample on its own mean, and finds its spectrum and its clusters.
func (s *study) observe(ctx context.Context, side Side, x *mat.Dense, labels []int) (Side, error) {
	n, p := x.Dims()
	centreRows(x)
	gram := linalg.Gram(1/float64(p), x)
	smaller := gram
	if p < n {
		smaller = linalg.Gram(1/float64(p), x.T())
	}
	values, err := linalg.Eigenvalues(smaller)
	if err != nil {
		return side, err
	}
	side.Eigenvalues = narrow(values[:min(n-1, p)])
	_, vectors, err := linalg.TopEigen(gram, min(eigenvectorsPerSide, n-1, p), s.Seed)
	if err != nil {
		return side, err
	}
	for j := range vectors.RawMatrix().Cols {
		side.Eigenvectors = append(side.Eigenvectors, narrow(mat.Col(nil, j, vectors)))
	}
	if len(side.Classes) < 2 {
		return side, nil
	}
	kernel, err := cluster.ParseKernel(s.Kernel, cluster.MeanDistance(x))
	if err != nil {
		return side, err
	}
	// A collapsed generator may leave too few distinct points to cluster. The side then has no score.
	if found, err := cluster.Spectral(ctx, x, kernel, len(side.Classes), s.Seed); err == nil {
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
func (k *kind) pictures(rows, counts []int) (pictures []Thumbnail) {
	counts = counts[:min(len(counts), classesPictured)]
	for class, count := range counts {
		for _, row := range rows[:min(count, picturesOnSide/len(counts))] {
			pictures = append(pictures, k.thumbnail(row, class))
		}
		rows = rows[count:]
	}
	return pictures
}

// thumbnail has no picture if the image can no longer be read.
func (k *kind) thumbnail(row, class int) Thumbnail {
	t := Thumbnail{Path: k.set.Paths[row], Class: class}
	item := k.images.Items[slices.IndexFunc(k.images.Items, func(it datasets.Item) bool { return it.Path == t.Path })]
	if img, err := item.Image(); err == nil {
		t.JPEG = smallJPEG(img, 64)
	}
	return t
}
