package pointfile

import (
	"slices"
	"strings"
)

// removeComments empties the lines outside quoted cells that start with # and satisfy isComment.
// It preserves the line numbers.
func removeComments(text string, isComment func(line record) bool) string {
	if !strings.Contains(text, "#") {
		return text
	}
	var output strings.Builder
	output.Grow(len(text))
	lineNumber, isInQuotes := 0, false
	for line := range strings.Lines(text) {
		lineNumber++
		if trimmed := strings.TrimSpace(line); !isInQuotes && strings.HasPrefix(trimmed, "#") && isComment(record{text: trimmed, lineNumber: lineNumber}) {
			line = "\n"
		}
		isInQuotes = isInQuotes != (strings.Count(line, `"`)%2 == 1)
		output.WriteString(line)
	}
	return output.String()
}

func splitLine(line string, delimiter rune) []string {
	if records := readProbe(line, delimiter); len(records) > 0 {
		return records[0].cells
	}
	return nil
}

// classifyHashLine reports whether a line that starts with # could be a row, and whether it could be a comment.
func (l layout) classifyHashLine(line string) (couldBeRow, couldBeComment bool) {
	cells := splitLine(line, l.delimiter)
	if len(cells) != l.width {
		return false, true
	}
	hasValues := slices.ContainsFunc(cells[1:], isNumber)
	if isMissing(cells[0]) || isOverflow(cells[0]) && hasValues {
		return true, false
	}
	hasSpace := strings.HasPrefix(cells[0]+" ", "# ")
	cells[0] = ""
	hasLabel := !l.isNumeric[0] || l.hasRowNames && !hasSpace
	couldBeRow = hasLabel && hasValues && !slices.ContainsFunc(l.selectNumericCells(cells), isWord)
	return couldBeRow, !couldBeRow || hasSpace || l.isNumeric[0]
}

// findCommentHeader returns the last comment above dataLine with a name for each column, as numpy.savetxt writes its header.
func findCommentHeader(comments []record, dataLine int, l layout) header {
	for _, comment := range slices.Backward(comments) {
		for _, delimiter := range []rune{l.delimiter, whitespace} {
			names := splitLine(strings.TrimLeft(comment.text, "# "), delimiter)
			if comment.lineNumber > dataLine || len(names) != l.width || slices.ContainsFunc(names, isNumber) {
				continue
			}
			if delimiter == whitespace || delimiter == noDelimiter {
				return header{commentHeader, names, comment.lineNumber, false}
			}
			return header{namedHeader, names, comment.lineNumber, false}
		}
	}
	return header{}
}
