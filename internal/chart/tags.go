package chart

import (
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Lengths, in points.
const (
	markerClearance = 3.5 // around a tagged point
	maxTagDistance  = 80
	leaderLineWidth = 0.25
)

const tagBlackFraction = 0.25 // small text needs a darker colour than a line

// tagDirections are tried in this order at each distance.
var tagDirections = []vg.Point{{X: 1, Y: 1}, {X: -1, Y: -1}, {X: 1}, {X: -1}, {Y: 1}, {Y: -1}, {X: -1, Y: 1}, {X: 1, Y: -1}}

// A tagPlacer writes each tag at the nearest position where it meets no line, no tagged point and no other tag.
type tagPlacer struct {
	canvas   draw.Canvas
	style    text.Style
	tags     []tag
	lines    [][]vg.Point
	occupied []vg.Rectangle
}

type tag struct {
	text  string
	point vg.Point
	style Style
}

func (p *tagPlacer) addTag(text string, point vg.Point, style Style) {
	p.tags = append(p.tags, tag{text, point, style})
	clearance := vg.Point{X: markerClearance, Y: markerClearance}
	p.occupied = append(p.occupied, vg.Rectangle{Min: point.Sub(clearance), Max: point.Add(clearance)})
}

// drawTags draws the tags that fit. A leader line joins a distant one to its point.
func (p *tagPlacer) drawTags() {
	const descent = 0.2 // of the text's height
	for _, t := range p.tags {
		size := vg.Point{X: p.style.Width(t.text), Y: p.style.Height(t.text)}
		box, anchor, ok := p.findFreeBox(t.point, size)
		if !ok {
			continue
		}
		if offset := anchor.Sub(t.point); offset.Dot(offset) > size.Y*size.Y {
			p.canvas.StrokeLines(t.style.getLineStyle(leaderLineWidth), []vg.Point{t.point, anchor})
			p.lines = append(p.lines, []vg.Point{t.point, anchor})
		}
		style := p.style
		style.Color = mixColor(t.style.getColor(), 0, tagBlackFraction)
		p.canvas.FillText(style, box.Min.Add(vg.Point{Y: size.Y * descent}), t.text)
		p.occupied = append(p.occupied, box)
	}
}

// findFreeBox returns a box of the size near the point, and the box's nearest corner or midpoint of a side.
func (p *tagPlacer) findFreeBox(point, size vg.Point) (box vg.Rectangle, anchor vg.Point, ok bool) {
	for distance := vg.Length(markerClearance + thinLineWidth); distance < maxTagDistance; distance += size.Y / 2 {
		for _, direction := range tagDirections {
			anchor = point.Add(direction.Scale(distance))
			corner := anchor.Add(vg.Point{X: (direction.X - 1) / 2 * size.X, Y: (direction.Y - 1) / 2 * size.Y})
			box = vg.Rectangle{Min: corner, Max: corner.Add(size)}
			if p.isFree(box) && !intersectsAny([]vg.Point{point, anchor}, p.occupied[len(p.tags):]) {
				return box, anchor, true
			}
		}
	}
	return box, anchor, false
}

func (p *tagPlacer) isFree(box vg.Rectangle) bool {
	overlaps := func(other vg.Rectangle) bool {
		return other.Min.X < box.Max.X && box.Min.X < other.Max.X && other.Min.Y < box.Max.Y && box.Min.Y < other.Max.Y
	}
	crosses := func(line []vg.Point) bool { return intersectsAny(line, []vg.Rectangle{box}) }
	return p.canvas.Contains(box.Min) && p.canvas.Contains(box.Max) && !slices.ContainsFunc(p.occupied, overlaps) && !slices.ContainsFunc(p.lines, crosses)
}

func intersectsAny(line []vg.Point, boxes []vg.Rectangle) bool {
	return slices.ContainsFunc(boxes, func(box vg.Rectangle) bool {
		return len((&draw.Canvas{Rectangle: box}).ClipLinesXY(line)) > 0
	})
}
