package transfer

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"math/bits"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/models"
)

// classifierFormat is raised when a release writes a file that an earlier one would misread.
const classifierFormat = 1

// About is what a classifier's file says of itself. Files keep it, so its keys can't change.
type About struct {
	Format   int      `json:"format"`
	Accuracy float64  `json:"accuracy,omitzero"` // absent if no labelled image was a fair sample
	Interval Interval `json:"interval"`
	Model    string   `json:"model,omitempty"`
	Revision string   `json:"revision,omitempty"`
	Licence  string   `json:"licence,omitempty"`
	Layers   string   `json:"layers,omitempty"` // a tap or a mixture
	Input    Origin   `json:"input"`
	BitDepth int      `json:"bit_depth,omitempty"` // as in [features.Set]
	// Trained is a Bloom filter with one hash and a byte for each training image. One other image in eight matches it too,
	// so it shows that many images were trained on, but not that any one was.
	Trained []byte `json:"trained"`
}

// An Origin is what decides the features that a head reads. Of features from elsewhere only the dimension is known.
type Origin struct {
	SHA256     string `json:"sha256,omitempty"`
	Layer      string `json:"layer,omitempty"`
	Preprocess string `json:"preprocess,omitempty"`
	Resize     string `json:"resize,omitempty"`
	Dimension  int    `json:"dimension"`
}

func originOf(set *features.Set) Origin {
	m := set.Model
	if m.LayerFrom == models.Detected {
		m.Layer = models.PenultimateLayer
	}
	return Origin{m.SHA256, m.Layer, m.Preprocess, m.Resize, set.Dimension}
}

func aboutSet(set *features.Set) About {
	labelled := set.LabelledRows()
	trained := make(bloomFilter, len(labelled))
	for _, i := range labelled {
		trained.add(fingerprint(set, i))
	}
	return About{
		Format: classifierFormat, Model: set.Model.Name, Revision: set.Model.Revision, Licence: set.Model.Licence,
		Input: originOf(set), BitDepth: set.BitDepth, Trained: trained,
	}
}

// fingerprint hashes the image of a row or, if that is unknown, the row.
func fingerprint(set *features.Set, row int) uint64 {
	if set.Digests != nil {
		return shorten(set.Digests[row])
	}
	values, _ := binary.Append(nil, binary.LittleEndian, set.Row(row)) // It fails only for types without a fixed size.
	return shorten(sha256.Sum256(values))
}

func shorten(digest [sha256.Size]byte) uint64 { return binary.LittleEndian.Uint64(digest[:]) }

type bloomFilter []byte

func (f bloomFilter) add(hash uint64) { f[hash/8%uint64(len(f))] |= 1 << (hash % 8) }

func (f bloomFilter) matches(hash uint64) bool {
	return len(f) > 0 && f[hash/8%uint64(len(f))]&(1<<(hash%8)) != 0
}

// members estimates how many of n different images were added, given how many match. It is 0 unless chance would give
// so many matches less than once in a thousand times.
func (f bloomFilter) members(matches, n int) int {
	var chance float64
	for _, b := range f {
		chance += float64(bits.OnesCount8(b)) / float64(8*len(f))
	}
	if matches == 0 || (distuv.Binomial{N: float64(n), P: chance}).Survival(float64(matches-1)) > 1e-3 {
		return 0
	}
	return min(len(f), int(math.Round((float64(matches)-chance*float64(n))/(1-chance))))
}
