package experiments

import "github.com/w2lab/w2lab/internal/table"

// A Direction is the way in which an axis moves toward the limit that a rate describes.
type Direction int

// The directions. The zero value is that of an axis without a limit.
const (
	Grows   Direction = 1
	Shrinks Direction = -1
)

// An Axis is a column of the tables that holds a setting.
type Axis struct {
	Name          string
	Label         string // for figures
	IsSymbol      bool   // Label is a mathematical symbol, set in italics
	IsText        bool
	IsLogarithmic bool // figures prefer a log scale
	IsReciprocal  bool // figures print a value as a fraction, such as 1/64
	Direction     Direction
	// RuleOf names the axis whose values this one gives as formulas, and DetailOf the one whose equal values it tells apart.
	RuleOf, DetailOf string
	ValueLabels      map[string]string // for figures, of the values of a text axis
}

var axes registry[Axis]

// RegisterAxis adds an axis.
func RegisterAxis(axis Axis) { axes.addEntry(axis.Name, axis) }

// GetAxis returns the axis of the given name.
func GetAxis(name string) (Axis, bool) { return axes.getEntry(name) }

// GetTextColumns returns the names of all table columns that hold texts.
func GetTextColumns() (names []string) {
	for _, axis := range axes.getAll() {
		if axis.IsText {
			names = append(names, axis.Name)
		}
	}
	return names
}

// The axes that all kinds share.
func init() {
	for _, axis := range []Axis{
		{Name: table.Sweep, Label: "sweep", IsText: true},
		{Name: table.Seed, Label: "seed"},
		{Name: table.Dimension, Label: "d", IsSymbol: true, Direction: Grows},
		{Name: PairKey, Label: "pair", IsText: true, ValueLabels: map[string]string{SamePair: "μ = ν", DifferentPair: "μ ≠ ν"}},
		{Name: table.Size, Label: "n", IsSymbol: true, IsLogarithmic: true, Direction: Grows},
		{Name: table.SizeNu, Label: "points of ν", IsLogarithmic: true, Direction: Grows},
		{Name: table.SizeNuRule, Label: "points of ν", IsText: true, RuleOf: table.SizeNu},
		{Name: table.Lambda, Label: "λ", IsSymbol: true, IsLogarithmic: true, Direction: Shrinks},
		{Name: table.LambdaRule, Label: "lambda rule", IsText: true, RuleOf: table.Lambda},
		{Name: table.Estimator, Label: "estimator", IsText: true},
		{Name: table.Realization, Label: "realization"},
		{Name: table.Curve, Label: "curve", IsText: true},
	} {
		RegisterAxis(axis)
	}
}
