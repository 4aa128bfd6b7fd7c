package sampling

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/document"
	"github.com/w2lab/w2lab/internal/formula"
	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/table"
	"github.com/w2lab/w2lab/pkg/elliptic"
)

const (
	familyKey             = "family"
	shiftKey              = "shift"
	shiftVectorAxis       = table.ShiftVector
	intrinsicDimensionKey = "intrinsic_dimension"
	aspectRatioKey        = "aspect_ratio"
)

const (
	defaultAspectRatio = 1.0 / 3 // the paper's
	// The limits keep the standard normal matrix of a random covariance below 800 MB.
	minAspectRatio, maxWishartEntries = 1e-4, 1e8
)

// covarianceKeys are those of μ and of ν.
var covarianceKeys = [2]string{"covariance_mu", "covariance_nu"}

func init() {
	experiments.RegisterAxis(experiments.Axis{Name: intrinsicDimensionKey, Label: "intrinsic dimension", Direction: experiments.Grows})
	experiments.RegisterAxis(experiments.Axis{Name: aspectRatioKey, Label: "aspect ratio", IsLogarithmic: true})
	experiments.RegisterAxis(experiments.Axis{Name: familyKey, Label: "family", IsText: true})
	experiments.RegisterAxis(experiments.Axis{Name: shiftKey, Label: "shift"})
	experiments.RegisterAxis(experiments.Axis{Name: shiftVectorAxis, Label: "shift", IsText: true, DetailOf: shiftKey})
}

func getFamily(m experiments.Measures) (experiments.Family, bool) {
	return experiments.GetFamily(m.Get[string](familyKey))
}

func getKeys() []experiments.Key {
	var names []string
	var familyKeys []experiments.Key
	for _, family := range experiments.GetFamilies() {
		names = append(names, family.Name)
		for _, key := range family.Keys {
			key.AppliesTo = func(m experiments.Measures) bool { return m.Get[string](familyKey) == family.Name }
			key.Requirement = fmt.Sprintf("family = %q", family.Name)
			familyKeys = append(familyKeys, key)
		}
	}
	dimension := experiments.NewDimensionKey(MaxDimension)
	dimension.Example = "5"
	return slices.Concat([]experiments.Key{
		dimension,
		{Name: intrinsicDimensionKey, Axis: intrinsicDimensionKey, IsAlwaysShown: true, Decode: dimension.Decode},
		experiments.NewPairKey(),
		{Name: familyKey, Axis: familyKey, Default: arctanFamily, Decode: experiments.NewWordDecoder(names...)},
	}, familyKeys, []experiments.Key{
		{Name: shiftKey, Axis: shiftKey, DetailAxis: shiftVectorAxis, Default: []float64{0}, Decode: decodeShifts, ToCell: getShiftCell},
		{Name: covarianceKeys[0], Decode: decodeCovariance},
		{
			Name: covarianceKeys[1], Decode: decodeCovariance, Requirement: `pair = "different"`,
			AppliesTo: func(m experiments.Measures) bool { return !m.IsSamePair() },
		},
		{
			Name: aspectRatioKey, Axis: aspectRatioKey, Default: defaultAspectRatio, Decode: experiments.NewItemDecoder(decodeAspectRatio),
			AppliesTo: hasRandomCovariance, Requirement: "a random covariance in 2 or more dimensions",
		},
	})
}

// resolveMeasures fills in the intrinsic dimension, so that its column has no empty cell.
func resolveMeasures(m experiments.Measures, _ experiments.Files) (experiments.Measures, error) {
	m[intrinsicDimensionKey] = getIntrinsicDimension(m)
	return m, nil
}

func getIntrinsicDimension(m experiments.Measures) int {
	return cmp.Or(m.Get[int](intrinsicDimensionKey), m.GetDimension())
}

// decodeAspectRatio reads a number, or a constant formula such as "1/3".
func decodeAspectRatio(item document.Node) (float64, error) {
	var f formula.Formula
	if err := item.Decode(&f); err != nil {
		return 0, err
	}
	ratio, err := f.Evaluate(nil)
	if err == nil && ratio < minAspectRatio {
		err = fmt.Errorf("aspect_ratio is %g; it must be at least %g", ratio, minAspectRatio)
	}
	return ratio, item.WrapError(err)
}

// decodeShifts reads a number or a list of numbers as one shift, and a list of lists as several.
func decodeShifts(node document.Node) ([]any, error) {
	if slices.ContainsFunc(node.GetItems(), document.Node.IsList) {
		return experiments.NewListDecoder[[]float64](nil)(node)
	}
	return experiments.NewValueDecoder[[]float64]()(node)
}

// getShiftCell returns a shift along the first axis with its sign, and the length of a vector.
func getShiftCell(value any) table.Value {
	shift := value.([]float64)
	if len(shift) == 1 {
		return table.Number(shift[0])
	}
	return table.Number(floats.Norm(shift, 2))
}

func decodeCovariance(node document.Node) ([]any, error) {
	var rows [][]float64
	if err := node.Decode(&rows); err != nil {
		return nil, err
	}
	_, err := elliptic.Covariance(rows)
	return []any{rows}, node.WrapError(err)
}

// validateMeasures checks how the keys combine. Each was validated alone when it was decoded.
func validateMeasures(m experiments.Measures, family experiments.Family) error {
	d, dimensionName := getIntrinsicDimension(m), "dimension"
	if d > m.GetDimension() {
		return keyerror.Errorf(intrinsicDimensionKey, "intrinsic_dimension = %d is above dimension = %d; lower it", d, m.GetDimension())
	} else if d < m.GetDimension() {
		dimensionName = "intrinsic dimension"
	}
	if float64(d)*float64(getWishartColumnCount(m)) > maxWishartEntries {
		return keyerror.Errorf(aspectRatioKey, "in dimension %d, aspect_ratio must be at least %g", d, float64(d*d)/maxWishartEntries)
	}
	for _, key := range covarianceKeys {
		if rows := m.Get[[][]float64](key); rows != nil && len(rows) != d {
			return keyerror.Errorf(key, "%s has %d rows, and the %s is %d; make them agree", key, len(rows), dimensionName, d)
		}
	}
	if shift := m.Get[[]float64](shiftKey); len(shift) > 1 && len(shift) != d {
		return keyerror.Errorf(shiftKey, "the shift has %d coordinates, and the %s is %d; for several shifts write a list of lists, such as [[0], [1]]", len(shift), dimensionName, d)
	}
	if !family.IsElliptical && m[covarianceKeys[0]] != nil {
		return keyerror.Errorf(covarianceKeys[0], "the %s family sets the covariance of μ itself; leave covariance_mu out", family.Name)
	}
	return nil
}

// validateCovarianceEffect rejects a covariance that ν would not have. In stored specs it sets the linear part of the map.
func validateCovarianceEffect(t experiments.Trial) error {
	if family, _ := getFamily(t.Measures); !family.IsElliptical && t.Measures[covarianceKeys[1]] != nil {
		return keyerror.Errorf(covarianceKeys[1], `in the %s family ν is a nonlinear image of μ and cannot have a given covariance; leave covariance_nu out, or set family = "gaussian"`, family.Name)
	}
	return nil
}
