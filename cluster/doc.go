// Package cluster groups feature vectors by kernel spectral clustering, scores the groups against
// known classes, and predicts that score.
//
// Samples are the rows of x, which is n×p. A [Kernel] gives the n×n matrix K. [Spectral] embeds the
// samples on the k − 1 leading eigenvectors of PKP, with P = I − 11ᵀ/n, and runs [KMeans] on them.
// [CompareKernels] sets its predicted accuracy beside the observed one, on held-out samples.
// The same input and seed give the same result on any number of cores.
package cluster
