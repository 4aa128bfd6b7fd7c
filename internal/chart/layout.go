package chart

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Lengths, in points.
const (
	defaultFrameWidth, defaultFrameHeight = 204, 160
	minFrameSide                          = 36
	defaultMargin, fixedWidthMargin       = 8, 2 // a page of a given width is included in another, which has margins
	textPadding                           = 2
)

const (
	lineHeight        = 1.3 // of the font's size
	singleFrameScale  = 1.4 // of the frame of a figure with one panel
	gutterMarginCount = 1.75
	// layoutPassCount is how often the frame is fitted to the page: its ticks and text depend on its size, and it on them.
	layoutPassCount = 3
)

// textStyles are those of one figure.
type textStyles struct{ title, heading, label, tick, legend, note, tag text.Style }

func newTextStyles(size vg.Length) textStyles {
	if size == 0 {
		return textStyles{newTextStyle(12), newTextStyle(10), newTextStyle(10), newTextStyle(9), newTextStyle(8.5), newTextStyle(7.5), newTextStyle(6)}
	}
	const noteScale, tagScale = 0.85, 0.7
	main := newTextStyle(size)
	return textStyles{main, main, main, main, main, newTextStyle(noteScale * size), newTextStyle(tagScale * size)}
}

// A pageLayout is a figure with all its lengths computed. Every frame has the same
// size, and the frames of a row or column are aligned.
type pageLayout struct {
	Figure
	styles        textStyles
	margin        vg.Length
	frame         vg.Point
	width, height vg.Length
	titleLines    []string
	rows          []rowLayout
	left, right   vg.Length  // from a frame to the edges of its cell
	legend        [][]Series // the lines of a legend below the figure
}

type rowLayout struct {
	cells        []cellLayout
	above, below vg.Length // the space that the cells need around their frames
}

func getDefaultColumnCount(panelCount int) int {
	if panelCount == 4 {
		return 2
	}
	return 3
}

// newPageLayout returns the layout whose frames fill the figure's width and height, where it has them.
func newPageLayout(f Figure) (*pageLayout, error) {
	if len(f.Panels) == 0 {
		return nil, fmt.Errorf("the figure %q has no panels", f.Title)
	}
	f.ColumnCount = min(cmp.Or(f.ColumnCount, getDefaultColumnCount(len(f.Panels))), len(f.Panels))
	p := &pageLayout{Figure: f, styles: newTextStyles(f.FontSize), margin: defaultMargin, frame: vg.Point{X: defaultFrameWidth, Y: defaultFrameHeight}}
	if len(f.Panels) == 1 {
		p.frame = p.frame.Scale(singleFrameScale)
	}
	if f.Width > 0 {
		p.margin = fixedWidthMargin
	}
	p.measurePage()
	if f.Width == 0 && f.Height == 0 {
		return p, nil
	}
	for range layoutPassCount {
		if f.Width > 0 {
			p.frame.X = max(p.frame.X+(f.Width-p.width)/vg.Length(f.ColumnCount), minFrameSide)
			p.measurePage()
		}
		height := p.frame.X * defaultFrameHeight / defaultFrameWidth
		if f.Height > 0 {
			height = p.frame.Y + (f.Height-p.height)/vg.Length(len(p.rows))
		}
		p.frame.Y = max(height, minFrameSide)
		p.measurePage()
	}
	return p, p.fixSize()
}

// fixSize shrinks the frames until everything fits, and sets the page to exactly the figure's size.
// It returns a *SizeError if the smallest frames do not fit.
func (p *pageLayout) fixSize() error {
	const roundoff, minStep = 1e-6, 0.25 // in points
	for {
		switch {
		case p.Width > 0 && p.width > p.Width+roundoff:
			if p.frame.X <= minFrameSide {
				return &SizeError{Key: "width", Actual: p.Width, Minimum: p.width}
			}
			p.frame.X = max(p.frame.X-max((p.width-p.Width)/vg.Length(p.ColumnCount), minStep), minFrameSide)
		case p.Height > 0 && p.height > p.Height+roundoff:
			if p.frame.Y <= minFrameSide {
				return &SizeError{Key: "height", Actual: p.Height, Minimum: p.height}
			}
			p.frame.Y = max(p.frame.Y-max((p.height-p.Height)/vg.Length(len(p.rows)), minStep), minFrameSide)
		default:
			p.width, p.height = cmp.Or(p.Width, p.width), cmp.Or(p.Height, p.height)
			return nil
		}
		p.measurePage()
	}
}

