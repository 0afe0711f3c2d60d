// Package gate tells a real loss of quality in some features from noise, by comparing them with a [Baseline].
package gate
