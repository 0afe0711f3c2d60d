package gan

import (
	"crypto/sha256"
	"fmt"
	"image"
	"math/rand/v2"
	"sync"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/engine"
	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// MaxImages limits what one call to [Generator.Images] lists.
const MaxImages = 1_000_000

// Images lists perClass samples of each class, or as many in all if the generator is unconditional.
// A sample depends on the seed, its class and its number alone, and is computed when it is decoded.
func (g *Generator) Images(perClass int, seed uint64) (*datasets.Source, error) {
	if g.notImage != nil {
		return nil, g.notImage
	}
	classes := max(len(g.Info.Classes), 1)
	if perClass < 1 || perClass > MaxImages/classes {
		return nil, badOption("PerClass", "1 to %d images of each class can be generated, not %d", MaxImages/classes, perClass)
	}
	source := &datasets.Source{Classes: g.Info.Classes}
	recent := &batches{seed: seed}
	for class := range classes {
		n, label := g.maker(class)
		folder, itemLabel := "images", datasets.NoLabel
		if len(source.Classes) > 0 {
			folder, itemLabel = fileName(source.Classes[class]), class
		}
		for i := range perClass {
			item := datasets.Item{Path: fmt.Sprintf("%s/%05d.png", folder, i), Label: itemLabel}
			item.Read = func() (datasets.Content, error) {
				key := fmt.Appendln(nil, "generated", engine.Version, n.digest, n.noise.Name, n.output.Layout, n.output.Range, seed, class, i)
				decode := func() (image.Image, error) {
					return recent.image(batchKey{n, class, label, i / n.noise.batch}, i%n.noise.batch)
				}
				return datasets.Content{Digest: sha256.Sum256(key), Decode: decode}, nil
			}
			source.Items = append(source.Items, item)
		}
	}
	return source, nil
}

// batches remembers the last runs, since a graph whose batch is fixed at 64 makes 64 samples whenever one is wanted.
type batches struct {
	seed  uint64
	mutex sync.Mutex
	slots [16]struct {
		key    batchKey
		values func() ([][]float32, error)
	}
}

type batchKey struct {
	network             *network
	class, label, index int
}

func (b *batches) image(key batchKey, row int) (image.Image, error) {
	n := key.network
	b.mutex.Lock()
	slot := &b.slots[(key.class+key.index)%len(b.slots)]
	if slot.key != key {
		slot.key, slot.values = key, sync.OnceValues(func() ([][]float32, error) {
			return n.run(lists.Of(n.noise.batch, func(i int) []float32 {
				return n.drawNoise(rand.New(rand.NewPCG(b.seed, uint64(key.class)<<32|uint64(key.index*n.noise.batch+i))))
			}), key.label)
		})
	}
	compute := slot.values
	b.mutex.Unlock()
	values, err := compute()
	if err != nil {
		return nil, err
	}
	return n.output.picture(values[row]), nil
}
