package cluster

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// Scores say how well clusters agree with known classes.
type Scores struct {
	Accuracy  float64 // the share of samples in their class's cluster, under the best one-to-one matching
	NMI       float64 // mutual information over the arithmetic mean of the two entropies
	ARI       float64 // the adjusted Rand index: 0 for chance, 1 for agreement
	Confusion [][]int // Confusion[a][c] counts the samples of class a in cluster c
	Class     []int   // the class matched to each cluster, or -1 for a cluster left over
}

// Score compares each sample's cluster with its class; the slices are equally long. Both count
// from 0, and samples of a negative class are left out.
func Score(classes, clusters []int) Scores {
	if len(classes) == 0 || slices.Max(classes) < 0 {
		return Scores{}
	}
	classSizes, clusterSizes := make([]int, slices.Max(classes)+1), make([]int, slices.Max(clusters)+1)
	s := Scores{Confusion: make([][]int, len(classSizes))}
	for a := range s.Confusion {
		s.Confusion[a] = make([]int, len(clusterSizes))
	}
	n := 0
	for i, a := range classes {
		if a >= 0 {
			s.Confusion[a][clusters[i]]++
			classSizes[a]++
			clusterSizes[clusters[i]]++
			n++
		}
	}
	s.Class = bestMatching(s.Confusion)
	matched := 0
	for c, a := range s.Class {
		if a >= 0 {
			matched += s.Confusion[a][c]
		}
	}
	s.Accuracy = float64(matched) / float64(n)

	// Both indices are 0/0 for two trivial partitions, which agree.
	s.NMI, s.ARI = 1, 1
	cells := slices.Concat(s.Confusion...)
	if separate := entropy(classSizes, n) + entropy(clusterSizes, n); separate > 0 {
		s.NMI = max(2*(separate-entropy(cells, n))/separate, 0)
	}
	inClass, inCluster := pairs(classSizes...), pairs(clusterSizes...)
	if chance, most := inClass*inCluster/pairs(n), (inClass+inCluster)/2; most > chance {
		s.ARI = (pairs(cells...) - chance) / (most - chance)
	}
	return s
}

// maxConfusion is the most classes or clusters whose confusion an [Agreement] keeps.
const maxConfusion = 100

// Agreement is [Scores] as a report gives them.
type Agreement struct {
	Accuracy *float64 `json:"accuracy,omitempty"` // Under the best matching of clusters to classes.
	Chance   *float64 `json:"chance,omitempty"`   // The same with the labels shuffled.
	NMI      *float64 `json:"nmi,omitempty"`
	ARI      *float64 `json:"ari,omitempty"`
	// Confusion[class][cluster] counts samples, and agreement lies on its diagonal. It is nil above 100 classes or clusters.
	Confusion [][]int `json:"confusion,omitempty"`
}

// MatchClasses numbers the clusters in the order of the classes that they are matched with, and puts those with
// none last. It returns each cluster's class, or -1, and the scores.
func (p *Partition) MatchClasses(classes []int, seed uint64) (matched []int, agreement Agreement) {
	class := Score(classes, p.Labels).Class
	class = append(class, slices.Repeat([]int{-1}, len(p.Sizes)-len(class))...) // The last clusters may be empty.
	for _, c := range p.sort(func(c, d int) int { return cmp.Compare(uint(class[c]), uint(class[d])) }) {
		matched = append(matched, class[c])
	}
	scores := Score(classes, p.Labels)
	agreement = Agreement{Accuracy: &scores.Accuracy, Chance: new(chanceAccuracy(classes, p.Labels, seed)), NMI: &scores.NMI, ARI: &scores.ARI}
	if max(len(p.Sizes), len(scores.Confusion)) <= maxConfusion {
		agreement.Confusion = scores.Confusion
	}
	return matched, agreement
}

// chanceAccuracy returns the accuracy with the classes shuffled. The best matching puts it above 1/k.
func chanceAccuracy(classes, clusters []int, seed uint64) float64 {
	const maxShuffles, enoughSamples = 5, 10_000 // One shuffle of that many is already precise.
	shuffled, rng := slices.Clone(classes), rand.New(rand.NewPCG(seed, 0xc4a9ce))
	shuffles, sum := max(1, min(maxShuffles, enoughSamples/len(classes))), 0.0
	for range shuffles {
		rng.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
		sum += Score(shuffled, clusters).Accuracy
	}
	return sum / float64(shuffles)
}

// AtChance reports whether an accuracy on n samples is within two standard errors of chance, or below it.
func AtChance(accuracy, chance float64, n int) bool {
	return accuracy-chance <= 2*math.Sqrt(chance*(1-chance)/float64(n))
}

func entropy(counts []int, n int) (sum float64) {
	for _, count := range counts {
		if share := float64(count) / float64(n); count > 0 {
			sum -= share * math.Log(share)
		}
	}
	return sum
}

// pairs counts the pairs within groups of the given sizes.
func pairs(sizes ...int) (sum float64) {
	for _, size := range sizes {
		sum += float64(size) * float64(size-1) / 2
	}
	return sum
}

// bestMatching returns the row matched to each column, or -1, so that the matched gains have the
// largest sum. It is the Hungarian method: each row in turn enters along a shortest augmenting path.
func bestMatching(gain [][]int) []int {
	rows, columns := len(gain), len(gain[0])
	width := max(rows, columns) // columns past the real ones take the rows left over, for no gain
	start := width              // one more holds the entering row
	gain = slices.Clone(gain)
	for i, row := range gain {
		gain[i] = slices.Concat(row, make([]int, width-columns))
	}
	rowOf := slices.Repeat([]int{-1}, width+1)
	rowPrice, columnPrice, from := make([]int, rows), make([]int, width+1), make([]int, width)
	for entering := range rows {
		rowOf[start] = entering
		slack, reached := slices.Repeat([]int{math.MaxInt}, width+1), make([]bool, width+1)
		column := start
		for rowOf[column] >= 0 {
			reached[column] = true
			row, next := rowOf[column], start
			for c := range width {
				if reached[c] {
					continue
				}
				if cost := -rowPrice[row] - columnPrice[c] - gain[row][c]; cost < slack[c] {
					slack[c], from[c] = cost, column
				}
				if slack[c] < slack[next] {
					next = c
				}
			}
			step := slack[next]
			for c, done := range reached {
				if done {
					rowPrice[rowOf[c]] += step
					columnPrice[c] -= step
				} else {
					slack[c] -= step
				}
			}
			column = next
		}
		for ; column != start; column = from[column] {
			rowOf[column] = rowOf[from[column]]
		}
	}
	return rowOf[:columns]
}
