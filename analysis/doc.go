// Package analysis answers the questions that rmtfeat's commands ask, one function for each.
//
// An [Input] names models and images, or feature files. [Analyze] sets random matrix theory beside what the
// features really do, [Rank] chooses among backbones, [Check] compares features with a baseline, and
// [AnalyzeGenerator] compares generated images with real ones. [Fit] makes a classifier, and [Predict] runs it.
//
// Each returns a plain struct that holds every number of its report and encodes as JSON. Accuracies are
// fractions and intervals are 95%. A number that can't be computed is left out, with the reason in words: no
// result holds NaN or an infinity. Package reports renders the results.
package analysis
