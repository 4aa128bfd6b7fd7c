package figure

import (
	"cmp"
	"image/color"
	"slices"
	"strings"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/chart"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/table"
)

// GetEstimatorStyle returns the style that an estimator has in every figure. Those without a style number
// take the next styles of the palette: first the registered ones, then the commands in their order.
func GetEstimatorStyle(name string, commands []experiments.Command) chart.Style {
	var unnumbered []string
	maxNumber := 0
	for _, traits := range experiments.GetEstimatorTraits() {
		switch {
		case traits.StyleNumber == 0:
			unnumbered = append(unnumbered, traits.Name)
		case traits.Name == name:
			return chart.GetPaletteStyle(traits.StyleNumber - 1)
		}
		maxNumber = max(maxNumber, traits.StyleNumber)
	}
	for _, command := range commands {
		unnumbered = append(unnumbered, command.Name)
	}
	return chart.GetPaletteStyle(maxNumber + max(slices.Index(unnumbered, name), 0))
}

// getMeasureStyle returns a style, in a colour of no built-in estimator, for a quantity in which none has a part.
func getMeasureStyle(index int) chart.Style {
	colors := []color.Color{chart.Purple, chart.Olive, chart.Brown, chart.Cyan}
	return chart.Style{Color: colors[index%len(colors)], Marker: chart.Pentagon}
}

// getFormulaStyle returns the style of a guide or an overlay.
func getFormulaStyle(index int) chart.Style {
	lines := []chart.Line{chart.LongDashed, chart.Solid, chart.Dotted, chart.DashDotted}
	return chart.Style{Color: chart.Grey, Line: lines[index%len(lines)]}
}

// A styleSet labels and styles series by what tells them apart. The estimator gives the colour and
// the marker; the rest of the key, its variant, gives a shade and, for one estimator, the fill and the dashes.
type styleSet struct {
	spec                 *spec.Spec
	estimators, variants []string // of each series
	distinctVariants     []string
	hasManyEstimators    bool
	omitsEstimators      bool // some of the selected estimators have no series
}

func newStyleSet(s *spec.Spec, groups [][]table.Series) styleSet {
	set := styleSet{spec: s}
	var keys []table.Key
	for _, group := range groups {
		key := group[0].Key
		if len(group) > 1 {
			key = key.RemoveColumn(table.Seed)
		}
		keys = append(keys, key)
	}
	for _, key := range keys {
		var parts []string
		for _, field := range key.RemoveColumn(table.Estimator) {
			if set.isDistinguishing(field, key, keys) {
				parts = append(parts, formatField(field))
			}
		}
		variant := strings.Join(parts, ", ")
		if variant != "" && !slices.Contains(set.distinctVariants, variant) {
			set.distinctVariants = append(set.distinctVariants, variant)
		}
		set.estimators = append(set.estimators, key.GetValue(table.Estimator).Text)
		set.variants = append(set.variants, variant)
	}
	set.hasManyEstimators = len(slices.Compact(slices.Clone(set.estimators))) > 1
	return set
}

// isDistinguishing reports whether another key has another value in the field's column. An estimator
// without a λ is compared only with itself, and its λ of 0 is no value.
func (set styleSet) isDistinguishing(field table.Field, key table.Key, keys []table.Key) bool {
	isAbsent := func(value table.Value) bool { return field.Column == table.Lambda && value.Number == 0 }
	estimator := key.GetValue(table.Estimator).Text
	traits, isKnown := set.spec.GetEstimatorTraits(estimator)
	return !field.Empty() && !isAbsent(field.Value) && slices.ContainsFunc(keys, func(other table.Key) bool {
		isComparable := !isKnown || traits.UsesLambda || other.GetValue(table.Estimator).Text == estimator
		value := other.GetValue(field.Column)
		return isComparable && !isAbsent(value) && !value.Equal(field.Value)
	})
}

func (set styleSet) getLabel(index int) string {
	traits, _ := set.spec.GetEstimatorTraits(set.estimators[index])
	estimator, variant := cmp.Or(traits.Label, set.estimators[index]), set.variants[index]
	if variant != "" && estimator != "" && (set.hasManyEstimators || set.omitsEstimators) {
		return estimator + ", " + variant
	}
	return cmp.Or(variant, estimator)
}

func (set styleSet) getStyle(index int) chart.Style {
	style := getMeasureStyle(0)
	if name := set.estimators[index]; name != "" {
		style = GetEstimatorStyle(name, set.spec.Commands)
	}
	style.Color = set.getShade(style.Color, index)
	if variantIndex := slices.Index(set.distinctVariants, set.variants[index]); variantIndex >= 0 && !set.hasManyEstimators {
		stepsFromLast := len(set.distinctVariants) - 1 - variantIndex
		style.Fill = []chart.Fill{chart.Filled, chart.Tinted}[stepsFromLast%2]
		style.Line = chart.GetLine(stepsFromLast)
	}
	return style
}

// getShade returns the shade of base for the variant of the series at an index.
func (set styleSet) getShade(base color.Color, index int) color.Color {
	if variantIndex := slices.Index(set.distinctVariants, set.variants[index]); variantIndex >= 0 {
		return chart.GetShade(base, variantIndex, len(set.distinctVariants))
	}
	return base
}
