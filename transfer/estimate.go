package transfer

// Validate returns an error unless there is a label and a group for each row, and the rows have one length.
func (s Samples) Validate() error { return s.validate() }

// Scorable returns the samples with the label -1 for each class that a probe can't be scored on.
func (s Samples) Scorable() Samples { return s.scorable() }

// ByClass returns the indices of each class's samples.
func (s Samples) ByClass() [][]int { return s.classMembers() }

// ByGroup returns the indices of each group's labelled samples, in order of first appearance.
func (s Samples) ByGroup() [][]int { return s.members() }

// An Estimate is a mean over samples in which every class counts the same.
type Estimate struct {
	Mean     float64
	Variance float64 // of Mean, when whole groups are resampled; never 0
	Draws    float64 // how many independent samples of equal weight the groups are worth, at the least
}

// BalancedMean returns the mean of the class means of values, which has an entry for each sample.
func (s Samples) BalancedMean(values []float64) Estimate {
	e := s.balancedMean(values)
	return Estimate{e.mean, e.cautious(), e.draws}
}

// GainAt forecasts by how much the accuracy would rise with n labels. It is 0 if n is no more than the probe had,
// or if its samples are too few to forecast from.
func (p *Probe) GainAt(n int) float64 {
	if p.curve == nil || n <= p.Samples {
		return 0
	}
	return p.outlook(n).Accuracy - p.curve.at(p.Samples).Accuracy
}
