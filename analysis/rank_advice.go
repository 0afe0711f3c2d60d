package analysis

import (
	"fmt"

	"github.com/rmtfeat/rmtfeat/internal/words"
)

// muchCheaper is how many times faster or smaller a candidate must be to be preferred in a tie.
const muchCheaper = 2

// recommend marks one candidate, and says why in a sentence.
func (r *Ranking) recommend() {
	best := &r.Ranking[0]
	best.TiedWithBest = true
	if best.Probe == nil {
		best.Recommended = true
		r.Recommendation = best.Name + " has the highest effective rank, but without labels that is weak evidence."
		return
	}
	score := words.Percent(r.Expected.Accuracy) + " accuracy"
	if r.Expected.N > best.Samples {
		score = "a forecast " + score
	}
	if r.Expected.N != best.Samples {
		score += " with " + words.Count(r.Expected.N) + " labels"
	}
	var tied []string
	cheapest, saving, how := best, 0.0, ""
	for i := range r.Ranking[1:] {
		if c := &r.Ranking[i+1]; c.TiedWithBest {
			tied = append(tied, c.Name)
			if times, way := c.saving(best); times >= muchCheaper && times > saving {
				cheapest, saving, how = c, times, way
			}
		}
	}
	cheapest.Recommended = true
	switch {
	case best.Interval[0] <= best.Chance:
		cheapest.Recommended = false
		r.Recommendation = fmt.Sprintf("No candidate is clearly better than chance (%s): check the labels, or add images.", words.Percent(best.Chance))
	case cheapest != best:
		r.Recommendation = fmt.Sprintf("Use %s: it is %.1f times %s than %s, which scores best (%s), and its gap of %s is within the noise.",
			cheapest.Name, saving, how, best.Name, score, words.Points(max(0, cheapest.Behind.Difference)))
	case len(tied) > 0:
		r.Recommendation = fmt.Sprintf("Use %s (%s), though these images can't separate it from %s.", best.Name, score, words.List(tied))
	case len(r.Ranking) > 1:
		r.Recommendation = fmt.Sprintf("Use %s: it reaches %s, %s ahead of %s.", best.Name, score, words.Points(r.Ranking[1].Behind.Difference), r.Ranking[1].Name)
	default:
		r.Recommendation = fmt.Sprintf("%s, the only candidate, reaches %s.", best.Name, score)
	}
}

// saving returns how many times cheaper c is than other: by speed where both are known, and else by size.
func (c *Candidate) saving(other *Candidate) (times float64, how string) {
	switch {
	case c.ImagesPerSecond > 0 && other.ImagesPerSecond > 0:
		return c.ImagesPerSecond / other.ImagesPerSecond, "faster"
	case c.Parameters > 0:
		return float64(other.Parameters) / float64(c.Parameters), "smaller"
	}
	return 0, ""
}