// A SizeError says that a figure's text leaves no space for its axes.
type SizeError struct {
	Key             string // "width" or "height"
	Actual, Minimum vg.Length
}

func (e *SizeError) Error() string {
	return fmt.Sprintf("%s is %.2fin, and the panels with their text need at least %.2fin", e.Key, e.Actual/vg.Inch, e.Minimum/vg.Inch)
}

// measurePage computes all lengths from p.frame.
func (p *pageLayout) measurePage() {
	var cells []cellLayout
	p.left, p.right = 0, p.margin*gutterMarginCount
	for index, ranges := range p.computeRanges() {
		cell := newCellLayout(p.Panels[index], ranges, p.frame, p.styles)
		p.left, p.right = max(p.left, -cell.axes.Min.X), max(p.right, cell.getRightOverhang()+p.margin)
		cells = append(cells, cell)
	}
	p.width = p.margin + vg.Length(p.ColumnCount)*p.getCellWidth()
	p.titleLines = wrapText(p.Title, p.styles.title, cmp.Or(p.Width, p.width)-2*p.margin)
	p.rows, p.height = nil, p.margin+getTextHeight(p.titleLines, p.styles.title)
	for rowCells := range slices.Chunk(cells, p.ColumnCount) {
		row := rowLayout{cells: rowCells}
		for index := range rowCells {
			cell := &rowCells[index]
			cell.wrapTexts(p.Page, p.frame.X, p.frame.X+p.getTextIndent())
			row.above, row.below = max(row.above, cell.getHeightAbove()), max(row.below, cell.getHeightBelow())
		}
		p.rows = append(p.rows, row)
		p.height += row.above + p.frame.Y + row.below + p.margin
	}
	if p.Legend == LegendBelowFigure {
		p.legend = wrapLegend(getDistinctEntries(p.Panels), p.styles.legend, cmp.Or(p.Width, p.width)-2*p.margin)
		p.height += getTextHeight(p.legend, p.styles.legend) + textPadding
	}
}

func (p *pageLayout) getCellWidth() vg.Length { return p.left + p.frame.X + p.right }

// getTextIndent returns how far a legend and notes start left of their frame: a narrow frame leaves them the whole cell.
func (p *pageLayout) getTextIndent() vg.Length {
	if p.frame.X < defaultFrameWidth {
		return p.left
	}
	return 0
}

// computeRanges returns the x and y range of each panel.
func (p *pageLayout) computeRanges() [][2]axisRange {
	ranges := make([][2]axisRange, len(p.Panels))
	for index, panel := range p.Panels {
		ranges[index] = panel.getDataRanges()
	}
	if p.SharesY {
		for index := range ranges {
			for _, other := range ranges {
				ranges[index][1].includeRange(other[1])
			}
		}
	}
	for index, panel := range p.Panels {
		panel.padRanges(&ranges[index][0], &ranges[index][1], p.frame)
	}
	return ranges
}

func (p *pageLayout) drawPage(c draw.Canvas) {
	c.SetColor(color.White)
	c.Fill(c.Path())
	top := p.height - p.margin
	drawLines(c, p.titleLines, p.styles.title, draw.XCenter, vg.Point{X: p.width / 2, Y: top})
	top -= getTextHeight(p.titleLines, p.styles.title)
	for _, row := range p.rows {
		top -= row.above + p.frame.Y
		for index, cell := range row.cells {
			corner := vg.Point{X: p.margin + p.left + vg.Length(index)*p.getCellWidth(), Y: top}
			cell.drawCell(c, vg.Rectangle{Min: corner, Max: corner.Add(p.frame)}, p.getTextIndent())
		}
		top -= row.below + p.margin
	}
	drawLegend(c, p.legend, p.styles.legend, vg.Point{X: (p.width - getLegendWidth(p.legend, p.styles.legend)) / 2, Y: top + textPadding})
}

func getTextHeight[T any](lines []T, style text.Style) vg.Length {
	return vg.Length(len(lines)) * style.Font.Size * lineHeight
}

// drawLines writes downwards from top.
func drawLines(c draw.Canvas, lines []string, style text.Style, alignment text.XAlignment, top vg.Point) {
	style.XAlign = alignment
	for index, line := range lines {
		c.FillText(style, top.Sub(vg.Point{Y: style.Font.Size + getTextHeight(lines[:index], style)}), line)
	}
}
