// Package datasets reads labelled images from folders and manifests.
//
// A [Source] lists images and reads them on demand, so its size in memory doesn't depend on theirs.
// [Open] makes one from a folder or a manifest. Anything else that has images, such as a
// generator, fills in a Source of its own.
package datasets

import (
	"crypto/sha256"
	"encoding/hex"
	"image"
	"sync"

	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// Source is a list of images.
type Source struct {
	Classes []string // Empty when the images have no labels.
	Items   []Item
	Skipped []Skip // Files that were left out while listing.
	Notes   []Note // How the input was read.
	// BitDepth is how many bits of each sample the 16-bit images use, or 0 if none was seen and none was given.
	// Pass it as [Options.BitDepth] to read other images in the same way.
	BitDepth int

	dir    disk     // Empty unless the images are on the disk.
	tables []string // Files among the images that might hold labels.
}

// Item is one image of a [Source].
type Item struct {
	Path   string // Relative to the folder or manifest, with forward slashes. A byte that isn't UTF-8 is spelled as in %E9.
	Label  int    // Index into the classes, or [NoLabel].
	Group  string // Images of one object share a group. Empty for an image on its own.
	Split  string // [Train], [Validation], [Test] or empty.
	Picked string // [Chosen] or [Random] for an image that was picked for labelling, or else empty.

	// Read fetches the content without decoding it. It may be called from many goroutines at once.
	Read func() (Content, error)
}

// NoLabel is the label of every image in a source without classes, and of those that [Options.KeepUnlabelled] keeps.
const NoLabel = -1

// The splits that a data set may come with.
const (
	Train      = "train"
	Validation = "val"
	Test       = "test"
)

// Content is an image that has been fetched and not yet decoded. To change the picture, make a new Content:
// [Content.Pictures] may decode a file without calling Decode.
type Content struct {
	// Digest identifies the picture: equal digests must decode to equal pixels.
	Digest Digest
	// Decode returns the picture upright and opaque.
	// One that was stored turned or mirrored is an [*Oriented].
	Decode func() (image.Image, error)
	// Size is the length of the file, if there is one.
	Size int

	decodeReduced func() (image.Image, error)
}

// A photo that will be shrunk to smallSide pixels or fewer may first be reduced to reducedSide, which is over twice as
// many. There is one such step for all, so that every model of a usual size shares a decoding.
const (
	smallSide   = 320
	reducedSide = 700
)

// Pictures returns a function that gives the picture for a caller who will shrink it to so many pixels a side. A large
// photo may then come reduced, which is several times faster. Nothing is decoded until it is asked for, or twice.
func (c Content) Pictures() func(side int) (image.Image, error) {
	full, reduced := sync.OnceValues(c.Decode), sync.OnceValues(c.decodeReduced)
	return func(side int) (image.Image, error) {
		if side <= smallSide && c.decodeReduced != nil {
			return reduced()
		}
		return full()
	}
}

// Digest is the SHA-256 of an image file, or of whatever else determines an image.
type Digest [sha256.Size]byte

func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// Image reads and decodes the item.
func (it Item) Image() (image.Image, error) {
	content, err := it.Read()
	if err != nil {
		return nil, err
	}
	return content.Decode()
}

// Subset returns a source of the items with these indices, in that order, with the same classes.
func (s *Source) Subset(indices []int) *Source {
	subset := *s
	subset.Items = lists.Pick(s.Items, indices)
	return &subset
}
