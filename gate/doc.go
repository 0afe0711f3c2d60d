// Package gate tells a real loss of quality in some features from noise.
//
// [NewBaseline] records how a linear probe does on each labelled image, and keeps classifiers, the old heads, that
// can be scored later on images that they were not trained on. [Check] compares later features with that record.
// Its [Verdict] holds figures and reasons, which package reports puts into words.
package gate
