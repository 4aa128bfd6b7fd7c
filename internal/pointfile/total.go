package pointfile

import (
	"fmt"
	"math"
	"regexp"
	"strings"
)

var totalLabel = regexp.MustCompile(`(?i)^((\w+ |sub-?)?totals?( \S+)?|sum|summe|gesamt\w*|all|overall|mean|average|avg|median|sd|std|st\.? ?dev|Σ)[:.]?$`)

const (
	// sumTolerance is the relative difference up to which a printed total equals the computed one.
	sumTolerance = 1e-6
	// footerRows is the number of last rows in which a total's label is looked for.
	footerRows = 3
)

// validateLastRows rejects last rows that may be totals, unless --skip-rows says how to treat them.
func (t *table) validateLastRows(text string, d dialect) error {
	if d.isSkipEndSpecified {
		return nil
	}
	newError := func(footerCount int, reason string) error {
		location := t.formatRow(max(t.getRowCount()-footerCount, 0))
		return fmt.Errorf("%s: the row %s, so it may be a total or a point; pass --skip-rows %d:%d to end the table above it, or --skip-rows %[3]d:0 to keep it", location, reason, d.skipTop, footerCount)
	}
	body := removeLastRows(text, footerRows)
	footer := readProbe(text[len(body):], t.delimiter)
	for position, r := range footer {
		for _, label := range r.cells {
			// A word such as "average" that also labels earlier rows is a category.
			if totalLabel.MatchString(label) && (strings.Contains(strings.ToLower(label), "total") || !strings.Contains(body, label)) {
				return newError(len(footer)-position, fmt.Sprintf("is labelled %q", label))
			}
		}
	}
	if first := &t.columns[0]; first.isRowNames && first.missing.isSet && first.missing.row == t.getRowCount()-1 && first.missing.row > 0 {
		return newError(1, "alone has no row name")
	}
	if t.endsWithSums() {
		return newError(1, "is the sum of those above it")
	}
	return nil
}

// endsWithSums reports whether each number of the last row is the sum of its column. One of those must
// have many terms and not be a small integer, which could be their sum by chance.
func (t *table) endsWithSums() bool {
	last, hasManyTerms := t.getRowCount()-1, false
	for index := range t.columns {
		total := t.getValue(last, index)
		if math.IsNaN(total) || t.columns[index].isRowNames {
			continue
		}
		sum, termCount := 0.0, 0
		for row := range last {
			if value := t.getValue(row, index); value != 0 && !math.IsNaN(value) {
				sum += value
				termCount++
			}
		}
		if math.Abs(sum-total) > sumTolerance*math.Abs(total) {
			return false
		}
		hasManyTerms = hasManyTerms || termCount >= minPatternRows && total != 0 && (total != math.Trunc(total) || math.Abs(total) >= float64(termCount))
	}
	return hasManyTerms
}
