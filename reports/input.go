package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/models"
)

// dataSubject describes the images in a page's first line.
func dataSubject(samples int, classes []analysis.ClassCount) []string {
	if len(classes) == 0 {
		return []string{counted(samples, "image"), "no labels"}
	}
	return []string{counted(samples, "image"), counted(len(classes), "class")}
}

// SkipsWithoutNotes returns the skipped files that no note on the input counts already.
func SkipsWithoutNotes(skipped []datasets.Skip) []datasets.Skip {
	return slices.DeleteFunc(slices.Clone(skipped), func(skip datasets.Skip) bool {
		return skip.Kind == datasets.Mask || skip.Kind == datasets.Unlabelled
	})
}

// skippedNotes counts the skipped files and names a few: of many, those whose reasons start differently.
func skippedNotes(skipped []datasets.Skip) []string {
	if skipped = SkipsWithoutNotes(skipped); len(skipped) == 0 {
		return nil
	}
	const most = 3
	var named []string
	kinds := map[string]bool{}
	for _, skip := range skipped {
		kind := fmt.Sprintf("%.9s", skip.Reason)
		if len(named) < most && (len(skipped) <= most || !kinds[kind]) {
			named, kinds[kind] = append(named, skip.Path+" ("+skip.Reason+")"), true
		}
	}
	note, list := "Skipped "+counted(len(skipped), "file"), strings.Join(named, "; ")
	if len(named) < len(skipped) {
		return []string{note + ", such as " + list + ". The report lists them."}
	}
	return []string{note + ": " + list + "."}
}

// inputSection says what went in: the pictures that the models saw, the classes and the skipped files.
func inputSection(seen []strip, classes []analysis.ClassCount, skipped []datasets.Skip) section {
	s := section{Name: "Input", Title: "What went in"}
	if len(seen) > 0 {
		s.show(panel{Title: "What the model saw", Strips: seen, Wide: true,
			Caption: "If cropping cuts off what matters, set " + SpellOption("Fit") + " to pad or squash."})
	}
	if classes, cut := first(classes, maxListed); len(classes) > 0 {
		t := &table{Head: []string{"Class", "Images"}}
		for _, class := range classes {
			t.add(class.Name, count(class.Count))
		}
		s.show(panel{Title: "Classes", Table: t, Folded: true, Caption: cut})
	}
	if skipped, cut := first(skipped, maxListed); len(skipped) > 0 {
		t := &table{Head: []string{"File", "Reason"}, Text: []int{1}}
		for _, skip := range skipped {
			t.add(skip.Path, skip.Reason)
		}
		s.show(panel{Title: "Skipped files", Table: t, Folded: true, Caption: cut})
	}
	return s
}

// seenStrips returns the whole images, and under them what a model saw.
func seenStrips(model string, seen []analysis.SeenImage) []strip {
	if len(seen) == 0 {
		return nil
	}
	whole, input := strip{Label: "Whole"}, strip{Label: "As " + model + " saw it"}
	for _, image := range seen {
		whole.Pictures = append(whole.Pictures, picture{image.Path, image.Whole})
		input.Pictures = append(input.Pictures, picture{image.Path, image.Input})
	}
	return []strip{whole, input}
}

func modelFacts(m *models.Info) []fact {
	if m == nil {
		return nil
	}
	facts := known(
		fact{"Model", m.Name},
		fact{"SHA-256", m.SHA256},
		fact{"Revision", m.Revision},
		fact{"Layer", explained(m.Layer, m.LayerRule)},
		fact{"Preprocessing", explained(m.Preprocess, string(m.PreprocessFrom))},
		fact{"Resizing", m.Resize},
		fact{"Engine", explained(m.Engine, m.Precision)},
	)
	if m.Parameters > 0 {
		facts = append(facts, fact{"Parameters", millions(m.Parameters)})
	}
	return facts
}

func explained(value, why string) string {
	if value == "" || why == "" {
		return value
	}
	return fmt.Sprintf("%s (%s)", value, why)
}

func millions(n int64) string {
	if n < 1e5 {
		return count(int(n))
	}
	return number(float64(n)/1e6) + " M"
}
