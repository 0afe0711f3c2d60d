package gate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// mixture draws white noise in p dimensions, with class a moved by d along axis a.
func mixture(seed uint64, p int, d float64, counts ...int) transfer.Samples {
	random := rand.New(rand.NewPCG(seed, 7))
	var s transfer.Samples
	for a, count := range counts {
		s.Classes = append(s.Classes, fmt.Sprintf("class %d", a))
		for range count {
			row := make([]float32, p)
			for j := range row {
				row[j] = float32(random.NormFloat64())
			}
			row[a%p] += float32(d)
			s.Rows, s.Labels = append(s.Rows, row), append(s.Labels, a)
		}
	}
	return s
}

func even(classes, count int) []int { return slices.Repeat([]int{count}, classes) }

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v ± %v", what, got, want, tolerance)
	}
}

func named(s transfer.Samples, prefix string) snapshot {
	named := snapshot{Samples: s}
	for i := range s.Rows {
		named.keys = append(named.keys, fmt.Sprint(prefix, i))
	}
	named.Names = named.keys
	return named
}

// mapRows returns a copy of s whose rows have been through change.
func (s snapshot) mapRows(change func(i int, row []float32) []float32) snapshot {
	s.Rows = slices.Clone(s.Rows)
	for i, row := range s.Rows {
		s.Rows[i] = change(i, slices.Clone(row))
	}
	return s
}

// mapValues is mapRows for one number at a time.
func (s snapshot) mapValues(change func(j int, x float32) float32) snapshot {
	return s.mapRows(func(_ int, row []float32) []float32 {
		for j, x := range row {
			row[j] = change(j, x)
		}
		return row
	})
}

func (s snapshot) noisy(level float64) snapshot {
	random := rand.New(rand.NewPCG(9, 9))
	return s.mapValues(func(_ int, x float32) float32 { return x + float32(level*random.NormFloat64()) })
}

// rounded adds noise with a relative ℓ₂ error of 0.005, the most that the default precision makes.
func (s snapshot) rounded() snapshot {
	return s.noisy(0.005 * rootMeanSquare(lists.Map(s.Rows, rootSumSquare)) / math.Sqrt(float64(len(s.Rows[0]))))
}

// shifted moves each dimension to the place of another, which is a rotation.
func (s snapshot) shifted() snapshot {
	return s.mapRows(func(_ int, row []float32) []float32 { return append(row[7:], row[:7]...) })
}

// turned rotates the plane of the first two dimensions.
func (s snapshot) turned(angle float64) snapshot {
	sin, cos := math.Sincos(angle)
	return s.mapRows(func(_ int, row []float32) []float32 {
		x, y := float64(row[0]), float64(row[1])
		row[0], row[1] = float32(cos*x-sin*y), float32(sin*x+cos*y)
		return row
	})
}

func (s snapshot) keep(wanted func(i int) bool) snapshot {
	kept := lists.Where(len(s.Rows), wanted)
	return snapshot{s.Subset(kept), lists.Pick(s.keys, kept), s.model}
}

func (s snapshot) plus(t snapshot) snapshot {
	keys := slices.Concat(s.keys, t.keys)
	return snapshot{transfer.Samples{Rows: slices.Concat(s.Rows, t.Rows), Labels: slices.Concat(s.Labels, t.Labels), Classes: t.Classes, Names: keys}, keys, nil}
}

func (s snapshot) inGroupsOf(size int) snapshot {
	s.Groups = nil
	for i := range s.Rows {
		s.Groups = append(s.Groups, i/size)
	}
	return s
}

func (s snapshot) of(m Model) snapshot {
	s.model = &m
	return s
}

func baselineOf(t *testing.T, s snapshot) *Baseline {
	t.Helper()
	b, _, err := newBaseline(t.Context(), s, 0, DefaultLimits())
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// format1Of makes a baseline as the first release did, with other folds than a check deals.
func format1Of(t *testing.T, s snapshot) *Baseline {
	t.Helper()
	b, _, err := newBaseline(t.Context(), s, 1, DefaultLimits())
	if err != nil {
		t.Fatal(err)
	}
	b.ProjectionStep = math.Ldexp(1, math.Ilogb(rootSumSquare(b.Moments.Deviation))-6)
	b.Format, b.Seed, b.Moments, b.Heads, b.Repeated = 1, 0, nil, nil, nil
	all, _ := s.labelledImages()
	projections := randomProjections(all, identityScaling(b.Dimension))
	for _, records := range b.Classes {
		for i, r := range records {
			row, _ := slices.BinarySearch(all.ids, r.id)
			records[i] = record{id: r.id, hit: r.hit, randomProjection: int64(math.Round(projections[row] / b.ProjectionStep))}
		}
	}
	return b
}

// A trial is a check with what it should find.
type trial struct {
	name    string
	today   snapshot
	limits  func(*Limits)
	outcome Outcome
	space   Space  // not asked if empty
	has     string // a test's "name: outcome: reason", or a start of that
}

func sameSpace(l *Limits) { l.SameSpace = true }

func (c trial) run(t *testing.T, b *Baseline) *Verdict {
	t.Helper()
	limits := DefaultLimits()
	if c.limits != nil {
		c.limits(&limits)
	}
	v, err := checkSnapshot(t.Context(), b, c.today, limits)
	if err != nil {
		t.Fatal(c.name, err)
	}
	tests := lists.Map(v.Tests, func(test Test) string { return fmt.Sprintf("%s: %s: %s", test.Name, test.Outcome, test.Reason) })
	has := slices.ContainsFunc(tests, func(test string) bool { return strings.HasPrefix(test, c.has) })
	if v.Outcome != c.outcome || c.space != "" && v.Space != c.space || !has {
		t.Errorf("%s, format %d: %s, %s, %q, %+v", c.name, b.Format, v.Outcome, v.Space, tests, v.Overall)
	}
	return v
}
