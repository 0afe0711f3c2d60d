package features

import (
	"path"
	"regexp"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/split"
)

var (
	// roboflowName matches what Roboflow exports for every variant of x.jpg: x_jpg.rf.HASH.jpg.
	roboflowName = regexp.MustCompile(`^(.+)\.rf\.[0-9a-f]{32}\b`)
	// variantName matches names such as x_flipped and x_aug_3. As "rot" and "aug" have other meanings,
	// such a file counts as a variant only if x is there too.
	variantName = regexp.MustCompile(`(?i)^(.+?)(?:[-_ ]+(?:aug|augmented|[hv]?flip|flipped|mirror|mirrored|rot|rotated|copy)[-_ ]*\d*)+$`)
)

// nameFamilies joins the images of a class whose names show that they come from one original.
// Other classes may use the same names for other pictures.
func (s *Set) nameFamilies() split.Partition {
	type key struct {
		label int
		name  string
	}
	keys, originals := make([]key, len(s.Paths)), map[key]int{}
	stem := func(i int) key {
		return key{s.label(i), strings.TrimSuffix(s.Paths[i], path.Ext(s.Paths[i]))}
	}
	for i, name := range s.Paths {
		if match := roboflowName.FindStringSubmatch(path.Base(name)); match != nil {
			name = match[1]
		}
		if name != "" {
			keys[i], originals[stem(i)] = key{s.label(i), name}, i
		}
	}
	families := split.NewPartition(len(s.Paths))
	split.JoinEqual(families, keys, key{})
	for i := range s.Paths {
		if match := variantName.FindStringSubmatch(stem(i).name); match != nil {
			if original, ok := originals[key{s.label(i), match[1]}]; ok {
				families.Join(i, original)
			}
		}
	}
	return families
}
