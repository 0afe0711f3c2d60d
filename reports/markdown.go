package reports

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/lists"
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
	for _, answer := range slices.Concat(p.Answers, p.Further) {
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
	alignments := lists.Of(len(t.Head), func(j int) string { return either(t.IsText(j), "---|", "--:|") })
	lines := []string{markdownRow(t.Head), "|" + strings.Join(alignments, "")}
	return strings.Join(append(lines, lists.Map(t.Rows, markdownRow)...), "\n")
}

func markdownRow(cells []string) string {
	return "| " + strings.Join(lists.Map(cells, escapeMarkdown), " | ") + " |"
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
