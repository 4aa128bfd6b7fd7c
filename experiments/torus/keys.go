package torus

import (
	"encoding/json"
	"slices"
	"sync"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/document"
	"github.com/w2lab/w2lab/internal/formula"
	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/pkg/torus"
)

const warpKey = "warp"

// densityKeys are those of μ and of ν.
var densityKeys = [2]string{"mu", "nu"}

// getDefaultDensities returns the densities that stand in for those of the paper, which it does not give.
var getDefaultDensities = sync.OnceValue(func() (densities [2]*torus.Density) {
	for side, components := range [2][]torus.Component{
		{{Weight: 0.1}, {Weight: 0.55, Centre: 0.25, Concentration: 6}, {Weight: 0.35, Centre: 0.6, Concentration: 12}},
		{{Weight: 0.1}, {Weight: 0.3, Centre: 0.4, Concentration: 14}, {Weight: 0.6, Centre: 0.8, Concentration: 5}},
	} {
		densities[side], _ = torus.NewDensity(components...) // valid constants
	}
	return densities
})

func init() { experiments.RegisterAxis(experiments.Axis{Name: warpKey, Label: "warp"}) }

func getKeys() []experiments.Key {
	dimension := experiments.NewDimensionKey(MaxDimension)
	dimension.Default = 1
	isDifferentPair := func(m experiments.Measures) bool { return !m.IsSamePair() }
	return []experiments.Key{
		dimension,
		experiments.NewPairKey(),
		{Name: warpKey, Axis: warpKey, Default: 0.0, Decode: experiments.NewListDecoder[float64](nil)},
		{
			Name: densityKeys[0], Decode: experiments.NewValueDecoder[density](), Requirement: "warp = 0, since a warp makes μ from ν",
			AppliesTo: func(m experiments.Measures) bool { return m.Get[float64](warpKey) == 0 },
		},
		{Name: densityKeys[1], Decode: experiments.NewValueDecoder[density](), Requirement: `pair = "different"`, AppliesTo: isDifferentPair},
	}
}

// A density is the value of mu or nu: the density along each axis.
type density struct {
	definition any // as the spec gives it
	normalized *torus.Density
}

func (d density) MarshalJSON() ([]byte, error) { return json.Marshal(d.definition) }

func (d *density) DecodeNode(node document.Node) (err error) {
	if items := node.GetItems(); len(items) > 0 && !items[0].IsTable() {
		return d.decodeFormula(node)
	}
	var components []torus.Component
	if err := node.Decode(&components); err != nil {
		return err
	}
	d.definition = components
	d.normalized, err = torus.NewDensity(components...)
	return node.WrapError(err)
}

func (d *density) decodeFormula(node document.Node) error {
	if node.IsList() {
		return node.NewMismatchError(`one formula such as "1 + 0.5*cos(2*pi*x)" (for several, give each sweep its own measures)`)
	}
	var f formula.Formula
	if err := node.Decode(&f); err != nil {
		return err
	}
	evaluate, err := f.Bind([]string{"x"})
	if err == nil {
		d.definition = f
		d.normalized, err = torus.NewDensityFromFunction(func(x float64) float64 { return evaluate([]float64{x}) })
	}
	if err != nil {
		return node.Errorf("%s: %v", node.GetName(), err)
	}
	return nil
}

// getDensities returns the densities of μ and ν along each axis.
func getDensities(m experiments.Measures) [2]*torus.Density {
	densities := getDefaultDensities()
	for side, key := range densityKeys {
		if given := m.Get[density](key).normalized; given != nil {
			densities[side] = given
		}
	}
	if m.IsSamePair() {
		densities[1] = densities[0]
	}
	return densities
}

func validateMeasures(m experiments.Measures) error {
	densities := getDensities(m)
	if warp := m.Get[float64](warpKey); warp != 0 {
		if m.IsSamePair() {
			return keyerror.Errorf(experiments.PairKey, `with pair = "same" ν is μ; leave out warp`)
		}
		return keyerror.Wrap(warpKey, torus.ValidateWarp(warp, getAxisDensities(m)...))
	}
	for side, key := range densityKeys {
		if err := densities[side].ValidatePositive(); err != nil {
			return keyerror.Errorf(key, "%s: %w", key, err)
		}
	}
	return nil
}

// getAxisDensities returns the density of ν once for each axis.
func getAxisDensities(m experiments.Measures) []*torus.Density {
	densities := getDensities(m)
	return slices.Repeat(densities[1:], m.GetDimension())
}
