package pointfile

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"

	"github.com/w2lab/w2lab/pkg/ot"
)

var unnamedColumn = regexp.MustCompile(`^(Unnamed: \d+(\.\d+)?|\.\.\.1)$`) // as pandas and readr name an index

// unitProbeCells is the number of a column's text cells that are matched against numberWithUnit.
const unitProbeCells = 100

func parseText(name, text string, d dialect, groupColumn string) (*table, error) {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	text = strings.TrimSuffix(text, "\x1a") // the DOS end-of-file character
	// Skipped lines are emptied, which preserves the line numbers.
	skippedText := text[:len(text)-len(removeFirstLines(text, d.skipTop))]
	text = strings.Repeat("\n", strings.Count(skippedText, "\n")) + text[len(skippedText):]
	for line := range strings.Lines(text) {
		if len(line) > maxLineBytes {
			return nil, fmt.Errorf("%s has a line of %d bytes, and the limit is %d MiB; put each point on a line of its own", name, len(line), maxLineBytes>>20)
		}
	}
	// The layout comes from the lines without #, unless every row starts with one.
	l, err := findLayout(name, removeComments(text, func(record) bool { return true }), d)
	if err != nil && strings.Contains(text, "#") {
		if hashLayout, hashError := findLayout(name, text, d); hashError == nil && !hashLayout.isNumeric[0] {
			l, err = hashLayout, nil
		}
	}
	if err != nil {
		return nil, err
	}
	var comments []record
	text = removeComments(text, func(line record) bool {
		couldBeRow, couldBeComment := l.classifyHashLine(line.text)
		if couldBeRow && couldBeComment && err == nil {
			err = fmt.Errorf("%s, line %d: %.60q may be a comment or a row whose label starts with #; delete the line, or quote the label", name, line.lineNumber, line.text)
		} else if !couldBeRow {
			comments = append(comments, line)
		}
		return !couldBeRow
	})
	if err != nil {
		return nil, err
	}
	return parseRecords(name, text, comments, l, d, groupColumn)
}

func removeFirstLines(text string, count int) string {
	for ; count > 0 && text != ""; count-- {
		_, text, _ = strings.Cut(text, "\n")
	}
	return text
}

func findLayout(name, text string, d dialect) (l layout, err error) {
	var commaError error
	couldBeOne, couldBeTwo, line := classifyCommaLines(text)
	switch {
	case d.delimiter != 0:
	case d.decimal == ',' && couldBeOne || d.decimal != '.' && !couldBeTwo:
		d.delimiter = noDelimiter
	case d.decimal == 0 && couldBeOne:
		d.delimiter = ','
		commaError = fmt.Errorf("%s, line %d: %q may be two columns or one number with a decimal comma; pass --delimiter comma for two columns, or --decimal comma for one", name, line.lineNumber, line.text)
	default:
		if d.delimiter, err = chooseDelimiter(name, text); err != nil {
			return l, err
		}
	}
	records := readProbe(text, d.delimiter)
	switch l = inferLayout(records, d.delimiter); {
	case len(records) == 0:
		return l, fmt.Errorf("%s is empty; expected a row of numbers for each point", name)
	case l.width == 0:
		last := records[len(records)-1]
		return l, fmt.Errorf("%s, line %d: found no column of plain numbers in %.60q; remove units and symbols from the numbers, or pass --delimiter or --skip-rows", name, last.lineNumber, last.text)
	case l.width > ot.MaxDimension+1: // one column may be an index
		return l, newLimitError(name)
	}
	l.commaError = commaError
	l.hasRowNames = l.hasRowNames && !couldBeOne // the two columns of 19,6 are both data
	return l, nil
}

// parseRecords builds the table from a text without comments.
func parseRecords(name, text string, comments []record, l layout, d dialect, groupColumn string) (*table, error) {
	records := readProbe(text, l.delimiter)
	h, dataStart, err := findHeader(name, records, comments, l, d.header)
	if err != nil {
		return nil, err
	}
	if dataStart >= len(records) {
		return nil, fmt.Errorf("%s has a header and no rows; expected a row of numbers for each point", name)
	}
	first, skippedCount := records[dataStart], dataStart+len(comments)
	t := &table{name: name, delimiter: l.delimiter, columns: make([]column, l.width), header: h.kind, mayHaveHeader: h.kind == noHeader && d.header == ""}
	if h.kind != noHeader {
		t.applyHeader(h)
		skippedCount--
	} else {
		t.columns[0].isRowNames = l.width > 1 && first.cells[0] == "1" && first.hasQuotedLabel()
	}
	if skippedCount > 0 {
		t.notes = append(t.notes, fmt.Sprintf("%d line(s) of titles or comments skipped", skippedCount))
	}
	if len(h.names) < 2 {
		t.commaError = l.commaError
	}
	if err := t.resolveGroupColumn(groupColumn); err != nil {
		return nil, err
	}
	lastSkippedLine := 0
	if dataStart > 0 {
		lastSkippedLine = records[dataStart-1].lineNumber
	}
	if err := t.appendRows(removeFirstLines(text, lastSkippedLine), lastSkippedLine, l, d); err != nil {
		return nil, cmp.Or(t.commaError, err)
	}
	return t, nil
}

