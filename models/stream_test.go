package models

import (
	"os"
	"testing"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/corpus"
)

// BenchmarkFileToTensor reads, decodes, resizes and normalises one photo an operation.
func BenchmarkFileToTensor(b *testing.B) {
	folder := os.Getenv("RMTFEAT_PHOTOS")
	if folder == "" {
		folder = corpus.Data(b, "flowers-fullsize")
	}
	items := must(datasets.Open(folder, datasets.Options{})).Items
	stream := must(must(Parse("", colours(1, 3, 224, 224), Options{})).NewStream())
	for i := 0; b.Loop(); i++ {
		stream.Add(must(items[i%len(items)].Image()))
		stream.added = 0
	}
}
