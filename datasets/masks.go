package datasets

import (
	"cmp"
	"image"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// The words by which the names of masks or their folders are known, and the folders of images that these lie beside.
var (
	maskWords = strings.Fields(`mask masks annotation annotations anno label labels labelids trimap trimaps
		seg segmentation segmentations segmentationclass segmentationobject gt groundtruth`)
	imageFolders = strings.Fields("images image imgs img jpegimages")
)

// dropMasks leaves out segmentation masks. A name alone doesn't make one, since a class may be
// called mask: the files of that name must also be nearly plain, while other images aren't.
// Only a folder such as annotations beside one named images goes by its name alone.
func (l *listing) dropMasks() {
	hints := maskHints(l.entries)
	suspects := map[string][]entry{}
	for i, hint := range hints {
		suspects[hint] = append(suspects[hint], l.entries[i])
	}
	if len(suspects) < 2 {
		return
	}
	plain, photos := map[string]bool{}, false
	for hint, entries := range suspects {
		plain[hint] = hint != besideImages && l.mostlyPlain(entries)
		photos = photos || hint != besideImages && !plain[hint]
	}
	var masks []string
	kept := l.entries[:0]
	for i, e := range l.entries {
		if hint := hints[i]; hint == besideImages || hint != "" && plain[hint] && photos {
			masks = append(masks, e.path)
			l.skip(e.path, Mask, "it is a mask or an annotation")
		} else {
			kept = append(kept, e)
		}
	}
	if l.entries = kept; masks != nil {
		l.notes = append(l.notes, noteWithExamples(MasksLeftOut, masks))
	}
}

// Hints other than a word of the name.
const (
	besideImages = "beside images"
	besidePhoto  = "beside a photo"
)

// maskHints returns for each entry what suggests that it is a mask, or "". Entries with one hint are judged together.
func maskHints(entries []entry) []string {
	hasImages, photos, folderHints := map[string]bool{}, map[string]bool{}, map[string]string{}
	for _, e := range entries {
		folderHints[path.Dir(e.path)] = ""
		if !isPNG(e.path) {
			photos[withoutExtension(e.path)] = true
		}
	}
	for dir := range folderHints {
		for ; dir != "." && dir != "/"; dir = path.Dir(dir) {
			hasImages[path.Dir(dir)] = hasImages[path.Dir(dir)] || slices.Contains(imageFolders, heading(path.Base(dir)))
		}
	}
	for dir := range folderHints {
		folderHints[dir] = folderHint(dir, hasImages)
	}
	hints := make([]string, len(entries))
	for i, e := range entries {
		if hints[i] = folderHints[path.Dir(e.path)]; hints[i] != besideImages {
			hints[i] += maskWordIn(path.Base(e.path))
		}
		if hints[i] == "" && isPNG(e.path) && photos[withoutExtension(e.path)] {
			hints[i] = besidePhoto
		}
	}
	return hints
}

func folderHint(dir string, hasImages map[string]bool) (hint string) {
	for ; dir != "." && dir != "/"; dir = path.Dir(dir) {
		name := path.Base(dir)
		if slices.Contains(maskWords, heading(name)) && hasImages[path.Dir(dir)] {
			return besideImages
		}
		if word := cmp.Or(maskWordIn(name), maskWordIn(heading(name))); word != "" {
			hint += word + "/"
		}
	}
	return hint
}

func isPNG(name string) bool { return strings.EqualFold(path.Ext(name), ".png") }

func maskWordIn(name string) string {
	for _, word := range wordsOf(name) {
		if slices.Contains(maskWords, word) {
			return word
		}
	}
	return ""
}

// mostlyPlain reports whether most of a sample of these images are nearly plain.
func (l *listing) mostlyPlain(entries []entry) bool {
	const sampleSize = 7
	sample := sampleOf(entries, sampleSize)
	plain := lists.Count(sample, func(e entry) bool { return isPlain(l.storedPicture(e)) })
	return 2*plain > len(sample)
}

// isPlain reports whether 16 colours cover nine tenths of the picture. In a photo, noise alone makes more.
func isPlain(img image.Image) bool {
	const grid, colours = 64, 16
	if img == nil { // It can't be read.
		return false
	}
	bounds, counts := img.Bounds(), map[[3]uint32]int{}
	for i := range grid * grid {
		r, g, b, _ := img.At(bounds.Min.X+i%grid*bounds.Dx()/grid, bounds.Min.Y+i/grid*bounds.Dy()/grid).RGBA()
		counts[[3]uint32{r, g, b}]++
	}
	sorted, covered := slices.Sorted(maps.Values(counts)), 0
	for _, count := range sorted[max(0, len(sorted)-colours):] {
		covered += count
	}
	return 10*covered >= 9*grid*grid
}
