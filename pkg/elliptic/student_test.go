package elliptic_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/w2lab/w2lab/pkg/elliptic"
)

func TestStudentMatchesGonum(t *testing.T) {
	const k, d, n = 3.5, 3, 5000
	rng := rand.New(rand.NewPCG(1, 2))
	covariance, mean := elliptic.RandomCovariance(d, rng), []float64{1, 0, -2}
	law := requireValue(elliptic.New(elliptic.Student{DegreesOfFreedom: k}, mean, covariance))
	var scale mat.SymDense
	scale.ScaleSym((k-2)/k, covariance)
	reference, _ := distmv.NewStudentsT(mean, &scale, k, nil)
	var statistics []float64
	for _, x := range law.Sample(n, rng) {
		assertClose(t, "density", law.Density(x), reference.Prob(x))
		statistics = append(statistics, math.Pow(law.Radius(x), 2)*k/(k-2)/d) // follows the F law
	}
	slices.Sort(statistics)
	for i, statistic := range statistics {
		if distance := math.Abs(distuv.F{D1: d, D2: k}.CDF(statistic) - float64(i)/n); distance > 1.95/math.Sqrt(n) { // p = 0.001
			t.Fatalf("the Kolmogorov–Smirnov distance of the radius is at least %g", distance)
		}
	}
}
