package report

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// A Grid is a table of texts, for a terminal or a page.
type Grid struct {
	Title  string
	Header []string
	Rows   [][]string
}

// Print writes the grid in aligned columns.
func (g Grid) Print(w io.Writer) {
	if g.Title != "" {
		fmt.Fprintln(w, g.Title)
	}
	for _, line := range alignRows(append([][]string{g.Header}, g.Rows...)) {
		fmt.Fprintln(w, line)
	}
}

// alignRows returns one line for each row, with the cells in columns.
func alignRows(rows [][]string) (lines []string) {
	var text strings.Builder
	writer := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.DiscardEmptyColumns)
	for _, row := range rows {
		var cells []string
		for _, cell := range row {
			cells = append(cells, strings.Join(strings.Fields(cell), " "))
		}
		fmt.Fprintln(writer, strings.Join(cells, "\v"))
	}
	_ = writer.Flush() // a strings.Builder does not fail
	for line := range strings.Lines(text.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return lines
}
