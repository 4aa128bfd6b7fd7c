package chart

import (
	"bytes"
	"image"
	"image/color"
	"io"
	"math"
	"strings"
	"time"

	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// pdfCanvas is the part of vg.Canvas that this package uses: opaque polygons
// and text. gonum's own PDF canvas encodes text as Windows-1252, which has no
// Greek, and stamps each file with the time.
type pdfCanvas struct {
	doc           *fpdf.Fpdf
	width, height vg.Length
	color         color.Color
}

func newPDF(width, height vg.Length) *pdfCanvas {
	doc := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: width.Points(), Ht: height.Points()}})
	doc.SetCatalogSort(true)
	doc.SetCreationDate(time.Unix(0, 0).UTC())
	doc.SetModificationDate(time.Unix(0, 0).UTC())
	doc.SetLineJoinStyle("round")
	doc.AddPage()
	return &pdfCanvas{doc, width, height, Black}
}

func (c *pdfCanvas) Size() (width, height vg.Length) { return c.width, c.height }
func (c *pdfCanvas) SetColor(to color.Color)         { c.color = to }
func (c *pdfCanvas) SetLineWidth(w vg.Length)        { c.doc.SetLineWidth(w.Points()) }
func (c *pdfCanvas) Push()                           { c.doc.TransformBegin() }
func (c *pdfCanvas) Pop()                            { c.doc.TransformEnd() }
func (c *pdfCanvas) Scale(x, y float64)              { c.doc.Transform(fpdf.TransformMatrix{A: x, D: y}) }

func (c *pdfCanvas) Rotate(angle float64) {
	c.doc.TransformRotate(angle*180/math.Pi, 0, c.height.Points())
}

func (c *pdfCanvas) Translate(by vg.Point) { c.doc.TransformTranslate(by.X.Points(), -by.Y.Points()) }

func (c *pdfCanvas) SetLineDash(pattern []vg.Length, offset vg.Length) {
	points := make([]float64, len(pattern))
	for i, length := range pattern {
		points[i] = length.Points()
	}
	c.doc.SetDashPattern(points, offset.Points())
}

func (c *pdfCanvas) Stroke(path vg.Path) {
	c.doc.SetDrawColor(c.getRGB())
	c.drawPath(path, "D")
}

func (c *pdfCanvas) Fill(path vg.Path) {
	c.doc.SetFillColor(c.getRGB())
	c.drawPath(path, "F")
}

func (c *pdfCanvas) drawPath(path vg.Path, operator string) {
	for _, part := range path {
		switch part.Type {
		case vg.MoveComp:
			c.doc.MoveTo(c.flipY(part.Pos))
		case vg.LineComp:
			c.doc.LineTo(c.flipY(part.Pos))
		case vg.CloseComp:
			c.doc.ClosePath()
		default:
			c.doc.SetErrorf("curved paths are not supported")
		}
	}
	c.doc.DrawPath(operator)
}

func (c *pdfCanvas) FillString(face font.Face, position vg.Point, s string) {
	if c.doc.GetFontDesc(face.Name(), "").Ascent == 0 {
		var file bytes.Buffer
		_, err := face.Face.WriteSourceTo(nil, &file)
		c.doc.SetError(err)
		c.doc.AddUTF8FontFromBytes(face.Name(), "", file.Bytes())
	}
	c.doc.SetFont(face.Name(), "", face.Font.Size.Points())
	c.doc.SetTextColor(c.getRGB())
	x, y := c.flipY(position)
	c.doc.Text(x, y, strings.Map(func(r rune) rune {
		if glyph, _ := face.Face.GlyphIndex(nil, r); glyph == 0 {
			return '□' // fpdf panics on some characters that the font lacks
		}
		return r
	}, s))
}

func (c *pdfCanvas) DrawImage(vg.Rectangle, image.Image) {
	c.doc.SetErrorf("images are not supported")
}

func (c *pdfCanvas) WriteTo(w io.Writer) (int64, error) {
	var file bytes.Buffer
	if err := c.doc.Output(&file); err != nil {
		return 0, err
	}
	return file.WriteTo(w)
}

func (c *pdfCanvas) flipY(p vg.Point) (x, y float64) {
	return p.X.Points(), (c.height - p.Y).Points()
}

func (c *pdfCanvas) getRGB() (r, g, b int) {
	v := color.RGBAModel.Convert(c.color).(color.RGBA)
	return int(v.R), int(v.G), int(v.B)
}
