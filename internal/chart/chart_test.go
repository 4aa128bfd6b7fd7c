package chart

import (
	"bytes"
	"encoding/xml"
	"errors"
	"flag"
	"fmt"
	"image/png"
	"io"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // a flag on the command line still wins
	m.Run()
}

var logAxis = Axis{Log: true}

func newSampleFigure() Figure {
	panel := Panel{
		Title: FormatItalic("λ") + " = 1, " + FormatItalic("μ") + " ≠ " + FormatItalic("ν"),
		X:     Axis{Label: FormatItalic("n"), Log: true},
		Y:     Axis{Label: "error in " + FormatItalic("W") + "₂²", Log: true},
		Notes: []string{"Mean ± 1 sd."},
	}
	for k, name := range []string{"T", "S", "R", "plugin"} {
		s := Series{Label: name, Style: GetPaletteStyle(k)}
		for n := 10.0; n < 2e4; n *= 3 {
			y := math.Pow(n, -0.15*float64(k))
			s.Points = append(s.Points, Point{X: n, Y: y, Below: y / 5, Above: y / 5})
		}
		panel.Series = append(panel.Series, s)
	}
	panel.Series = append(panel.Series, Series{
		Label: FormatItalic("n") + FormatSuperscript("−2/"+FormatItalic("d")), Color: Grey, Line: LongDashed,
		Points: []Point{{X: 1, Y: 2}, {X: 1e6, Y: 1e-4}},
	})
	return Figure{Title: "Estimation error", Panels: []Panel{panel}}
}

func renderFigure(t testing.TB, f Figure, format string) []byte {
	t.Helper()
	file, err := Render(f, format)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// getSVGText parses an SVG strictly and returns its text.
func getSVGText(svg []byte) (string, error) {
	var text strings.Builder
	for d := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return text.String(), nil
		} else if err != nil {
			return "", err
		}
		if s, ok := token.(xml.CharData); ok {
			text.Write(bytes.TrimSpace(s))
		}
	}
}

func TestRenderIsDeterministic(t *testing.T) {
	for _, format := range Formats {
		first := renderFigure(t, newSampleFigure(), format)
		for range 3 {
			if !bytes.Equal(first, renderFigure(t, newSampleFigure(), format)) {
				t.Fatalf("%s differs between two renderings", format)
			}
		}
	}
	if n := bytes.Count(renderFigure(t, newSampleFigure(), "pdf"), []byte("Date (D:19700101000000")); n != 2 {
		t.Errorf("the PDF has %d fixed dates, expected those of creation and modification", n)
	}
	if _, err := png.Decode(bytes.NewReader(renderFigure(t, newSampleFigure(), "png"))); err != nil {
		t.Error(err)
	}
}

func TestPDFHasGreekAndExponents(t *testing.T) {
	tool, err := exec.LookPath("pdftotext")
	if err != nil {
		t.Skip("pdftotext (from Poppler) is not on the PATH")
	}
	cmd := exec.Command(tool, "-raw", "-enc", "UTF-8", "-", "-")
	cmd.Stdin = bytes.NewReader(renderFigure(t, newSampleFigure(), "pdf"))
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatal(err, string(out))
	}
	text := strings.Join(strings.Fields(string(out)), "")
	for _, expected := range []string{"λ=1,μ≠ν", "n−2/d", "W22", "±"} {
		if !strings.Contains(text, expected) {
			t.Errorf("the PDF's text lacks %q: %s", expected, text)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	for _, title := range []string{"<script>alert(1)</script>", "a & b", `x^2_i $\frac{1}{$ (`, "]]> \"q\"", "漢字 😀"} {
		f := newSampleFigure()
		f.Title = title + "\x00\x1b"
		renderFigure(t, f, "pdf")
		renderFigure(t, f, "png")
		if text, err := getSVGText(renderFigure(t, f, "svg")); err != nil || !strings.Contains(text, title) {
			t.Errorf("title %q: the SVG says %q, %v", title, text, err)
		}
	}
}

// recordTexts draws a figure and returns its text with the positions, and the first panel's frame.
func recordTexts(f Figure) ([]*recorder.FillString, vg.Rectangle) {
	p, _ := newPageLayout(f) // the callers give valid sizes
	var canvas recorder.Canvas
	p.drawPage(draw.NewCanvas(&canvas, p.width, p.height))
	var texts []*recorder.FillString
	for _, action := range canvas.Actions {
		if s, ok := action.(*recorder.FillString); ok {
			texts = append(texts, s)
		}
	}
	corner := vg.Point{X: p.margin + p.left, Y: p.margin + p.rows[0].below}
	return texts, vg.Rectangle{Min: corner, Max: corner.Add(p.frame)}
}

func TestScriptsAreSmallAndOffTheBaseline(t *testing.T) {
	f := newSampleFigure()
	f.Title = "Q₇⁸"
	texts, _ := recordTexts(f)
	base, sub, sup := texts[0], texts[1], texts[2]
	if base.String+sub.String+sup.String != "Q78" || sub.Size >= base.Size || sup.Size >= base.Size ||
		sub.Point.Y >= base.Point.Y || sup.Point.Y <= base.Point.Y || sub.Point.X != sup.Point.X {
		t.Errorf("got %+v, %+v, %+v", base, sub, sup)
	}
}

func TestLegendIsBelowTheFrameAndOnThePage(t *testing.T) {
	f := newSampleFigure()
	for i := range 30 {
		f.Panels[0].Series = append(f.Panels[0].Series, Series{Label: fmt.Sprint("entry", i), Style: GetPaletteStyle(i)})
	}
	texts, frame := recordTexts(f)
	texts = slices.DeleteFunc(texts, func(s *recorder.FillString) bool { return !strings.HasPrefix(s.String, "entry") })
	if len(texts) != 30 {
		t.Errorf("%d entries, expected 30", len(texts))
	}
	for _, s := range texts {
		if s.Point.Y+s.Size > frame.Min.Y || s.Point.Y < 0 || s.Point.X+newTextStyles(0).legend.Width(s.String) > frame.Max.X {
			t.Errorf("%q is at %v, and the frame at %v", s.String, s.Point, frame)
		}
	}
}

func TestLogAxisTakesAnyData(t *testing.T) {
	for name, c := range map[string]struct {
		points []Point
		hidden int
	}{
		"zero and negative": {[]Point{{X: 1, Y: 0}, {X: 2, Y: -1}, {X: 3, Y: 1}, {X: 0, Y: 2}}, 3},
		"bar through zero":  {[]Point{{X: 1, Y: 1, Below: 1, Above: 1}, {X: 2, Y: 1, Below: 3, Above: 3}}, 0},
		"constant":          {[]Point{{X: 1, Y: 0.5}, {X: 2, Y: 0.5}}, 0},
		"one point":         {[]Point{{X: 1, Y: 1}}, 0},
		"no point":          {nil, 0},
		"not numbers":       {[]Point{{X: 1, Y: math.NaN()}, {X: 2, Y: math.Inf(1)}, {X: 3, Y: 1, Below: math.NaN(), Above: 1}}, 2},
	} {
		f := Figure{Panels: []Panel{{X: logAxis, Y: logAxis, Series: []Series{{Points: c.points, Style: GetPaletteStyle(0)}}}}}
		renderFigure(t, f, "png")
		renderFigure(t, f, "pdf")
		svg := renderFigure(t, f, "svg")
		text, _ := getSVGText(svg)
		if bytes.Contains(svg, []byte("NaN")) || (c.hidden > 0) != strings.Contains(text, fmt.Sprint("Not drawn: ", c.hidden)) {
			t.Errorf("%s: expected a note of %d hidden values and no NaN, got %q", name, c.hidden, text)
		}
	}
}

func TestAnyNumbersGiveAValidFigure(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := rapid.Float64()
		points := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Point {
			return Point{X: number.Draw(t, "x"), Y: number.Draw(t, "y"), Below: number.Draw(t, "below"), Above: number.Draw(t, "above")}
		}), 0, 4).Draw(t, "points")
		x, y := Axis{Log: rapid.Bool().Draw(t, "logX")}, Axis{Log: rapid.Bool().Draw(t, "logY")}
		svg, err := Render(Figure{Panels: []Panel{{X: x, Y: y, Series: []Series{{Points: points}}}}}, "svg")
		if err != nil || bytes.Contains(svg, []byte("NaN")) || bytes.Contains(svg, []byte("Inf")) {
			t.Fatal(err, string(svg))
		}
	})
}

