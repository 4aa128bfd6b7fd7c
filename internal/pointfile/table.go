package pointfile

import (
	"fmt"
	"strconv"
)

// A table is a parsed file, before any column is selected.
type table struct {
	name          string
	columns       []column
	values        []float64 // row-major; NaN for a cell that is not a number
	lineNumbers   []int32   // of each row; nil for an array
	shape         []int     // nil for text
	delimiter     rune
	header        headerKind
	mayHaveHeader bool  // it has none, and --header does not say so
	commaError    error // see layout
	notes         []string

	groupIndex  int      // of the --by column, or -1
	groupLabels []string // its cell in each row
}

// A headerKind is the source of a table's column names.
type headerKind int

const (
	noHeader       headerKind = iota
	namedHeader               // a row of names
	numberedHeader            // 0,1,2,…, which pandas writes for columns without names
	commentHeader             // the words of a comment, which may be prose
)

// A column records what its cells contain. Only a selected column's errors are reported.
type column struct {
	name       string
	isRowNames bool // the header marks it as an index

	numberCount int
	textCount   int
	unitCount   int // of the first unitProbeCells text cells, those that are a number with a unit or symbol

	// The first cell of each kind.
	missing, text, unit, rounded cell
	marks                        [markKindCount]cell
}

// A cell is an example for an error message. The zero value is no cell.
type cell struct {
	isSet bool
	row   int
	text  string
}

func (c *cell) setOnce(row int, text string) {
	if !c.isSet {
		*c = cell{true, row, text}
	}
}

func (t *table) getRowCount() int { return len(t.values) / len(t.columns) }

func (t *table) getValue(row, index int) float64 { return t.values[row*len(t.columns)+index] }

// formatRow returns the location of a row for a message.
func (t *table) formatRow(row int) string {
	if t.lineNumbers == nil {
		return fmt.Sprintf("%s, row %d", t.name, row+1)
	}
	return fmt.Sprintf("%s, line %d", t.name, t.lineNumbers[row])
}

func (t *table) formatCell(row, index int) string {
	return fmt.Sprintf("%s, column %s", t.formatRow(row), t.getLabel(index))
}

// getLabel returns a column's name, or its number from 1 if it has none.
func (t *table) getLabel(index int) string {
	if t.columns[index].name != "" {
		return t.columns[index].name
	}
	return strconv.Itoa(index + 1)
}

func (t *table) getLabels(indices []int) []string {
	labels := make([]string, len(indices))
	for position, index := range indices {
		labels[position] = t.getLabel(index)
	}
	return labels
}
