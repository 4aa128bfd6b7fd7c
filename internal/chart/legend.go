package chart

import (
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Lengths of a legend's entry, in points: its sample line, and the space after the sample and after the label.
const sampleWidth, samplePadding, entryPadding = 22, 3, 8

func getEntryWidth(entry Series, style text.Style) vg.Length {
	return sampleWidth + samplePadding + style.Width(entry.Label) + entryPadding
}

func getLegendWidth(lines [][]Series, style text.Style) (maxWidth vg.Length) {
	for _, line := range lines {
		width := vg.Length(-entryPadding)
		for _, entry := range line {
			width += getEntryWidth(entry, style)
		}
		maxWidth = max(maxWidth, width)
	}
	return maxWidth
}

// getDistinctEntries returns the series of all panels that differ in label or style.
func getDistinctEntries(panels []Panel) (entries []Series) {
	for _, panel := range panels {
		for _, series := range panel.Series {
			if !slices.ContainsFunc(entries, func(entry Series) bool { return entry.Label == series.Label && entry.Style == series.Style }) {
				entries = append(entries, series)
			}
		}
	}
	return entries
}

// wrapLegend breaks the entries into lines. An entry too long for one line continues in the next, without its sample.
func wrapLegend(entries []Series, style text.Style, width vg.Length) (lines [][]Series) {
	usedWidth := width
	for _, entry := range entries {
		parts := wrapText(entry.Label, style, width-sampleWidth-samplePadding)
		for _, entry.Label = range parts {
			if usedWidth+getEntryWidth(entry, style) > width+entryPadding || len(parts) > 1 {
				lines = append(lines, nil)
				usedWidth = 0
			}
			usedWidth += getEntryWidth(entry, style)
			lines[len(lines)-1] = append(lines[len(lines)-1], entry)
			entry.Style = Style{Line: NoLine}
		}
	}
	return lines
}

// drawLegend draws the lines downwards from their upper left corner.
func drawLegend(c draw.Canvas, lines [][]Series, style text.Style, corner vg.Point) {
	const sampleRise = 0.3 // above the baseline, of the font's size
	for index, line := range lines {
		position := corner.Sub(vg.Point{Y: getTextHeight(lines[:index+1], style)})
		for _, entry := range line {
			start := position.Add(vg.Point{Y: style.Font.Size * sampleRise})
			entry.strokeLines(c, []vg.Point{start, start.Add(vg.Point{X: sampleWidth})})
			entry.drawMarkers(c, start.Add(vg.Point{X: sampleWidth / 2}))
			c.FillText(style, position.Add(vg.Point{X: sampleWidth + samplePadding}), entry.Label)
			position.X += getEntryWidth(entry, style)
		}
	}
}
