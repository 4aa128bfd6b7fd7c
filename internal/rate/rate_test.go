package rate_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/w2lab/w2lab/internal/rate"
)

func TestIntervalCovers(t *testing.T) {
	const repeats, exponent = 1000, -0.4
	noises := map[string]func(*rand.Rand) float64{
		"lognormal":   func(rng *rand.Rand) float64 { return math.Exp(0.3 * rng.NormFloat64()) },
		"half-normal": func(rng *rand.Rand) float64 { return math.Abs(rng.NormFloat64()) },
	}
	for name, noise := range noises {
		rng, covered := rand.New(rand.NewPCG(1, 1)), 0
		for range repeats {
			var points []rate.Point
			for n := 100.0; n < 1e4; n *= 2.5 {
				p := rate.Point{X: n}
				for range 30 {
					p.Values = append(p.Values, math.Pow(n, exponent)*noise(rng))
				}
				points = append(points, p)
			}
			if fit := rate.FitPowerLaw(points); fit.Low <= exponent && exponent <= fit.High {
				covered++
			}
		}
		if t.Logf("%s: %d of %d", name, covered, repeats); covered < 925 || covered > 975 {
			t.Errorf("%s: %d of %d intervals cover the exponent", name, covered, repeats)
		}
	}
}

func ExampleFitPowerLaw() {
	fit := rate.FitPowerLaw([]rate.Point{{X: 1, Values: []float64{8}}, {X: 2, Values: []float64{4}}, {X: 4, Values: []float64{1}}})
	fmt.Printf("%.1f from %.1f to %.1f\n", fit.Slope, fit.Low, fit.High)
	// Output: -1.5 from -2.0 to -1.0
}
