package sinkhorn

import (
	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
)

// halfRelaxationEps is the ε, in typical costs, at which a step is lengthened by half.
// Fitted on Gaussian samples in d = 2 to 10.
const halfRelaxationEps = 0.15

// An overRelaxation lengthens the halved step of a self term. A wide kernel averages out all of
// a step but its mean, so the rest need not be halved.
type overRelaxation struct{ excess float64 }

func newOverRelaxation(geo geometry.Geometry, eps float64) overRelaxation {
	typical, _ := geo.GetScale()
	return overRelaxation{eps / (eps + halfRelaxationEps*typical)}
}

// scaleStep sets dst to the lengthened step, which has the same mean under the weights, and returns it.
func (r overRelaxation) scaleStep(dst, step, weights []float64) []float64 {
	floats.ScaleTo(dst, 1+r.excess, step)
	floats.AddConst(-r.excess*floats.Dot(weights, step), dst)
	return dst
}
