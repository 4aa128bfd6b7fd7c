package tabulate

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"
)

// markdownSyntax matches the characters that start markup within a line, in CommonMark and GitHub's extensions.
var markdownSyntax = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~$#]")

func escapeMarkdown(text string) string {
	return markdownSyntax.ReplaceAllString(flattenText(text), `\$0`)
}

func formatMarkdownCell(c Cell) string {
	if c.IsBold {
		return "**" + escapeMarkdown(c.formatPlain()) + "**"
	}
	return escapeMarkdown(c.formatPlain())
}

// WriteMarkdown writes the grid as a pipe table below its caption.
func (g Grid) WriteMarkdown(w io.Writer) {
	fmt.Fprintf(w, "%s\n\n", escapeMarkdown(g.Caption))
	for lineIndex, line := range g.alignCells(formatMarkdownCell) {
		fmt.Fprintf(w, "| %s |\n", strings.Join(line, " | "))
		if lineIndex > 0 {
			continue
		}
		rules := make([]string, len(line))
		for index, text := range line {
			dashes := strings.Repeat("-", utf8.RuneCountInString(text)-1)
			if rules[index] = dashes + ":"; index < g.LabelCount {
				rules[index] = ":" + dashes
			}
		}
		fmt.Fprintf(w, "| %s |\n", strings.Join(rules, " | "))
	}
}
