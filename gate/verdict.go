package gate

import "github.com/rmtfeat/rmtfeat/transfer"

// Outcome is how a check, or one of its tests, came out.
type Outcome string

// The outcomes. A command exits with 0, 1 and 2 for the first three.
const (
	Pass         Outcome = "pass"
	Fail         Outcome = "fail"
	Inconclusive Outcome = "inconclusive" // the data can't tell
	Updated      Outcome = "updated"      // nothing was compared: a new baseline was made
)

// Limits say what [Check] fails on. Accuracies are fractions, and a floor of 0 is no floor.
type Limits struct {
	Tolerance        float64 `json:"tolerance"`       // the largest harmless drop in accuracy
	ClassTolerance   float64 `json:"class_tolerance"` // the same in one class
	MinAccuracy      float64 `json:"min_accuracy"`
	MinClassAccuracy float64 `json:"min_class_accuracy"`
	MinRank          float64 `json:"min_rank"`   // a floor on the effective rank
	SameSpace        bool    `json:"same_space"` // fail if a head or an index built on the old features would break
}

// DefaultLimits tolerate a drop of 1 point overall and of 5 points in a class.
func DefaultLimits() Limits { return Limits{Tolerance: 0.01, ClassTolerance: 0.05} }

// Verdict is the result of [Check].
type Verdict struct {
	Outcome Outcome `json:"outcome"`
	Summary string  `json:"summary"` // the answer, in a sentence or two
	Tests   []Test  `json:"tests"`   // the same names from run to run, for the same limits
	Limits  Limits  `json:"limits"`

	// Overall and Classes compare the probes. They are missing when nothing could be compared.
	Overall *Change  `json:"overall,omitempty"`
	Classes []Change `json:"classes"`
	// Paired says that the images are the baseline's own, and not a fresh sample.
	Paired bool `json:"paired"`
	// Detectable is the smallest drop in accuracy that these images would show four times in five.
	Detectable float64 `json:"detectable"`

	EffectiveRank Pair        `json:"effective_rank"`
	Dimension     Pair        `json:"dimension"`
	Space         Space       `json:"space"`
	Data          DataChanges `json:"data"`
	// Notes are what the user should know even if the check passes: changed images, a moved feature space.
	Notes []string `json:"notes"`
}

// Test is one of the things that a check asks.
type Test struct {
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome"`
	Message string  `json:"message"` // a sentence with the figures
}

// Pair is a number in the baseline and today.
type Pair struct {
	Baseline float64 `json:"baseline"`
	Today    float64 `json:"today"`
}

// Change is what happened to the accuracy, overall or in one class.
type Change struct {
	Name  string `json:"name,omitempty"` // of the class
	Count int    `json:"count"`          // images compared
	Pair
	Change   float64           `json:"change"`   // today less the baseline
	Interval transfer.Interval `json:"interval"` // of Change
	Lost     int               `json:"lost"`     // images that were right and are now wrong
	Gained   int               `json:"gained"`
	P        float64           `json:"p"` // one-sided, for a drop; with Holm's correction for a class
	Failed   bool              `json:"failed"`
}

// Space says whether the vectors themselves are still where they were.
type Space string

// The ways that a feature space can compare with the baseline's.
const (
	Identical Space = "identical" // the same, but for rounding
	Close     Space = "close"     // moved a little, as by lower precision; an old head or index should still work
	Different Space = "different" // rotated, scaled, of another width or from another model
	Unknown   Space = "unknown"   // no image is shared with the baseline
)

// DataChanges says how today's images differ from the baseline's. An edited image is removed and added.
type DataChanges struct {
	Shared         int      `json:"shared"`
	Added          int      `json:"added"`
	Removed        int      `json:"removed"`
	Relabelled     int      `json:"relabelled"`
	AddedClasses   []string `json:"added_classes,omitempty"`
	RemovedClasses []string `json:"removed_classes,omitempty"`
}
