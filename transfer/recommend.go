package transfer

// muchCheaper is how many times faster or smaller a candidate must be to be preferred in a tie.
const muchCheaper = 2

// Cost is what it takes to run a candidate. Each is 0 if it is unknown.
type Cost struct {
	Parameters      int64   `json:"parameters,omitempty"`
	Milliseconds    float64 `json:"milliseconds,omitempty"`      // for one image on one core, without decoding and resizing
	ImagesPerSecond float64 `json:"images_per_second,omitempty"` // on all cores, with resizing
}

// A Reason says why a candidate is recommended, or why none is.
type Reason string

// The reasons of a [Choice].
const (
	Best     Reason = "best"
	Faster   Reason = "faster"    // It ties with the best and is much faster.
	Smaller  Reason = "smaller"   // It ties with the best and is much smaller, and speeds are unknown.
	AtChance Reason = "chance"    // None: even the best is not clearly better than chance.
	NoLabels Reason = "no_labels" // None: no measure without labels orders features better than chance does.
)

// A Choice is the candidate to use.
type Choice struct {
	Candidate int     `json:"-"` // as in [Standing], or -1 for none
	Reason    Reason  `json:"reason"`
	Saving    float64 `json:"saving,omitempty"` // how many times faster or smaller than the best it is
}

// Recommend chooses the best of a race's standings, or a much cheaper one that ties with it and is at most
// [CutMargin] behind. Costs are by candidate,
// and the first standing must not be broken.
func Recommend(standings []Standing, costs []Cost) Choice {
	best := standings[0]
	switch {
	case best.Probe == nil:
		return Choice{Candidate: -1, Reason: NoLabels}
	case best.Probe.Interval[0] <= best.Probe.Chance:
		return Choice{Candidate: -1, Reason: AtChance}
	}
	choice := Choice{Candidate: best.Candidate, Reason: Best}
	for _, s := range standings[1:countRunning(standings)] {
		saving, reason := costs[s.Candidate].saving(costs[best.Candidate])
		// On few images even a poor candidate ties, so the gap must also be known to be small.
		if gap := best.Compare(s); saving >= muchCheaper && saving > choice.Saving && gap.Tied && gap.Interval[1] <= CutMargin {
			choice = Choice{s.Candidate, reason, saving}
		}
	}
	return choice
}

// saving returns how many times cheaper c is than other: by speed where both are known, and else by size.
func (c Cost) saving(other Cost) (float64, Reason) {
	switch {
	case c.Milliseconds > 0 && other.Milliseconds > 0:
		return other.Milliseconds / c.Milliseconds, Faster
	case c.Parameters > 0:
		return float64(other.Parameters) / float64(c.Parameters), Smaller
	}
	return 0, Best
}
