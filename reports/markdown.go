package reports

import (
	"fmt"
	"io"
	"regexp"
	"strings"
)

// Markdown writes the summary of a result for a CI job's page or a comment on a pull request.
func Markdown(w io.Writer, result any) error {
	p, err := layOut(result)
	if err != nil {
		return err
	}
	var b strings.Builder
	b.WriteString("### rmtfeat " + p.Command)
	if p.Outcome != nil {
		b.WriteString(": " + p.Outcome.Sign + " " + p.Outcome.Word)
	}
	fmt.Fprintf(&b, "\n\n%s\n\n", escapeMarkdown(p.Headline))
	for _, s := range p.Stats {
		fmt.Fprintf(&b, "- %s: **%s** (%s)\n", escapeMarkdown(s.Label), escapeMarkdown(s.Value), escapeMarkdown(s.Detail))
	}
	for _, answer := range p.Answers {
		fmt.Fprintf(&b, "- %s\n", escapeMarkdown(answer))
	}
	if p.Table != nil {
		b.WriteString("\n" + markdownTable(p.Table))
	}
	for _, note := range p.Notes {
		fmt.Fprintf(&b, "\n> %s\n", escapeMarkdown(note))
	}
	_, err = io.WriteString(w, b.String())
	return err
}

func markdownTable(t *table) string {
	lines := []string{markdownRow(t.Head), "|"}
	for j := range t.Head {
		if t.IsText(j) {
			lines[1] += "---|"
		} else {
			lines[1] += "--:|"
		}
	}
	for _, row := range t.Rows {
		lines = append(lines, markdownRow(row))
	}
	return strings.Join(lines, "\n") + "\n"
}

func markdownRow(cells []string) string {
	row := "|"
	for _, cell := range cells {
		row += " " + escapeMarkdown(cell) + " |"
	}
	return row
}

// markdownSyntax matches text whose last character could start markup, a link, an emoji or a list.
var markdownSyntax = regexp.MustCompile("[][\\\\`*_<>#|~&$@]|:\\b|:/|(?i:www)\\.|^[-+]|^\\d+[.)]\\B")

func escapeMarkdown(text string) string {
	return markdownSyntax.ReplaceAllStringFunc(Plain(strings.TrimSpace(text)), func(match string) string {
		last := len(match) - 1
		return match[:last] + `\` + match[last:]
	})
}
