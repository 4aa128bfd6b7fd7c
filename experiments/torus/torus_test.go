package torus_test

import (
	"math"
	"testing"

	"github.com/w2lab/w2lab/internal/spec/spectest"
)

func TestPopulationValueMatchesTheReference(t *testing.T) {
	trials := spectest.RunText(t, "kind = 'torus'; measures.dimension = [1, 2]; [[sweep]]; m = 8; estimators = 'T'; reference = 'population'").Trials
	spectest.AssertClose(t, "T on the circle", trials.At(0, "truth").Number, 0.0374404058, 1e-9)
	spectest.AssertClose(t, "T on the product", trials.At(1, "truth").Number, 2*0.0374404058, 2e-9)
}

// From μ = 1 + a·cos 2πx to the uniform law the map is the distribution function, so
// W₂² = a²/8π² and φ = a·cos(2πx)/2π² on each axis.
func TestFormulaDensityHasItsClosedFormTruth(t *testing.T) {
	const a, nodeCount = 0.5, 32
	results := spectest.RunText(t, "kind = 'torus'; [measures]; dimension = 2; mu = '6 + 3*cos(2*pi*x)'; nu = 1; [[sweep]]; m = 32; estimators = 'S'; keep = ['potentials', 'densities', 'constants']")
	values := results.Trials.Variables(0)
	spectest.AssertClose(t, "truth", values["truth"], 2*a*a/(8*math.Pi*math.Pi), 1e-12)
	spectest.AssertClose(t, "estimate", values["estimate"], values["truth"], 0.03*values["truth"])
	spectest.AssertClose(t, "potential error", values["potential_error"], 0, 1e-3)
	spectest.AssertClose(t, "fisher_mu", values["fisher_mu"], 2*4*math.Pi*math.Pi*(1-math.Sqrt(1-a*a)), 1e-7)
	phi := spectest.SelectCurve(results, "true_phi").Numbers("value")
	spectest.AssertClose(t, "φ(0) − φ(½)", phi[0]-phi[nodeCount/2], a/(math.Pi*math.Pi), 1e-8)
	spectest.AssertClose(t, "μ at the origin", spectest.SelectCurve(results, "mu").At(0, "value").Number, (1+a)*(1+a), 0.01)
}

func TestEstimatesApproachTheTruthOfAWarp(t *testing.T) {
	values := spectest.RunText(t, "kind = 'torus'; [measures]; dimension = 2; warp = 0.5; nu = '2 + sin(2*pi*x)'; [[sweep]]; m = 32; estimators = 'R'").Trials.Variables(0)
	spectest.AssertClose(t, "estimate", values["estimate"], values["truth"], 0.03*values["truth"])
	spectest.AssertClose(t, "potential error", values["potential_error"], 0, 3e-4)
}

// Lemma 7: T is at least its heat-kernel version, and equal to it for a small λ.
func TestHeatKernelReference(t *testing.T) {
	trials := spectest.RunText(t, "kind = 'torus'; [[sweep]]; m = 32; lambda = [1e-3, 0.05]; tolerance = 1e-10; estimators = ['T', 'plugin']; reference = 'heat_kernel'").Trials
	spectest.AssertClose(t, "the difference at a small λ", trials.At(0, "cost_error").Number, 0, 1e-9)
	if values := trials.Variables(1); !(values["estimate"] > values["truth"]+1e-3) {
		t.Errorf("at a large λ got %v", values)
	}
	spectest.AssertClose(t, "the plug-in's truth", trials.At(2, "truth").Number, 0.03339, 1e-5)
}

func TestTimedSweepsRepeat(t *testing.T) {
	trials := spectest.RunText(t, "kind = 'torus'; realizations = 2; [[sweep]]; m = 8; timed = true; estimators = ['T', 'S']").Trials
	if seconds := trials.Numbers("seconds"); len(seconds) != 4 || !(seconds[0] > 0) {
		t.Errorf("got the seconds %v, expected two for each estimator", seconds)
	}
}
