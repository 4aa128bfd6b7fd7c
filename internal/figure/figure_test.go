package figure

import (
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/chart"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/table"
)

var updatesGoldenFiles = flag.Bool("update", false, "rewrite the golden files")

// sweepText starts most specs of these tests.
const sweepText = `realizations = 3
measures.dimension = 4
[[sweep]]
name = "main"
n = [10, 100, 1000, 10000]
lambda = [0.01, 0.1, 1]
estimators = ["T", "S", "plugin"]
`

// buildResults returns tables in closed form, so that no test depends on the solver. The truth is 1, the
// mean signed error is n^(−2/d) − λ/7 times the seed's last digit plus one, and realizations differ by ±10%.
func buildResults(s *spec.Spec) table.Results {
	return s.Plan.Tables(func(cellIndex, realization int) (rows []experiments.Row) {
		cell := s.Plan.Cells[cellIndex]
		dimension := cell.Values[slices.Index(s.Plan.Settings, table.Dimension)].Number
		size, factor := float64(cell.Size), float64(cell.Seed%10+1)*(0.9+0.1*float64((realization-1)%3))
		for index, name := range cell.Estimators {
			signedError := factor * (math.Pow(size, -2/dimension) - cell.Lambda/7)
			row := experiments.Row{Estimator: name, Lambda: cell.Lambda, Seconds: size, Values: map[string]float64{}}
			values := map[string]float64{
				"truth": 1, "estimate": 1 + signedError, "cost_error": math.Abs(signedError), "iterations": size,
				"potential_error": factor * (1/size + float64(index+1)*(1+math.Abs(math.Log10(max(cell.Lambda, 0.01))+1))/1000),
			}
			for _, column := range cell.GetColumns() {
				row.Values[column] = max(values[column], 0)
			}
			for curveIndex, curve := range cell.GetCurves() {
				row.Curves = append(row.Curves, experiments.Curve{Name: curve, X: []float64{1, 2}, Value: []float64{cell.Lambda, float64(curveIndex + 2)}})
			}
			rows = append(rows, row)
		}
		return rows
	})
}

func parseSpec(text string, overrides ...string) (*spec.Spec, error) {
	return spec.Source{Directory: "testdata"}.Parse("test.toml", []byte(text), spec.Changes{Set: overrides})
}

func buildFigure(text string, overrides ...string) (chart.Figure, error) {
	s, err := parseSpec(text, overrides...)
	if err != nil {
		return chart.Figure{}, err
	}
	return Build(s, buildResults(s))
}

func mustBuildFigure(t *testing.T, text string, overrides ...string) chart.Figure {
	t.Helper()
	f, err := buildFigure(text, overrides...)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func readTestFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(content), "\r\n", "\n")
}

var markupReplacer = strings.NewReplacer("\ufdd0", "", "\ufdd1", "", "\ufdd2", "^{", "\ufdd3", "}")

// describeFigure returns all that the panels hold, as text.
func describeFigure(f chart.Figure) string {
	var text strings.Builder
	for _, panel := range f.Panels {
		fmt.Fprintf(&text, "panel %q\nx %v\ny %v\n", panel.Title, panel.X, panel.Y)
		for _, series := range panel.Series {
			fmt.Fprintf(&text, "series [%s] %v\n", series.Label, series.Style)
			for _, point := range series.Points {
				line := fmt.Sprintf("  %.4g %.4g -%.3g +%.3g ringed=%t %s", point.X, point.Y, point.Below, point.Above, point.Ringed, point.Tag)
				fmt.Fprintln(&text, strings.TrimRight(strings.NewReplacer(" -0 +0 ", " ", "ringed=false", "", "=true", "").Replace(line), " "))
			}
		}
		fmt.Fprintf(&text, "notes %s\n", strings.Join(panel.Notes, " "))
	}
	return markupReplacer.Replace(text.String())
}

