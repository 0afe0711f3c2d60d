package gate

import (
	"slices"

	"github.com/rmtfeat/rmtfeat/transfer"
)

// Outcome is how a check, or one of its tests, came out.
type Outcome string

// The outcomes. A command exits with 0, 1 and 2 for the first three.
const (
	Pass         Outcome = "pass"
	Fail         Outcome = "fail"
	Inconclusive Outcome = "inconclusive" // The data can't tell.
	Updated      Outcome = "updated"      // Nothing was compared: a new baseline was made.
)

// Limits say what [Check] fails on. Accuracies are fractions, and a floor of 0 is no floor.
type Limits struct {
	Tolerance        float64 `json:"tolerance"`       // the largest harmless drop in accuracy
	ClassTolerance   float64 `json:"class_tolerance"` // the same in one class
	MinAccuracy      float64 `json:"min_accuracy"`
	MinClassAccuracy float64 `json:"min_class_accuracy"`
	MinRank          float64 `json:"min_rank"`   // a floor on the effective rank
	SameSpace        bool    `json:"same_space"` // fail whenever a head trained on the old features loses
	Retrain          bool    `json:"retrain"`    // a new head is always trained, so don't fail for the old one by default
}

// DefaultLimits tolerate a drop of 1 point overall and of 5 points in a class.
func DefaultLimits() Limits { return Limits{Tolerance: 0.01, ClassTolerance: 0.05} }

// MaxDetectableDrop is how sensitive the images must be for changed features to pass.
const MaxDetectableDrop = 0.10

// Verdict is the result of [Check].
type Verdict struct {
	Outcome Outcome `json:"outcome"`
	Tests   []Test  `json:"tests"`
	Cause   Cause   `json:"cause,omitempty"` // the likeliest, if a test failed and one is known
	Limits  Limits  `json:"limits"`

	// Overall and Classes compare a probe on today's features with the baseline's, with the worst class first.
	// They are missing when nothing could be compared.
	Overall *Change  `json:"overall,omitempty"`
	Classes []Change `json:"classes"`
	// OldHead is missing if the baseline has no heads, or if they can't read today's features.
	OldHead *OldHead `json:"old_head,omitempty"`
	// Paired says that the images are the baseline's own, and not a fresh sample.
	Paired bool `json:"paired"`
	// Detectable is the smallest drop in accuracy that these images would show four times in five.
	Detectable float64 `json:"detectable"`
	// ImagesNeeded would bring Detectable down to [MaxDetectableDrop]. It is 0 if they are enough.
	ImagesNeeded int `json:"images_needed,omitempty"`

	EffectiveRank Pair          `json:"effective_rank"`
	Dimension     Pair          `json:"dimension"`
	Space         Space         `json:"space"`
	Collapsed     int           `json:"collapsed,omitempty"` // images that newly share their vector with an unrelated image
	Data          DataChanges   `json:"data"`
	ModelChanges  []ModelChange `json:"model_changes,omitempty"`

	Probe          *transfer.Probe `json:"probe"`                    // on all of today's images; nil if they allow none
	BaselineModel  *Model          `json:"baseline_model,omitempty"` // what the baseline was made with
	BaselineFormat int             `json:"baseline_format,omitempty"`
	Headless       bool            `json:"headless,omitempty"` // The baseline has no heads.

	// Updating says that the verdict is on a new baseline, and that nothing was compared.
	Updating bool      `json:"updating,omitempty"`
	Replaced *Replaced `json:"replaced,omitempty"` // the baseline that a new one replaces
}

// Test is one of the things that a check asks.
type Test struct {
	Name    TestName `json:"name"`
	Outcome Outcome  `json:"outcome"`
	Reason  Reason   `json:"reason,omitempty"`
	Message string   `json:"message"` // Package reports writes it.
}

// TestName tells the tests apart.
type TestName string

// The tests, in the order of a verdict.
const (
	AccuracyTest         TestName = "accuracy"
	ClassAccuracyTest    TestName = "accuracy by class"
	OldHeadTest          TestName = "old head"
	SensitivityTest      TestName = "sensitivity"
	RankTest             TestName = "effective rank"
	DistinctVectorsTest  TestName = "distinct vectors"
	NormalisationTest    TestName = "normalisation"
	SameSpaceTest        TestName = "same space"
	MinAccuracyTest      TestName = "minimum accuracy"
	MinClassAccuracyTest TestName = "minimum class accuracy"
	MinRankTest          TestName = "minimum rank"
)

// Reason says why a test came out as it did, where its figures alone don't.
type Reason string

// The reasons for an inconclusive test.
const (
	NoCommonClasses Reason = "no common classes"
	NoSharedImages  Reason = "no shared images"
	TooFewImages    Reason = "too few images"
	TooFewLeft      Reason = "too few images left"
	ClassesGone     Reason = "classes gone"
	ClassThinned    Reason = "class thinned" // A class fell by no more than the loss of its images might cost.
	Regrouped       Reason = "regrouped"
)

