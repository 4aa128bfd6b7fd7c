package figure

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/w2lab/w2lab/internal/chart"
	"github.com/w2lab/w2lab/internal/spec"
)

func getKeys[T any]() (keys []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
			keys = append(keys, key)
		}
	}
	return keys
}

// formatPanel returns a [[panel]] table whose last line is lastKey.
func formatPanel(values map[string]string, lastKey string) string {
	text := "[[panel]]\n"
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if key != lastKey {
			text += key + " = " + values[key] + "\n"
		}
	}
	if lastKey != "" {
		text += lastKey + " = " + values[lastKey]
	}
	return text
}

func TestEveryPanelKeyActsOrIsRejected(t *testing.T) {
	const head = `realizations = 3
measures.dimension = [2, 4]
[[sweep]]
name = "main"
n = [10, 100, 1000, 10000]
lambda = [0.01, 0.1, 1]
estimators = ["T", "S"]
keep = "history"
[[sweep]]
name = "other"
n = [10, 20, 40]
lambda = [0.02, 0.1]
estimators = ["T", "S"]
keep = "history"
`
	panels := map[string]map[string]string{
		spec.MeanPanel:     {"where": "{ lambda = 0.1 }", "y": "'cost_error'"},
		"mean with guide":  {"where": "{ lambda = 0.1 }", "guide": "-1"},
		spec.BestPanel:     {"show": "'best'", "best": "'lambda'"},
		spec.SlopePanel:    {"show": "'slope'", "x": "'d'", "where": "{ lambda = 0.1 }"},
		spec.FrontierPanel: {"show": "'frontier'", "x": "'cost_error'", "y": "'iterations'"},
		spec.CurvePanel:    {"curve": "'gap'", "where": "{ n = 10, d = 4 }", "by": "'lambda'"},
	}
	values := map[string]string{
		"sweep": "'other'", "estimator": "'S'", "where": "{ n = 100, d = 4, lambda = 1 }", "by": "'n'", "best": "'n'", "best_by": "'cost_error'",
		"x": "'lambda'", "y": "'estimate'", "from": "100", "to": "1000", "title": "'a'", "reference_note": "'a'", "x_label": "'a'", "y_label": "'a'",
		"x_limits": "[1, 2]", "y_limits": "[1, 2]", "scale": "'log-y'", "show": "'frontier'", "guide": "-2", "overlay": "'d'", "overlay_label": "'a'",
		"reference_values": "'published.csv'", "curve": "'mu'", "style": "'steps'",
	}
	for name, panel := range panels {
		panel["sweep"] = "'main'"
		baseline := describeFigure(mustBuildFigure(t, head+formatPanel(panel, "")))
		for _, key := range getKeys[spec.Panel]() {
			if values[key] == "" {
				t.Fatalf("the test has no value for the key %s", key)
			}
			if values[key] == panel[key] {
				continue
			}
			changed := maps.Clone(panel)
			changed[key] = values[key]
			text := head + formatPanel(changed, key)
			f, err := buildFigure(text)
			switch {
			case err == nil && describeFigure(f) == baseline:
				t.Errorf("%s: %s is accepted and has no effect", name, key)
			case err != nil && !strings.HasPrefix(err.Error(), "test.toml:"):
				t.Errorf("%s: the error of %s has no line: %v", name, key, err)
			}
		}
	}
}

func TestEveryFigureKeyActs(t *testing.T) {
	values := map[string]string{"width": "'14cm'", "height": "'4in'", "font_size": "'8pt'", "columns": "1", "legend": "false", "notes": "false", "share_y": "true"}
	render := func(overrides ...string) string {
		svg, err := chart.Render(mustBuildFigure(t, sweepText, overrides...), "svg")
		if err != nil {
			t.Fatal(err)
		}
		return string(svg)
	}
	baseline := render()
	for _, key := range getKeys[spec.Figure]() {
		if render("figure."+key+"="+values[key]) == baseline {
			t.Errorf("%s has no effect", key)
		}
	}
}

func TestInvalidKeyIsReportedAtItsLine(t *testing.T) {
	const panel = "[[panel]]\nwhere.lambda = 0.1\n"
	for text, expected := range map[string]string{
		panel + "from = 100":                                   "from has no effect",
		panel + "style = 'steps'":                              "it needs curve",
		panel + "x_limits = [2, 1]":                            "two increasing numbers",
		panel + "y_limits = 1":                                 "two increasing numbers",
		panel + "y_limits = []":                                "y_limits",
		panel + "scale = 'log'\ny_limits = [0, 1]":             "a log axis cannot show",
		panel + "overlay = [1, 2]\noverlay_label = 'a'":        "expected 2",
		panel + "overlay = 'size'":                             `no column "size"`,
		panel + "reference_values = 'missing.csv'":             "does not exist",
		panel + "reference_values = 'unknown-column.csv'":      `unknown-column.csv:1: unknown column "size"`,
		panel + "reference_values = 'published.csv'":           "published.csv:2: this row matches no",
		panel + "show = 'slope'":                               "another numeric setting",
		panel + "show = 'best'":                                "needs a setting to choose",
		"[figure]\nwidth = 5.5":                                `such as "5.5in"`,
		"[figure]\nwidth = '5.5 furlongs'":                     `such as "5.5in"`,
		"[figure]\nheight = '900in'":                           "from 1in to 50in",
		"[figure]\nfont_size = 0":                              "from 4 to 72",
		"[figure]\ncolumns = 0":                                "1 or more",
		"[figure]\nlegend = 'left'":                            "shared",
		"[figure]\nfont_size = 30\nwidth = '1in'":              "need at least",
		"[figure]\ncolumns = 1\nwidth = '3in'\nheight = '1in'": "need at least",
	} {
		text = sweepText + text
		_, err := buildFigure(text)
		if location := fmt.Sprint("test.toml:", strings.Count(text, "\n")+1); err == nil || !strings.HasPrefix(err.Error(), location) || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s\ngot %v, expected %q at %s", text, err, expected, location)
		}
	}
}

func TestStoredSpecKeepsFigureAndIgnoresIneffectiveKeys(t *testing.T) {
	s, err := parseSpec(sweepText + "[figure]\nwidth = '5.5in'\nfont_size = 9\nlegend = 'shared'\n[[panel]]\nwhere.lambda = 0.1\ny = 'cost_error'\nreference_values = 'published.csv'")
	if err != nil {
		t.Fatal(err)
	}
	expected, err := Build(s, buildResults(s))
	if err != nil {
		t.Fatal(err)
	}
	s.Panels[0].From, s.Panels[0].Style, s.Panels[0].Y = 100, "steps", "cost_error // as format 1 allowed"
	content, err := json.Marshal(s)
	if err != nil {
		t.Fatal(err)
	}
	stored, err := spec.Source{Directory: t.TempDir()}.FromJSON("run.json", "test", content, spec.Changes{})
	if err != nil {
		t.Fatal(err)
	}
	if actual, err := Build(stored, buildResults(stored)); err != nil || !reflect.DeepEqual(actual, expected) {
		t.Errorf("got %v\n%s\nexpected\n%s", err, describeFigure(actual), describeFigure(expected))
	}
}
