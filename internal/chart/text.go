package chart

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// Markup is made of Unicode noncharacters, which no user's text holds, so a
// title with ^, _, $ or \ in it needs no escaping.
const (
	italicOn       = '\ufdd0'
	italicOff      = '\ufdd1'
	superscriptOn  = '\ufdd2'
	superscriptOff = '\ufdd3'
)

// FormatItalic marks s to be set in italics.
func FormatItalic(s string) string { return string(italicOn) + s + string(italicOff) }

// FormatSuperscript marks s to be set as an exponent.
func FormatSuperscript(s string) string { return string(superscriptOn) + s + string(superscriptOff) }

// FormatNumber rounds x to three digits, with a true minus sign, and with a power of
// ten where that is shorter.
func FormatNumber(x float64) string {
	if a := math.Abs(x); a == 0 || a >= 1e-3 && a < 1e4 || math.IsNaN(x) || math.IsInf(x, 0) {
		if a < 1000 {
			x, _ = strconv.ParseFloat(fmt.Sprintf("%.3g", x), 64)
		} else {
			x = math.Round(x)
		}
		return ReplaceHyphens(strconv.FormatFloat(x, 'f', -1, 64))
	}
	return formatScientific(x, 3)
}

func formatScientific(x float64, digits int) string {
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'e', digits-1, 64), "e")
	mantissa = strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".")
	e, _ := strconv.Atoi(exponent)
	power := "10" + FormatSuperscript(strconv.Itoa(e))
	if mantissa == "1" {
		return ReplaceHyphens(power)
	}
	return ReplaceHyphens(mantissa + "×" + power)
}

// ReplaceHyphens replaces the hyphens of a number or formula by minus signs.
func ReplaceHyphens(s string) string { return strings.ReplaceAll(s, "-", "−") }

// scripts maps Unicode's sub- and superscripts, which the font has only in
// part, to a level and an ordinary character.
var scripts = func() map[rune]run {
	m := map[rune]run{}
	plain := []rune("0123456789+−")
	for level, set := range map[int]string{+1: "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", -1: "₀₁₂₃₄₅₆₇₈₉₊₋"} {
		for i, r := range []rune(set) {
			m[r] = run{text: string(plain[i]), level: level}
		}
	}
	return m
}()

// A run is a substring in one face.
type run struct {
	text   string
	level  int // +1 for a superscript, −1 for a subscript
	italic bool
}

func splitRuns(s string) []run {
	var runs []run
	var state run
	for _, r := range s {
		switch {
		case r == italicOn || r == italicOff:
			state.italic = r == italicOn
			continue
		case r == superscriptOn:
			state.level = 1
			continue
		case r == superscriptOff:
			state.level = 0
			continue
		case unicode.IsControl(r) || r == 0xfffe || r == 0xffff: // XML forbids these
			r = ' '
		}
		next := state
		next.text = string(r)
		if script, ok := scripts[r]; ok {
			next = script
		}
		if n := len(runs) - 1; n >= 0 && runs[n].level == next.level && runs[n].italic == next.italic {
			runs[n].text += next.text
		} else {
			runs = append(runs, next)
		}
	}
	return runs
}

// Proportions of the font's size, close to those of TeX.
const (
	scriptScale                    = 0.72
	subscriptRise, superscriptRise = -0.2, 0.38
	italicCorrection               = 0.05
)

// typesetter is a text.Handler for one line with italics and scripts.
// gonum's LaTeX handler panics on scripts.
type typesetter struct{ text.Plain }

func newTextStyle(size vg.Length) text.Style {
	return text.Style{
		Color:   Black,
		Font:    font.Font{Typeface: "Liberation", Variant: "Serif", Size: size},
		Handler: typesetter{text.Plain{Fonts: font.DefaultCache}},
	}
}

// layOutRuns calls visitRun with each run and its offset from the line's start, and
// returns the line's width.
func (t typesetter) layOutRuns(s string, base font.Font, visitRun func(font.Face, vg.Point, string)) (width vg.Length) {
	var position vg.Point
	previous := 0
	for _, r := range splitRuns(s) {
		f, size := base, base.Size
		if r.italic {
			f.Style = xfont.StyleItalic
		}
		if r.level != 0 {
			size *= scriptScale
		}
		if r.level*previous >= 0 { // otherwise stack the two scripts, as in W₂²
			position.X = width
		}
		position.Y = base.Size * [...]vg.Length{subscriptRise, 0, superscriptRise}[r.level+1]
		face := t.Fonts.Lookup(f, size)
		// SVG drops the spaces at the start of a text element.
		word := strings.TrimLeft(r.text, " ")
		if word != "" {
			visitRun(face, position.Add(vg.Point{X: face.Width(r.text) - face.Width(word)}), word)
		}
		end := position.X + face.Width(r.text)
		if r.italic {
			end += size * italicCorrection
		}
		width, previous = max(width, end), r.level
	}
	return width
}

func (typesetter) Lines(s string) []string { return []string{s} }

func (t typesetter) Box(s string, f font.Font) (width, height, depth vg.Length) {
	e := t.Extents(f)
	return t.layOutRuns(s, f, func(font.Face, vg.Point, string) {}), e.Ascent, e.Descent
}

func (t typesetter) Draw(c vg.Canvas, s string, style text.Style, position vg.Point) {
	if style.Rotation != 0 {
		c.Push()
		defer c.Pop()
		c.Translate(position)
		c.Rotate(style.Rotation)
		position = vg.Point{}
	}
	c.SetColor(style.Color)
	position.X += vg.Length(style.XAlign) * style.Width(s)
	position.Y += vg.Length(style.YAlign) * style.Height(s)
	t.layOutRuns(s, style.Font, func(face font.Face, offset vg.Point, word string) {
		c.FillString(face, position.Add(offset), word)
	})
}

// wrapText breaks s at spaces into lines that fit the width.
func wrapText(s string, style text.Style, width vg.Length) []string {
	var lines []string
	for word := range strings.FieldsSeq(s) {
		if n := len(lines) - 1; n >= 0 && style.Width(lines[n]+" "+word) <= width {
			lines[n] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
