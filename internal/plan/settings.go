package plan

import (
	"slices"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/table"
)

// chooseSettings returns the setting columns: those that every table of the kind has, and those
// that tell its cells apart.
func (b *builder) chooseSettings() []string {
	settings := []string{table.Sweep}
	if len(b.Seeds) > 1 {
		settings = append(settings, table.Seed)
	}
	settings = append(settings, table.Dimension)
	for _, key := range b.getKeysInColumnOrder() {
		valueCount := len(b.Measures[key.Name].Values)
		isShown := valueCount > 1 || valueCount == 1 && key.IsAlwaysShown || b.containsSweep(func(w Sweep) bool { return w.Measures[key.Name].Values != nil })
		if key.Axis == "" || key.Axis == table.Dimension || !isShown {
			continue
		}
		settings = append(settings, key.Axis)
		if hasCollision(key, b.Measures) || b.containsSweep(func(w Sweep) bool { return hasCollision(key, w.Measures) }) {
			settings = append(settings, key.DetailAxis)
		}
	}
	settings = append(settings, b.Kind.SizeAxes...)
	isComputed := func(r Rule) bool { return r.Value == 0 }
	if b.containsSweep(func(w Sweep) bool { return w.NNu != nil }) {
		settings = append(settings, table.SizeNu)
	}
	if b.containsSweep(func(w Sweep) bool { return len(w.NNu) > 1 && slices.ContainsFunc(w.NNu, isComputed) }) {
		settings = append(settings, table.SizeNuRule)
	}
	settings = append(settings, table.Lambda)
	if b.containsSweep(func(w Sweep) bool { return slices.ContainsFunc(w.Lambda, isComputed) }) {
		settings = append(settings, table.LambdaRule)
	}
	return settings
}

func (b *builder) containsSweep(predicate func(Sweep) bool) bool {
	return slices.ContainsFunc(b.Sweeps, predicate)
}

func (b *builder) getKeysInColumnOrder() []experiments.Key {
	getRank := func(key experiments.Key) int {
		if index := slices.Index(b.Kind.AxisOrder, key.Axis); index >= 0 {
			return index
		}
		return len(b.Kind.AxisOrder)
	}
	return slices.SortedStableFunc(slices.Values(b.keys), func(x, y experiments.Key) int { return getRank(x) - getRank(y) })
}

// hasCollision reports whether two values of a key have the same cell in its axis.
func hasCollision(key experiments.Key, lists MeasureLists) bool {
	seen := map[string]bool{}
	return key.DetailAxis != "" && slices.ContainsFunc(lists[key.Name].Values, func(value any) bool {
		return !addToSet(seen, key.GetCell(value).String())
	})
}
