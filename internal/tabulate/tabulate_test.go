package tabulate_test

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/w2lab/w2lab/internal/table"
	"github.com/w2lab/w2lab/internal/tabulate"
)

const hostileName = "[a_b] 100% <i>&{x}|#$ \\e^~*\n\"λ²\""

type series struct {
	size, lambda float64
	estimator    string
	errors       []float64
}

func newTrials(list ...series) *table.Table {
	trials := &table.Table{Columns: []string{"sweep", "n", "lambda", "estimator", "realization", "cost_error"}}
	for _, s := range list {
		for index, value := range s.errors {
			trials.Rows = append(trials.Rows, []table.Value{table.Text("main"), table.Number(s.size), table.Number(s.lambda), table.Text(s.estimator), table.Number(float64(index + 1)), table.Number(value)})
		}
	}
	return trials
}

func newExampleTrials(name string) *table.Table {
	return newTrials(
		series{10, 1, "S", []float64{1, 2, 3}}, series{10, 0.5, "S", []float64{0.1234, 0.1244, 0.1254}},
		series{10, 0, name, []float64{0.5, 0.6, 0.7}}, series{20, 0, name, []float64{1e-6, 2e-6, 3e-6}},
	)
}

func summarizeQuantity(t *testing.T, trials *table.Table) *tabulate.Summary {
	t.Helper()
	summary, err := tabulate.Summarize(trials, nil, func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

func assertText(t *testing.T, actual, expected string) {
	t.Helper()
	if actual != expected {
		t.Errorf("got\n%s\nexpected\n%s", actual, expected)
	}
}

func TestMarkdownRoundsAndMarksTheBest(t *testing.T) {
	var output strings.Builder
	summarizeQuantity(t, newExampleTrials("a|b")).Grids[0].WriteMarkdown(&output)
	assertText(t, output.String(), `cost error (sweep = main): mean ± sd of 3 realizations; bold: the least mean of the row

| n   | λ   |                   S |            a\|b |
| :-- | :-- | ------------------: | --------------: |
| 10  | 1   |           2.0 ± 1.0 | **0.60 ± 0.10** |
| 10  | 0.5 | **0.1244 ± 0.0010** |     0.60 ± 0.10 |
| 20  | –   |                   – | (2.0 ± 1.0)e-06 |
`)
}

func TestTidyTableKeepsTextFromSpreadsheets(t *testing.T) {
	trials, err := tabulate.FilterTrials(newExampleTrials("=1+1"), []string{"n=1e1", "lambda=0.5"})
	if err != nil {
		t.Fatal(err)
	}
	var output strings.Builder
	if err := summarizeQuantity(t, trials).Tidy.Write(&output); err != nil {
		t.Fatal(err)
	}
	assertText(t, output.String(), `sweep,n,lambda,estimator,quantity,mean,sd,realizations,best
main,10,0.5,S,cost_error,0.1244,0.001,3,TRUE
main,10,0.5,'=1+1,cost_error,0.6,0.1,3,FALSE
`)
	if _, err := tabulate.FilterTrials(trials, []string{"n=11"}); err == nil || !strings.Contains(err.Error(), "choose from 10") {
		t.Errorf("got the error %v for an absent value", err)
	}
}

func TestLaTeXEscapesTextAndCompiles(t *testing.T) {
	var output strings.Builder
	summarizeQuantity(t, newExampleTrials(hostileName)).Grids[0].WriteLaTeX(&output)
	for _, expected := range []string{
		`{[}a\_b{]} 100\% \textless{}i\textgreater{}\&\{x\}\textbar{}\#\$ \textbackslash{}e\textasciicircum{}\textasciitilde{}{*} `,
		`{\boldmath$0.1244 \pm 0.0010$}`, `$(2.0 \pm 1.0) \times 10^{-6}$`, `$\lambda$`,
	} {
		if !strings.Contains(output.String(), expected) {
			t.Errorf("%s lacks %s", output.String(), expected)
		}
	}
	if _, err := exec.LookPath("pdflatex"); err != nil && os.Getenv("W2LAB_REQUIRE_LATEX") == "" {
		t.Skip("pdflatex is not installed")
	}
	directory := t.TempDir()
	document := "\\documentclass{article}\n\\begin{document}\n" + output.String() + "\\end{document}\n"
	if err := os.WriteFile(filepath.Join(directory, "table.tex"), []byte(document), 0o666); err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), "pdflatex", "-halt-on-error", "-interaction=nonstopmode", "table.tex")
	command.Dir = directory
	if log, err := command.CombinedOutput(); err != nil {
		t.Errorf("pdflatex: %v\n%s", err, log)
	}
}

func TestCompareMatchesRunsThatDifferInOneSetting(t *testing.T) {
	a := newTrials(series{10, 1, "S", []float64{1, 2, 3}}, series{10, 0, "plugin", []float64{1, 2}}, series{20, 1, "S", []float64{1}}, series{30, 1, "S", []float64{1}})
	b := newTrials(series{10, 0.5, "S", []float64{3, 5, 7}}, series{10, 0, "plugin", []float64{1, 2}}, series{20, 0.5, "S", []float64{2, 3}})
	comparison, err := tabulate.Compare(a, b, []string{"cost_error"})
	if err != nil {
		t.Fatal(err)
	}
	differences := comparison.Differences
	if len(differences) != 3 || comparison.UnmatchedCounts != [2]int{1, 0} {
		t.Fatalf("got %+v", comparison)
	}
	if expected := 3 / math.Sqrt(1.0/3+4.0/3); math.Abs(*differences[0].Z-expected) > 1e-12 || *differences[1].Z != 0 || differences[2].Z != nil {
		t.Errorf("got z = %v, %v, %v, expected %v, 0, nil", *differences[0].Z, *differences[1].Z, differences[2].Z, expected)
	}
	if caption := comparison.Grids[0].Caption; !strings.Contains(caption, "λ = 1 → 0.5") {
		t.Errorf("the caption %q does not name the differing λ", caption)
	}
}
