// Package transfer says how useful features are for a labelled task, in accuracy points.
//
// [CrossValidate] scores a linear probe and forecasts what more labels would buy, and [Train] returns that probe as a
// [Classifier]. A [Race] ranks several candidates on the same images, and [Recommend] chooses among them.
// [Fit] returns a [Pipeline], which is written as an ONNX file that a [Predictor] runs.
//
// The probe is ridge regression on one-hot labels, with the same total weight for each class. It gives a
// sample x the class with the largest (x − x̄)ᵀβ. Accuracies are balanced (the mean recall) and intervals are 95%.
//
// A function returns as soon as its context ends. Its current matrix operation then finishes in the background, and may
// still read the samples.
package transfer
