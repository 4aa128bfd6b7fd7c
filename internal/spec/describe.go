package spec

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/w2lab/w2lab/internal/table"
)

// A Setting is a part of a spec with its values in words.
type Setting struct{ Key, Value string }

// GetSettings lists what was computed, for a reader: the measures, the realizations and each sweep.
func (s *Spec) GetSettings() []Setting {
	settings := []Setting{{"kind", s.Kind}}
	if measures := describeAsJSON(s.Measures); measures != "" {
		settings = append(settings, Setting{"measures", measures})
	}
	if s.Realizations > 1 {
		settings = append(settings, Setting{"realizations", fmt.Sprintf("%d, with the seed %s", s.Realizations, describeAsJSON(s.Seeds))})
	}
	for _, command := range s.Commands {
		settings = append(settings, Setting{"estimator " + command.Name, describeAsJSON(command)})
	}
	for _, w := range s.Sweeps {
		settings = append(settings, Setting{"sweep " + w.Name, describeAsJSON(w)})
	}
	return settings
}

func describeAsJSON(v any) string {
	var values any
	text, _ := json.Marshal(v) // of plain data
	_ = json.Unmarshal(text, &values)
	return describeValue(values)
}

func describeValue(value any) string {
	var parts []string
	switch v := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if key != "name" {
				parts = append(parts, key+" "+describeValue(v[key]))
			}
		}
		return strings.Join(parts, "; ")
	case []any:
		for _, item := range v {
			switch item.(type) {
			case []any, map[string]any:
				parts = append(parts, "("+describeValue(item)+")")
			default:
				parts = append(parts, describeValue(item))
			}
		}
		const maxListLength = 12
		if len(parts) > maxListLength {
			return fmt.Sprintf("%s, %s, …, %s (%d values)", parts[0], parts[1], parts[len(parts)-1], len(parts))
		}
		return strings.Join(parts, ", ")
	case nil:
		return ""
	case float64:
		if v == math.Trunc(v) {
			return table.Number(v).String()
		}
		return fmt.Sprintf("%.6g", v)
	}
	return fmt.Sprint(value)
}
