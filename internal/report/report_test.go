package report_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/w2lab/w2lab/internal/claim"
	"github.com/w2lab/w2lab/internal/report"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/spec/spectest"
)

func parseTestSpec(t *testing.T, name string, overrides ...string) *spec.Spec {
	content, err := os.ReadFile("testdata/" + name + ".toml")
	if err != nil {
		t.Fatal(err)
	}
	return spectest.MustParse(t, string(content), overrides...)
}

func assertMatches(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("no match of %s in:\n%s", pattern, text)
		}
	}
}

func TestDigestNamesTheErrorThatChoseLambda(t *testing.T) {
	for y, expected := range map[string]string{"cost_error": `0\.206 .* by cost error`, "potential_error": `0\.097 .* by potential error`} {
		s := parseTestSpec(t, "best-by-which-error", "panel.1.y="+y)
		var text strings.Builder
		report.BuildDigest(s, spectest.RunSpec(t, s).Summary).Print(&text)
		assertMatches(t, text.String(), expected, `estimate ± sd +cost error ± sd +potential error ± sd`)
	}
}

func TestFrontierWithDefaultYHasRows(t *testing.T) {
	s := parseTestSpec(t, "frontier-without-y")
	if grids := report.BuildFrontierGrids(s, spectest.RunSpec(t, s)); len(grids) != 1 || len(grids[0].Rows) == 0 {
		t.Errorf("got the grids %v, expected one with rows", grids)
	}
}

func TestSummaryFitsOneScreen(t *testing.T) {
	for _, count := range []int{0, 3, 20, 41, 42, 43, 44, 45, 500} {
		var verdicts []claim.Verdict
		for index := range count {
			verdicts = append(verdicts, claim.Verdict{
				Spec: fmt.Sprint("spec", index), Name: strings.Repeat("λ", 200), Statement: fmt.Sprint("Lemma ", index), Verdict: claim.Holds,
				Source: []string{claim.PaperSource, claim.OwnSource}[index%2], Summary: strings.Repeat("long ", 40),
			})
		}
		var text strings.Builder
		report.PrintSummary(&text, verdicts)
		if lineCount := strings.Count(text.String(), "\n"); lineCount > 45 {
			t.Errorf("%d verdicts take %d lines, expected at most 45", count, lineCount)
		}
		for line := range strings.SplitSeq(text.String(), "\n") {
			if utf8.RuneCountInString(line) > 100 {
				t.Errorf("the line %q has more than 100 characters", line)
			}
		}
	}
}

func TestReportOpensWithTheVerdicts(t *testing.T) {
	s := spectest.MustParse(t, "realizations = 2; measures.dimension = 2; [[sweep]]; n = 10; estimators = 'plugin'; "+
		"[[claim]]; name = 'Lemma 1 <b>'; source = 'paper'; upper = 100; "+
		"[[claim]]; name = 'Theorem 2, loose'; source = 'paper'; upper = 100; "+
		"[[claim]]; name = 'Theorem 2, sharp'; source = 'paper'; upper = 0; "+
		"[[claim]]; name = 'Figure 2'; source = 'paper'; exponent = -1; "+
		"[[claim]]; name = 'ours'; upper = 0")
	page, err := report.RenderHTML([]report.Run{{Spec: s, Results: spectest.RunSpec(t, s)}})
	if err != nil {
		t.Fatal(err)
	}
	opening, _, _ := strings.Cut(string(page), "</header>")
	assertMatches(t, opening, "<title>w2lab report</title>", "<h1>"+report.PaperTitle,
		`Reproduces:</b> Theorem 2 \(loose\); Lemma 1 &lt;b&gt;\.`, `Does not reproduce:</b> Theorem 2 \(sharp\)\.`,
		`Could not be decided:</b> Figure 2\.`, `Our own claims.*0 hold, 0 inconclusive, 1 fail`)
}
