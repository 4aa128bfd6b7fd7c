package sampling

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/w2lab/w2lab/experiments"
)

// The resolution of the curves of the extra "densities".
const profilePointCount, histogramBinCount = 200, 24

// getProfile returns the density of μ as a function of the Mahalanobis radius, and the mass between two radii.
func (s *instance) getProfile() (density func(r float64) float64, mass func(from, to float64) float64) {
	law, d := s.Laws[0], float64(s.Laws[0].Dimension())
	ray := mat.Col(nil, 0, law.Power(0.5))
	density = func(r float64) float64 { return law.Density(floats.ScaleTo(make([]float64, len(ray)), r, ray)) }
	return density, func(from, to float64) float64 {
		return quad.Fixed(func(r float64) float64 { return density(r) * d * s.getVolume(r) / r }, from, to, 8, quad.Legendre{}, 0)
	}
}

// getVolume returns that of the ellipsoid of a Mahalanobis radius.
func (s *instance) getVolume(r float64) float64 {
	d := float64(s.Laws[0].Dimension())
	logGamma, _ := math.Lgamma(d/2 + 1)
	logDet, _ := mat.LogDet(s.covariances[0])
	return math.Exp(d*math.Log(r*math.SqrtPi) - logGamma + logDet/2)
}

// compareWithLaw compares the sample of μ with what Proposition 14 says of its law.
func (s *instance) compareWithLaw(values map[string]float64) {
	law, n := s.Laws[0], float64(s.trial.Size)
	x := mat.NewDense(s.trial.Size, s.Laws[0].Dimension(), slices.Concat(s.points[0]...))
	var difference mat.Dense
	difference.Mul(x.T(), x)
	difference.Scale(1/n, &difference)
	difference.Sub(&difference, s.covariances[0])
	values["covariance_error"] = mat.Norm(&difference, 2) / mat.Norm(s.covariances[0], 2)

	radii := slices.Sorted(slices.Values(s.evaluateAtMu(law.Radius)))
	values["max_radius"], values["support_radius"] = radii[len(radii)-1], law.MaxRadius()
	const stepCount = 400
	_, mass := s.getProfile()
	cumulativeMass, width := 0.0, values["max_radius"]/stepCount
	for k := range stepCount {
		cumulativeMass += mass(float64(k)*width, float64(k+1)*width)
		count, _ := slices.BinarySearch(radii, float64(k+1)*width)
		values["radial_error"] = max(values["radial_error"], math.Abs(float64(count)/n-cumulativeMass))
	}

	// The score comes from differences of the density, not from the formula that it checks.
	h := 1e-6 * math.Sqrt(s.covariances[0].Trace())
	values["fisher_sampled"] = floats.Dot(s.weights, s.evaluateAtMu(func(x []float64) (sum float64) {
		for k := range x {
			forward, backward := slices.Clone(x), slices.Clone(x)
			forward[k], backward[k] = x[k]+h, x[k]-h
			sum += math.Pow(math.Log(law.Density(forward)/law.Density(backward))/(2*h), 2)
		}
		return sum
	}))
}

// getRadialCurves returns the density of μ against the Mahalanobis radius, exact and counted from the sample.
func (s *instance) getRadialCurves() []experiments.Curve {
	radii := slices.Sorted(slices.Values(s.evaluateAtMu(s.Laws[0].Radius)))
	end := min(s.Laws[0].MaxRadius(), 2*radii[len(radii)-1])
	density, _ := s.getProfile()
	exact, histogram := experiments.Curve{Name: "profile", X: floats.Span(make([]float64, profilePointCount), 0, end)}, experiments.Curve{Name: "histogram"}
	for _, r := range exact.X {
		exact.Value = append(exact.Value, density(r))
	}
	edges := floats.Span(make([]float64, histogramBinCount+1), 0, end*(1+1e-12))
	for k, count := range stat.Histogram(nil, edges, radii, nil) {
		histogram.X = append(histogram.X, (edges[k]+edges[k+1])/2)
		histogram.Value = append(histogram.Value, count/float64(s.trial.Size)/max(s.getVolume(edges[k+1])-s.getVolume(edges[k]), 1e-300))
	}
	return []experiments.Curve{exact, histogram}
}
