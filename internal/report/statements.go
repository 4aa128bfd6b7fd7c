package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/w2lab/w2lab/internal/claim"
)

// PaperTitle and PaperCitation name the paper that claims with source = "paper" are from.
const (
	PaperTitle    = "Faster Wasserstein Distance Estimation with the Sinkhorn Divergence"
	PaperCitation = "Chizat et al., NeurIPS 2020"
)

// statementOrder lists prefixes of the paper's statements by importance. Others follow them.
var statementOrder = []string{"Figure", "Theorem 2", "G.2", "Theorem", "Proposition", "Lemma"}

// A verdictGroup is the verdicts that share a label: those of one statement, claim or spec.
type verdictGroup struct {
	label    string
	verdicts []claim.Verdict
}

// groupVerdicts groups by label, in order of first appearance.
func groupVerdicts(verdicts []claim.Verdict, getLabel func(claim.Verdict) string) (groups []verdictGroup) {
	indices := map[string]int{}
	for _, v := range verdicts {
		label := getLabel(v)
		if _, exists := indices[label]; !exists {
			indices[label] = len(groups)
			groups = append(groups, verdictGroup{label: label})
		}
		groups[indices[label]].verdicts = append(groups[indices[label]].verdicts, v)
	}
	return groups
}

func getStatement(v claim.Verdict) string { return v.Statement }
func getClaimName(v claim.Verdict) string { return v.Name }
func getSpecName(v claim.Verdict) string  { return v.Spec }

// splitBySource returns the verdicts on the paper's statements, in statementOrder, and the others.
func splitBySource(verdicts []claim.Verdict) (paper, own []claim.Verdict) {
	for _, v := range verdicts {
		if v.Source == claim.PaperSource {
			paper = append(paper, v)
		} else {
			own = append(own, v)
		}
	}
	slices.SortStableFunc(paper, func(a, b claim.Verdict) int {
		rankA, numberA := getStatementRank(a.Statement)
		rankB, numberB := getStatementRank(b.Statement)
		if rankA == rankB && numberA == numberB && numberA > 0 {
			return strings.Compare(a.Statement, b.Statement)
		}
		return cmp.Or(rankA-rankB, numberA-numberB)
	})
	return paper, own
}

// getStatementRank returns the index of the statement's prefix in statementOrder, and the number that follows it.
func getStatementRank(statement string) (rank, number int) {
	for rank, prefix := range statementOrder {
		if rest, ok := strings.CutPrefix(statement, prefix); ok {
			_, _ = fmt.Sscanf(rest, "%d", &number) // it stays 0 if there is none
			return rank, number
		}
	}
	return len(statementOrder), 0
}

func (g verdictGroup) countVerdicts(verdict string) (count int) {
	for _, v := range g.verdicts {
		if v.Verdict == verdict {
			count++
		}
	}
	return count
}

// formatOutcome returns the group's verdict and the numbers of its decisive one. If its verdicts
// differ, the outcome counts those that hold, and the numbers end with their own verdict.
func (g verdictGroup) formatOutcome() (outcome, numbers string) {
	decisive := g.findDecisiveVerdict()
	if g.countVerdicts(decisive.Verdict) < len(g.verdicts) {
		return fmt.Sprintf("%d of %d hold", g.countVerdicts(claim.Holds), len(g.verdicts)), decisive.Summary + ", " + decisive.Verdict
	}
	if decisive.Verdict == claim.Fails && !decisive.IsUnexpectedFailure() {
		return "fails, noted", decisive.Summary
	}
	return decisive.Verdict, decisive.Summary
}

// findDecisiveVerdict returns the most severe verdict: of the first claim that has one, the series closest to failing.
func (g verdictGroup) findDecisiveVerdict() claim.Verdict {
	candidates := g.verdicts
	if 2*g.countVerdicts(claim.Holds) >= len(g.verdicts) { // a statement that mostly holds is not represented by a noted exception
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(v claim.Verdict) bool { return v.Verdict != claim.Holds && v.Verdict == v.Expect })
	}
	decisive := candidates[0]
	for _, v := range candidates {
		isCloser := v.Spec == decisive.Spec && v.Name == decisive.Name && v.Slack < decisive.Slack
		if order := getSeverity(v) - getSeverity(decisive); order > 0 || order == 0 && isCloser {
			decisive = v
		}
	}
	return decisive
}

func getSeverity(v claim.Verdict) int {
	verdicts := []string{claim.Holds, claim.Inconclusive, claim.Fails}
	if v.IsUnexpectedFailure() {
		return len(verdicts)
	}
	return slices.Index(verdicts, v.Verdict)
}

// A Finding lists the statements, or the parts of them, that have one verdict.
type Finding struct {
	Verdict, Heading string
	Items            []string
}

// The headings of the findings that hold, fail and are inconclusive.
var (
	paperHeadings = [3]string{"Reproduces", "Does not reproduce", "Could not be decided"}
	ownHeadings   = [3]string{"Holds", "Fails", "Could not be decided"}
)

// listFindings sorts statements by their verdict. One whose verdicts differ is listed under each, with the parts that have it.
func listFindings(verdicts []claim.Verdict, headings [3]string) (findings []Finding) {
	for index, verdict := range []string{claim.Holds, claim.Fails, claim.Inconclusive} {
		finding := Finding{Verdict: verdict, Heading: headings[index]}
		for _, statement := range groupVerdicts(verdicts, getStatement) {
			switch count := statement.countVerdicts(verdict); {
			case count == len(statement.verdicts):
				finding.Items = append(finding.Items, statement.label)
			case count > 1 && verdict == claim.Holds:
				finding.Items = append(finding.Items, fmt.Sprintf("%s (%d of %d checks)", statement.label, count, len(statement.verdicts)))
			case count > 0:
				finding.Items = append(finding.Items, fmt.Sprintf("%s (%s)", statement.label, strings.Join(statement.listParts(verdict), "; ")))
			}
		}
		findings = append(findings, finding)
	}
	return findings
}

// listParts names the claims of a statement that have the verdict, and their series if not all have it.
func (g verdictGroup) listParts(verdict string) (parts []string) {
	claims := groupVerdicts(g.verdicts, getClaimName)
	for _, c := range claims {
		var labels []string
		if suffix := strings.TrimLeft(strings.TrimPrefix(c.label, g.label), ",: "); suffix != "" && len(claims) > 1 {
			labels = append(labels, suffix)
		}
		count := c.countVerdicts(verdict)
		for _, v := range c.verdicts {
			if v.Verdict == verdict && count < len(c.verdicts) {
				labels = append(labels, c.labelSeries(v))
			}
		}
		if count > 0 {
			parts = append(parts, cmp.Or(strings.Join(labels, ", "), c.verdicts[0].Spec))
		}
	}
	return parts
}

// labelSeries returns what tells the verdict's series from the others of the group.
func (g verdictGroup) labelSeries(v claim.Verdict) string {
	var labels []string
	if slices.ContainsFunc(g.verdicts, func(other claim.Verdict) bool { return other.Series != v.Series }) {
		labels = append(labels, v.Series)
	}
	if slices.ContainsFunc(g.verdicts, func(other claim.Verdict) bool { return formatDimension(other) != formatDimension(v) }) {
		labels = append(labels, "d = "+formatDimension(v))
	}
	return strings.Join(labels, ", ")
}

func formatDimension(v claim.Verdict) string {
	if v.D == nil {
		return ""
	}
	return strconv.Itoa(*v.D)
}
