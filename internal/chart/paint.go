package chart

import (
	"cmp"
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Lengths, in points.
const (
	curveLineWidth, thinLineWidth = 1, 0.5
	barCapRadius, ringRadius      = 1.6, 5
	lineTolerance                 = 0.02 // below the resolution of a printer
)

// In a frame narrower than fullMarkerFrameWidth points, markers shrink with it, down to minMarkerScale.
const fullMarkerFrameWidth, minMarkerScale = 160, 0.55

// A painter draws what is inside a panel's frame.
type painter struct {
	Panel
	tagStyle text.Style
}

// Plot implements plot.Plotter. It draws all lines, then all markers, then the tags.
func (p painter) Plot(c draw.Canvas, axes *plot.Plot) {
	toX, toY := axes.Transforms(&c)
	getPosition := func(point Point) vg.Point { return vg.Point{X: toX(point.X), Y: toY(point.Y)} }
	isVisible := func(point Point) bool {
		return p.canShow(point) && p.X.isWithinLimits(point.X) && p.Y.isWithinLimits(point.Y)
	}
	drawGrid(c, axes)

	tags := tagPlacer{canvas: c, style: p.tagStyle}
	for _, series := range p.Series {
		for _, line := range p.splitAtGaps(series.Points, getPosition) {
			series.drawCurve(c, line)
			tags.lines = append(tags.lines, line)
		}
		for _, point := range series.Points {
			if isVisible(point) && point.Below+point.Above > 0 {
				getEnd := func(y float64) vg.Length { return toY(min(max(y, axes.Y.Min), axes.Y.Max)) }
				series.drawErrorBar(c, toX(point.X), getEnd(point.Y-max(point.Below, 0)), getEnd(point.Y+max(point.Above, 0)))
			}
		}
	}
	frameScale := min(max(c.Size().X/fullMarkerFrameWidth, minMarkerScale), 1)
	for _, index := range p.getMarkerOrder() {
		series := p.Series[index]
		series.MarkerScale = float64(series.getMarkerScale() * frameScale)
		var centers []vg.Point
		for _, point := range series.Points {
			if !isVisible(point) {
				continue
			}
			center := getPosition(point)
			centers = append(centers, center)
			if point.Ringed {
				c.SetLineStyle(series.getLineStyle(markerLineWidth))
				c.Stroke(newPolygon(center, shape{radius: ringRadius, sideCount: circleSideCount}))
			}
			if point.Tag != "" {
				tags.addTag(point.Tag, center, series.Style)
			}
		}
		series.drawMarkers(c, series.thinMarkers(centers, index)...)
	}
	tags.drawTags()
	c.SetLineStyle(Style{}.getLineStyle(thinLineWidth))
	c.Stroke(c.Path())
}

// getMarkerOrder returns the indices of the series by decreasing size of their markers.
func (p painter) getMarkerOrder() []int {
	indices := make([]int, len(p.Series))
	for index := range indices {
		indices[index] = index
	}
	slices.SortStableFunc(indices, func(a, b int) int { return cmp.Compare(p.Series[b].getMarkerScale(), p.Series[a].getMarkerScale()) })
	return indices
}

// splitAtGaps returns the positions of each run of points that the axes can show: a line across a gap would invent data.
func (p painter) splitAtGaps(points []Point, getPosition func(Point) vg.Point) [][]vg.Point {
	lines := [][]vg.Point{nil}
	for _, point := range points {
		if last := len(lines) - 1; p.canShow(point) {
			lines[last] = append(lines[last], getPosition(point))
		} else {
			lines = append(lines, nil)
		}
	}
	return lines
}

func drawGrid(c draw.Canvas, axes *plot.Plot) {
	toX, toY := axes.Transforms(&c)
	style := draw.LineStyle{Color: color.Gray{Y: 0xe6}, Width: 0.4}
	for _, tick := range axes.X.Tick.Marker.Ticks(axes.X.Min, axes.X.Max) {
		if !tick.IsMinor() {
			c.StrokeLine2(style, toX(tick.Value), c.Min.Y, toX(tick.Value), c.Max.Y)
		}
	}
	for _, tick := range axes.Y.Tick.Marker.Ticks(axes.Y.Min, axes.Y.Max) {
		if !tick.IsMinor() {
			c.StrokeLine2(style, c.Min.X, toY(tick.Value), c.Max.X, toY(tick.Value))
		}
	}
}

func (s Style) getColor() color.Color { return cmp.Or[color.Color](s.Color, Black) }

func (s Style) getLineStyle(width vg.Length) draw.LineStyle {
	return draw.LineStyle{Color: s.getColor(), Width: width}
}

var dashPatterns = map[Line][]vg.Length{Dashed: {4, 2}, Dotted: {1.1, 1.6}, DashDotted: {5, 1.6, 1.1, 1.6}, LongDashed: {8, 3}}

func (s Style) strokeLines(c draw.Canvas, lines ...[]vg.Point) {
	if s.Line != NoLine {
		style := s.getLineStyle(curveLineWidth)
		style.Dashes = dashPatterns[s.Line]
		c.StrokeLines(style, lines...)
	}
}

// drawCurve draws a line, clipped to the frame.
func (s Style) drawCurve(c draw.Canvas, line []vg.Point) {
	if len(line) < 2 || s.Line == NoLine {
		return
	}
	if s.Steps {
		line = convertToSteps(line)
	}
	s.strokeLines(c, c.ClipLinesXY(simplifyLine(line))...)
}

func convertToSteps(line []vg.Point) (steps []vg.Point) {
	for index, point := range line {
		previous, next := line[max(index-1, 0)], line[min(index+1, len(line)-1)]
		steps = append(steps, vg.Point{X: (previous.X + point.X) / 2, Y: point.Y}, vg.Point{X: (point.X + next.X) / 2, Y: point.Y})
	}
	return steps
}

// simplifyLine drops the points that move a line by less than lineTolerance
// (Douglas–Peucker), which keeps the files of fine grids small.
func simplifyLine(line []vg.Point) []vg.Point {
	first, last := line[0], line[len(line)-1]
	chord := last.Sub(first)
	farthestIndex, maxSquaredDistance := 0, vg.Length(lineTolerance*lineTolerance)
	for i, p := range line {
		p = p.Sub(first)
		offset := p.Sub(chord.Scale(min(max(p.Dot(chord)/max(chord.Dot(chord), 1e-12), 0), 1)))
		if d := offset.Dot(offset); d > maxSquaredDistance && i < len(line)-1 {
			farthestIndex, maxSquaredDistance = i, d
		}
	}
	if farthestIndex == 0 {
		return []vg.Point{first, last}
	}
	return append(simplifyLine(line[:farthestIndex+1]), simplifyLine(line[farthestIndex:])[1:]...)
}

// drawErrorBar draws a bar with two caps. The frame covers the cap of an end that it clips.
func (s Style) drawErrorBar(c draw.Canvas, x, low, high vg.Length) {
	c.StrokeLines(s.getLineStyle(thinLineWidth),
		[]vg.Point{{X: x, Y: low}, {X: x, Y: high}},
		[]vg.Point{{X: x - barCapRadius, Y: low}, {X: x + barCapRadius, Y: low}},
		[]vg.Point{{X: x - barCapRadius, Y: high}, {X: x + barCapRadius, Y: high}})
}