// applyHeader names the columns, and marks the leading ones without a name as row names.
func (t *table) applyHeader(h header) {
	t.notes = append(t.notes, fmt.Sprintf("header on line %d", h.lineNumber))
	isLeading := len(t.columns) > 1
	for index, name := range h.names[:min(len(h.names), len(t.columns))] {
		isLeading = isLeading && (name == "" || unnamedColumn.MatchString(name))
		t.columns[index].isRowNames = isLeading || len(t.columns) > 1 && strings.HasPrefix(name, "Unnamed: 0")
		if !isLeading {
			t.columns[index].name = strings.Join(strings.Fields(name), " ")
		}
	}
}

// appendRows parses the data rows. lineOffset is the number of lines before text.
func (t *table) appendRows(text string, lineOffset int, l layout, d dialect) error {
	text = removeLastRows(text, d.skipEnd)
	capacity := min(strings.Count(text, "\n")+1, ot.MaxPoints, len(text)/l.width+1)
	t.values = make([]float64, 0, capacity*l.width)
	t.lineNumbers = make([]int32, 0, capacity)
	reader := newCSVReader(text, l.delimiter)
	reader.ReuseRecord = true
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if parseError, ok := errors.AsType[*csv.ParseError](err); ok {
			return fmt.Errorf("%s, line %d: %w; enclose the cell in quotes and double each quote inside it", t.name, lineOffset+parseError.StartLine, parseError.Err)
		} else if err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
		filledCount := len(trimCells(cells))
		// pandas writes a missing value in a single column as "".
		if filledCount == 0 && (l.width > 1 || !strings.HasSuffix(text[:reader.InputOffset()], "\"\"\n")) {
			continue
		}
		if l.delimiter == whitespace {
			cells = cells[:filledCount]
		}
		lineNumber, _ := reader.FieldPos(0)
		t.lineNumbers = append(t.lineNumbers, int32(lineOffset+lineNumber))
		row := len(t.lineNumbers) - 1
		if row == ot.MaxPoints {
			return newLimitError(t.name)
		}
		if len(cells) < l.filledWidth || filledCount > l.width {
			return fmt.Errorf("%s has %d cells and the other rows have %d; correct the row, or pass --delimiter or --skip-rows", t.formatRow(row), len(cells), l.width)
		}
		for len(cells) < l.width {
			cells = append(cells, "")
		}
		t.appendRow(row, cells, d.decimal)
	}
	if len(t.lineNumbers) == 0 {
		return fmt.Errorf("%s has no rows left after --skip-rows", t.name)
	}
	return t.validateLastRows(text, d)
}

// removeLastRows removes the last count lines that are not empty.
func removeLastRows(text string, count int) string {
	for ; count > 0 && text != ""; count-- {
		text = strings.TrimRight(text, "\n\t ,;|")
		text = text[:strings.LastIndexByte(text, '\n')+1]
	}
	return text
}

func (t *table) appendRow(row int, cells []string, decimal byte) {
	if t.groupIndex >= 0 {
		t.groupLabels = append(t.groupLabels, strings.Clone(cells[t.groupIndex]))
	}
	for index := range t.columns {
		c, text := &t.columns[index], cells[index]
		value, kind, ok := parseNumber(text, decimal)
		switch {
		case ok:
			c.numberCount++
			c.marks[kind].setOnce(row, text)
			if isRoundedInteger(text, value) {
				c.rounded.setOnce(row, text)
			}
		case isMissing(text):
			value = math.NaN()
			c.missing.setOnce(row, text)
		default:
			value = math.NaN()
			c.text.setOnce(row, text)
			c.textCount++
			if c.textCount <= unitProbeCells && !isWord(text) {
				c.unit.setOnce(row, text)
				c.unitCount++
			}
		}
		t.values = append(t.values, value)
	}
}
