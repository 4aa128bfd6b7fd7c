package pointfile

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// matchColumns puts the coordinates of all selections in one order. isListed is true if --columns
// selected them, which permits matching different names by position.
func matchColumns(selections []selection, isListed bool) error {
	if err := validateFirstRows(selections); err != nil {
		return err
	}
	referenceIndex := max(0, slices.IndexFunc(selections, func(s selection) bool { return s.table.header == namedHeader }))
	reference := &selections[referenceIndex]
	for index := range selections {
		if index == referenceIndex {
			continue
		}
		if err := selections[index].alignWith(reference, isListed); err != nil {
			return err
		}
	}
	return nil
}

// validateCommaLines rejects lines such as 19,6, unless the flags or another file require two columns.
func validateCommaLines(selections []selection, isListed bool) error {
	hasPairs := slices.ContainsFunc(selections, func(s selection) bool { return len(s.coordinates) == 2 && (s.table.commaError == nil || isListed) })
	for _, s := range selections {
		if s.table.commaError != nil && s.massIndex < 0 && s.table.groupIndex < 0 && (!hasPairs || len(s.coordinates) != 2) {
			return s.table.commaError
		}
	}
	return nil
}

// validateFirstRows rejects different files without a header that all start with the same increasing numbers.
func validateFirstRows(selections []selection) error {
	getRow := func(s selection, row int) []float64 { return s.table.gatherValues([]int{row}, s.coordinates) }
	first := selections[0]
	values := getRow(first, 0)
	for index, value := range values {
		if index > 0 && value <= values[index-1] {
			return nil
		}
	}
	isDifferent := false
	for _, s := range selections {
		if !s.table.mayHaveHeader || s.table.getRowCount() < 2 || !slices.Equal(getRow(s, 0), values) {
			return nil
		}
		isDifferent = isDifferent || !slices.Equal(getRow(s, 1), getRow(first, 1))
	}
	if len(values) < 2 || !isDifferent {
		return nil
	}
	return fmt.Errorf("%s: all files start with the same row %.60s, which may be a header or a row of data; pass --header yes or --header no", first.table.formatRow(0), fmt.Sprint(values))
}

func (s *selection) alignWith(reference *selection, isListed bool) error {
	expected, actual := reference.table.getLabels(reference.coordinates), s.table.getLabels(s.coordinates)
	difference := fmt.Sprintf("%s has %d coordinates (%s) and %s has %d (%s)", reference.table.name, len(expected), formatList(expected), s.table.name, len(actual), formatList(actual))
	if len(expected) != len(actual) {
		return fmt.Errorf("%s; select the same ones with --columns or --exclude", difference)
	}
	if slices.Equal(expected, actual) || s.table.header == noHeader || reference.table.header == noHeader {
		return nil
	}
	for _, getKey := range []func(string) string{strings.TrimSpace, strings.ToLower, normalizeName} {
		if order := findPermutation(expected, actual, getKey); order != nil {
			for position, source := range order {
				order[position] = s.coordinates[source]
			}
			s.coordinates = order
			return nil
		}
	}
	// pandas' column numbers are not names, and the words of a comment may not be.
	hasNames := s.table.header == namedHeader && reference.table.header == namedHeader
	if !isListed && (hasNames || hasMovedName(expected, actual)) {
		return fmt.Errorf("%s: the names differ, so the columns may correspond by position or not at all; rename them, or match them by position with their numbers in --columns, such as 1-3", difference)
	}
	s.notes = append(s.notes, "columns matched with those of "+reference.table.name+" by position")
	return nil
}

// findPermutation returns the position in actual of each expected name, or nil unless their keys correspond one to one.
func findPermutation(expected, actual []string, getKey func(string) string) []int {
	positions := make(map[string]int, len(actual))
	for position, name := range actual {
		positions[getKey(name)] = position
	}
	order := make([]int, len(expected))
	for index, name := range expected {
		position, ok := positions[getKey(name)]
		if !ok {
			return nil
		}
		delete(positions, getKey(name))
		order[index] = position
	}
	return order
}

// normalizeName ignores letter case, and the punctuation that R's make.names replaces with points.
func normalizeName(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(character rune) bool { return !unicode.IsLetter(character) && !unicode.IsNumber(character) })
	return strings.Join(words, ".")
}

// hasMovedName reports whether a name is in both lists, at different positions.
func hasMovedName(expected, actual []string) bool {
	positions := make(map[string]int, len(actual))
	for position, name := range actual {
		positions[name] = position
	}
	for index, name := range expected {
		if position, ok := positions[name]; ok && position != index && !isNumber(name) {
			return true
		}
	}
	return false
}
