package sinkhorn

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
)

const (
	maxCoarseMisfit     = 0.3  // above it the coarse rows do not represent all rows
	maxCorrectionSteps  = 4    // each costs an eighth of a sweep
	correctionReduction = 0.08 // of the residual, at which conjugate gradients stop if the misfit is zero
	differenceStep      = 0.1  // in units of ε: small against the curvature, large against float32 rounding
)

// A coarseCorrection predicts what further sweeps would add to a step, from sweeps of the coarse
// rows alone. To first order a sweep turns a change p of the potential into P·p, so a step r is
// short of the solution by P·(1 − P)⁻¹·r. A few conjugate gradients give that.
type coarseCorrection struct {
	geo               geometry.Geometry // the coarse rows against all columns
	eps               float64
	b                 []float64
	g, f, back        []float64 // the sweep at which P is taken
	direction, buffer []float64
	image             []float64 // P·direction
	misfit            float64   // the mean error of the columns' log masses in that sweep
}

// newCoarseCorrection returns nil where the coarse rows do not represent all, or Sinkhorn's steps are fast.
func newCoarseCorrection(s *solver) *coarseCorrection {
	if typical, _ := s.geo.GetScale(); 2*s.eps > typical {
		return nil
	}
	if s.coarseGuess == nil && s.geo.GetName() == geometry.BlockSparseName { // the coarse problem stopped at a larger ε
		return nil
	}
	_, prolongation := geometry.Coarsen(s.geo)
	if prolongation == nil {
		return nil
	}
	_, a := prolongation.GetWeights()
	c := &coarseCorrection{geo: prolongation.Transpose(), eps: s.eps, b: s.b, g: slices.Clone(s.current.g), f: make([]float64, len(a))}
	for _, v := range []*[]float64{&c.back, &c.direction, &c.buffer, &c.image} {
		*v = make([]float64, len(s.b))
	}
	c.geo.Sweep(c.eps, coarseAccuracy, c.f, c.g, c.back)
	for j, b := range c.b {
		c.misfit += b * math.Abs(c.back[j]-c.g[j]-s.current.step[j]) / c.eps
	}
	if c.misfit < maxCoarseMisfit {
		return c
	}
	return nil
}

// correctStep adds P·(1 − P)⁻¹·residual to next. It overwrites residual.
func (c *coarseCorrection) correctStep(next, residual []float64) {
	reduction := correctionReduction + c.misfit
	floats.AddConst(-floats.Dot(c.b, residual), residual) // P keeps a constant, which changes no plan
	copy(c.direction, residual)
	norm := c.computeDot(residual, residual)
	targetNorm := reduction * reduction * norm
	for k := 0; k < maxCorrectionSteps && norm > targetNorm; k++ {
		c.updateImage()
		curvature := c.computeDot(c.direction, c.direction) - c.computeDot(c.direction, c.image)
		if !(curvature > 0) {
			return
		}
		length, previousNorm := norm/curvature, norm
		floats.AddScaled(next, length, c.image)
		floats.Sub(c.image, c.direction)
		floats.AddScaled(residual, length, c.image)
		norm = c.computeDot(residual, residual)
		floats.AddScaledTo(c.direction, residual, norm/previousNorm, c.direction)
	}
}

func (c *coarseCorrection) computeDot(x, y []float64) float64 {
	return floats.Dot(floats.MulTo(c.buffer, c.b, x), y)
}

// updateImage sets image = P·direction by a finite difference.
func (c *coarseCorrection) updateImage() {
	scale := differenceStep * c.eps / max(slices.Max(c.direction), -slices.Min(c.direction))
	floats.AddScaledTo(c.buffer, c.g, scale, c.direction)
	c.geo.Sweep(c.eps, coarseAccuracy, c.f, c.buffer, c.image)
	floats.Sub(c.image, c.back)
	floats.Scale(1/scale, c.image)
	floats.AddConst(-floats.Dot(c.b, c.image), c.image)
}
