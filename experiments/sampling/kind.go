// Package sampling registers the kind "sampling", n independent points of each of two laws, and
// its families of laws.
package sampling

import (
	"slices"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/keyerror"
)

// Name is the name of the kind.
const Name = "sampling"

// MaxDimension is the limit on the dimension.
const MaxDimension = 1000

// The names of the extras.
const (
	constantsExtra = "constants"
	pluginExtra    = "plugin"
	historyExtra   = "history"
	lawExtra       = "law"
	densitiesExtra = "densities"
)

func init() {
	kind := experiments.NewSampleKind(Name)
	kind.SweepKeys = append(kind.SweepKeys, "closed_form")
	kind.References = []string{experiments.Population}
	kind.AxisOrder = []string{familyKey, betaKey, experiments.PairKey}
	kind.Extras = append([]experiments.Extra{
		{Name: constantsExtra, Columns: []string{"fisher", "fisher_mu", "fisher_nu", "diameter", "c2", "c4"}},
		{Name: pluginExtra, Columns: []string{"plugin_estimate", "plugin_error"}},
		{
			Name: historyExtra, Columns: []string{"max_cost", "min_gap", "max_gap_times_k"}, Curves: []string{"gap"},
			CountPoints: func(experiments.Trial) int { return 2 * historySweepCount },
			AppliesTo:   func(traits experiments.Traits) bool { return traits.UsesLambda },
		},
		{Name: lawExtra, Columns: []string{"covariance_error", "radial_error", "max_radius", "support_radius", "fisher_sampled"}},
		{
			Name: densitiesExtra, Curves: []string{"profile", "histogram"},
			CountPoints: func(experiments.Trial) int { return profilePointCount + histogramBinCount },
		},
	}, kind.Extras...)
	kind.GetKeys = getKeys
	kind.Resolve = resolveMeasures
	kind.Validate = validateTrial
	kind.ValidateNew = validateCovarianceEffect
	kind.UsesSeed = func(t experiments.Trial) bool { return t.Size > 0 || hasRandomCovariance(t.Measures) }
	kind.GetColumns = getColumns
	kind.EstimateMemory = estimateMemory
	kind.GetCostScale = getCostScale
	kind.GetCovariances = getCovarianceRows
	kind.NewInstance = newInstance
	experiments.RegisterKind(kind)

	for _, column := range []experiments.Column{
		{Name: "diameter", Label: "diameter", IsLogarithmic: true, IgnoresEstimator: true},
		{Name: "c2", Label: "c2", IsLogarithmic: true, IgnoresEstimator: true},
		{Name: "c4", Label: "c4", IsLogarithmic: true, IgnoresEstimator: true},
		{Name: "plugin_estimate", Label: "plug-in estimate", IgnoresEstimator: true},
		{Name: "plugin_error", Label: "plug-in error", IsLogarithmic: true, IgnoresEstimator: true},
		{Name: "max_cost", Label: "max cost", IsLogarithmic: true, IgnoresEstimator: true},
		{Name: "min_gap", Label: "min gap", IsLogarithmic: true, Comparison: experiments.CompareAsPotential},
		{Name: "max_gap_times_k", Label: "max gap times k", IsLogarithmic: true, Comparison: experiments.CompareAsPotential},
		{Name: "covariance_error", Label: "covariance error", IsLogarithmic: true, IgnoresEstimator: true},
		{Name: "radial_error", Label: "radial error", IsLogarithmic: true, IgnoresEstimator: true},
		{Name: "max_radius", Label: "max radius", IsLogarithmic: true, IgnoresEstimator: true},
		{Name: "support_radius", Label: "support radius", IsLogarithmic: true, IgnoresEstimator: true},
		{Name: "fisher_sampled", Label: "fisher sampled", IsLogarithmic: true, IgnoresEstimator: true},
	} {
		experiments.RegisterColumn(column)
	}
}

func getColumns(experiments.Trial) []string {
	return []string{
		experiments.EstimateColumn, experiments.TruthColumn, experiments.CostErrorColumn, experiments.PotentialErrorColumn,
		experiments.DistanceErrorColumn, experiments.IterationsColumn, experiments.StandardErrorColumn,
	}
}

func estimateMemory(t experiments.Trial) int64 {
	const bytesPerNumber, matrixCount = 8, 25 // of d×d, while a pair is built
	m, sizes := t.Measures, t.GetSampleSizes()
	d, k := int64(m.GetDimension()), int64(getIntrinsicDimension(m))
	numberCount := matrixCount*d*d + 2*k*int64(getWishartColumnCount(m))
	if k < d { // the points before their embedding, and a packed copy
		numberCount += 2 * (k + 2) * int64(sizes[0]+sizes[1])
	}
	return bytesPerNumber*numberCount + experiments.EstimateMemoBytes(estimateLawsBytes(m))
}

func validateTrial(t experiments.Trial) error {
	family, ok := getFamily(t.Measures)
	if !ok {
		return keyerror.Errorf(familyKey, "there is no family %q", t.Measures.Get[string](familyKey))
	}
	if err := validateMeasures(t.Measures, family); err != nil {
		return err
	}
	const noClosedForm = `only Gaussians have T and S in closed form; set family = "gaussian"`
	switch {
	case t.Reference == experiments.Population && !family.HasClosedForm:
		return keyerror.Errorf("reference", noClosedForm)
	case t.Size == 0 && !family.HasClosedForm:
		return keyerror.Errorf("closed_form", noClosedForm)
	}
	for _, name := range t.Keep {
		if t.Size == 0 && name != constantsExtra {
			return keyerror.Errorf("keep", "a closed form has no samples, so it cannot keep %q", name)
		}
		if !family.IsElliptical && slices.Contains([]string{constantsExtra, lawExtra, densitiesExtra}, name) {
			return keyerror.Errorf("keep", "only elliptical families such as arctan and gaussian can keep %q", name)
		}
		if (name == lawExtra || name == densitiesExtra) && isMuSingular(t.Measures) {
			return keyerror.Errorf("keep", "μ has a singular covariance and so no density, which %q needs; use intrinsic_dimension for a law in a subspace", name)
		}
	}
	return t.ValidateSampleSizes()
}
