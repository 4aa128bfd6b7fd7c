package spec

import (
	"math"
	"slices"

	"github.com/w2lab/w2lab/internal/formula"
	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/table"
)

// A View is what panels and claims have in common: some rows, and two quantities of them.
type View struct {
	table.Selection
	X    string  `json:"x,omitempty"`
	Y    string  `json:"y,omitempty"`    // a column, or a formula of columns
	From float64 `json:"from,omitempty"` // the range of x in which a slope is fitted or a claim is checked
	To   float64 `json:"to,omitempty"`
}

// InRange reports whether x lies between From and To, of which 0 stands for no limit.
func (v View) InRange(x float64) bool {
	const factor = 1 + table.MatchTolerance
	return !(v.From != 0 && x*factor < v.From || v.To != 0 && x > v.To*factor)
}

// Table returns the selected rows, with a column named Y. They are those of the trials, or of
// the summary if Y or one of the other formulas uses a column that only the summary has.
func (v View) Table(r table.Results, others ...formula.Formula) (*table.Table, error) {
	y, err := formula.Parse(v.Y)
	if err != nil {
		return nil, keyerror.Errorf("y", "%v", err)
	}
	t := r.Trials
	for _, f := range append(others, y) {
		if slices.ContainsFunc(f.GetVariables(), func(c string) bool { return r.Summary.Has(c) && !r.Trials.Has(c) }) {
			t = r.Summary
		}
	}
	if t, err = v.FilterRows(t); err != nil || t.Has(v.Y) {
		return t, err
	}
	values, err := EvaluateColumn(y, "y", t)
	if err != nil {
		return nil, err
	}
	return t.With(v.Y, func(row int) float64 { return values[row] }), nil
}

// EvaluateColumn evaluates the formula on each row, and gives NaN where it has no value.
// A variable that is no column is an error, located at the key.
func EvaluateColumn(f formula.Formula, key string, t *table.Table) ([]float64, error) {
	if err := t.RequireColumns(key, f.GetVariables()...); err != nil {
		return nil, err
	}
	values := make([]float64, t.Len())
	for row := range values {
		var err error
		if values[row], err = f.Evaluate(t.Variables(row)); err != nil {
			values[row] = math.NaN()
		}
	}
	return values, nil
}
