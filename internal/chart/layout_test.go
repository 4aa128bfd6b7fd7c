package chart

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"
)

func TestTextHasStatedSizeAtStatedWidth(t *testing.T) {
	f := newSampleFigure()
	f.Panels = slices.Repeat(f.Panels, 3)
	f.Page = Page{Width: 5.5 * vg.Inch, Height: 2.5 * vg.Inch, FontSize: 9, Legend: LegendBelowFigure}
	if pdf := renderFigure(t, f, "pdf"); !bytes.Contains(pdf, []byte("MediaBox [0 0 396.00 180.00]")) {
		t.Error("the PDF's page is not 396 by 180 points")
	}
	texts, _ := recordTexts(f)
	counts := map[string]int{}
	for _, text := range texts {
		if slices.Contains([]string{"Estimation error", "plugin", "10", "n", "error in "}, text.String) && text.Size == 9 {
			counts[text.String]++
		}
	}
	if len(counts) != 5 || counts["plugin"] != 1 {
		t.Errorf("the texts at 9 points are %v, expected the title, one legend, ticks and both labels", counts)
	}
}

func TestTextStaysOnPageOfAnySize(t *testing.T) {
	for _, c := range []struct {
		page       Page
		isTooSmall bool
	}{
		{Page{Width: 73, FontSize: 9, ColumnCount: 1}, true},
		{Page{Width: 396, Height: 72, FontSize: 9}, true},
		{Page{Width: 120, FontSize: 9, ColumnCount: 1}, false},
		{Page{Width: 234, Height: 300, FontSize: 8, ColumnCount: 2}, false},
		{Page{Width: 396, Height: 158, FontSize: 9, Legend: LegendBelowFigure}, false},
		{Page{Width: 700, FontSize: 14, Legend: NoLegend}, false},
	} {
		f := newSampleFigure()
		f.Panels, f.Page = slices.Repeat(f.Panels, 3), c.page
		layout, err := newPageLayout(f)
		if _, isTooSmall := errors.AsType[*SizeError](err); isTooSmall != c.isTooSmall {
			t.Fatalf("%+v: got the error %v", c, err)
		} else if isTooSmall {
			continue
		}
		texts, _ := recordTexts(f)
		for _, text := range texts {
			isRotated := slices.Contains([]string{"error in ", "W", "2"}, text.String)
			end := text.Point.X + newTextStyle(text.Size).Width(text.String)
			if !isRotated && (text.Point.X < 0 || text.Point.Y < 0 || end > f.Width || text.Point.Y > layout.height) {
				t.Fatalf("%q spans %v to %v at the height %v, on a page of %v by %v", text.String, text.Point.X, end, text.Point.Y, f.Width, layout.height)
			}
		}
	}
}

func TestAxisRanges(t *testing.T) {
	newPanel := func(y float64, limits ...float64) Panel {
		return Panel{Y: Axis{Log: true, Limits: limits}, Series: []Series{{Points: []Point{{X: 1, Y: y}}}, {Points: []Point{{X: 2, Y: 10 * y}}}}}
	}
	layout, err := newPageLayout(Figure{Panels: []Panel{newPanel(1), newPanel(1e3), newPanel(1e9, 0.001, 1)}, SharesY: true})
	if err != nil {
		t.Fatal(err)
	}
	cells := layout.rows[0].cells
	first, second, limited := cells[0].plot.Y, cells[1].plot.Y, cells[2].plot.Y
	if first.Min != second.Min || first.Max != second.Max || first.Min > 1 || math.Abs(math.Log10(first.Max)-4) > 0.5 {
		t.Errorf("the shared ranges are [%g, %g] and [%g, %g], expected about [1, 1e4]", first.Min, first.Max, second.Min, second.Max)
	}
	if labels := strings.Join(getLabels(limited.Tick.Marker.Ticks(0, 0)), " "); limited.Min != 0.001 || limited.Max != 1 || labels != "10^−3 10^−2 10^−1 10^0" {
		t.Errorf("the limited range is [%g, %g] with the labels %s, expected [0.001, 1] with both ends", limited.Min, limited.Max, labels)
	}
}

func TestTagAvoidsLines(t *testing.T) {
	placer := tagPlacer{lines: [][]vg.Point{{{}, {X: 100, Y: 100}}}}
	placer.canvas.Max = vg.Point{X: 100, Y: 100}
	box, _, ok := placer.findFreeBox(vg.Point{X: 50, Y: 50}, vg.Point{X: 20, Y: 6})
	if isBelow, isAbove := box.Max.Y < box.Min.X, box.Min.Y > box.Max.X; !ok || !isBelow && !isAbove {
		t.Errorf("the tag's box %v meets the diagonal", box)
	}
}

func TestSVGStatesWidthOfEachText(t *testing.T) {
	f := newSampleFigure()
	f.Title = "<text mm"
	svg := string(renderFigure(t, f, "svg"))
	// Liberation Serif has the widths of Times: 564, 278, 444, 500, 278, 250 and twice 778 thousandths of the size.
	if first := strings.Index(svg, "<text "); strings.Count(svg, "<text ") != strings.Count(svg, "textLength=") || !strings.HasPrefix(svg[first:], `<text textLength="46.4`) {
		t.Errorf("expected a textLength on every text, of 46.4 on the first:\n%.200s", svg[first:])
	}
}
