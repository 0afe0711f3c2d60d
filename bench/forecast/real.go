package main

import (
	"fmt"
	"hash/crc32"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/split"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// eachFile passes on the first image of every group of each feature file, so that no test image has a copy in training.
func eachFile(folders []string, use func(set, backbone string, s transfer.Samples)) {
	for _, folder := range folders {
		for _, path := range must(filepath.Glob(filepath.Join(folder, "*.npz"))) {
			s := transfer.SamplesOf(must(features.Read(path)))
			var firsts []int
			for _, group := range s.ByGroup() {
				firsts = append(firsts, group[0])
			}
			s = s.Subset(firsts)
			s.Groups, s.Names = nil, nil
			use(filepath.Base(folder), strings.TrimSuffix(filepath.Base(path), ".npz"), s)
		}
	}
}

// realTasks takes the largest pilots, up to 400, that leave about an eighth of the images to test on.
func realTasks(folders []string) (tasks []task) {
	eachFile(folders, func(set, backbone string, s transfer.Samples) {
		tasks = append(tasks, realTask(set, backbone, s, min(400, len(s.Rows)/9/50*50)))
	})
	return tasks
}

// tuningTasks adds smaller pilots, and a set of many small classes: 200 images of every class of every folder.
func tuningTasks(folders []string) []task {
	tasks := realTasks(folders)
	joined, backbones := map[string]transfer.Samples{}, []string{}
	eachFile(folders, func(set, backbone string, s transfer.Samples) {
		tasks = append(tasks, realTask(set, backbone, s, 150))
		all, seen := joined[backbone]
		if !seen {
			backbones = append(backbones, backbone)
		}
		for a, class := range s.ByClass() {
			for _, i := range class[:min(200, len(class))] {
				all.Rows = append(all.Rows, s.Rows[i])
				all.Labels = append(all.Labels, len(all.Classes))
			}
			all.Classes = append(all.Classes, set+"/"+s.Classes[a])
		}
		joined[backbone] = all
	})
	for _, backbone := range backbones {
		tasks = append(tasks, realTask("joined", backbone, joined[backbone], 200))
	}
	return tasks
}

func realTask(set, backbone string, s transfer.Samples, size int) task {
	// Each backbone has pilots of its own, so that their luck averages out over a set.
	first := uint64(crc32.ChecksumIEEE([]byte(backbone))) << 16
	return task{
		row:   fmt.Sprintf("%s, %d classes, from %d", set, len(s.Classes), size),
		name:  fmt.Sprint(set, "/", backbone, " from ", size),
		size:  size,
		pilot: func(seed uint64) transfer.Samples { return s.Subset(s.Order(first + seed)[:size]) },
		splits: func(times int, use func(train, test transfer.Samples)) {
			spare := len(s.Rows) - times*size
			count := max((len(s.Rows)+spare-1)/spare, 3, 8/times)
			folds := split.Samples{Labels: s.Labels}.Folds(count, 0)
			for f, fold := range folds {
				outside := s.Subset(slices.Concat(slices.Concat(folds[:f], folds[f+1:])...))
				use(outside.Subset(outside.Order(uint64(1000 + f))[:min(times*size, len(outside.Rows))]), s.Subset(fold))
			}
		},
	}
}
