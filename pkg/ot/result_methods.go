package ot

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
)

// FirstPotential returns the potential F at any points.
func (r *Result) FirstPotential(ctx context.Context, points [][]float64) ([]float64, error) {
	return r.evaluatePotential(ctx, 0, points)
}

// SecondPotential returns the potential G at any points.
func (r *Result) SecondPotential(ctx context.Context, points [][]float64) ([]float64, error) {
	return r.evaluatePotential(ctx, 1, points)
}

func (r *Result) evaluatePotential(ctx context.Context, k int, points [][]float64) ([]float64, error) {
	if err := r.validateCall(ctx); err != nil {
		return nil, err
	}
	if err := validatePoints("the list of points", points, r.sides[k].getDimension()); err != nil || len(points) == 0 {
		return nil, err
	}
	sum := slices.Repeat([]float64{-r.mean[k]}, len(points))
	r.visitPotentials(k, func(coefficient, eps float64, other space, _, otherPotential []float64) {
		floats.AddScaled(sum, coefficient, r.sides[k].evaluateCTransform(r.settings.newEnv(ctx), points, other, eps, otherPotential))
	})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return sum, nil
}

// Parts splits a value in two: Value = Transport + Entropy.
type Parts struct {
	Transport float64 // ∫|x−y|² dγ
	Entropy   float64 // 2λ·KL(γ | μ⊗ν)
}

// Parts returns the parts of the value. Those of S and R combine the parts of their terms as
// the values do. It takes another pass over all pairs for each term.
func (r *Result) Parts(ctx context.Context) (Parts, error) {
	if err := r.validateCall(ctx); err != nil {
		return Parts{}, err
	}
	entropy := 0.0
	for _, t := range r.terms {
		if t.Eps > 0 {
			entropy += t.coefficient * r.computeEntropy(ctx, t.term)
		}
	}
	if ctx.Err() != nil {
		return Parts{}, ctx.Err()
	}
	return Parts{r.Value - entropy, entropy}, nil
}

// computeEntropy returns a term's entropy part, which the results of one call share.
func (r *Result) computeEntropy(ctx context.Context, t *term) float64 {
	from, env := r.sides[t.from], r.settings.newEnv(ctx)
	if r.ErrorEstimate < env.Tolerance*t.Eps/relativeErrorRatio { // the value needed float64, and so do its parts
		env.Tolerance = 0
	}
	if known := t.entropy.Load(); known != nil && env.Tolerance > 0 {
		return *known
	}
	rows, _ := from.newGeometry(env, r.sides[t.to].space).ComputeMoments(t.Eps, t.G)
	entropy := t.Eps * floats.Dot(from.getMasses(), rows)
	if ctx.Err() == nil && env.Tolerance > 0 {
		t.entropy.Store(&entropy)
	}
	return entropy
}

// Map returns the image of each point of μ, x − ∇F(x)/2. For T and the plug-in that is the
// barycentre of where the plan sends the point. S and R remove the blur from it as they do
// from the value. On a torus, images are not reduced modulo 1.
func (r *Result) Map(ctx context.Context) ([][]float64, error) {
	if err := r.validateCall(ctx); err != nil {
		return nil, err
	}
	s, env := r.sides[0], r.settings.newEnv(ctx)
	computeImages := func(at space, plan []geometry.Edge) (out [][]float64) {
		for i := range at.getMasses() {
			out = append(out, at.getPoint(i))
		}
		for _, e := range plan {
			floats.AddScaled(out[e.Row], e.Weight/at.getMasses()[e.Row], at.getDisplacement(int(e.Row), r.sides[1].space, int(e.Column)))
		}
		r.visitPotentials(0, func(coefficient, eps float64, other space, _, otherPotential []float64) {
			if plan != nil || len(out) == 0 {
				return
			}
			geo := at.newGeometry(env, other)
			typical, _ := geo.GetScale()
			_, moves := geo.ComputeMoments(cmp.Or(eps, 1e-9*typical, 1), otherPotential) // a weightless point has no row in the plan
			for i, move := range moves {
				floats.AddScaled(out[i], coefficient, move)
			}
		})
		return out
	}
	out := gatherValues(s.index, computeImages(s.space, r.terms[0].plan), computeImages(s.getWeightless(env), nil))
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	for i := range out {
		out[i] = slices.Clone(out[i]) // copies of a point share their image
	}
	return out, nil
}
