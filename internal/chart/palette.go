package chart

import "image/color"

// Colours that stay apart for colour-blind readers.
var (
	Blue   = color.RGBA{0x1f, 0x5f, 0xb4, 0xff}
	Red    = color.RGBA{0xc8, 0x28, 0x2d, 0xff}
	Ochre  = color.RGBA{0xd0, 0x92, 0x10, 0xff}
	Teal   = color.RGBA{0x10, 0x8a, 0x7c, 0xff}
	Purple = color.RGBA{0x80, 0x44, 0x9c, 0xff}
	Pink   = color.RGBA{0xd8, 0x60, 0xa8, 0xff}
	Brown  = color.RGBA{0x80, 0x50, 0x28, 0xff}
	Cyan   = color.RGBA{0x38, 0xa8, 0xd8, 0xff}
	Olive  = color.RGBA{0x70, 0x88, 0x18, 0xff}
	Black  = color.RGBA{0x00, 0x00, 0x00, 0xff}
	Grey   = color.RGBA{0x70, 0x70, 0x70, 0xff}
)

// palette holds styles that differ in colour, and whose neighbours differ in marker and dashes too.
// The sizes of the first three decrease, since they often coincide.
var palette = []Style{
	{Color: Blue, Line: Dashed, Marker: Circle, MarkerScale: 1.4},
	{Color: Red, Line: Solid, Marker: Square, MarkerScale: 0.9},
	{Color: Ochre, Line: DashDotted, Marker: Triangle, MarkerScale: 0.7},
	{Color: Black, Line: Dotted, Marker: Diamond},
	{Color: Teal, Line: Solid, Marker: Wedge},
	{Color: Purple, Line: Dashed, Marker: Pentagon},
	{Color: Pink, Line: DashDotted, Marker: Diamond},
	{Color: Brown, Line: Solid, Marker: Triangle},
	{Color: Cyan, Line: Dotted, Marker: Square},
	{Color: Olive, Line: Dashed, Marker: Wedge},
}

// GetPaletteStyle returns the style at an index of the palette. Past its end the colours repeat with tinted markers.
func GetPaletteStyle(index int) Style {
	style := palette[index%len(palette)]
	style.Fill = Fill(index / len(palette) % int(Hollow))
	return style
}

// GetLine returns the pattern at an index of the cycle of those that suit data.
func GetLine(index int) Line { return Line(index % int(LongDashed)) }

// GetShade returns the shade at an index of count shades of base, from light to dark.
func GetShade(base color.Color, index, count int) color.Color {
	if count < 2 {
		return base
	}
	const (
		basePosition = 0.65 // of the base colour on the scale from 0 to 1
		lightening   = 0.75 // keeps the lightest shade visible on white
	)
	position := float64(index) / float64(count-1)
	if r, g, b, _ := base.RGBA(); r+g+b == 0 || count == 2 { // black has no darker shade, and two shades need none
		position *= basePosition
	}
	return mixColor(base, max(0, basePosition-position)*lightening, max(0, position-basePosition))
}

// mixColor returns base with the given fractions of white and black.
func mixColor(base color.Color, white, black float64) color.Color {
	mix := func(channel uint32) uint8 { return uint8(float64(channel>>8)*(1-white-black) + 255*white) }
	r, g, b, _ := base.RGBA()
	return color.RGBA{mix(r), mix(g), mix(b), 0xff}
}
