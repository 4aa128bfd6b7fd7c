// Package tabulate turns stored trials into tables for people: the estimators of one run side by
// side, or the differences between two runs. It writes them as text, Markdown or LaTeX.
package tabulate

import (
	"fmt"
	"io"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/w2lab/w2lab/internal/rounding"
)

// A Grid is one table of formatted cells.
type Grid struct {
	Caption    string
	Header     []Cell
	Rows       [][]Cell
	LabelCount int // the number of leading columns that hold settings
}

// A Cell is a text, or a number with an optional uncertainty.
type Cell struct {
	Text     string // the user's text, or the digits of a number
	Spread   string // the digits after ±
	Exponent int    // the power of ten that multiplies both
	IsNumber bool
	IsSymbol bool
	IsBold   bool
}

// newMeasurement returns mean ± spread, rounded to the spread. A spread of 0 is left out.
func newMeasurement(mean, spread float64) Cell {
	if math.IsNaN(mean) {
		return Cell{Text: "–"}
	}
	if math.IsInf(mean, 0) {
		return Cell{Text: fmt.Sprint(mean)}
	}
	precision := rounding.NewPrecision(mean, spread)
	if !(spread > 0) {
		precision = rounding.NewPrecision(mean, exactValueResolution*math.Abs(mean))
	}
	cell := Cell{Text: precision.FormatMantissa(mean, math.Round), Exponent: precision.Exponent, IsNumber: true}
	if spread > 0 {
		cell.Spread = precision.FormatMantissa(spread, math.Round)
	}
	return cell
}

// exactValueResolution gives a value without spread four digits: the solver's relative error is at most 10⁻³.
const exactValueResolution = 1e-2

// formatPlain returns the cell without markup.
func (c Cell) formatPlain() string {
	text := c.Text
	if c.Spread != "" {
		text += " ± " + c.Spread
	}
	switch {
	case c.Exponent == 0:
		return text
	case c.Spread != "":
		return fmt.Sprintf("(%s)e%+03d", text, c.Exponent)
	}
	return fmt.Sprintf("%se%+03d", text, c.Exponent)
}

// flattenText replaces line breaks and other control characters with spaces.
func flattenText(text string) string {
	return strings.Map(func(character rune) rune {
		if unicode.IsControl(character) || unicode.IsSpace(character) {
			return ' '
		}
		return character
	}, text)
}

// alignCells formats the header and the rows, and pads the cells of each column to one width.
func (g Grid) alignCells(formatCell func(Cell) string) (lines [][]string) {
	widths := make([]int, len(g.Header))
	for _, row := range append([][]Cell{g.Header}, g.Rows...) {
		line := make([]string, len(row))
		for index, cell := range row {
			line[index] = formatCell(cell)
			widths[index] = max(widths[index], utf8.RuneCountInString(line[index]), len(":--"))
		}
		lines = append(lines, line)
	}
	for _, line := range lines {
		for index, text := range line {
			padding := strings.Repeat(" ", widths[index]-utf8.RuneCountInString(text))
			if line[index] = padding + text; index < g.LabelCount {
				line[index] = text + padding
			}
		}
	}
	return lines
}

// WriteText writes the grid in aligned columns.
func (g Grid) WriteText(w io.Writer) {
	fmt.Fprintln(w, flattenText(g.Caption))
	for _, line := range g.alignCells(func(c Cell) string { return flattenText(c.formatPlain()) }) {
		fmt.Fprintln(w, strings.Join(line, "  "))
	}
}
