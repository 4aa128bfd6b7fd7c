package sampling_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/spec/spectest"
	"github.com/w2lab/w2lab/pkg/elliptic"
	"github.com/w2lab/w2lab/pkg/ot"
)

// The map x − ∇φ/2 of the true potential must be optimal (the exact solver cannot improve on it),
// must push μ to ν (the moments agree), and must have the true cost.
func TestTruePotentialGivesTheOptimalMap(t *testing.T) {
	const d, pointCount, solvedCount = 3, 20_000, 200
	for _, name := range []string{"arctan", "gaussian", "student", "cube", "mixture", "skewed"} {
		rng := experiments.NewRandom(name)
		family, _ := experiments.GetFamily(name)
		pair, err := family.NewPair(experiments.PairParameters{
			Measures: experiments.Measures{"beta": 2.0, "degrees_of_freedom": 9.0}, Dimension: d, Shift: []float64{0.3, 0, -0.1},
			Covariances: [2]*mat.SymDense{elliptic.RandomCovariance(d, rng), elliptic.DrawWishart(d, 2, rng)}, // that of ν is singular
		})
		if err != nil {
			t.Fatal(err)
		}
		sources, targets := pair.Draw[0](pointCount, rng), pair.Draw[1](pointCount, rng)
		images, costs := make([][]float64, pointCount), make([]float64, pointCount)
		for i, x := range sources {
			gradient := fd.Gradient(nil, pair.Potential, x, &fd.Settings{Formula: fd.Central})
			images[i], costs[i] = floats.AddScaledTo(make([]float64, d), x, -0.5, gradient), floats.Dot(gradient, gradient)/4
		}
		mean, sd := stat.MeanStdDev(costs, nil)
		spectest.AssertClose(t, name+": W₂²", pair.Cost, mean, 4*sd/math.Sqrt(pointCount))
		exact, err := ot.Solve(t.Context(), ot.Cloud{Points: sources[:solvedCount]}, ot.Cloud{Points: images[:solvedCount]}, ot.Settings{Estimator: ot.Plugin})
		if err != nil {
			t.Fatal(err)
		}
		spectest.AssertClose(t, name+": the map's cost", stat.Mean(costs[:solvedCount], nil), exact.Value, 1e-8)
		var moments [2]mat.Dense
		for side, points := range [2][][]float64{images, targets} {
			x := mat.NewDense(pointCount, d, slices.Concat(points...))
			moments[side].Mul(x.T(), x)
			moments[side].Scale(1.0/pointCount, &moments[side])
		}
		if !mat.EqualApprox(&moments[0], &moments[1], 0.04) {
			t.Errorf("%s: the image has the second moments %v, and ν has %v", name, mat.Formatted(&moments[0]), mat.Formatted(&moments[1]))
		}
	}
}

// On a line, or between two lines, the plug-in converges fast.
func TestPluginApproachesTheTruthOfLawsOnLines(t *testing.T) {
	for measures, expected := range map[string]float64{
		// A = aaᵀ and B = bbᵀ give |a|² + |b|² − 2|a·b| + |shift|².
		"dimension = 2; family = 'gaussian'; covariance_mu = [[1, 0], [0, 0]]; covariance_nu = [[1, 1], [1, 1]]; shift = [0, 0.5]": 1.25,
		"dimension = 2; covariance_mu = [[1, 2], [2, 4]]; covariance_nu = [[0, 0], [0, 0]]":                                        5,
		// tr Σ = √(aᵀBa) for A = aaᵀ.
		"dimension = 2; covariance_mu = [[1, 1], [1, 1]]; covariance_nu = [[1, 0], [0, 3]]":                                      2,
		"dimension = 1; family = 'student'; degrees_of_freedom = 8; covariance_mu = [[1]]; covariance_nu = [[2.25]]":             0.25,
		"dimension = 7; intrinsic_dimension = 1; family = 'student'; covariance_mu = [[1]]; covariance_nu = [[2.25]]; shift = 1": 1.25,
		"dimension = 5; intrinsic_dimension = 1; family = 'cube'; pair = 'same'; shift = 2":                                      4,
	} {
		summary := spectest.RunText(t, "realizations = 1; [[sweep]]; n = 2000; estimators = 'plugin'; [measures]; "+measures).Summary
		spectest.AssertClose(t, measures+": truth", summary.At(0, "truth").Number, expected, 1e-12)
		spectest.AssertClose(t, measures+": estimate", summary.At(0, "estimate_mean").Number, expected, 4*summary.At(0, "standard_error_mean").Number+1e-9)
		spectest.AssertClose(t, measures+": potential error", summary.At(0, "potential_error_mean").Number, 0, 0.2)
	}
}

