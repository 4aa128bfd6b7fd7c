package chart_test

import (
	"fmt"

	"github.com/w2lab/w2lab/internal/chart"
)

func ExampleRender() {
	file, err := chart.Render(chart.Figure{Panels: []chart.Panel{{
		X: chart.Axis{Label: chart.FormatItalic("n"), Log: true},
		Y: chart.Axis{Label: "error", Log: true},
		Series: []chart.Series{{
			Label:  "S",
			Style:  chart.GetPaletteStyle(1),
			Points: []chart.Point{{X: 10, Y: 0.3}, {X: 100, Y: 0.1}},
		}},
	}}}, "pdf")
	fmt.Println(string(file[:4]), err)
	// Output: %PDF <nil>
}
