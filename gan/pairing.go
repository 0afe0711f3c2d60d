package gan

import (
	"cmp"
	"context"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/models"
)

// PairOptions say which images to generate for a comparison. The zero value gives the defaults.
type PairOptions struct {
	// PerClass is the number of images to generate for each class. By default they come to about 2,000 in all.
	PerClass int
	// ClassMap says which real class each label makes: "0=cat,1=dog", or "cat,dog" in the order of the labels.
	// By default names are matched where the generator has them, and labels follow the folders' order otherwise.
	ClassMap string
}

// A Pairing is a generator's images and real ones, with the same resolution and the same names for their classes.
type Pairing struct {
	Generator       *Generator
	Real, Generated *datasets.Source // Real is nil when there are no real images.
	// Classes has the real class of each label, or "" for one that is left out. It is nil unless both kinds have classes.
	Classes []string
	Resizing
}

// Resizing says how the two kinds of image were brought to one resolution.
type Resizing struct {
	Resolution       *Shape `json:"resolution,omitempty"` // Nil without real images.
	RealResized      bool   `json:"-"`
	GeneratedResized bool   `json:"-"`
}

// Pair lists images to compare with the real ones in data, which may be nil. It runs no network.
func (g *Generator) Pair(data *datasets.Source, options PairOptions, seed uint64) (*Pairing, error) {
	const defaultTotal, minDefault, minPerClass = 2000, 12, 8
	perClass := cmp.Or(options.PerClass, max(defaultTotal/max(len(g.Info.Classes), 1), minDefault))
	if perClass < minPerClass {
		return nil, badOption("PerClass", "an analysis needs %d or more images of each class, not %d", minPerClass, perClass)
	}
	generated, err := g.Images(perClass, seed)
	if err != nil {
		return nil, err
	}
	p := &Pairing{Generator: g, Real: data, Generated: generated}
	if data != nil && len(data.Classes) > 0 && len(g.Info.Classes) > 0 {
		if p.Classes, err = classNames(g.Info, data.Classes, options.ClassMap); err != nil {
			return nil, err
		}
		p.renameClasses()
	} else if options.ClassMap != "" {
		return nil, badOption("ClassMap", "a class map needs a generator with classes, and real images with classes")
	}
	if data != nil {
		p.matchResolution()
	}
	return p, nil
}

// renameClasses names the generated classes for the real ones that they stand for, and drops those that have none.
func (p *Pairing) renameClasses() {
	items := p.Generated.Items
	p.Generated = p.Generated.Subset(lists.Where(len(items), func(i int) bool { return p.Classes[items[i].Label] != "" }))
	p.Generated.Classes = p.Classes // Extraction drops the empty ones.
}

// matchResolution brings both kinds of image to the lower of their resolutions, in the generator's proportions.
func (p *Pairing) matchResolution() {
	made, typical := p.Generator.Info.Shape, TypicalShape(p.Real)
	common := made
	if scale := min(float64(typical.Width)/float64(made.Width), float64(typical.Height)/float64(made.Height)); scale > 0 && scale < 1 {
		common.Width = max(int(scale*float64(made.Width)+0.5), 1)
		common.Height = max(int(scale*float64(made.Height)+0.5), 1)
		p.Generated, p.GeneratedResized = common.Reduce(p.Generated), true
	}
	p.Real, p.RealResized, p.Resolution = common.Reduce(p.Real), typical != common, &common
}

// Extract returns the features of p.Real or of p.Generated.
func (p *Pairing) Extract(ctx context.Context, images *datasets.Source, model *models.Model, options features.Options) (*features.Set, error) {
	results, err := features.Extract(ctx, images, []*models.Model{model}, options)
	if err != nil {
		return nil, err
	}
	set, err := results[0].Set, results[0].Err
	if err == nil && images == p.Generated {
		// Samples are independent draws however alike they look, so they aren't grouped as near copies.
		set.Notes, set.Groups = nil, lists.Indices(set.Len())
	}
	return set, err
}
