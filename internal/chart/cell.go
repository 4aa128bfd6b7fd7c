package chart

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A cellLayout is a panel with its lengths computed.
type cellLayout struct {
	Panel
	styles                  textStyles
	frame                   vg.Point
	plot                    *plot.Plot
	axes                    vg.Rectangle // what the axes add to each corner of the frame
	headingLines, noteLines []string
	legend                  [][]Series
}

func newCellLayout(panel Panel, ranges [2]axisRange, frame vg.Point, styles textStyles) cellLayout {
	cell := cellLayout{Panel: panel, styles: styles, frame: frame, plot: plot.New()}
	cell.plot.BackgroundColor = nil
	ranges[0].configureAxis(&cell.plot.X, styles, frame.X, styles.tick.Width)
	ranges[1].configureAxis(&cell.plot.Y, styles, frame.Y, styles.tick.Height)
	cell.plot.Add(painter{panel, styles.tag})
	const axesPassCount = 8
	for range axesPassCount { // the space for the outermost tick labels depends a little on the size
		outer := draw.Canvas{Min: cell.axes.Min, Max: frame.Add(cell.axes.Max)}
		inner := cell.plot.DataCanvas(outer)
		cell.axes = vg.Rectangle{Min: outer.Min.Sub(inner.Min), Max: outer.Max.Sub(inner.Max)}
	}
	return cell
}

// wrapTexts breaks the heading, the legend and the notes into lines.
func (cell *cellLayout) wrapTexts(page Page, headingWidth, width vg.Length) {
	cell.headingLines = wrapText(cell.Title, cell.styles.heading, headingWidth)
	if page.Legend == LegendBelowPanel {
		cell.legend = wrapLegend(cell.Series, cell.styles.legend, width)
	}
	var notes []string
	if !page.HidesNotes {
		notes = slices.Clone(cell.Notes)
	}
	if hiddenCount := cell.countHiddenPoints(); hiddenCount > 0 && !page.HidesNotes {
		notes = append(notes, fmt.Sprintf("Not drawn: %d of the values, which these axes cannot show (such as 0 on a log axis).", hiddenCount))
	}
	cell.noteLines = wrapText(strings.Join(notes, " "), cell.styles.note, width)
}

func (cell *cellLayout) getHeightAbove() vg.Length {
	tickOverhang := cell.styles.tick.Font.Size / 2
	return max(getTextHeight(cell.headingLines, cell.styles.heading), tickOverhang) + 2*textPadding
}

// getRightOverhang returns how far the x axis's labels extend past the frame.
func (cell *cellLayout) getRightOverhang() (overhang vg.Length) {
	axis := &cell.plot.X
	for _, tick := range axis.Tick.Marker.Ticks(axis.Min, axis.Max) {
		overhang = max(overhang, cell.styles.tick.Width(tick.Label)/2-cell.frame.X*vg.Length(1-axis.Norm(tick.Value)))
	}
	return overhang
}

func (cell *cellLayout) getHeightBelow() vg.Length {
	return -cell.axes.Min.Y + 2*textPadding + getTextHeight(cell.legend, cell.styles.legend) + getTextHeight(cell.noteLines, cell.styles.note)
}

func (cell *cellLayout) drawCell(c draw.Canvas, frame vg.Rectangle, textIndent vg.Length) {
	c.Rectangle = vg.Rectangle{Min: frame.Min.Add(cell.axes.Min), Max: frame.Max.Add(cell.axes.Max)}
	cell.plot.Draw(c)
	top := vg.Point{X: (frame.Min.X + frame.Max.X) / 2, Y: frame.Max.Y + textPadding + getTextHeight(cell.headingLines, cell.styles.heading)}
	drawLines(c, cell.headingLines, cell.styles.heading, draw.XCenter, top)
	top = vg.Point{X: frame.Min.X - textIndent, Y: c.Min.Y - textPadding}
	drawLegend(c, cell.legend, cell.styles.legend, top)
	top.Y -= getTextHeight(cell.legend, cell.styles.legend) + textPadding
	drawLines(c, cell.noteLines, cell.styles.note, draw.XLeft, top)
}

func (p Panel) canShow(point Point) bool { return p.X.canShow(point.X) && p.Y.canShow(point.Y) }

func (p Panel) countHiddenPoints() (count int) {
	for _, series := range p.Series {
		for _, point := range series.Points {
			if !p.canShow(point) {
				count++
			}
		}
	}
	return count
}

// getDataRanges returns the ranges of the points that lie within the other axis's limits, with their error bars.
func (p Panel) getDataRanges() [2]axisRange {
	const maxBarRatio = 4 // a bar that nears zero must not compress the data on a log axis
	x, y := newEmptyRange(p.X), newEmptyRange(p.Y)
	for _, series := range p.Series {
		for _, point := range series.Points {
			if !p.canShow(point) {
				continue
			}
			x.includeValue(point.X)
			if !p.X.isWithinLimits(point.X) {
				continue
			}
			low := point.Y - point.Below
			if p.Y.Log {
				low = max(low, point.Y/maxBarRatio)
			}
			for _, value := range []float64{low, point.Y, point.Y + point.Above} {
				y.includeValue(value)
			}
		}
	}
	return [2]axisRange{x, y}
}

// padRanges turns the ranges of the data into those of the axes.
func (p Panel) padRanges(x, y *axisRange, frame vg.Point) {
	const plainPadding, taggedPadding = 0.05, 0.12 // of the range
	padding := plainPadding
	for _, series := range p.Series {
		if slices.ContainsFunc(series.Points, func(point Point) bool { return point.Tag != "" }) {
			padding = taggedPadding
		}
	}
	x.addPadding(padding)
	y.addPadding(padding)
	if p.HasEqualUnits && !p.X.Log && !p.Y.Log {
		ratio := (x.high - x.low) / (y.high - y.low) * float64(frame.Y/frame.X)
		x.scaleWidth(max(1, 1/ratio))
		y.scaleWidth(max(1, ratio))
	}
}