func TestPanelTypesMatchGoldenFiles(t *testing.T) {
	for name, text := range map[string]string{
		"means":    sweepText + "[[panel]]\nwhere.lambda = 0.1\ny = 'cost_error'\nguide = '-2/d'\nto = 1e4\nreference_note = 'A source.'\noverlay = 'abs(lambda)^2'\nreference_values = 'published.csv'",
		"level":    sweepText + "[[panel]]\nwhere.n = 100\nx = 'lambda'",
		"best":     sweepText + "[[panel]]\nbest = 'lambda'\nshow = 'best'\ny = 'cost_error'\nestimator = 'S'",
		"slope":    strings.Replace(sweepText, "= 4", "= [2, 4]", 1) + "[[panel]]\nestimator = 'plugin'\nshow = 'slope'\nx = 'd'\ny = 'cost_error'\nfrom = 100",
		"frontier": sweepText + "[[panel]]\nshow = 'frontier'\nx = 'cost_error'\ny = 'iterations'\nestimator = ['S', 'plugin']",
		"curves":   sweepText + "keep = 'history'\n[[panel]]\ncurve = 'gap'\nestimator = 'T'\nwhere.n = 10\nby = 'lambda'\noverlay = '1/(lambda*x)'",
		"seeds":    "seed = [0, 1, 2, 7]\n" + sweepText + "[[panel]]\nestimator = 'plugin'\ny = 'cost_error'\nguide = -1",
	} {
		t.Run(name, func(t *testing.T) {
			actual := describeFigure(mustBuildFigure(t, text))
			if *updatesGoldenFiles {
				if err := os.WriteFile(filepath.Join("testdata", name+".golden"), []byte(actual), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			if expected := readTestFile(t, name+".golden"); actual != expected {
				t.Errorf("got\n%s\nexpected\n%s", actual, expected)
			}
		})
	}
}

func TestOverlayHasCurveForEachDimension(t *testing.T) {
	f := mustBuildFigure(t, "realizations = 2\nmeasures.dimension = [2, 8]\n[[sweep]]\nn = [10, 20, 40]\nestimators = 'plugin'\n[[panel]]\ny = 'cost_error'\noverlay = 'n^(-2/d)'")
	for _, expected := range []float64{1.0 / 40, math.Pow(40, -0.25)} {
		if !slices.ContainsFunc(f.Panels[0].Series[2:], func(s chart.Series) bool { return len(s.Points) == 3 && math.Abs(s.Points[2].Y-expected) < 1e-12 }) {
			t.Errorf("no overlay ends at %g:\n%s", expected, describeFigure(f))
		}
	}
}

func TestOverlayFarFromDataWidensAxis(t *testing.T) {
	svg, err := chart.Render(mustBuildFigure(t, sweepText+"[[panel]]\nwhere.lambda = 0.1\ny = 'estimate'\noverlay = '500*truth'"), "svg")
	if err != nil || !strings.Contains(string(svg), ">400<") {
		t.Errorf("got %v, or no tick at 400 for an overlay at 500 over data near 1", err)
	}
}

func TestFrontierWithoutYHasPoints(t *testing.T) {
	s, err := parseSpec("realizations = 2\nmeasures.dimension = 2\n[[sweep]]\nn = [10, 20, 40]\nestimators = 'S'\n[[panel]]\nshow = 'frontier'\nx = 'cost_error'")
	if err != nil {
		t.Fatal(err)
	}
	all, err := GetFrontier(s.Panels[0], buildResults(s))
	if err != nil || len(all) != 1 || math.IsNaN(all[0].Points[0].Mean) || s.Panels[0].Y != "potential_error" {
		t.Errorf("got %v, %v for y = %q, expected a frontier of potential_error", all, err, s.Panels[0].Y)
	}
}

func TestSlopeIsOfMeanOfSignedY(t *testing.T) {
	for _, y := range []string{"estimate - truth", "truth - estimate"} {
		s, err := parseSpec(sweepText+"[[panel]]\nestimator = 'plugin'\nguide = -1\ny = '"+y+"'", "realizations=400")
		if err != nil {
			t.Fatal(err)
		}
		// Offsets that cancel in the mean change the mean of |y|, and not |mean y|.
		results := buildResults(s)
		for row, cells := range results.Trials.Rows {
			cells[results.Trials.Index("estimate")].Number += math.Pow(-1, results.Trials.At(row, table.Realization).Number) * 0.02
		}
		f, err := Build(s, results)
		if err != nil || f.Panels[0].Series[0].Label != "plug-in (slope −0.50)" {
			t.Errorf("y = %s: got %v\n%s", y, err, describeFigure(f))
		}
	}
}

func TestDefaultPanels(t *testing.T) {
	for name, c := range map[string]struct {
		text                    string
		panelCount, seriesCount int
		xLabel, yLabel          string
	}{
		"two shifts":    {"[measures]\ndimension = 2\nshift = [[1, 0], [0, 1]]\n[[sweep]]\nn = [20, 40]\nestimators = 'plugin'", 2, 2, "n", "potential error"},
		"seeds":         {"seed = [1, 2, 3, 4, 5]\nmeasures.dimension = 2\n[[sweep]]\nn = [20, 40]\nestimators = 'plugin'", 2, 1, "n", "potential error"},
		"unequal sizes": {"measures.dimension = 2\n[[sweep]]\nn = [20, 40]\nn_nu = ['n', '2*n']\nestimators = 'plugin'", 2, 2, "n", "potential error"},
		"lambda":        {"measures.dimension = 2\n[[sweep]]\nn = 20\nlambda = [0.1, 1]\nestimators = ['S', 'plugin']", 2, 2, "λ", "potential error"},
		"dimensions":    {"measures.dimension = [2, 3, 4]\n[[sweep]]\nn = [20, 40]\nestimators = 'plugin'", 2, 2, "d", "potential error"},
		"no truth":      {"kind = 'data'\nmeasures = { x = 'points.csv', y = 'points.csv' }\n[[sweep]]\nn = [2, 3]\nestimators = 'plugin'", 1, 1, "n", "estimate"},
	} {
		f, err := buildFigure(c.text)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		first := f.Panels[0]
		if len(f.Panels) != c.panelCount || len(first.Series) != c.seriesCount || markupReplacer.Replace(first.X.Label) != c.xLabel || first.Y.Label != c.yLabel {
			t.Errorf("%s: expected %+v, got\n%s", name, c, describeFigure(f))
		}
	}
}

func TestEstimatorHasOneStyle(t *testing.T) {
	commands := []experiments.Command{{Name: "mine"}, {Name: "theirs"}}
	colors := map[any]bool{}
	for _, name := range []string{"T", "S", "R", "plugin", "calibrated", "mine", "theirs"} {
		colors[GetEstimatorStyle(name, commands).Color] = true
	}
	if len(colors) != 7 {
		t.Errorf("7 estimators have %d colours", len(colors))
	}
	expected := GetEstimatorStyle("S", nil)
	for _, series := range mustBuildFigure(t, sweepText+"[[panel]]\nestimator = 'S'\nby = 'lambda'").Panels[0].Series {
		if red, green, blue, _ := series.Color.RGBA(); series.Marker != expected.Marker || red <= max(green, blue) {
			t.Errorf("%s has the style %v, expected a shade of %v", series.Label, series.Style, expected)
		}
	}
}

func TestQuantityOfMeasuresNamesNoEstimator(t *testing.T) {
	f := mustBuildFigure(t, sweepText+"keep = 'law'\n[[panel]]\nwhere.lambda = 1\ny = 'covariance_error'")
	if series := f.Panels[0].Series; len(series) != 1 || series[0].Label != "" {
		t.Errorf("expected one series without a label, got\n%s", describeFigure(f))
	}
}

func TestOverrideOfSettingsAdaptsPanels(t *testing.T) {
	const text = sweepText + "[[panel]]\ntitle = 'mine'\nwhere.lambda = 0.1\ny = 'cost_error'\nreference_values = 'published.csv'\n" +
		"[[claim]]\nwhere.lambda = 0.1\nreference_values = 'published.csv'"
	for override, c := range map[string]struct {
		title    string
		isIntact bool
	}{"realizations=2": {"mine", true}, "measures.dimension=5": {"mine", false}, "sweep.main.lambda=0.3": {"", false}} {
		s, err := parseSpec(text, override)
		if err != nil {
			t.Fatal(err)
		}
		f, err := Build(s, buildResults(s))
		if err != nil {
			t.Fatalf("%s: %v", override, err)
		}
		if f.Panels[0].Title != c.title || strings.Contains(describeFigure(f), "[published]") != c.isIntact || (len(s.Claims) == 1) != c.isIntact {
			t.Errorf("%s: got %d claims and\n%s", override, len(s.Claims), describeFigure(f))
		}
	}
	if _, err := buildFigure(text, "sweep.main.lambda=0.3", "panel.1.where.lambda=1"); err == nil {
		t.Error("an overridden selection without rows is accepted")
	}
}
