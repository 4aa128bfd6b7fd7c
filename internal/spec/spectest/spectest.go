// Package spectest parses and runs small specs for tests, without the cache or the file system.
package spectest

import (
	"math"
	"strings"
	"testing"

	"github.com/w2lab/w2lab/experiments"
	_ "github.com/w2lab/w2lab/internal/claim" // registers the claim types
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/table"
)

// Parse reads a spec named a.toml, in which "; " stands for a line break.
func Parse(text string, overrides ...string) (*spec.Spec, error) {
	return spec.Parse("a.toml", []byte(strings.ReplaceAll(text, "; ", "\n")), spec.Changes{Set: overrides})
}

// MustParse is [Parse], and fails the test on an error.
func MustParse(t testing.TB, text string, overrides ...string) *spec.Spec {
	t.Helper()
	s, err := Parse(text, overrides...)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return s
}

// RunText returns the tables of a spec that [Parse] reads.
func RunText(t testing.TB, text string) table.Results {
	t.Helper()
	return RunSpec(t, MustParse(t, text))
}

// RunSpec computes all trials of a spec on one thread.
func RunSpec(t testing.TB, s *spec.Spec) table.Results {
	t.Helper()
	return s.Plan.Tables(func(cell, realization int) []experiments.Row {
		trial := s.Plan.Cells[cell].Trial
		trial.Realization = realization
		rows, err := experiments.Run(t.Context(), trial, 1)
		if err != nil {
			t.Fatalf("%s: %v", s.Plan.Describe(s.Plan.Cells[cell]), err)
		}
		return rows
	})
}

// AssertError fails the test unless err contains the expected text.
func AssertError(t testing.TB, input string, err error, expected string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("%.200s: got the error %v, expected %q", input, err, expected)
	}
}

// AssertClose fails the test unless |actual − expected| ≤ tolerance.
func AssertClose(t testing.TB, name string, actual, expected, tolerance float64) {
	t.Helper()
	if !(math.Abs(actual-expected) <= tolerance) {
		t.Errorf("%s is %.12g, expected %.12g ± %.2g", name, actual, expected, tolerance)
	}
}

// SelectCurve returns the rows of one curve.
func SelectCurve(results table.Results, name string) *table.Table {
	return results.Curves.Filter(func(row int) bool { return results.Curves.At(row, table.Curve).Text == name })
}
