package plan

import (
	"math"
	"slices"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/table"
)

// Tables returns the tables that the rows of each trial make. A trial for which getRows returns nil is left out.
func (p *Plan) Tables(getRows func(cell, realization int) []experiments.Row) table.Results {
	trials := &table.Table{Columns: append(p.GetColumns(), table.Seconds)}
	keyLength := len(p.Settings) + 2 // with the estimator and the realization
	curves := &table.Table{Columns: slices.Concat(trials.Columns[:keyLength], []string{table.Curve, "x", "value"})}
	lambdaIndex := slices.Index(p.Settings, table.Lambda)
	for index, c := range p.Cells {
		for realization := 1; realization <= c.Realizations; realization++ {
			for _, r := range getRows(index, realization) {
				row := append(make([]table.Value, 0, len(trials.Columns)), c.Values...)
				row = append(row, table.Text(r.Estimator), table.Number(float64(realization)))
				row[lambdaIndex] = table.Number(r.Lambda)
				for _, column := range p.Results {
					x, ok := r.Values[column]
					if !ok {
						x = math.NaN()
					}
					row = append(row, table.Number(x))
				}
				trials.Rows = append(trials.Rows, append(row, table.Number(r.Seconds)))
				for _, curve := range r.Curves {
					appendCurve(curves, row[:keyLength], curve)
				}
			}
		}
	}
	return table.Results{Trials: trials, Summary: table.Summarize(trials), Curves: curves}
}

func appendCurve(curves *table.Table, key []table.Value, curve experiments.Curve) {
	width := len(curves.Columns)
	cells := make([]table.Value, 0, width*len(curve.X))
	for i, x := range curve.X {
		cells = append(cells, key...)
		cells = append(cells, table.Text(curve.Name), table.Number(roundToEightDigits(x)), table.Number(roundToEightDigits(curve.Value[i])))
	}
	curves.Rows = slices.AppendSeq(curves.Rows, slices.Chunk(cells, width))
}

// GetPlaceholder returns tables with the plan's settings, one realization, and synthetic results.
// Evaluating the panels and claims on them finds their errors before any work is done.
func (p *Plan) GetPlaceholder() table.Results {
	return p.Tables(func(cell, realization int) (rows []experiments.Row) {
		c := p.Cells[cell]
		if realization > 1 {
			return nil
		}
		row := experiments.Row{Lambda: c.Lambda, Values: map[string]float64{}, Seconds: 1}
		for k, column := range c.GetColumns() {
			row.Values[column] = 1 / float64(k+2)
		}
		for _, name := range c.GetCurves() {
			row.Curves = append(row.Curves, experiments.Curve{Name: name, X: []float64{1}, Value: []float64{1}})
		}
		for _, name := range c.Estimators {
			row.Estimator = name
			if row.Lambda == 0 && c.GetTraits(name).UsesLambda {
				row.Lambda = 1
			}
			rows = append(rows, row)
		}
		return rows
	})
}
