package chart

import (
	"bytes"
	"fmt"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Formats lists what [Render] can write, by file extension.
var Formats = []string{"png", "svg", "pdf"}

const pngDPI = 200

// Render returns the figure as a file in one of the [Formats]. It is safe for concurrent use.
func Render(f Figure, format string) ([]byte, error) {
	layout, err := newPageLayout(f)
	if err != nil {
		return nil, err
	}
	return renderPage(layout.width, layout.height, layout.drawPage, format)
}

// ValidateSize returns the *SizeError that [Render] would.
func ValidateSize(f Figure) error {
	if f.Width == 0 && f.Height == 0 {
		return nil
	}
	_, err := newPageLayout(f)
	return err
}

// renderPage returns what drawPage draws on a page of the given size, as a file in one of the [Formats].
func renderPage(width, height vg.Length, drawPage func(draw.Canvas), format string) ([]byte, error) {
	var canvas vg.CanvasWriterTo
	switch format {
	case "png":
		canvas = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(pngDPI))}
	case "svg":
		canvas = &svgCanvas{Canvas: vgsvg.New(width, height)}
	case "pdf":
		canvas = newPDF(width, height)
	default:
		return nil, fmt.Errorf("the figure format is %q; expected one of %v", format, Formats)
	}
	drawPage(draw.New(canvas))
	var file bytes.Buffer
	if _, err := canvas.WriteTo(&file); err != nil {
		return nil, fmt.Errorf("encoding a figure as %s: %w", format, err)
	}
	return file.Bytes(), nil
}
