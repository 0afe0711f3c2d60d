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
	title := "### rmtfeat " + p.Command
	if p.Outcome != nil {
		title += ": " + p.Outcome.Sign + " " + p.Outcome.Word
	}
	blocks := []string{title, escapeMarkdown(p.Headline)}
	var items []string
	for _, s := range p.Stats {
		items = append(items, fmt.Sprintf("- %s: **%s** (%s)", escapeMarkdown(s.Label), escapeMarkdown(s.Value), escapeMarkdown(s.Detail)))
	}
	for _, answer := range p.Answers {
		items = append(items, "- "+escapeMarkdown(answer))
	}
	if len(items) > 0 {
		blocks = append(blocks, strings.Join(items, "\n"))
	}
	if p.Table != nil {
		blocks = append(blocks, markdownTable(p.Table))
	}
	for _, note := range p.Notes {
		blocks = append(blocks, "> "+escapeMarkdown(note))
	}
	for _, next := range p.Next {
		blocks = append(blocks, "Next: "+escapeMarkdown(next.Text))
		if next.Command != "" {
			blocks = append(blocks, "    "+Plain(next.Command))
		}
	}
	_, err = io.WriteString(w, strings.Join(blocks, "\n\n")+"\n")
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
	return strings.Join(lines, "\n")
}

func markdownRow(cells []string) string {
	row := "|"
	for _, cell := range cells {
		row += " " + escapeMarkdown(cell) + " |"
	}
	return row
}

var (
	// markdownSign matches what could start markup, a link, a mention, an emoji or a list.
	markdownSign = regexp.MustCompile("[][\\\\`*_<>#|~&$@]|:[a-z/]|^[-+]")
	// markdownDot matches the dot that would make a link or a numbered list.
	markdownDot = regexp.MustCompile(`(?i)(www|^\d+)([.)]\D)`)
)

func escapeMarkdown(text string) string {
	text = markdownSign.ReplaceAllString(Plain(strings.TrimSpace(text)), `\$0`)
	return markdownDot.ReplaceAllString(text, `$1\$2`)
}
