package figure

import (
	"cmp"
	"math"
	"slices"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/chart"
	"github.com/w2lab/w2lab/internal/plan"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/table"
)

func init() { registerLayer(layer{annotationStage, []string{spec.MeanPanel}, addTruthNote}) }

// addTruthNote states the true W₂², which gives an error its scale, if all rows of the panel have the same one.
func addTruthNote(d *drawing) error {
	if column, _ := experiments.GetColumn(d.panel.Y); !column.IsError || !d.rows.Has(experiments.TruthColumn) {
		return nil
	}
	sweeps := d.rows.Groups(table.Sweep)
	for _, sweep := range d.spec.Sweeps {
		isSelected := slices.ContainsFunc(sweeps, func(rows *table.Table) bool { return rows.At(0, table.Sweep).Text == sweep.Name })
		if isSelected && cmp.Or(sweep.Reference, plan.DefaultReference) != plan.DefaultReference {
			return nil
		}
	}
	truths := d.rows.Numbers(experiments.TruthColumn)
	if low, high := slices.Min(truths), slices.Max(truths); !math.IsNaN(low) && chart.FormatNumber(low) == chart.FormatNumber(high) {
		d.addNote("The true W₂² is " + chart.FormatNumber(low) + ".")
	}
	return nil
}
