package chart

import (
	"fmt"
	"io"
	"strings"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// svgCanvas is gonum's SVG canvas for viewers that lack our font. It names Times, which has the same
// widths, and states the width of each text, so that texts in any other font do not overlap.
type svgCanvas struct {
	*vgsvg.Canvas
	textWidths []vg.Length
}

func (c *svgCanvas) FillString(face font.Face, position vg.Point, text string) {
	c.textWidths = append(c.textWidths, face.Width(strings.Join(strings.Fields(text), " "))) // SVG collapses spaces
	c.Canvas.FillString(face, position, text)
}

func (c *svgCanvas) WriteTo(w io.Writer) (int64, error) {
	const textStart, family = "<text ", `style="font-family:Liberation Serif`
	var original, file strings.Builder
	if _, err := c.Canvas.WriteTo(&original); err != nil {
		return 0, err
	}
	for index, part := range strings.Split(original.String(), textStart) { // a < in a text is escaped
		if index > 0 {
			fmt.Fprintf(&file, `%stextLength="%.2f" lengthAdjust="spacingAndGlyphs" `, textStart, c.textWidths[index-1])
		}
		file.WriteString(strings.Replace(part, family, family+",Times New Roman,Times,serif", 1))
	}
	count, err := io.WriteString(w, file.String())
	return int64(count), err
}
