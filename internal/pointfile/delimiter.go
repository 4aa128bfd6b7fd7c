package pointfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// chooseDelimiter returns the one of tab, semicolon, bar and comma under which the most digits belong
// to numbers. Whitespace separates where none of them does, or where it leaves nothing but numbers.
func chooseDelimiter(name, text string) (rune, error) {
	best, bestCount := noDelimiter, 0
	var withHeader []rune
	for _, delimiter := range "\t;|, " {
		records := readProbe(text, delimiter)
		l := inferLayout(records, delimiter)
		if l.width < 2 || delimiter == whitespace && bestCount > 0 && slices.Contains(l.isNumeric, false) {
			continue
		}
		if count := countParsedDigits(records, l.width); count > bestCount {
			best, bestCount = delimiter, count
		}
		h := selectNamedHeader(records[:slices.IndexFunc(records, record.hasNumber)], l)
		if delimiter != whitespace && h.kind != noHeader && (!h.isShifted || l.width > 2) {
			withHeader = append(withHeader, delimiter)
		}
	}
	if len(withHeader) > 0 && best != whitespace && !slices.Contains(withHeader, best) {
		return 0, fmt.Errorf("%s: the delimiter may be %q, which splits the header, or %q, which yields more numbers; choose one with --delimiter", name, withHeader[0], best)
	}
	return best, nil
}

// countParsedDigits returns the number of digits in the numeric cells of the records with the given width.
func countParsedDigits(records []record, width int) (count int) {
	for _, r := range records {
		for _, text := range r.cells {
			if len(r.cells) == width && isNumber(text) {
				count += len(text) - len(digitRemover.Replace(text))
			}
		}
	}
	return count
}

var digitRemover = strings.NewReplacer("0", "", "1", "", "2", "", "3", "", "4", "", "5", "", "6", "", "7", "", "8", "", "9", "")

var commaNumber = regexp.MustCompile(`^[-+]?(0|[1-9]\d*)(,\d+([eE][-+]?\d+)?)?$`)

// classifyCommaLines reports whether text can be one column with decimal commas, such as 19,6 and 19,
// and whether it can be two columns. If it can be both, line is an example.
func classifyCommaLines(text string) (couldBeOne, couldBeTwo bool, line record) {
	records := readProbe(text, ',')
	start := slices.IndexFunc(records, record.hasNumber)
	if start < 0 || start > 0 && len(records[start-1].cells) > 1 {
		return false, true, line
	}
	couldBeTwo = true
	fractionLengths, hasTrailingZero := map[int]bool{}, false
	for _, r := range records[start:] {
		switch {
		case !commaNumber.MatchString(r.text):
			return false, true, line
		case r.cells[0] == "-0" || start > 0 && len(r.cells) == 1:
			couldBeTwo = false
		case len(r.cells) == 2:
			line = r
			fractionLengths[len(r.cells[1])] = true
			hasTrailingZero = hasTrailingZero || r.cells[1] != "0" && strings.HasSuffix(r.cells[1], "0")
		}
	}
	// Programs write decimals with a fixed number of digits or without trailing zeros, so 8,20 beside 6,1 is a pair.
	isPairs := start == 0 && len(fractionLengths) > 1 && hasTrailingZero
	return !couldBeTwo || len(fractionLengths) > 0 && !isPairs, couldBeTwo, line
}
