package pointfile

import (
	"cmp"
	"encoding/csv"
	"errors"
	"slices"
	"strings"
)

// The probe is the start of a file, from which the delimiter and the header are determined.
const (
	probeLines = 400
	probeBytes = 1 << 20 // ends the probe of a wide table early, though not before minPatternRows
	// minPatternRows is the number of rows from which a pattern, such as a column 0, 1, 2, …, is not a coincidence.
	minPatternRows = 10
)

// A record is a non-empty row of the probe.
type record struct {
	cells      []string
	text       string
	lineNumber int
}

func (r record) hasNumber() bool { return slices.ContainsFunc(r.cells, isNumber) }

// hasQuotedLabel reports whether the first cell is quoted and the last is not, as R writes row names.
func (r record) hasQuotedLabel() bool {
	return strings.HasPrefix(r.text, `"`) && !strings.HasSuffix(r.text, `"`)
}

func newCSVReader(text string, delimiter rune) *csv.Reader {
	if delimiter == whitespace {
		text = strings.ReplaceAll(text, "\t", " ")
	}
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma = delimiter
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = delimiter != '\t' // which also merges a run of spaces into one delimiter
	// A bare quote, as in 5" pipe, is text if no cell starts with one. Otherwise lazy quoting could merge rows.
	reader.LazyQuotes = strings.Index(text, `"`) > 0 &&
		!slices.ContainsFunc([]rune{delimiter, '\n', ' '}, func(before rune) bool { return strings.Contains(text, string(before)+`"`) })
	return reader
}

// trimCells removes the spaces around each cell in place, and returns the cells up to the last non-empty one.
func trimCells(cells []string) []string {
	filledCount := 0
	for index, text := range cells {
		cells[index] = strings.TrimSpace(text)
		if cells[index] != "" {
			filledCount = index + 1
		}
	}
	return cells[:filledCount]
}

// readProbe splits the start of text. A line with invalid quoting, such as a title, is one cell.
func readProbe(text string, delimiter rune) (records []record) {
	reader := newCSVReader(cutProbe(text), delimiter)
	for {
		start := reader.InputOffset()
		cells, err := reader.Read()
		next := record{cells: cells, text: strings.TrimSpace(text[start:reader.InputOffset()])}
		if parseError, ok := errors.AsType[*csv.ParseError](err); ok {
			next.cells, next.lineNumber = []string{next.text}, parseError.StartLine
		} else if err != nil {
			return records
		} else {
			next.lineNumber, _ = reader.FieldPos(0)
		}
		filled := trimCells(next.cells)
		if delimiter == whitespace {
			next.cells = filled
		}
		if len(filled) > 0 {
			records = append(records, next)
		}
	}
}

func cutProbe(text string) string {
	end, lineCount := 0, 0
	for line := range strings.Lines(text) {
		end += len(line)
		if strings.TrimSpace(line) != "" {
			lineCount++
		}
		if lineCount >= probeLines || lineCount > minPatternRows && end >= probeBytes {
			break
		}
	}
	return text[:end]
}

// A layout describes the data rows of the probe.
type layout struct {
	delimiter   rune
	width       int    // the most frequent number of cells; 0 if no row has a number
	filledWidth int    // width without the trailing columns that are empty
	isNumeric   []bool // by column: whether it has a number
	hasRowNames bool   // the first column could be row names
	isUnsorted  bool   // those are unquoted integers that do not increase
	commaError  error  // is set if the lines may also be one column with decimal commas
}

func inferLayout(records []record, delimiter rune) layout {
	l := layout{delimiter: delimiter}
	rows := slices.DeleteFunc(slices.Clone(records), func(r record) bool { return !r.hasNumber() })
	body := rows[len(rows)/2:] // without titles and the header
	frequencies := map[int]int{}
	for _, r := range body {
		frequencies[len(r.cells)]++
		if frequencies[len(r.cells)] >= frequencies[l.width] {
			l.width = len(r.cells)
		}
	}
	l.isNumeric = make([]bool, l.width)
	for _, r := range body {
		if len(r.cells) != l.width {
			continue
		}
		l.filledWidth = max(l.filledWidth, len(trimCells(r.cells)))
		for index, text := range r.cells {
			l.isNumeric[index] = l.isNumeric[index] || isNumber(text)
		}
	}
	l.classifyFirstColumn(slices.DeleteFunc(rows, func(r record) bool { return len(r.cells) != l.width }))
	return l
}

// classifyFirstColumn sets hasRowNames if the first column is distinct labels or integers, as R's row names are.
func (l *layout) classifyFirstColumn(rows []record) {
	var names []string
	var numbers []float64
	for _, r := range rows {
		if value, _, ok := parseNumber(r.cells[0], 0); ok && !r.hasQuotedLabel() {
			if !wholeNumber.MatchString(r.cells[0]) || value < 0 {
				return
			}
			numbers = append(numbers, value)
		}
		names = append(names, r.cells[0])
	}
	l.hasRowNames, l.isUnsorted = l.filledWidth == l.width && !hasDuplicates(names), !slices.IsSorted(numbers)
}

func hasDuplicates[T cmp.Ordered](items []T) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(items)))) < len(items)
}

// selectNumericCells returns a row's cells in the numeric columns and beyond the last column.
func (l layout) selectNumericCells(cells []string) (selected []string) {
	for index, text := range cells {
		if index >= l.width || l.isNumeric[index] {
			selected = append(selected, text)
		}
	}
	return selected
}
