package chart

import (
	"cmp"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	markerLineWidth, dotSize, crossRadius = 0.6, 0.7, 3.2 // in points
	circleSideCount                       = 24
	tintWhiteFraction                     = 0.55
)

// A shape is a regular polygon.
type shape struct {
	radius    vg.Length
	sideCount int
	rotation  float64 // of the first vertex, in turns
}

// shapes have radii that give them about equal areas.
var shapes = map[Marker]shape{
	Circle: {2, circleSideCount, 0}, Square: {2.5, 4, 0.125}, Triangle: {2.7, 3, 0.25},
	Diamond: {2.5, 4, 0}, Wedge: {2.7, 3, 0.75}, Pentagon: {2.3, 5, 0.25},
}

func (s Style) getMarkerScale() vg.Length { return vg.Length(cmp.Or(s.MarkerScale, 1)) }

// thinMarkers keeps every third marker of a line whose markers would touch. The offset gives
// the markers of coinciding lines different positions.
func (s Style) thinMarkers(centers []vg.Point, offset int) (kept []vg.Point) {
	const minCount, minSpacing, stride = 16, 7, 3 // the spacing is along x, in points
	if count := len(centers); s.Line == NoLine || count < minCount || centers[count-1].X-centers[0].X > minSpacing*vg.Length(count) {
		return centers
	}
	for index := offset % stride; index < len(centers); index += stride {
		kept = append(kept, centers[index])
	}
	return kept
}

func (s Style) drawMarkers(c draw.Canvas, centers ...vg.Point) {
	switch {
	case s.Marker == NoMarker || len(centers) == 0:
	case s.Marker == Dot: // one path of short strokes is the smallest form in every format
		s.strokeSegments(c, dotSize, centers, vg.Point{X: dotSize / 2})
	case s.Marker == Cross:
		s.strokeSegments(c, curveLineWidth, centers, vg.Point{X: crossRadius, Y: crossRadius}, vg.Point{X: crossRadius, Y: -crossRadius})
	default:
		for _, center := range centers {
			s.drawShape(c, center)
		}
	}
}

// strokeSegments draws the segment from center − offset to center + offset, for each center and offset.
func (s Style) strokeSegments(c draw.Canvas, width vg.Length, centers []vg.Point, offsets ...vg.Point) {
	var path vg.Path
	for _, center := range centers {
		for _, offset := range offsets {
			path.Move(center.Sub(offset))
			path.Line(center.Add(offset))
		}
	}
	c.SetLineStyle(s.getLineStyle(width))
	c.Stroke(path)
}

func (s Style) drawShape(c draw.Canvas, center vg.Point) {
	scaled := shapes[s.Marker]
	scaled.radius *= s.getMarkerScale()
	path := newPolygon(center, scaled)
	switch s.Fill {
	case Filled:
		c.SetColor(s.getColor())
		c.Fill(path)
	case Tinted:
		c.SetColor(mixColor(s.getColor(), tintWhiteFraction, 0))
		c.Fill(path)
	case Hollow:
	}
	c.SetLineStyle(s.getLineStyle(markerLineWidth))
	c.Stroke(path)
}

func newPolygon(center vg.Point, s shape) (path vg.Path) {
	for index := range s.sideCount {
		sin, cos := math.Sincos(2 * math.Pi * (s.rotation + float64(index)/float64(s.sideCount)))
		path.Line(center.Add(vg.Point{X: vg.Length(cos), Y: vg.Length(sin)}.Scale(s.radius)))
	}
	path[0].Type = vg.MoveComp
	path.Close()
	return path
}
