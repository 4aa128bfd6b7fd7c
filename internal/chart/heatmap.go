package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A HeatMap is a symmetric matrix of distances between named groups.
type HeatMap struct {
	Title string
	Names []string
	Cells []HeatCell
}

// A HeatCell is one entry, which is also drawn at the mirrored position. The color scale starts at 0.
type HeatCell struct {
	Row, Column int
	Value       float64
	Text        string // the rounded value
}

// Lengths of a heat map, in points.
const (
	heatMinSide, heatMaxSide = 160, 900 // of the matrix; cells that would exceed it lose their text
	heatPadding              = 6
	heatBarWidth             = 10
	heatFontSize             = 9
	heatTitleFontSize        = 11
)

const (
	heatBarSteps     = 64
	heatMaxNameRunes = 32
	heatDarkFraction = 0.55 // of the scale, above which a cell's text is white
)

// The ends of the color scale, which is monotone in lightness and so survives a print in gray.
var heatLight, heatDark = color.RGBA{0xf0, 0xf5, 0xfb, 0xff}, color.RGBA{0x0a, 0x38, 0x78, 0xff}

func getHeatColor(fraction float64) color.Color {
	interpolate := func(light, dark uint8) uint8 {
		return uint8(math.Round(float64(light) + fraction*(float64(dark)-float64(light))))
	}
	return color.RGBA{interpolate(heatLight.R, heatDark.R), interpolate(heatLight.G, heatDark.G), interpolate(heatLight.B, heatDark.B), 0xff}
}

// A heatLayout is a heat map with its lengths computed.
type heatLayout struct {
	HeatMap
	maxValue                      float64
	cellSize                      vg.Length
	origin                        vg.Point // the lower left corner of the matrix
	width, height                 vg.Length
	nameStyle, valueStyle         text.Style
	titleStyle                    text.Style
	hasCellText, hasVerticalNames bool
}

func newHeatLayout(heatMap HeatMap) heatLayout {
	l := heatLayout{HeatMap: heatMap, valueStyle: newTextStyle(heatFontSize), titleStyle: newTextStyle(heatTitleFontSize)}
	count := vg.Length(len(heatMap.Names))
	textSize := vg.Length(2 * heatFontSize)
	for _, cell := range heatMap.Cells {
		l.maxValue = max(l.maxValue, cell.Value)
		textSize = max(textSize, l.valueStyle.Width(cell.Text)+heatPadding)
	}
	l.hasCellText = textSize*count <= heatMaxSide
	l.cellSize = min(max(textSize*count, heatMinSide), heatMaxSide) / count
	l.nameStyle = newTextStyle(min(heatFontSize, l.cellSize))
	l.Names = nil
	var nameWidth vg.Length
	for _, name := range heatMap.Names {
		if runes := []rune(name); len(runes) > heatMaxNameRunes {
			name = string(runes[:heatMaxNameRunes/2]) + "…" + string(runes[len(runes)-heatMaxNameRunes/2+1:])
		}
		l.Names = append(l.Names, name)
		nameWidth = max(nameWidth, l.nameStyle.Width(name))
	}
	l.origin = vg.Point{X: nameWidth + 2*heatPadding, Y: heatFontSize + 2*heatPadding}
	if l.hasVerticalNames = nameWidth+heatPadding > l.cellSize; l.hasVerticalNames {
		l.origin.Y = l.origin.X
	}
	tickWidth := max(l.valueStyle.Width(FormatNumber(l.maxValue)), l.valueStyle.Width(FormatNumber(l.maxValue/2)))
	l.width = max(l.origin.X+l.getSide()+heatBarWidth+tickWidth+4*heatPadding, l.titleStyle.Width(l.Title)+2*heatPadding)
	l.height = l.origin.Y + l.getSide() + heatTitleFontSize + 3*heatPadding
	return l
}

func (l heatLayout) getSide() vg.Length { return l.cellSize * vg.Length(len(l.Names)) }

func (l heatLayout) getCenter(row, column int) vg.Point {
	return l.origin.Add(vg.Point{X: (vg.Length(column) + 0.5) * l.cellSize, Y: l.getSide() - (vg.Length(row)+0.5)*l.cellSize})
}

func fillBox(c draw.Canvas, fill color.Color, center, size vg.Point) {
	c.SetColor(fill)
	c.Fill(vg.Rectangle{Min: center.Sub(size.Scale(0.5)), Max: center.Add(size.Scale(0.5))}.Path())
}

func alignStyle(style text.Style, x text.XAlignment, y text.YAlignment) text.Style {
	style.XAlign, style.YAlign = x, y
	return style
}

func (l heatLayout) drawPage(c draw.Canvas) {
	fillBox(c, color.White, vg.Point{X: l.width / 2, Y: l.height / 2}, vg.Point{X: l.width, Y: l.height})
	c.FillText(alignStyle(l.titleStyle, text.XCenter, text.YTop), vg.Point{X: l.width / 2, Y: l.height - heatPadding}, l.Title)
	rowStyle, columnStyle := alignStyle(l.nameStyle, text.XRight, text.YCenter), alignStyle(l.nameStyle, text.XCenter, text.YTop)
	if l.hasVerticalNames {
		columnStyle = rowStyle
		columnStyle.Rotation = math.Pi / 2
	}
	for index, name := range l.Names {
		center := l.getCenter(index, index)
		c.FillText(rowStyle, vg.Point{X: l.origin.X - heatPadding/2, Y: center.Y}, name)
		c.FillText(columnStyle, vg.Point{X: center.X, Y: l.origin.Y - heatPadding/2}, name)
	}
	for _, cell := range l.Cells {
		fraction := 0.0
		if cell.Value > 0 {
			fraction = cell.Value / l.maxValue
		}
		style := alignStyle(l.valueStyle, text.XCenter, text.YCenter)
		if fraction > heatDarkFraction {
			style.Color = color.White
		}
		for _, center := range []vg.Point{l.getCenter(cell.Row, cell.Column), l.getCenter(cell.Column, cell.Row)} {
			fillBox(c, getHeatColor(fraction), center, vg.Point{X: l.cellSize, Y: l.cellSize})
			if l.hasCellText {
				c.FillText(style, center, ReplaceHyphens(cell.Text))
			}
		}
	}
	l.drawColorBar(c)
}

func (l heatLayout) drawColorBar(c draw.Canvas) {
	bottom := l.origin.Add(vg.Point{X: l.getSide() + 2*heatPadding + heatBarWidth/2})
	// Each step covers the rest of the bar, so that no seam shows between two steps.
	for step := range heatBarSteps {
		start := l.getSide() * vg.Length(step) / heatBarSteps
		center := bottom.Add(vg.Point{Y: (start + l.getSide()) / 2})
		fillBox(c, getHeatColor(float64(step)/(heatBarSteps-1)), center, vg.Point{X: heatBarWidth, Y: l.getSide() - start})
	}
	for _, fraction := range []float64{0, 0.5, 1} {
		position := bottom.Add(vg.Point{X: (heatBarWidth + heatPadding) / 2, Y: l.getSide() * vg.Length(fraction)})
		c.FillText(alignStyle(l.valueStyle, text.XLeft, text.YCenter), position, FormatNumber(fraction*l.maxValue))
	}
}

// RenderHeatMap returns a heat map of at least one group as a file in one of the [Formats].
func RenderHeatMap(heatMap HeatMap, format string) ([]byte, error) {
	l := newHeatLayout(heatMap)
	return renderPage(l.width, l.height, l.drawPage, format)
}
