package experiments

import (
	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/table"
	"github.com/w2lab/w2lab/pkg/ot"
)

// NewSampleKind returns a kind with the parts that all kinds of random point clouds share.
func NewSampleKind(name string) *Kind {
	const (
		quickSize = 600 // points; a trial then takes milliseconds
		// A sweep takes secondsPerPoint for each point, and secondsPerPair·(pairOverhead + d) for each pair, with AVX2.
		secondsPerPoint, secondsPerPair, pairOverhead = 1e-7, 1e-11, 7
	)
	return &Kind{
		Name: name, IsRandom: true, DefaultLambda: 1,
		SizeKey: table.Size, SweepKeys: []string{table.SizeNu}, SizeAxes: []string{table.Size},
		GetSizes: func(t Trial) map[string]float64 {
			if t.Size == 0 {
				return map[string]float64{}
			}
			return map[string]float64{table.Size: float64(t.Size), table.SizeNu: float64(t.GetSampleSizes()[1])}
		},
		GetQuickSize: func(int) float64 { return quickSize },
		EstimateSweepSeconds: func(t Trial) float64 {
			n := float64(max(t.Size, t.SizeNu))
			return n * (secondsPerPoint + secondsPerPair*n*float64(pairOverhead+t.Measures.GetDimension()))
		},
		Extras: []Extra{{Name: SamplesExtra, Curves: []string{"mu", "nu"}, CountPoints: func(t Trial) int { return t.Size + t.GetSampleSizes()[1] }}},
	}
}

// SamplesExtra is the name of the extra that [GetSampleCurves] computes.
const SamplesExtra = "samples"

// GetSampleCurves returns the first two coordinates of the points of μ and ν.
func GetSampleCurves(points [2][][]float64) []Curve {
	curves := []Curve{{Name: "mu"}, {Name: "nu"}}
	for side, cloud := range points {
		curve := &curves[side]
		curve.X, curve.Value = make([]float64, len(cloud)), make([]float64, len(cloud))
		for i, x := range cloud {
			curve.X[i], curve.Value[i] = x[0], x[min(1, len(x)-1)]
		}
	}
	return curves
}

// ValidateSampleSizes checks the sizes of a trial of a sample kind against the solver's limit.
func (t Trial) ValidateSampleSizes() error {
	for side, key := range []string{table.Size, table.SizeNu} {
		if size := t.GetSampleSizes()[side]; size < 0 || size > ot.MaxPoints {
			return keyerror.Errorf(key, "%s = %d is beyond the limit of %d", key, size, ot.MaxPoints)
		}
	}
	return nil
}
