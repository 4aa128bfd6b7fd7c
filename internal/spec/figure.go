package spec

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/w2lab/w2lab/internal/document"
)

// A Figure is the [figure] table: the page on which the panels stand. A zero field has its default.
type Figure struct {
	Width    Length   `json:"width,omitempty"`
	Height   Length   `json:"height,omitempty"`
	FontSize FontSize `json:"font_size,omitempty"`
	Columns  int      `json:"columns,omitempty"`
	Legend   Legend   `json:"legend,omitempty"`
	Notes    *bool    `json:"notes,omitempty"`
	ShareY   bool     `json:"share_y,omitempty"`
}

// The limits of a page and of its font, in points. A PNG of the largest page takes about 400 MB to draw.
const (
	minPageLength, maxPageLength = 72, 50 * 72
	minFontSize, maxFontSize     = 4, 72
)

var pointsPerUnit = map[string]float64{"in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4, "pt": 1}

// parsePoints converts a number with a unit to points.
func parsePoints(text string) (points float64, ok bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	number := strings.TrimRight(text, "abcdefghijklmnopqrstuvwxyz")
	factor, isUnit := pointsPerUnit[text[len(number):]]
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	return value * factor, isUnit && err == nil
}

// A Length is a number with a unit, such as "5.5in".
type Length string

// GetPoints returns the length in points, of which an inch has 72, or 0 for the empty length.
func (l Length) GetPoints() float64 {
	points, _ := parsePoints(string(l))
	return points
}

// DecodeNode reads and validates a length.
func (l *Length) DecodeNode(node document.Node) error {
	text, _ := node.Value.(string)
	points, ok := parsePoints(text)
	if !ok {
		return node.NewMismatchError(`a length in quotes with the unit in, cm, mm or pt, such as "5.5in"`)
	}
	if points < minPageLength || points > maxPageLength {
		return node.NewMismatchError(fmt.Sprintf("a length from %din to %din", minPageLength/72, maxPageLength/72))
	}
	*l = Length(text)
	return nil
}

// A FontSize is in points.
type FontSize float64

// DecodeNode reads a number, or a length such as "9pt".
func (f *FontSize) DecodeNode(node document.Node) error {
	text, _ := node.Value.(string)
	points, ok := parsePoints(text)
	if !ok {
		points, _ = node.GetNumber()
	}
	if points < minFontSize || points > maxFontSize {
		return node.NewMismatchError(fmt.Sprintf("a size from %d to %d points, such as 9", minFontSize, maxFontSize))
	}
	*f = FontSize(points)
	return nil
}

// A Legend says where the legend is.
type Legend string

// The values of a Legend.
const (
	LegendBelow  Legend = "below"  // one below each panel
	LegendShared Legend = "shared" // one below all panels
	LegendNone   Legend = "none"
)

// DecodeNode reads one of the values, or a boolean for the first or the last.
func (l *Legend) DecodeNode(node document.Node) error {
	if isShown, ok := node.Value.(bool); ok {
		*l = map[bool]Legend{true: LegendBelow, false: LegendNone}[isShown]
		return nil
	}
	text, err := node.GetText(string(LegendBelow), string(LegendShared), string(LegendNone))
	*l = Legend(text)
	return err
}

// resolveFigure validates the [figure] table and the panels.
func (s *Spec) resolveFigure() error {
	if node := s.GetItem("figure", -1).GetChild("columns"); node.Value != nil && s.Figure.Columns < 1 {
		return node.NewMismatchError("1 or more")
	}
	for index := range s.Panels {
		s.Panels[index].Index = index
		if err := s.resolvePanel(&s.Panels[index], s.GetItem("panel", index)); err != nil {
			return s.WrapWithLocation("panel", index, err)
		}
	}
	return nil
}
