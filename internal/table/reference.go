package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/w2lab/w2lab/internal/suggest"
)

// The columns that every file of reference values has beside Estimator.
const (
	quantityColumn = "quantity"
	valueColumn    = "value"
)

// bestValue is the cell that stands for the value which Selection.Best chooses.
const bestValue = "best"

// ReferenceValues are published values of result columns at given settings.
type ReferenceValues struct {
	name string // of the file, for errors
	rows []referenceRow
}

type referenceRow struct {
	line     int
	quantity string
	value    float64
	settings Key // with the estimator, and without the empty cells, which match any value
}

// A ReferencePoint is a published value that belongs to a series.
type ReferencePoint struct {
	X     float64 // NaN if the row gives none, as for the plug-in against λ
	Value float64
	Point *Point // the series' point at X, or nil if it has none
}

// ParseReferenceValues reads a CSV file with the columns estimator, quantity, value and any of the settings.
// Lines above the header, empty lines and lines that start with # are skipped. Errors start with "name:line".
func ParseReferenceValues(name, text string, settings, textColumns []string) (*ReferenceValues, error) {
	reader, err := newReferenceReader(name, text)
	if err != nil {
		return nil, err
	}
	references := &ReferenceValues{name: name}
	var header []string
	for {
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if parseError, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf("%s:%d: %w", name, parseError.Line, parseError.Err)
		}
		line, _ := reader.FieldPos(0)
		if record = trimRecord(record); len(record) == 0 {
			continue
		}
		if header == nil {
			header, err = parseReferenceHeader(record, settings)
		} else {
			row := referenceRow{line: line}
			err = row.parseRecord(header, record, textColumns, reader.Comma)
			references.rows = append(references.rows, row)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, line, err)
		}
	}
	if len(references.rows) == 0 {
		return nil, fmt.Errorf("%s has no rows below its header", name)
	}
	return references, nil
}

// newReferenceReader returns a reader that starts at the header, with the header's delimiter and the file's line numbers.
func newReferenceReader(name, text string) (*csv.Reader, error) {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	for index, line := range lines {
		for _, delimiter := range ",;\t" {
			cells := strings.Split(strings.ToLower(line), string(delimiter))
			isHeader := len(cells) > 1 && line[0] != '#' && slices.ContainsFunc(cells, func(text string) bool {
				return slices.Contains([]string{Estimator, quantityColumn, valueColumn}, strings.Trim(text, "\" \r"))
			})
			if isHeader {
				reader := csv.NewReader(strings.NewReader(strings.Repeat("\n", index) + strings.Join(lines[index:], "\n")))
				reader.Comma, reader.Comment, reader.FieldsPerRecord = delimiter, '#', -1
				reader.TrimLeadingSpace = delimiter != '\t'
				return reader, nil
			}
		}
	}
	return nil, fmt.Errorf("%s:1: no header found; expected a line such as estimator,n,lambda,quantity,value", name)
}

// trimRecord removes the spaces around each cell, and the empty cells at the end.
func trimRecord(record []string) []string {
	length := 0
	for index := range record {
		if record[index] = strings.TrimSpace(record[index]); record[index] != "" {
			length = index + 1
		}
	}
	return record[:length]
}

func parseReferenceHeader(record, settings []string) (header []string, err error) {
	known := slices.Concat(settings, []string{quantityColumn, valueColumn})
	for _, text := range record {
		column := strings.ToLower(text)
		if !slices.Contains(known, column) {
			return nil, fmt.Errorf("unknown column %q; %s", text, suggest.Hint(column, known))
		}
		if slices.Contains(header, column) {
			return nil, fmt.Errorf("the column %q occurs twice", text)
		}
		header = append(header, column)
	}
	for _, column := range []string{Estimator, quantityColumn, valueColumn} {
		if !slices.Contains(header, column) {
			return nil, fmt.Errorf("the header lacks the column %q", column)
		}
	}
	return header, nil
}

func (r *referenceRow) parseRecord(header, record, textColumns []string, delimiter rune) error {
	if len(record) > len(header) {
		return fmt.Errorf("the row has %d cells, expected %d", len(record), len(header))
	}
	record = append(record, make([]string, len(header)-len(record))...)
	for index, column := range header {
		text := record[index]
		isKeyword := strings.EqualFold(text, bestValue) || column == Lambda && strings.EqualFold(text, Auto)
		switch {
		case text == "" && (column == Estimator || column == quantityColumn || column == valueColumn):
			return fmt.Errorf("the cell in the column %s is empty", column)
		case text == "":
		case column == quantityColumn:
			r.quantity = text
		case slices.Contains(textColumns, column) || isKeyword && column != valueColumn:
			r.settings = append(r.settings, Field{column, Text(text)})
		case column != valueColumn && isAmbiguousNumber(text, delimiter):
			return fmt.Errorf("%q in the column %s may have a thousands separator or a decimal one; write it as in 1000 or 1.0", text, column)
		default:
			number, err := parseReferenceNumber(text, delimiter)
			if err != nil {
				return fmt.Errorf("%q in the column %s is not a number", text, column)
			}
			if column == valueColumn {
				r.value = number
			} else {
				r.settings = append(r.settings, Field{column, Number(number)})
			}
		}
	}
	return nil
}

