package cluster

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
)

// blobs draws white classes of the given sizes, each with its mean at the given distance along its own axis.
func blobs(p int, distance float64, sizes ...int) (*mat.Dense, []int) {
	rng := rand.New(rand.NewPCG(uint64(p), uint64(len(sizes))))
	var data []float64
	var labels []int
	for a, size := range sizes {
		for range size {
			for range p {
				data = append(data, rng.NormFloat64())
			}
			data[len(data)-p+a] += distance
			labels = append(labels, a)
		}
	}
	return mat.NewDense(len(labels), p, data), labels
}

func namedKernel(t *testing.T, spec string, x mat.Matrix) Kernel {
	t.Helper()
	kernel, err := ParseKernel(spec, MeanDistance(x))
	if err != nil {
		t.Fatal(err)
	}
	return kernel
}

func clusterBy(t *testing.T, spec string, x mat.Matrix, k int) *Clustering {
	t.Helper()
	c, err := Spectral(t.Context(), x, namedKernel(t, spec, x), k, 1)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestEveryKernelFindsClearClassesAtAnyScale(t *testing.T) {
	x, labels := blobs(60, 8, 150, 100, 80)
	for _, name := range KernelNames() {
		want := clusterBy(t, name, x, 3).Labels
		if accuracy := Score(labels, want).Accuracy; accuracy < 0.99 {
			t.Errorf("%s: accuracy %g", name, accuracy)
		}
		for _, scale := range []float64{1e-6, 1e6} {
			var scaled mat.Dense
			scaled.Scale(scale, x)
			if !slices.Equal(clusterBy(t, name, &scaled, 3).Labels, want) {
				t.Errorf("%s: other clusters at scale %g", name, scale)
			}
		}
	}
}

func TestAccuracyMatchesTheClosedFormForTwoClasses(t *testing.T) {
	const p, n, s = 400, 1200, 2.0 // s = ‖μ‖² for means ±μ
	x, labels := blobs(p, math.Sqrt(2*s), n/2, n/2)
	zeta := (1 - float64(p)/n/(s*s)) / (1 + 1/s)
	want := distuv.UnitNormal.CDF(math.Sqrt(zeta / (1 - zeta)))
	if got := Score(labels, clusterBy(t, "gaussian", x, 2).Labels).Accuracy; math.Abs(got-want) > 0.025 {
		t.Errorf("accuracy %g, want %g", got, want)
	}
}

func TestLandmarksAgreeWithTheWholeMatrix(t *testing.T) {
	x, _ := blobs(30, 5, 500, 300, 200)
	for _, name := range KernelNames() {
		exact := clusterBy(t, name, x, 3)
		embedding, err := embedByLandmarks(t.Context(), x, namedKernel(t, name, x), 2, 150, 1)
		if err != nil {
			t.Fatal(name, err)
		}
		partition, _ := embedding.Cluster(3, 1)
		if agreement := Score(exact.Labels, partition.Labels).Accuracy; agreement < 0.98 {
			t.Errorf("%s: agreement %g", name, agreement)
		}
		if ratio := embedding.Values[0] / exact.Embedding.Values[0]; name == "linear" && math.Abs(ratio-1) > 1e-6 {
			t.Errorf("landmarks that span the data changed an eigenvalue by a factor of %g", ratio)
		}
	}
}

func TestProposedNumberOfClusters(t *testing.T) {
	for _, c := range []struct {
		p        int
		distance float64
		sizes    []int
	}{
		{100, 0, []int{400}},
		{100, 0, []int{40}},
		{100, 3, []int{200, 200}},
		{3, 12, []int{100, 100, 100}},
		{200, 6, []int{150, 100, 60, 60, 30}},
		{100, 4.5, slices.Repeat([]int{50}, 10)},
	} {
		x, _ := blobs(c.p, c.distance, c.sizes...)
		if got := len(clusterBy(t, "", x, 0).Sizes); got != len(c.sizes) {
			t.Errorf("proposed %d for %v", got, c)
		}
	}
}

func TestDegenerateData(t *testing.T) {
	line := mat.NewDense(6, 2, []float64{0, 0, 0, 0, 1, 2, 1, 2, 5, 10, 5, 10})
	for _, name := range []string{"linear", "gaussian"} {
		for k := 1; k <= 6; k++ {
			c := clusterBy(t, name, line, k)
			if accuracy := Score([]int{0, 0, 1, 1, 2, 2}, c.Labels).Accuracy; len(c.Sizes) != k || k == 3 && accuracy != 1 {
				t.Errorf("%s, k = %d: %v", name, k, c.Labels)
			}
		}
	}
	nan := Kernel{Family: Distance, F: func(float64) float64 { return math.NaN() }}
	flat := Kernel{Family: Distance, F: func(float64) float64 { return 1 }}
	for _, c := range []struct {
		kernel Kernel
		k      int
	}{{nan, 2}, {flat, 2}, {namedKernel(t, "", line), 7}, {namedKernel(t, "", line), -1}} {
		if _, err := Spectral(t.Context(), line, c.kernel, c.k, 0); err == nil {
			t.Errorf("no error for %v", c)
		}
	}
}

func TestCancelling(t *testing.T) {
	x, _ := blobs(5, 1, 100)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, whole := Embed(ctx, x, namedKernel(t, "", x), 2, 0)
	_, landmarks := embedByLandmarks(ctx, x, namedKernel(t, "", x), 2, 20, 0)
	if !errors.Is(whole, context.Canceled) || !errors.Is(landmarks, context.Canceled) {
		t.Error(whole, landmarks)
	}
}

func TestKMeansOnManyPointsWithAnyNumberOfCores(t *testing.T) {
	x, labels := blobs(4, 9, 6000, 4000, 2000, 100)
	run := func(cores int) *Partition {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		partition, _ := KMeans(x, 4, 3)
		return partition
	}
	partition := run(1)
	if !slices.Equal(partition.Labels, labels) {
		t.Errorf("sizes %v", partition.Sizes)
	}
	if !slices.Equal(run(5).Distances, partition.Distances) {
		t.Error("the result depends on the number of cores")
	}
	for c, members := range partition.Members() {
		if typical, stray := members[0], members[len(members)-1]; math.Abs(x.At(typical, c)-9) > 0.6 || partition.Distances[stray] < 9 {
			t.Errorf("cluster %d is not in order of distance", c)
		}
	}
}
