package datasets

import (
	"fmt"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// record is what a row of a table says of an image.
type record struct {
	line                            int
	id, label, group, split, picked string
}

// records returns what the rows say. A row for which isNoise is true, such as a total, can't make the table wrong.
//
// An image with several labels gets none. If over a tenth have several, the table is for another task than ours.
func (t *table) records(isNoise func(id string) bool) ([]record, error) {
	records := make([]record, 0, len(t.rows))
	var several, firstSeveral []string
	for _, r := range t.rows {
		rec := record{line: r.line, id: r.cell(t.image), group: strings.ToLower(r.value(t.group)), split: SplitNamed(r.cell(t.split))}
		rec.picked = pickedAs(r.cell(t.picked))
		if r.isComment() && isNoise(rec.id) {
			continue
		}
		if err := t.check(r); err != nil && !isNoise(rec.id) {
			return nil, fmt.Errorf("line %d: %w", r.line, err)
		}
		if labels := t.labelsOf(r); len(labels) > 1 {
			if several = append(several, rec.name()); firstSeveral == nil {
				firstSeveral = labels
			}
		} else if len(labels) == 1 {
			rec.label = labels[0]
		}
		records = append(records, rec)
	}
	if 10*len(several) > len(records) {
		return nil, &SeveralLabelsError{len(several), several[0], firstSeveral}
	} else if several != nil {
		t.notes = append(t.notes, noteWithExamples(SeveralLabels, several))
	}
	labels := CleanLabels(lists.Map(records, func(r record) string { return r.label }))
	for i, label := range labels {
		records[i].label = label
	}
	if compound := compoundClasses(lists.Set(labels...)); compound != nil {
		t.notes = append(t.notes, noteWithExamples(CompoundClasses, compound))
	}
	return records, nil
}

// name is how a message refers to the record.
func (r record) name() string {
	if r.id == "" {
		return fmt.Sprintf("line %d", r.line)
	}
	return r.id
}

func (t *table) check(r row) error {
	if t.header.cells != nil && len(r.cells) > len(t.header.cells) {
		return fmt.Errorf("it has %d values under %d headings; put quotes around a value that holds the separator", len(r.cells), len(t.header.cells))
	}
	if split := r.value(t.split); split != "" && SplitNamed(split) == "" {
		return fmt.Errorf("the split %q isn't train, val or test; change it, or rename the column %q", split, t.header.cell(t.split))
	}
	return nil
}

func (t *table) labelsOf(r row) (labels []string) {
	for _, c := range t.oneHot {
		if set, _ := parseFlag(r.value(c)); set && !isUnlabelledName(heading(t.header.cell(c))) {
			labels = append(labels, t.header.cell(c))
		}
	}
	for label := range strings.SplitSeq(r.value(t.label), listSeparator) {
		if label != "" {
			labels = append(labels, label)
		}
	}
	return labels
}
