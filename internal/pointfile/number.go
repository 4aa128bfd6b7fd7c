package pointfile

import (
	"regexp"
	"strconv"
	"strings"
)

// A markKind says which decimal mark a number has, and whether that mark could instead group thousands.
type markKind int

const (
	noMark         markKind = iota // 12
	decimalPoint                   // 2.5, or 1,082.40
	decimalComma                   // 2,5, or 1.082,40
	ambiguousPoint                 // 1.059
	ambiguousComma                 // 1,059
	markKindCount
)

var (
	groupedByCommas = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`)
	groupedByPoints = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$`)
	dottedLabel     = regexp.MustCompile(`^\d+(\.\d+){2,}$`) // a date or a version
	wholeNumber     = regexp.MustCompile(`^[-+]?\d+$`)
	// numberWithUnit matches $12, 45%, 3 kg, (12), <0.1 and 1 234, and literals of other languages: 1.0D+03, 0x1p3, 1/2.
	numberWithUnit = regexp.MustCompile(`^(?:[-+−(<>≤≥~≈±='\s]|\p{Sc}|[A-Z]{1,2}\$|USD|EUR|GBP|CHF|JPY|CAD|AUD|CNY|INR|kr\.? |Rs\.? )*` +
		`(?:[.,]?\d[\d.,'’\s\x{a0}\x{202f}]*(?:[eEdD][-+]?\d+|/\d+|±\s*[\d.,]+)?|0[xX][\da-fA-F.]+(?:[pP][-+]?\d+)?)` +
		`\s*(?:(?:[a-z]{1,6} )?(?:[\pL\p{Sc}%‰°²³/·*'"]|\^-?\d|[ms][23]){1,12}\.?|-)?\)?$`)
)

// parseLiteral parses a finite decimal literal: a sign, digits with at most one point, and an exponent.
func parseLiteral(text string) (value float64, hasPoint, ok bool) {
	// strconv.ParseFloat also accepts 2020_1, 0x10p0, inf and nan.
	for index := range len(text) {
		switch character := text[index]; {
		case character-'0' <= 9:
		case character == '.':
			hasPoint = true
		case character != '-' && character != '+' && character != 'e' && character != 'E':
			return 0, false, false
		}
	}
	value, err := strconv.ParseFloat(text, 64)
	return value, hasPoint, err == nil
}

// parseNumber parses a cell. With a decimal mark, the other mark may group thousands. With decimal 0,
// a single point or comma is the decimal mark, and the caller checks the kinds for consistency.
func parseNumber(text string, decimal byte) (value float64, kind markKind, ok bool) {
	if text == "" {
		return 0, noMark, false
	}
	value, hasPoint, ok := parseLiteral(text)
	switch {
	case ok && !hasPoint:
		return value, noMark, true
	case ok && decimal == 0 && isThousandsGroup(text, '.'):
		return value, ambiguousPoint, true
	case ok && decimal != ',':
		return value, decimalPoint, true
	case strings.Contains(text, "−"):
		return parseNumber(strings.ReplaceAll(text, "−", "-"), decimal)
	case !strings.ContainsAny(text, ".,"):
		return 0, noMark, false
	}
	if decimal != '.' && !strings.Contains(text, ".") {
		value, _, ok = parseLiteral(strings.Replace(text, ",", ".", 1))
		if ok && decimal == 0 && isThousandsGroup(text, ',') {
			return value, ambiguousComma, true
		} else if ok {
			return value, decimalComma, true
		}
	}
	if decimal != ',' && groupedByCommas.MatchString(text) {
		value, _, ok = parseLiteral(strings.ReplaceAll(text, ",", ""))
		return value, decimalPoint, ok
	}
	if decimal != '.' && groupedByPoints.MatchString(text) {
		value, _, ok = parseLiteral(strings.Replace(strings.ReplaceAll(text, ".", ""), ",", ".", 1))
		return value, decimalComma, ok
	}
	return 0, noMark, false
}

// isThousandsGroup reports whether the mark in a valid literal could group thousands, as in 1.059.
func isThousandsGroup(text string, mark byte) bool {
	if len(text) < 5 || text[len(text)-4] != mark {
		return false
	}
	digits := strings.TrimLeft(text, "+-")
	return len(digits) >= 5 && len(digits) <= 7 && digits[0] != '0' && !strings.ContainsAny(digits, "eE")
}

func isNumber(text string) bool {
	_, _, ok := parseNumber(text, 0)
	return ok
}

// maxExactInteger is 2⁵³, up to which float64 represents every integer.
const maxExactInteger = 1 << 53

// isRoundedInteger reports whether text is an integer that differs from value, its float64 form.
func isRoundedInteger(text string, value float64) bool {
	if value > -maxExactInteger && value < maxExactInteger {
		return false
	}
	text = strings.TrimSuffix(text, ".0")
	return wholeNumber.MatchString(text) && strings.TrimLeft(text, "+-0") != strings.TrimLeft(strconv.FormatFloat(value, 'f', 0, 64), "-")
}

// maxMarkerBytes is the length of the longest marker in isMissing and isInfinite.
const maxMarkerBytes = len("-infinity")

// isMissing reports whether text is a marker for an absent value in pandas, R, SAS, SQL or a spreadsheet.
func isMissing(text string) bool {
	if len(text) > maxMarkerBytes {
		return false
	}
	switch strings.ToLower(text) {
	case "", "na", "nan", "-nan", "n/a", "<na>", "null", "none", "?", ".", "-", "#n/a", "#nv", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!":
		return true
	}
	return false
}

func isInfinite(text string) bool {
	text = strings.TrimLeft(text, "+-")
	return strings.EqualFold(text, "inf") || strings.EqualFold(text, "infinity")
}

// isWord reports whether text cannot stand for a value.
func isWord(text string) bool {
	isValue := isNumber(text) || isMissing(text) || isInfinite(text) || isOverflow(text)
	return !isValue && (!numberWithUnit.MatchString(text) || dottedLabel.MatchString(text))
}

// isOverflow reports whether text is the ### that a spreadsheet shows for a number wider than its column.
func isOverflow(text string) bool { return len(text) >= 3 && strings.Trim(text, "#") == "" }
