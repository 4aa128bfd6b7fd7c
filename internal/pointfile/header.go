package pointfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A header is a row of column names.
type header struct {
	kind       headerKind
	names      []string
	lineNumber int
	isShifted  bool // it has no cell for the first column, as R writes row names
}

func newHeader(kind headerKind, r record, l layout) header {
	if len(r.cells) == l.filledWidth-1 {
		return header{kind, append([]string{""}, r.cells...), r.lineNumber, true}
	}
	return header{kind, r.cells, r.lineNumber, false}
}

// findHeader returns the header and the index of the first record of data. The records before that are titles.
func findHeader(name string, records, comments []record, l layout, headerFlag string) (h header, dataStart int, err error) {
	if headerFlag == "no" {
		return header{}, 0, nil
	}
	end := slices.IndexFunc(records, l.couldBeData)
	if end < 0 {
		end = len(records)
	}
	h = selectNamedHeader(records[:end], l)
	// One cell, or words between spaces, may as well be a title.
	if h.isShifted && l.isUnsorted && headerFlag == "" && (l.width == 2 || l.delimiter == whitespace) {
		return h, 0, fmt.Errorf("%s, line %d may be a title, or a header above row names as R writes it; pass --skip-rows %[2]d or --header yes", name, h.lineNumber)
	}
	// Below the header, a row with a number is data: its other cells are reported as invalid.
	dataStart = slices.IndexFunc(records[:end], func(r record) bool {
		isTitle := h.kind == noHeader && len(r.cells) != l.width && isWord(r.cells[0])
		return r.lineNumber > h.lineNumber && !isTitle && slices.ContainsFunc(l.selectNumericCells(r.cells), isNumber)
	})
	if dataStart < 0 {
		dataStart = end
	}
	if h.kind != noHeader || dataStart == len(records) {
		return h, dataStart, nil
	}
	first, below := records[dataStart], records[dataStart+1:]
	h = findCommentHeader(comments, first.lineNumber, l)
	hasCommentNames := h.kind == namedHeader && !strings.Contains(strings.Join(h.names, ""), " ") // not prose
	switch {
	case len(first.cells) == l.width && isNumberedHeader(first, below, l):
		return newHeader(numberedHeader, first, l), dataStart + 1, nil
	case headerFlag == "yes":
		return newHeader(namedHeader, first, l), dataStart + 1, nil
	case len(first.cells) == l.width && !hasCommentNames && mayBeNumericHeader(first, below):
		return h, 0, fmt.Errorf("%s, line %d: %.60q may be a header or a row of data; pass --header yes or --header no", name, first.lineNumber, first.text)
	case dataStart > 0 && l.delimiter != whitespace && len(trimCells(records[dataStart-1].cells)) > 1:
		above := records[dataStart-1]
		return h, 0, fmt.Errorf("%s, line %d: %.60q has %d cells and the rows have %d, so it may be a title or an incomplete header; correct it, or pass --skip-rows %d", name, above.lineNumber, above.text, len(above.cells), l.width, above.lineNumber)
	}
	return h, dataStart, nil
}

// couldBeData reports whether a row has no name in place of a number. A row that is narrower than
// the table and has only words is a title, even if those are above columns of labels.
func (l layout) couldBeData(r record) bool {
	cells := l.selectNumericCells(r.cells)
	hasUnitNames := len(cells) > 1 && !slices.ContainsFunc(cells, func(text string) bool { // such as 400nm,500nm
		last, _ := utf8.DecodeLastRuneInString(text)
		return !unicode.IsLetter(last) || !numberWithUnit.MatchString(text)
	})
	hasValue := slices.ContainsFunc(r.cells, func(text string) bool { return text != "" && !isWord(text) })
	return !hasUnitNames && !slices.ContainsFunc(cells, isWord) && (hasValue || len(trimCells(r.cells)) >= l.filledWidth)
}

// selectNamedHeader returns the last record with a name for each column, or for each but the row names.
// A row that repeats a cell, such as a row of units, does not replace an earlier one.
func selectNamedHeader(records []record, l layout) (h header) {
	hasFullHeader := false
	for _, r := range records {
		filled := trimCells(r.cells)
		hasAllNames := len(filled) >= l.filledWidth && len(filled) <= l.width || len(r.cells) == l.width && len(filled) > 1
		isFull := hasAllNames && !slices.ContainsFunc(l.selectNumericCells(r.cells), isNumber)
		isShifted := l.hasRowNames && len(r.cells) == l.width-1 && len(filled) == len(r.cells) && !hasFullHeader
		if (isFull || isShifted) && (h.kind == noHeader || !hasDuplicates(filled)) {
			h, hasFullHeader = newHeader(namedHeader, r, l), isFull
		}
	}
	return h
}

// isNumberedHeader reports whether a row is the 0,1,2,… that pandas writes for unnamed columns, and
// cannot be data: it has a name or an empty cell above numbers, or all numbers below it are floats.
func isNumberedHeader(first record, below []record, l layout) bool {
	count, hasName := 0, false
	for index, text := range first.cells {
		switch {
		case text == strconv.Itoa(count):
			count++
		case text != "" && !isWord(text):
			return false
		case index == 0 && text == "" || l.isNumeric[index] && text != "":
			hasName = true
		}
	}
	hasIntegers := slices.ContainsFunc(below, func(r record) bool {
		return slices.ContainsFunc(l.selectNumericCells(r.cells), wholeNumber.MatchString)
	})
	return count > 0 && len(below) > 0 && (hasName || !hasIntegers && (count > 1 || len(below) >= minPatternRows))
}

// mayBeNumericHeader reports whether a first row of distinct numbers may be names, such as years or
// wavelengths: integers that are consecutive or above a column of floats, or a row far from each column's range.
func mayBeNumericHeader(first record, below []record) bool {
	var values, firstColumn []float64
	isWhole, isOutlier, hasFloatColumn := true, true, false
	for index, text := range first.cells {
		value, _, ok := parseNumber(text, 0)
		column, hasInteger := getProbeColumn(below, index)
		if !ok || len(column) == 0 {
			continue
		}
		isWhole, hasFloatColumn = isWhole && wholeNumber.MatchString(text), hasFloatColumn || !hasInteger
		if values = append(values, value); len(values) == 1 {
			firstColumn = append([]float64{value}, column...)
		}
		low, high := slices.Min(column), slices.Max(column)
		isOutlier = isOutlier && high > low && max(low-value, value-high) > high-low
	}
	if len(values) == 0 || hasDuplicates(values) {
		return false
	} else if !isWhole {
		return isOutlier && len(values) > 2 && slices.IsSorted(values)
	}
	isConsecutive := len(values) == 1 && values[0] == 0 || len(values) > 1 && values[1] == values[0]+1 && hasEqualSteps(values)
	return hasFloatColumn || isOutlier || isConsecutive && !hasEqualSteps(firstColumn)
}

// getProbeColumn returns the numbers in one column, and whether any is written as an integer.
func getProbeColumn(rows []record, index int) (values []float64, hasInteger bool) {
	for _, r := range rows {
		if index >= len(r.cells) {
			continue
		}
		if value, _, ok := parseNumber(r.cells[index], 0); ok {
			values = append(values, value)
			hasInteger = hasInteger || wholeNumber.MatchString(r.cells[index])
		}
	}
	return values, hasInteger
}

func hasEqualSteps(values []float64) bool {
	for index := 2; index < len(values); index++ {
		if values[index]-values[index-1] != values[1]-values[0] {
			return false
		}
	}
	return true
}
