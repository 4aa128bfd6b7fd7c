// Package figure turns a spec's panels and its tables into a chart. Each panel is drawn by the
// registered layers, of which each has a file.
package figure

import (
	"errors"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/w2lab/w2lab/internal/chart"
	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/table"
)

// Build returns the figure of a spec. An error names the line of the key that caused it.
func Build(s *spec.Spec, r table.Results) (chart.Figure, error) {
	f, panels := chart.Figure{Title: s.Title, Page: convertPage(s.Figure)}, s.Panels
	if len(panels) == 0 {
		panels = s.GetDefaultPanels(r.Trials)
	}
	for _, panel := range panels {
		d := &drawing{spec: s, panel: panel, results: r}
		if err := d.drawLayers(); err != nil {
			return f, s.WrapWithLocation("panel", panel.Index, err)
		}
		f.Panels = append(f.Panels, d.chart)
	}
	if sizeError, ok := errors.AsType[*chart.SizeError](chart.ValidateSize(f)); ok {
		return f, s.WrapWithLocation("figure", -1, keyerror.Errorf(sizeError.Key,
			`%v; increase it, or change font_size, columns, legend = "shared" or notes = false`, sizeError))
	}
	return f, nil
}

func convertPage(f spec.Figure) chart.Page {
	positions := map[spec.Legend]chart.LegendPosition{spec.LegendShared: chart.LegendBelowFigure, spec.LegendNone: chart.NoLegend}
	return chart.Page{
		Width: vg.Length(f.Width.GetPoints()), Height: vg.Length(f.Height.GetPoints()), FontSize: vg.Length(f.FontSize),
		ColumnCount: f.Columns, Legend: positions[f.Legend], HidesNotes: f.Notes != nil && !*f.Notes, SharesY: f.ShareY,
	}
}

// A stage orders the layers of a panel.
type stage int

const (
	dataStage stage = iota // one layer for each type of panel, which selects the rows and draws their series
	axesStage
	referenceStage
	formulaStage
	annotationStage
)

// A layer adds one kind of element to a panel.
type layer struct {
	stage      stage
	panelTypes []string // to which it applies; nil for all
	draw       func(*drawing) error
}

var layers []layer

// registerLayer adds a layer after those of its stage and of earlier ones. Call it from an init function.
func registerLayer(l layer) {
	layers = append(layers, l)
	slices.SortStableFunc(layers, func(a, b layer) int { return int(a.stage - b.stage) })
}

// A drawing is a panel under construction.
type drawing struct {
	spec    *spec.Spec
	panel   spec.Panel
	results table.Results

	// The data stage sets these. groups[k] is the data of chart.Series[k]: one series, or one for each seed.
	rows   *table.Table
	groups [][]table.Series
	chart  chart.Panel
}

func (d *drawing) drawLayers() error {
	for _, l := range layers {
		if l.panelTypes != nil && !slices.Contains(l.panelTypes, d.panel.GetType()) {
			continue
		}
		if err := l.draw(d); err != nil {
			return err
		}
	}
	return nil
}

// addNote adds a sentence below the panel, once.
func (d *drawing) addNote(note string) {
	if !slices.Contains(d.chart.Notes, note) {
		d.chart.Notes = append(d.chart.Notes, note)
	}
}
