package data_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/spec/spectest"
)

const rowCount = 20

// writePoints writes the points (i + offset, 0.5) for i below rowCount, in a row format.
func writePoints(t *testing.T, name, header, format string, offset float64) {
	t.Helper()
	var text strings.Builder
	text.WriteString(header)
	for i := range rowCount {
		fmt.Fprintf(&text, format, float64(i)+offset)
	}
	if err := os.WriteFile(name, []byte(text.String()), 0o666); err != nil {
		t.Fatal(err)
	}
}

// setUpFiles returns the start of a spec on two files that differ by a shift of 3, with reordered columns.
func setUpFiles(t *testing.T) string {
	t.Chdir(t.TempDir())
	writePoints(t, "a.csv", "u,v\n", "%g,0.5\n", 0.25)
	writePoints(t, "b.csv", "v;u\r\n", "0.5;%g\r\n", 3.25)
	return "kind = 'data'; realizations = 3; sweep.estimators = 'plugin'; measures.x = 'a.csv'; measures.y = 'b.csv'; "
}

func TestAllRowsGiveTheExactDistance(t *testing.T) {
	s := spectest.MustParse(t, setUpFiles(t)+"measures.truth = 4; sweep.n = 20")
	values := spectest.RunSpec(t, s).Summary.Variables(0)
	for column, expected := range map[string]float64{"d": 2, "estimate_mean": 9, "estimate_sd": 0, "truth": 4, "cost_error_mean": 5, "distance_error_mean": 1} {
		spectest.AssertClose(t, column, values[column], expected, 1e-9)
	}
	if !slices.Equal(s.GetInputFiles(), []string{"a.csv", "b.csv"}) || !slices.Equal(s.Plan.GetDefaultQuantities(), []string{"cost_error"}) {
		t.Errorf("got the inputs %v and the quantities %v", s.GetInputFiles(), s.Plan.GetDefaultQuantities())
	}
}

func TestRowsAreDrawnWithoutReplacement(t *testing.T) {
	s := spectest.MustParse(t, setUpFiles(t)+"sweep.n = 15; sweep.n_nu = 4; sweep.keep = 'samples'")
	results := spectest.RunSpec(t, s)
	subsamples := map[string]bool{}
	for _, curve := range results.Curves.Groups("realization", "curve") {
		rows := slices.Compact(slices.Sorted(slices.Values(curve.Numbers("x"))))
		if expected := map[string]int{"mu": 15, "nu": 4}[curve.At(0, "curve").Text]; len(rows) != expected {
			t.Errorf("got the distinct rows %v, expected %d", rows, expected)
		}
		subsamples[fmt.Sprint(rows)] = true
	}
	if len(subsamples) != 6 || results.Summary.Has("truth") || results.Trials.Has("cost_error") || !slices.Equal(s.Plan.GetDefaultQuantities(), []string{"estimate"}) {
		t.Errorf("got %d distinct subsamples and the columns %v", len(subsamples), results.Summary.Columns)
	}
}

func TestTrialsAreIdentifiedByTheirPoints(t *testing.T) {
	text := setUpFiles(t) + "sweep.n = 5"
	original := spectest.MustParse(t, text)
	writePoints(t, "c.csv", "title\nu,v,w\n,0.5,1\n", "%g,0.5,7\n", 0.25)
	writePoints(t, "d.csv", "u,v,w\n", "%g,0.5,8\n", 3.25)
	reformatted := spectest.MustParse(t, text, "measures={ x = 'c.csv', y = 'd.csv', exclude = 'w', skip_rows = [1, 0], header = true, drop_missing = true }")
	writePoints(t, "b.csv", "v;u\r\n", "0.5;%g\r\n", 3.26)
	if !original.Plan.HasSameCells(reformatted.Plan) || original.Plan.HasSameCells(spectest.MustParse(t, text).Plan) {
		t.Error("the cells must change with the points, and only with them")
	}
}

func TestStoredSpecLoadsWithoutFilesAndRejectsEditedOnes(t *testing.T) {
	s := spectest.MustParse(t, setUpFiles(t)+"sweep.n = 5")
	resolved, _ := json.Marshal(s)
	stored, err := spec.FromJSON("elsewhere/run.json", "a", resolved, spec.Changes{})
	if err != nil || !stored.Plan.HasSameCells(s.Plan) {
		t.Fatalf("the stored spec has other cells, or the error %v", err)
	}
	otherChecksum := strings.Replace(string(resolved), `sha256\":\"`, `sha256\":\"0`, 1)
	if stored, err = spec.FromJSON("run.json", "a", []byte(otherChecksum), spec.Changes{}); err == nil {
		_, err = experiments.Run(t.Context(), stored.Plan.Cells[0].Trial, 1)
	}
	spectest.AssertError(t, "another checksum", err, "a.csv or b.csv has changed")
}

func TestInvalidDataNamesItsLine(t *testing.T) {
	text := setUpFiles(t) + "sweep.n = 5; "
	writePoints(t, "missing.csv", "u,v\n1.5,\n", "%g,0.5\n", 0.25)
	for _, c := range [][3]string{
		{"n = 5", "n = 21", "a.toml:6: n = 21, but a.csv has 20 rows"},
		{"n = 5", "n = 5; sweep.n_nu = '5*n'", "a.toml:7: n_nu = 25, but b.csv has 20 rows"},
		{"'b.csv'", "'absent.csv'", "a.toml:5: cannot read y"},
		{"'b.csv'", "'.'", "a.toml:5: y = \".\" is not a regular file"},
		{"'b.csv'", "'missing.csv'", "a.toml:5: missing.csv"},
		{"'b.csv'", "'missing.csv'", "measures.drop_missing"},
		{"measures.y = 'b.csv'", "", "the spec has no y"},
		{"n = 5", "n = 5; measures.delimiter = 'commas'", "a.toml:7: measures.delimiter is"},
		{"n = 5", "n = 5; measures.truth = -1", "a.toml:7: truth must be"},
		{"n = 5", "n = 5; measures.dimension = 2", `a.toml:7: kind = "data" has no dimension`},
	} {
		_, err := spectest.Parse(strings.Replace(text, c[0], c[1], 1))
		spectest.AssertError(t, c[1], err, c[2])
	}
}
