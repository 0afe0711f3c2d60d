package features

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// mixture draws Gaussian classes with a falling spectrum, whose means are spread by gap.
func mixture(random *rand.Rand, classes, each, dimension int, gap float64) (rows Rows) {
	for class := range classes {
		mean := make([]float64, dimension)
		for j := range mean {
			mean[j] = gap * random.NormFloat64()
		}
		for range each {
			row := make([]float32, dimension)
			for j := range row {
				row[j] = float32((mean[j] + random.NormFloat64()) / math.Sqrt(float64(j+1)))
			}
			rows.Features = append(rows.Features, row)
			rows.Labels = append(rows.Labels, fmt.Sprint("class ", class))
		}
	}
	return rows
}

// oversample repeats each row with noise, and returns the original of each copy.
func oversample(random *rand.Rand, rows Rows, copies func() int, noise float64) (repeated Rows, originals []int) {
	for i, row := range rows.Features {
		for range copies() {
			row := slices.Clone(row)
			for j := range row {
				row[j] += float32(noise * random.NormFloat64())
			}
			repeated.Features = append(repeated.Features, row)
			repeated.Labels = append(repeated.Labels, rows.Labels[i])
			originals = append(originals, i)
		}
	}
	return repeated, originals
}

func mustNew(tb testing.TB, rows Rows) *Set {
	tb.Helper()
	set, err := New(tb.Context(), rows)
	if err != nil {
		tb.Fatal(err)
	}
	return set
}

func TestCopiesOfARowShareAGroup(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct {
		classes, each, dimension, least, most int
		noise                                 float64
	}{
		{10, 20, 256, 9, 9, 0},
		{2, 5, 2, 1, 300, 0},
		{10, 20, 256, 4, 4, 0.002},
		{10, 20, 256, 1, 5, 0.03},
		{4, 30, 256, 3, 3, 0.08}, // As far apart as the features of mirrored and turned pictures.
		{3, 10, 600, 1, 80, 0.002},
		{2, 4, 64, 150, 200, 0.002},
		{5, 600, 32, 1, 4, 0.005},
	} {
		originals := mixture(random, c.classes, c.each, c.dimension, 0)
		rows, want := oversample(random, originals, func() int { return c.least + random.IntN(c.most-c.least+1) }, c.noise)
		if set := mustNew(t, rows); !slices.Equal(set.Groups, want) {
			t.Errorf("%+v: %d groups, want %d; %v", c, slices.Max(set.Groups)+1, len(originals.Features), set.Notes)
		}
	}
}

func TestCopiesInsideTightClassesAreFound(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 1))
	rows, want := oversample(random, mixture(random, 4, 30, 64, 100), func() int { return 3 }, 0.002)
	if set := mustNew(t, rows); !slices.Equal(set.Groups, want) {
		t.Error(set.Groups)
	}
}

func TestHonestRowsStayApart(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 1))
	change := func(rows Rows, edit func(i int, row []float32)) Rows {
		for i, row := range rows.Features {
			edit(i, row)
		}
		return rows
	}
	subclasses := mixture(random, 8, 100, 64, 4)
	for i := range subclasses.Labels {
		subclasses.Labels[i] = fmt.Sprint(i / 400)
	}
	for name, rows := range map[string]Rows{
		"noise":                 mixture(random, 10, 100, 256, 0),
		"tight classes":         mixture(random, 10, 50, 64, 1000),
		"few shots":             mixture(random, 100, 5, 256, 0.9),
		"tiny tight classes":    mixture(random, 100, 3, 64, 100),
		"tight, without labels": {Features: mixture(random, 10, 50, 64, 1000).Features},
		"distinct subclasses":   subclasses,
		"one dimension":         mixture(random, 2, 300, 1, 1),
		"two dimensions":        mixture(random, 3, 500, 2, 1),
		"twenty dimensions":     mixture(random, 3, 500, 20, 1),
		"five dimensions":       mixture(random, 3, 500, 5, 1),
		"one large dimension":   change(mixture(random, 5, 200, 64, 0.3), func(_ int, row []float32) { row[0] *= 1000 }),
		"a wild row": change(mixture(random, 5, 40, 64, 0.3), func(i int, row []float32) {
			if i == 5 {
				row[3] = 1e4
			}
		}),
	} {
		// Chance may give one pair.
		if set := mustNew(t, rows); slices.Max(set.Groups) < set.Len()-2 {
			t.Errorf("%s: %d rows in %d groups", name, set.Len(), slices.Max(set.Groups)+1)
		}
	}
}

func TestOneOversampledRowIsOneGroup(t *testing.T) {
	rows := mixture(rand.New(rand.NewPCG(5, 1)), 5, 40, 64, 0.3)
	for i := range 36 {
		rows.Features[i] = rows.Features[0]
	}
	if groups := mustNew(t, rows).Groups; slices.Max(groups[:36]) != 0 || groups[36] != 1 {
		t.Error(groups)
	}
}

func TestNamesOfVariantsShareAGroup(t *testing.T) {
	hash := func(i int) string { return fmt.Sprintf(".rf.%032x.jpg", i) }
	rows := mixture(rand.New(rand.NewPCG(4, 1)), 2, 6, 64, 0)
	rows.Paths = []string{
		"train/a/1_jpg" + hash(1), "valid/a/1_jpg" + hash(2), "train/a/2_jpg" + hash(3), "a/x.png", "a/x_flipped.png", "a/x_rot90_aug_2.jpg",
		"b/1_jpg" + hash(4), "b/leaf_rot_1.jpg", "b/leaf_rot_2.jpg", "b/y.jpg", "b/y - Copy.jpg", "b/y (1).jpg",
	}
	if got := mustNew(t, rows).Groups; !slices.Equal(got, []int{0, 0, 1, 2, 2, 2, 3, 4, 5, 6, 6, 7}) {
		t.Error(got)
	}
}

func TestClosePairsAreThoseThatGroupsMiss(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 1))
	rows := mixture(random, 2, 100, 256, 0)
	for _, i := range []int{0, 150} {
		for j, v := range rows.Features[i] {
			rows.Features[i+1][j] = v + 0.6*rows.Features[i+1][j]
		}
	}
	set := mustNew(t, rows)
	pairs, err := set.ClosePairs(t.Context())
	groups := set.GroupsWith(pairs)
	if err != nil || len(pairs) != 2 || groups[0] != groups[1] || groups[150] != groups[151] {
		t.Errorf("got %v, %v", pairs, err)
	}
}

func TestNewRefusesBadRows(t *testing.T) {
	good := [][]float32{{1, 2}, {3, 4}}
	for want, rows := range map[string]Rows{
		"no features":          {},
		"row 1 has 1 features": {Features: [][]float32{{1, 2}, {3}}},
		"but 1 labels":         {Features: good, Labels: []string{"a"}},
		"b.jpg hold NaN":       {Features: [][]float32{{1}, {float32(math.Inf(1))}}, Paths: []string{"a.jpg", "b.jpg"}},
		"constant":             {Features: [][]float32{{1}, {1}}},
	} {
		_, err := New(t.Context(), rows)
		wantError(t, err, want)
	}
}

func BenchmarkRowCopies(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			rows := mixture(rand.New(rand.NewPCG(6, 1)), 10, n/10, 512, 0.3)
			for b.Loop() {
				mustNew(b, rows)
			}
		})
	}
}