var thousandsPattern = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)

// isAmbiguousNumber reports whether a number such as 1.000 or 1,000 has two readings in a file with the delimiter.
func isAmbiguousNumber(text string, delimiter rune) bool {
	return thousandsPattern.MatchString(text) && (delimiter == ';' || strings.Contains(text, ","))
}

// ValidateNames returns an error for the first row with an unknown estimator, or with a quantity
// that validateQuantity rejects. Such a row would match no series, and be left out unnoticed.
func (r *ReferenceValues) ValidateNames(estimators []string, validateQuantity func(string) error) error {
	for _, row := range r.rows {
		name := row.settings.GetValue(Estimator).Text
		if !slices.ContainsFunc(estimators, func(known string) bool { return isSameName(known, name) }) {
			return fmt.Errorf("%s:%d: unknown estimator %q; %s", r.name, row.line, name, suggest.Hint(name, estimators))
		}
		if err := validateQuantity(row.quantity); err != nil {
			return fmt.Errorf("%s:%d: %w", r.name, row.line, err)
		}
	}
	return nil
}

// isSameName compares two estimators without regard to letter case and hyphens, as in "Plug-in".
func isSameName(a, b string) bool {
	return strings.EqualFold(strings.ReplaceAll(a, "-", ""), strings.ReplaceAll(b, "-", ""))
}

// parseReferenceNumber parses a finite decimal number. Where the delimiter is not a comma, it may have a decimal comma.
func parseReferenceNumber(text string, delimiter rune) (float64, error) {
	if delimiter != ',' {
		text = strings.Replace(text, ",", ".", 1)
	}
	if strings.Trim(text, "0123456789.eE+-") != "" {
		return 0, strconv.ErrSyntax
	}
	return strconv.ParseFloat(text, 64)
}

// MatchSeries returns, for each series of y against x, the reference values that belong to it: those
// whose quantity is y and whose settings are the series'. It is an error if no series has any.
func (r *ReferenceValues) MatchSeries(selection Selection, all []Series, x, y string) ([][]ReferencePoint, error) {
	matches, matchCount := make([][]ReferencePoint, len(all)), 0
	for index, series := range all {
		for _, row := range r.rows {
			if reference, ok := row.matchSeries(series, selection.Best, x); ok && isSameQuantity(row.quantity, y) {
				matches[index] = append(matches[index], reference)
				matchCount++
			}
		}
	}
	if matchCount == 0 {
		return nil, fmt.Errorf("%s:%d: this row matches no selected row, nor does any later one; a match has the quantity %s and the same estimator and settings",
			r.name, r.rows[0].line, y)
	}
	return matches, nil
}

// isSameQuantity compares two columns or formulas without regard to letter case, spaces and underscores.
func isSameQuantity(a, b string) bool {
	remover := strings.NewReplacer(" ", "", "_", "")
	return strings.EqualFold(remover.Replace(a), remover.Replace(b))
}

func (r referenceRow) matchSeries(series Series, best, x string) (reference ReferencePoint, ok bool) {
	reference = ReferencePoint{X: r.settings.GetValue(x).Number, Value: r.value}
	for index, point := range series.Points {
		if !r.matchesPoint(point, best, x) {
			continue
		}
		isLevel := math.IsNaN(reference.X) && r.settings.GetValue(x).Empty() && len(series.Points) == 1
		if isLevel || Number(point.X).matches(reference.X) || isAbsentLambda(x, Number(point.X)) {
			reference.Point = &series.Points[index]
			return reference, true
		}
		ok = !math.IsNaN(reference.X)
	}
	return reference, ok
}

// matchesPoint compares the row's settings, other than x, with the point's.
func (r referenceRow) matchesPoint(point Point, best, x string) bool {
	return !slices.ContainsFunc(r.settings, func(field Field) bool {
		actual := point.Rows.At(0, field.Column)
		switch {
		case field.Column == x || isAbsentLambda(field.Column, actual):
			return false
		case field.Column == best || strings.EqualFold(field.Text, bestValue) && actual.Text == "":
			return field.Column != best || !strings.EqualFold(field.Text, bestValue)
		case field.Text == "":
			return !actual.matches(field.Number)
		case field.Column == Lambda:
			return !point.Rows.At(0, LambdaRule).matches(field.Text)
		case field.Column == Estimator:
			return !isSameName(actual.Text, field.Text)
		}
		return !actual.matches(field.Text)
	})
}