func getLabels(ticks []plot.Tick) (out []string) {
	for _, t := range ticks {
		if !t.IsMinor() {
			out = append(out, strings.NewReplacer(string(superscriptOn), "^", string(superscriptOff), "").Replace(t.Label))
		}
	}
	return out
}

func TestTicks(t *testing.T) {
	for _, c := range []struct {
		ticks    []plot.Tick
		expected string
	}{
		{getLogTicks(8, 12000), "10^1 10^2 10^3 10^4"},
		{getLogTicks(0.15, 0.9), "0.2 0.5"},
		{getLogTicks(0.21, 0.29), "0.22 0.24 0.26 0.28"},
		{getLogTicks(1.5e-5, 1.2e-4), "2×10^−5 5×10^−5 10^−4"},
		{getLogTicks(1e-12, 2), "10^−12 10^−10 10^−8 10^−6 10^−4 10^−2 10^0"},
		{getLinearTicks(-0.05, 1.05), "0 0.2 0.4 0.6 0.8 1.0"},
		{getLinearTicks(-2.2, 2.2), "−2 −1 0 1 2"},
	} {
		if actual := strings.Join(getLabels(c.ticks), " "); actual != c.expected {
			t.Errorf("got %q, expected %q", actual, c.expected)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		lo := math.Pow(10, rapid.Float64Range(-20, 20).Draw(t, "lo"))
		actual := getLabels(getLogTicks(lo, lo*(1+math.Pow(10, rapid.Float64Range(-8, 20).Draw(t, "width")))))
		if len(actual) < 2 || len(actual) > maxLabelCount || len(slices.Compact(slices.Clone(actual))) < len(actual) {
			t.Fatalf("labels %q", actual)
		}
	})
}

func TestFirstStylesDifferWithoutColour(t *testing.T) {
	lines, markers := map[Line]bool{}, map[Marker]bool{}
	for k := range 4 {
		lines[GetPaletteStyle(k).Line], markers[GetPaletteStyle(k).Marker] = true, true
	}
	if len(lines) != 4 || len(markers) != 4 {
		t.Errorf("%d patterns and %d markers for four estimators", len(lines), len(markers))
	}
}

func TestSimplifyKeepsCornersAndSpikes(t *testing.T) {
	actual := simplifyLine([]vg.Point{{}, {X: 1}, {X: 2}, {X: 2, Y: 5}, {X: 2, Y: 1}, {X: 3, Y: 1}, {X: 4, Y: 1}})
	if expected := []vg.Point{{}, {X: 2}, {X: 2, Y: 5}, {X: 2, Y: 1}, {X: 4, Y: 1}}; !slices.Equal(actual, expected) {
		t.Errorf("got %v, expected %v", actual, expected)
	}
}

func BenchmarkRender(b *testing.B) {
	for _, format := range Formats {
		b.Run(format, func(b *testing.B) {
			for b.Loop() {
				renderFigure(b, newSampleFigure(), format)
			}
		})
	}
}
