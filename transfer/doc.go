// Package transfer says how useful features are for a labelled task, in accuracy points.
//
// [CrossValidate] scores a linear probe and forecasts what more labels would buy. [Probe.Compare] sets two
// probes side by side on the same images.
//
// The probe is ridge regression on one-hot labels, with the same total weight for each class. It gives a
// sample x the class with the largest (x − x̄)ᵀβ. Accuracies are balanced (the mean recall) and intervals are 95%.
package transfer
