// Package chart draws plain numbers as a figure for print, in PNG, SVG or PDF.
//
// The same figure always gives the same bytes. No data can make it panic: a
// value that an axis cannot show is left out, and a note under the panel says so.
package chart

import (
	"image/color"

	"gonum.org/v1/plot/vg"
)

// A Figure is a grid of panels under a title. Any text in it may hold Unicode
// sub- and superscripts and the results of [FormatItalic] and [FormatSuperscript].
// No other character has a special meaning.
type Figure struct {
	Title  string
	Panels []Panel
	Page
}

// A Page gives a figure its size and arrangement. A zero field has a default that suits a screen.
type Page struct {
	Width, Height vg.Length
	// FontSize is that of all titles, labels, ticks and legends. Notes and tags are smaller.
	FontSize    vg.Length
	ColumnCount int
	Legend      LegendPosition
	HidesNotes  bool
	// SharesY gives one range to the y axes of equal scale that have no limits.
	SharesY bool
}

// A LegendPosition is outside the axes, where a legend cannot hide data.
type LegendPosition int

// The positions of the legend.
const (
	LegendBelowPanel LegendPosition = iota
	LegendBelowFigure
	NoLegend
)

// A Panel is one pair of axes, with its legend and notes below them.
type Panel struct {
	Title  string
	X, Y   Axis
	Series []Series
	Notes  []string
	// HasEqualUnits gives a unit the same length on both axes, if they are linear and have no limits.
	HasEqualUnits bool
}

// An Axis takes its range from the data, unless it has limits.
type Axis struct {
	Label  string
	Log    bool
	Limits []float64 // nil, or two increasing values that the axis can show
}

// A Series is one curve or cloud. It is in the legend if it has a label.
type Series struct {
	Label  string
	Points []Point
	Style
}

// A Point is a value and what is drawn around it.
type Point struct {
	X, Y         float64
	Below, Above float64 // the lengths of the error bar's arms
	Tag          string  // a few words beside the point
	Ringed       bool
}

// Style is the appearance of a series. The zero value is a solid black line.
type Style struct {
	Color  color.Color
	Line   Line
	Marker Marker
	Fill   Fill
	// MarkerScale multiplies the marker's size, if it is not 0. Larger markers are drawn first,
	// so that markers of different sizes at one position all show.
	MarkerScale float64
	Steps       bool // hold each value halfway to its neighbours, as a histogram does
}

// Line is a pattern of dashes.
type Line int

// The patterns. Those from Solid to DashDotted suit data.
const (
	Solid Line = iota
	Dashed
	Dotted
	DashDotted
	LongDashed
	NoLine
)

// Marker is the shape drawn at each point.
type Marker int

// The shapes. Those from Circle to Pentagon suit data.
const (
	NoMarker Marker = iota
	Dot             // small enough for a cloud of thousands
	Circle
	Square
	Triangle
	Diamond
	Wedge
	Pentagon
	Cross
)

// Fill is the interior of a marker.
type Fill int

// The interiors.
const (
	Filled Fill = iota
	Tinted      // a light tint of the outline's colour
	Hollow      // transparent
)