func getEigenvalues(t *testing.T, rows [][]float64) []float64 {
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(len(rows), slices.Concat(rows...)), false) {
		t.Fatal("the covariance has no eigenvalues")
	}
	return eigen.Values(nil)
}

func TestEmbeddingPreservesTheLaws(t *testing.T) {
	const format = "realizations = 1; [[sweep]]; n = 20000; n_nu = 1; estimators = 'T'; keep = 'samples'; [measures]; dimension = %d; intrinsic_dimension = 2"
	var truths []float64
	var eigenvalues [][]float64
	for _, d := range []int{2, 6} {
		s := spectest.MustParse(t, fmt.Sprintf(format, d))
		results, covariance := spectest.RunSpec(t, s), s.Plan.GetCovariances()[0].Mu
		truths, eigenvalues = append(truths, results.Trials.At(0, "truth").Number), append(eigenvalues, getEigenvalues(t, covariance))
		points := spectest.SelectCurve(results, "mu")
		spectest.AssertClose(t, "the variance of x₁", stat.Variance(points.Numbers("x"), nil), covariance[0][0], 0.04*covariance[0][0])
		spectest.AssertClose(t, "the covariance of x₁ and x₂", stat.Covariance(points.Numbers("x"), points.Numbers("value"), nil), covariance[0][1], 0.015)
	}
	if truths[0] != truths[1] || !floats.EqualApprox(eigenvalues[1], append([]float64{0, 0, 0, 0}, eigenvalues[0]...), 1e-14) {
		t.Errorf("got the truths %v and the eigenvalues %v", truths, eigenvalues)
	}
}

// The Marčenko–Pastur law of ratio γ has mean 1, variance γ and the upper edge (1 + √γ)².
func TestAspectRatioSetsTheSpectrum(t *testing.T) {
	const d = 120
	ratios := []float64{0.1, 1.0 / 3, 2}
	s := spectest.MustParse(t, fmt.Sprintf("sweep.n = 1; measures = { dimension = %d, aspect_ratio = [0.1, '1/3', 2] }", d))
	for i, pair := range s.Plan.GetCovariances() {
		values := getEigenvalues(t, pair.Nu)
		floats.Scale(d, values)
		edge := math.Pow(1+math.Sqrt(ratios[i]), 2)
		spectest.AssertClose(t, "the variance", stat.Variance(values, nil), ratios[i], 0.1*ratios[i])
		spectest.AssertClose(t, "the upper edge", values[d-1], edge, 0.1*edge)
	}
}

