package reports

import (
	"fmt"

	"github.com/rmtfeat/rmtfeat/transfer"
)

// Detection says in a line which normalisation was found for a model, and how.
func Detection(d transfer.Detection) string {
	info, images := d.Candidates[d.Best].Info, "of your images"
	if d.BuiltIn {
		images = "built-in images"
	}
	return fmt.Sprintf("%s: normalising as %s, after trying %d conventions on %d %s; %s overrides it",
		info.Name, info.Preprocess, len(d.Candidates), d.Images, images, SpellOption("Preprocess"))
}
