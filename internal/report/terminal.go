package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/w2lab/w2lab/internal/claim"
)

// The size of the screen that a summary fits, and the part of a line that a label may take.
const (
	maxLineCount   = 45
	maxLineLength  = 100
	maxLabelLength = 26
)

// PrintSummary writes the verdicts in at most maxLineCount lines of maxLineLength characters. It takes
// the most detailed layout that fits: each verdict with its reason, or one line for each statement.
func PrintSummary(w io.Writer, verdicts []claim.Verdict) {
	paper, own := splitBySource(verdicts)
	var lines []string
	for _, layout := range []summaryLayout{
		{formatEachVerdict, formatEachVerdict},
		{formatStatementsAndExceptions, formatEachStatement},
		{formatStatementsAndExceptions, formatEachSpec},
		{formatEachStatement, formatEachStatement},
		{formatEachStatement, formatEachSpec},
	} {
		if lines = layout.formatLines(paper, own); len(lines) < maxLineCount {
			break
		}
	}
	if keptCount := maxLineCount - 2; len(lines) >= maxLineCount {
		lines = append(lines[:keptCount], fmt.Sprintf("… and %d more lines. In all: %s", len(lines)-keptCount, claim.FormatTally(verdicts)))
	}
	for _, line := range append(lines, claim.Scope+" --verbose prints every number.") {
		fmt.Fprintln(w, truncateText(line, maxLineLength))
	}
}

// A summaryLayout formats the paper's verdicts and the others.
type summaryLayout struct {
	formatPaper, formatOwn func([]claim.Verdict) []string
}

func (l summaryLayout) formatLines(paper, own []claim.Verdict) []string {
	if len(paper) == 0 {
		return append(l.formatOwn(own), claim.FormatTally(own))
	}
	lines := slices.Concat([]string{PaperTitle + " (" + PaperCitation + ")"}, l.formatPaper(paper), []string{"The paper's claims: " + claim.FormatTally(paper)})
	if len(own) == 0 {
		return lines
	}
	return slices.Concat(lines, []string{""}, l.formatOwn(own), []string{"Our own claims: " + claim.FormatTally(own)})
}

// formatEachVerdict returns a line for each verdict, and below it what does not fit: the numbers, the reason and the note.
func formatEachVerdict(verdicts []claim.Verdict) (lines []string) {
	const indent = "    "
	hasSeveralSpecs := len(groupVerdicts(verdicts, getSpecName)) > 1
	var rows [][]string
	for _, v := range verdicts {
		name, series := v.Name, v.Series
		if hasSeveralSpecs {
			name = v.Spec + ": " + name
		}
		if v.D != nil {
			series += ", d = " + formatDimension(v)
		}
		rows = append(rows, []string{truncateText(name, 2*maxLabelLength-10), truncateText(series, maxLabelLength), v.FormatOutcome()})
	}
	for index, line := range alignRows(rows) {
		v := verdicts[index]
		details := slices.DeleteFunc([]string{v.Summary, v.Range, v.Best, v.Reason}, func(text string) bool { return text == "" })
		lines = append(append(lines, line), wrapText(strings.Join(details, "; "), indent, indent)...)
		if isLastOfClaim := index+1 == len(verdicts) || verdicts[index+1].Note != v.Note; isLastOfClaim && v.Note != "" {
			lines = append(lines, wrapText("Note: "+v.Note, indent, indent)...)
		}
	}
	return lines
}

func formatEachStatement(verdicts []claim.Verdict) []string {
	return formatGroups(groupVerdicts(verdicts, getStatement))
}

// formatStatementsAndExceptions also names the parts of the paper that fail or are inconclusive.
func formatStatementsAndExceptions(verdicts []claim.Verdict) []string {
	lines := formatEachStatement(verdicts)
	for _, finding := range listFindings(verdicts, paperHeadings) {
		if finding.Verdict != claim.Holds && len(finding.Items) > 0 {
			lines = append(lines, wrapText(finding.Heading+": "+strings.Join(finding.Items, "; ")+".", "", "  ")...)
		}
	}
	return lines
}

func formatEachSpec(verdicts []claim.Verdict) []string {
	return formatGroups(groupVerdicts(verdicts, getSpecName))
}

// formatGroups returns a line for each group: its label, its verdict, and the numbers of its decisive
// verdict.
func formatGroups(groups []verdictGroup) (lines []string) {
	labelLength := 0
	for _, group := range groups {
		labelLength = min(max(labelLength, utf8.RuneCountInString(group.label)), maxLabelLength)
	}
	for _, group := range groups {
		outcome, numbers := group.formatOutcome()
		lines = append(lines, fmt.Sprintf("%-*s  %-*s  %s", labelLength, truncateText(group.label, labelLength), len(claim.Inconclusive), outcome, numbers))
	}
	return lines
}

func truncateText(text string, maxLength int) string {
	if characters := []rune(text); len(characters) > maxLength {
		return string(characters[:maxLength-1]) + "…"
	}
	return text
}

// wrapText breaks a text into indented lines of at most maxLineLength characters.
func wrapText(text, firstIndent, laterIndent string) (lines []string) {
	indent := firstIndent
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && utf8.RuneCountInString(lines[last]+" "+word) <= maxLineLength {
			lines[last] += " " + word
		} else {
			lines = append(lines, indent+word)
			indent = laterIndent
		}
	}
	return lines
}

// PrintDetails writes every number of every verdict: for each spec the rates, the other claims, and the reasons and notes.
func PrintDetails(w io.Writer, verdicts []claim.Verdict) {
	for _, group := range groupVerdicts(verdicts, getSpecName) {
		fmt.Fprintln(w, "==", group.label)
		printSpecDetails(w, group.verdicts)
	}
	if paper, own := splitBySource(verdicts); len(paper) > 0 && len(own) > 0 {
		fmt.Fprintf(w, "The paper's claims: %s\nOur own claims: %s\nIn all: ", claim.FormatTally(paper), claim.FormatTally(own))
	}
	fmt.Fprintln(w, claim.FormatTally(verdicts), claim.Scope)
}

func printSpecDetails(w io.Writer, verdicts []claim.Verdict) {
	rates := Grid{Header: []string{"claim", "of", "d", "expected", "fitted [95% interval]", "range", "verdict", "local slopes"}}
	others := Grid{Header: []string{"claim", "of", "d", "closest", "range", "verdict", "statement"}}
	var remarks []string
	for _, v := range verdicts {
		if v.Exponent != nil {
			rates.Rows = append(rates.Rows, []string{v.Name, v.Series, formatDimension(v), v.Claimed, v.Found, v.Range, v.FormatOutcome(), formatLocalSlopes(v)})
		} else {
			others.Rows = append(others.Rows, []string{v.Name, v.Series, formatDimension(v), v.Found, v.Range, v.FormatOutcome(), v.Claimed})
		}
		for _, remark := range []string{v.Best, v.Reason} {
			if remark != "" {
				remarks = append(remarks, fmt.Sprintf("  %s (%s, d = %s): %s.", v.Name, v.Series, formatDimension(v), remark))
			}
		}
		if note := fmt.Sprintf("  Note on %s: %s", v.Name, v.Note); v.Note != "" && !slices.Contains(remarks, note) {
			remarks = append(remarks, note)
		}
	}
	for _, grid := range []Grid{rates, others} {
		if len(grid.Rows) > 0 {
			grid.Print(w)
		}
	}
	fmt.Fprintln(w, strings.Join(append(remarks, ""), "\n"))
}

func formatLocalSlopes(v claim.Verdict) string {
	return strings.Trim(fmt.Sprintf("%.2f", v.LocalSlopes), "[]")
}
