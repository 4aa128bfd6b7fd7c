package figure

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/chart"
	"github.com/w2lab/w2lab/internal/table"
)

var (
	namePattern     = regexp.MustCompile(`\b[A-Za-z_]\w*`)
	powerPattern    = regexp.MustCompile(`\s*(?:\^|\*\*)\s*(?:(-?[\w.]+)|\(([^()]*)\))`)
	absolutePattern = regexp.MustCompile(`\babs\(([^()]*)\)`)
	signReplacer    = strings.NewReplacer("-", "−", " * ", "·", "*", "·", "sqrt(", "√(")
)

// formatName returns the label of an axis, a column or a curve, or a formula of them in mathematical notation.
func formatName(name string) string {
	label, isSymbol := "", false
	if axis, ok := experiments.GetAxis(name); ok {
		label, isSymbol = axis.Label, axis.IsSymbol
	} else if column, ok := experiments.GetColumn(name); ok {
		label = column.Label
	} else if curve, ok := experiments.GetCurveTraits(name); ok {
		label, isSymbol = curve.Label, curve.IsSymbol
	} else if name != "" && namePattern.FindString(name) != name {
		return formatFormula(name)
	}
	if isSymbol {
		return chart.FormatItalic(label)
	}
	return cmp.Or(label, strings.ReplaceAll(name, "_", " "))
}

// formatFormula sets a formula with exponents, bars for abs, and the labels of its variables.
func formatFormula(text string) string {
	text = powerPattern.ReplaceAllString(text, chart.FormatSuperscript("${1}${2}"))
	text = absolutePattern.ReplaceAllString(text, "|$1|")
	return namePattern.ReplaceAllStringFunc(signReplacer.Replace(text), formatName)
}

// formatExponent is formatFormula for text that is already raised, and so cannot raise its own exponents.
func formatExponent(text string) string {
	return namePattern.ReplaceAllStringFunc(signReplacer.Replace(text), formatName)
}

// formatField returns a setting as a legend shows it.
func formatField(field table.Field) string {
	axis, _ := experiments.GetAxis(field.Column)
	switch {
	case axis.RuleOf != "":
		return formatName(axis.RuleOf) + " = " + formatFormula(field.Text)
	case axis.DetailOf != "" || !axis.IsText && field.Text != "":
		return formatName(field.Column) + " = " + field.Text
	case field.Text != "":
		return cmp.Or(axis.ValueLabels[field.Text], field.Text)
	case axis.IsReciprocal:
		return formatName(field.Column) + " = 1/" + chart.FormatNumber(1/field.Number)
	case field.Column == table.Seed:
		return formatName(field.Column) + " = " + field.String()
	}
	return formatName(field.Column) + " = " + chart.FormatNumber(field.Number)
}

// prefersLogScale returns what the registries say of a column. A formula prefers it.
func prefersLogScale(name string) bool {
	if axis, ok := experiments.GetAxis(name); ok {
		return axis.IsLogarithmic
	}
	column, ok := experiments.GetColumn(name)
	return column.IsLogarithmic || !ok
}
