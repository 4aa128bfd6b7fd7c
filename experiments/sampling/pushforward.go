package sampling

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/pkg/elliptic"
)

// A marginal is a law on the line with mean 0 and variance 1.
type marginal struct {
	name      string
	draw      func(rng *rand.Rand) float64
	density   func(z float64) float64
	low, high float64 // outside, the density is below 1e-16
}

var marginals = []marginal{
	{
		"cube",
		func(rng *rand.Rand) float64 { return math.Sqrt(3) * (2*rng.Float64() - 1) },
		func(float64) float64 { return 1 / math.Sqrt(12) }, -math.Sqrt(3), math.Sqrt(3),
	},
	{
		"mixture", // two normal modes
		func(rng *rand.Rand) float64 { return 0.8*float64(2*rng.IntN(2)-1) + 0.6*rng.NormFloat64() },
		func(z float64) float64 {
			return (distuv.UnitNormal.Prob((z-0.8)/0.6) + distuv.UnitNormal.Prob((z+0.8)/0.6)) / 1.2
		}, -8, 8,
	},
	{
		"skewed", // a gamma law of shape 2
		func(rng *rand.Rand) float64 { return (rng.ExpFloat64() + rng.ExpFloat64() - 2) / math.Sqrt2 },
		func(z float64) float64 { u := math.Sqrt2*z + 2; return math.Sqrt2 * u * math.Exp(-u) }, -math.Sqrt2, 32,
	},
}

func init() {
	for _, c := range marginals {
		experiments.RegisterFamily(experiments.Family{Name: c.name, NewPair: c.newPushforwardPair})
	}
}

const (
	// quadratureOrder integrates the marginals' smooth densities to rounding.
	quadratureOrder = 400
	// nonlinearity is γ below. Any value of 0 or more keeps the map optimal.
	nonlinearity = 0.3
)

func (c marginal) computeMean(f func(z float64) float64) float64 {
	return quad.Fixed(func(z float64) float64 { return f(z) * c.density(z) }, c.low, c.high, quadratureOrder, quad.Legendre{}, 0)
}

// newPushforwardPair makes a pair that is not elliptical. The law μ is that of Z/√d, for independent
// coordinates Z, and ν is its image under the gradient of a convex function,
//
//	t(x) = M·x + γ·(tanh Z − E tanh Z)/√d + shift,   M = (d·B)^½,
//
// which is therefore the optimal map. For pair = "same", M = I and γ = 0.
func (c marginal) newPushforwardPair(m experiments.PairParameters) (*experiments.Pair, error) {
	law, err := elliptic.New(elliptic.Gaussian{}, nil, m.Covariances[1])
	if err != nil {
		return nil, err
	}
	d, shift := float64(m.Dimension), m.Shift
	root, gamma, stretch := math.Sqrt(d), nonlinearity, law.Power(0.5) // stretch is M − I
	stretch.ScaleSym(root, stretch)
	for k := range m.Dimension {
		stretch.SetSym(k, k, stretch.At(k, k)-1)
	}
	if m.Measures.IsSamePair() {
		gamma = 0
		stretch.Zero()
	}
	centre, norm := c.computeMean(math.Tanh), mat.Norm(stretch, 2)
	p := &experiments.Pair{}
	p.Cost = floats.Dot(shift, shift) + norm*norm/d +
		2*gamma*stretch.Trace()/d*c.computeMean(func(z float64) float64 { return z * math.Tanh(z) }) +
		gamma*gamma*c.computeMean(func(z float64) float64 { return math.Pow(math.Tanh(z)-centre, 2) })
	p.Potential = func(x []float64) float64 {
		v := mat.NewVecDense(len(x), x)
		sum := -mat.Inner(v, stretch, v) - 2*floats.Dot(shift, x)
		for _, u := range x {
			sum -= 2 * gamma / d * (math.Log(math.Cosh(root*u)) - centre*root*u)
		}
		return sum
	}
	p.Draw[0] = func(n int, rng *rand.Rand) [][]float64 {
		points := make([][]float64, n)
		for i := range points {
			points[i] = make([]float64, m.Dimension)
			for k := range points[i] {
				points[i][k] = c.draw(rng) / root
			}
		}
		return points
	}
	p.Draw[1] = func(n int, rng *rand.Rand) [][]float64 {
		points := p.Draw[0](n, rng)
		var displacement mat.VecDense
		for _, x := range points {
			displacement.MulVec(stretch, mat.NewVecDense(len(x), x))
			for k, u := range x {
				x[k] += displacement.AtVec(k) + gamma*(math.Tanh(root*u)-centre)/root + shift[k]
			}
		}
		return points
	}
	return p, nil
}