// The reasons for a pass in spite of a drop.
const (
	SameFeatures  Reason = "same features" // The images or the scoring changed, and the model did not.
	OtherSpace    Reason = "other space"   // The features are rotated, rescaled or another network's.
	NewHeadGains  Reason = "new head gains"
	AlwaysRetrain Reason = "always retrain"
)

// The reasons for a failure.
const (
	Constant     Reason = "constant" // Every image has the same vector.
	NoGain       Reason = "no gain"
	ExplainsDrop Reason = "explains drop"
	OldHeadLoses Reason = "old head loses"
)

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
	Change    float64           `json:"change"`              // today less the baseline
	Interval  transfer.Interval `json:"interval"`            // of Change
	Allowance float64           `json:"allowance,omitempty"` // the drop that is put down to training on fewer images
	Lost      int               `json:"lost"`                // images that were right and are now wrong
	Gained    int               `json:"gained"`
	P         float64           `json:"p"` // one-sided, for a drop; with Holm's correction for a class
	Failed    bool              `json:"failed"`
}

// OldHead is how a classifier that was trained on the baseline's features does on today's, on held-out images.
// Failed marks a significant drop beyond the tolerance, whether or not the check fails for it.
type OldHead struct {
	Overall Change   `json:"overall"`
	Classes []Change `json:"classes"` // the worst first
	// SmoothedChange is the change in a hit that passes smoothly from 0 to 1 across the boundary between classes.
	// It is less noisy than that of the accuracy, and Overall.P tests it.
	SmoothedChange float64 `json:"smoothed_change"`

	// The other fields need the baseline's own images.

	// Rescaled is Overall after each of today's dimensions has been given the baseline's mean and deviation.
	Rescaled *Change `json:"rescaled,omitempty"`
	// Correlation estimates that of the old features with the rescaled ones. It is near 0 for another network.
	Correlation *float64 `json:"correlation,omitempty"`
	Agreement   *float64 `json:"agreement,omitempty"` // the share of images that get the class that they got
	Flips       int      `json:"flips"`               // the images that don't
	Flipped     []Flip   `json:"flipped"`             // up to 1,000 of them, with those that were right first
}

// A Flip is an image to which the old head gives another class than it did.
type Flip struct {
	Image    string `json:"image"`
	Class    string `json:"class"`
	Baseline string `json:"baseline"`
	Today    string `json:"today"`
}

// Space says whether the vectors themselves are still where they were.
type Space string

// The ways that a feature space can compare with the baseline's.
const (
	Identical Space = "identical" // the same, but for rounding
	Close     Space = "close"     // moved by under a tenth of their spread, at no cost to the old head
	Different Space = "different" // moved further, of another width, or so that the old head loses
	Unknown   Space = "unknown"   // No image is shared with the baseline.
)

// DataChanges says how today's images differ from the baseline's. An edited image is removed and added.
type DataChanges struct {
	Shared         int      `json:"shared"`
	Added          int      `json:"added"`
	Removed        int      `json:"removed"`
	Relabelled     int      `json:"relabelled"`
	AddedClasses   []string `json:"added_classes,omitempty"`
	RemovedClasses []string `json:"removed_classes,omitempty"`
	// Groups is how many groups the compared images formed and form, if that has changed much.
	Groups *Pair `json:"groups,omitempty"`
	// ByRow says that the features don't name their images, which were matched by their position.
	ByRow bool `json:"by_row,omitempty"`
	// Wild names the images that were left out, since their vectors lie far from all others.
	Wild []string `json:"wild,omitempty"`
}

// Any says whether images were added, removed or relabelled.
func (d DataChanges) Any() bool { return d.Added+d.Removed+d.Relabelled > 0 }

// Replaced describes a baseline that a new one takes the place of. Its Format is 0 if it can't be read.
type Replaced struct {
	Format   int     `json:"format"`
	Images   int     `json:"images"`
	Classes  int     `json:"classes"`
	Accuracy float64 `json:"accuracy"`
	Change   float64 `json:"change"` // the new accuracy less this one
	Model    *Model  `json:"model,omitempty"`
}

// First returns the first test with the outcome, or nil.
func (v *Verdict) First(outcome Outcome) *Test {
	if i := slices.IndexFunc(v.Tests, func(t Test) bool { return t.Outcome == outcome }); i >= 0 {
		return &v.Tests[i]
	}
	return nil
}

func (v *Verdict) add(name TestName, outcome Outcome, reason Reason) {
	v.Tests = append(v.Tests, Test{Name: name, Outcome: outcome, Reason: reason})
}

func failIf(failed bool) Outcome {
	if failed {
		return Fail
	}
	return Pass
}