func TestClosedFormsMatchTheFormulaOnALine(t *testing.T) {
	const lambda = 0.3
	getT := func(a, b, lambda float64) float64 {
		root := math.Sqrt(a*b + lambda*lambda/4)
		return a + b - 2*root + lambda*(1-math.Log(2*lambda)) + lambda*math.Log(2*root+lambda)
	}
	getS := func(lambda float64) float64 { return getT(1, 4, lambda) - (getT(1, 1, lambda)+getT(4, 4, lambda))/2 }
	const measures = "measures = { dimension = 1, family = 'gaussian', covariance_mu = [[1]], covariance_nu = [[4]] }; [[sweep]]; lambda = 0.3; "
	closed := spectest.RunText(t, measures+"closed_form = true; keep = 'constants'").Trials
	sampled := spectest.RunText(t, measures+"n = 3000; realizations = 1; reference = 'population'").Trials
	for row, expected := range []float64{getT(1, 4, lambda), getS(lambda), 2*getS(lambda) - getS(math.Sqrt2*lambda), 1} {
		name := closed.At(row, "estimator").Text
		spectest.AssertClose(t, name, closed.At(row, "estimate").Number, expected, 1e-12)
		spectest.AssertClose(t, "the population "+name, sampled.At(row, "truth").Number, expected, 1e-12)
		spectest.AssertClose(t, "the potential error of "+name, sampled.At(row, "potential_error").Number, 0, 0.15)
	}
	spectest.AssertClose(t, "c2", closed.At(0, "c2").Number, (2.0/2-1-1.0/4)/8, 1e-14)
	spectest.AssertClose(t, "fisher", closed.At(0, "fisher").Number, 0.5, 1e-14)
}

func TestSamplesFollowTheirDensity(t *testing.T) {
	const n = 4000
	results := spectest.RunText(t, "realizations = 1; measures = { dimension = 2, family = ['arctan', 'student'] }; [[sweep]]; n = 4000; n_nu = 2; estimators = 'T'; keep = ['law', 'constants', 'densities']")
	for row := range results.Trials.Len() {
		values := results.Trials.Variables(row)
		spectest.AssertClose(t, "the Kolmogorov–Smirnov distance", values["radial_error"], 0, 1.95/math.Sqrt(n)) // p = 0.001
		spectest.AssertClose(t, "the covariance error", values["covariance_error"], 0, 0.15)
		spectest.AssertClose(t, "the sampled Fisher information", values["fisher_sampled"]/values["fisher_mu"], 1, 0.25)
	}
	if profile, histogram := spectest.SelectCurve(results, "profile"), spectest.SelectCurve(results, "histogram"); profile.Len() != 2*200 || histogram.Len() != 2*24 {
		t.Errorf("got %d points of the profile and %d of the histogram", profile.Len(), histogram.Len())
	}
}

func TestHistoryAndPluginExtras(t *testing.T) {
	s := spectest.MustParse(t, "realizations = 1; measures.dimension = 2; [[sweep]]; n = 30; lambda = 0.05; estimators = ['T', 'plugin']; keep = ['history', 'plugin']")
	results := spectest.RunSpec(t, s)
	entropic, plugin := results.Trials.Variables(0), results.Trials.Variables(1)
	spectest.AssertClose(t, "plugin_estimate", entropic["plugin_estimate"], plugin["estimate"], 1e-12)
	gaps := spectest.SelectCurve(results, "gap").Numbers("value")
	if bound := 2 * entropic["max_cost"] * entropic["max_cost"] / 0.05; !(entropic["min_gap"] > -1e-10 && entropic["max_gap_times_k"] <= bound) || gaps[len(gaps)-1] > 1e-4*gaps[0] {
		t.Errorf("the gaps %v violate Proposition 10 or do not converge", gaps)
	}
	if _, ok := plugin["min_gap"]; ok || results.Curves.Len() > s.Plan.Cells[0].GetCurvePointCount() {
		t.Errorf("the plug-in has a history, or the %d curve points exceed their bound", results.Curves.Len())
	}
	for _, name := range s.Plan.Results {
		if _, ok := experiments.GetColumn(name); !ok {
			t.Errorf("the column %s is not registered", name)
		}
	}
}

func TestCostScaleIsTheSumOfTheTraces(t *testing.T) {
	for measures, expected := range map[string]float64{"": 2, "covariance_nu = [[1, 0], [0, 2]]": 4, "pair = 'same'; covariance_mu = [[1, 0], [0, 2]]": 6} {
		spectest.AssertClose(t, measures, spectest.MustParse(t, "sweep.n = 1; [measures]; dimension = 2; "+measures).Plan.Cells[0].GetCostScale(), expected, 0)
	}
}
