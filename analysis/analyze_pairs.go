package analysis

import (
	"context"
	"errors"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/transfer"
)

const (
	mostPairs = 12 // The pairs that are listed.
	// leastStake is the [ClosePairs.AtStake] from which a second probe is worth its time.
	leastStake = 0.02
)

// ClosePairs describes the pairs of images that share no group, though their features are so close that they may show one object.
type ClosePairs struct {
	Count   int         `json:"count"`
	Images  int         `json:"images"`  // Those in at least one pair.
	Closest []ClosePair `json:"closest"` // At most 12, closest first.
	// AtStake is the part of the probe's accuracy that it earns on images with a partner in their own class.
	AtStake *float64 `json:"at_stake,omitempty"`
	// Accuracy is that of a probe for which each pair shares a fold. It is measured when AtStake is 0.02 or more.
	Accuracy *float64 `json:"accuracy,omitempty"`
}

// ClosePair is one [features.Pair].
type ClosePair struct {
	Images [2]datasets.Thumbnail `json:"images"`
	Ratio  float64               `json:"ratio"`
}

// closePairs describes a set's close pairs, if it has any. The probe, which may be nil, is that of the set as it is.
func closePairs(ctx context.Context, set *features.Set, probe *transfer.Probe, seed uint64) (*ClosePairs, error) {
	pairs, err := set.ClosePairs(ctx)
	if len(pairs) == 0 {
		return nil, err
	}
	samples := transfer.SamplesOf(set)
	thumbnail := func(row int) datasets.Thumbnail {
		if set.Labels == nil {
			return datasets.Thumbnail{Path: samples.Names[row], Class: -1}
		}
		return datasets.Thumbnail{Path: samples.Names[row], Class: set.Labels[row]}
	}
	result, paired := &ClosePairs{Count: len(pairs)}, map[int]bool{}
	for i, pair := range pairs {
		paired[pair.A], paired[pair.B] = true, true
		if i < mostPairs {
			result.Closest = append(result.Closest, ClosePair{[2]datasets.Thumbnail{thumbnail(pair.A), thumbnail(pair.B)}, pair.Ratio})
		}
	}
	if result.Images = len(paired); probe == nil {
		return result, nil
	}
	if result.AtStake = new(accuracyAtStake(set, pairs, probe)); *result.AtStake < leastStake {
		return result, nil
	}
	samples.Groups = set.GroupsWith(pairs)
	grouped, err := transfer.CrossValidate(ctx, samples, transfer.Options{Seed: seed})
	// A class that the pairs make into one group has no score, and the means would then be over different classes.
	if err == nil && len(grouped.Classes) == len(probe.Classes) {
		result.Accuracy = &grouped.Accuracy
	} else if errors.Is(err, transfer.ErrTooFew) {
		err = nil
	}
	return result, err
}

// accuracyAtStake weighs each image as the balanced accuracy does.
func accuracyAtStake(set *features.Set, pairs []features.Pair, probe *transfer.Probe) (stake float64) {
	counts, counted := set.Counts(), map[int]bool{}
	for _, pair := range pairs {
		for _, row := range []int{pair.A, pair.B} {
			if class := set.Labels[row]; !counted[row] && set.Labels[pair.A] == set.Labels[pair.B] && probe.Predicted[row] == class {
				counted[row] = true
				stake += 1 / float64(counts[class]*len(probe.Classes))
			}
		}
	}
	return stake
}
