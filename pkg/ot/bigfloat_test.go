package ot_test

import (
	"math"
	"math/big"
	"slices"
	"sync"
	"testing"

	"github.com/w2lab/w2lab/pkg/ot"
)

// A wide is an immutable number of 77 digits.
type wide struct{ *big.Float }

const widePrecision = 256

func newWide(v float64) wide   { return wide{new(big.Float).SetPrec(widePrecision).SetFloat64(v)} }
func (x wide) add(y wide) wide { return wide{new(big.Float).Add(x.Float, y.Float)} }
func (x wide) sub(y wide) wide { return wide{new(big.Float).Sub(x.Float, y.Float)} }
func (x wide) mul(y wide) wide { return wide{new(big.Float).Mul(x.Float, y.Float)} }
func (x wide) div(y wide) wide { return wide{new(big.Float).Quo(x.Float, y.Float)} }

func (x wide) toFloat64() float64 {
	v, _ := x.Float64()
	return v
}

var getInverseFactorials = sync.OnceValue(func() []wide {
	list := []wide{newWide(1)}
	for k := 1; k < 12; k++ {
		list = append(list, list[k-1].div(newWide(float64(k))))
	}
	return list
})

// exp halves its argument to below 2⁻¹⁶, sums the series, and squares. It keeps about 55 digits.
func (x wide) exp() wide {
	if x.toFloat64() < -150 {
		return newWide(0)
	}
	halvings := max(x.MantExp(nil)+16, 0)
	reduced, sum, buffer := new(big.Float).SetMantExp(x.Float, -halvings), newWide(0).Float, new(big.Float)
	for _, coefficient := range slices.Backward(getInverseFactorials()) {
		sum.Add(buffer.Mul(sum, reduced), coefficient.Float)
	}
	for range halvings {
		sum, buffer = buffer.Mul(sum, sum), sum
	}
	return wide{sum}
}

// log takes one step of Halley's method from the float64 logarithm, which gives about 45 digits.
func (x wide) log() wide {
	y := newWide(math.Log(x.toFloat64()))
	e := y.exp()
	return y.add(newWide(2).mul(x.sub(e)).div(x.add(e)))
}

// A wideProblem is entropic transport between two small clouds, solved densely.
type wideProblem struct {
	a, b    []wide
	cost    [][]wide
	largest float64
}

func newWideProblem(mu, nu ot.Cloud) (p wideProblem) {
	normalize := func(weights []float64) (list []wide) {
		sum := newWide(0)
		for _, w := range weights {
			sum = sum.add(newWide(w))
		}
		for _, w := range weights {
			list = append(list, newWide(w).div(sum))
		}
		return list
	}
	p.a, p.b = normalize(mu.Weights), normalize(nu.Weights)
	for _, x := range mu.Points {
		var row []wide
		for _, y := range nu.Points {
			sum := newWide(0)
			for k := range x {
				gap := newWide(x[k]).sub(newWide(y[k]))
				sum = sum.add(gap.mul(gap))
			}
			row, p.largest = append(row, sum), max(p.largest, sum.toFloat64())
		}
		p.cost = append(p.cost, row)
	}
	return p
}

// computeRow returns row i of the plan, scaled to sum to one, and a function for its potential.
func (p wideProblem) computeRow(i int, eps wide, g []wide) (row []wide, computePotential func() wide) {
	for j, c := range p.cost[i] {
		row = append(row, g[j].sub(c))
	}
	largest, sum := slices.MaxFunc(row, func(x, y wide) int { return x.Cmp(y.Float) }), newWide(0)
	for j := range row {
		row[j] = row[j].sub(largest).div(eps).exp().mul(p.b[j])
		sum = sum.add(row[j])
	}
	for j := range row {
		row[j] = row[j].div(sum)
	}
	return row, func() wide { return newWide(0).sub(largest).sub(eps.mul(sum.log())) }
}

// takeNewtonStep updates g by a step of at most ε, and returns the marginal error before it.
func (p wideProblem) takeNewtonStep(eps wide, g []wide) (marginalError float64) {
	m, residual := len(g), slices.Clone(p.b)
	matrix := make([][]wide, m)
	for j := range matrix {
		matrix[j] = slices.Repeat([]wide{newWide(0)}, m)
	}
	for i, a := range p.a {
		row, _ := p.computeRow(i, eps, g)
		for j, share := range row {
			mass := a.mul(share)
			residual[j], matrix[j][j] = residual[j].sub(mass), matrix[j][j].add(mass)
			for k := 0; k < m && share.Sign() > 0; k++ {
				matrix[j][k] = matrix[j][k].sub(mass.mul(row[k]))
			}
		}
	}
	for j, r := range residual {
		marginalError += math.Abs(r.toFloat64())
		matrix[j][j] = matrix[j][j].add(newWide(math.Abs(r.toFloat64()) + 1e-50))
	}
	for j := range m { // Gauss–Jordan elimination; the matrix is diagonally dominant
		for k := range m {
			if factor := matrix[k][j].div(matrix[j][j]); k != j && factor.Sign() != 0 {
				for l := j; l < m; l++ {
					matrix[k][l] = matrix[k][l].sub(factor.mul(matrix[j][l]))
				}
				residual[k] = residual[k].sub(factor.mul(residual[j]))
			}
		}
	}
	for j := range g {
		g[j] = g[j].add(eps.mul(residual[j]).div(matrix[j][j]))
	}
	return marginalError
}

// solve returns T. The dual is within the marginal error times the largest cost of the optimum.
func (p wideProblem) solve(t *testing.T, eps float64) wide {
	const tolerance, maxSteps = 1e-36, 3000
	g := slices.Repeat([]wide{newWide(0)}, len(p.b))
	previous := slices.Clone(g)
	levelCount := max(int(math.Log2(p.largest/eps)/2)+1, 0)
	for level := levelCount; level >= 0; level-- {
		for steps := 0; p.takeNewtonStep(newWide(math.Ldexp(eps, 2*level)), g) > tolerance; steps++ {
			if steps > maxSteps {
				t.Fatal("the reference did not converge")
			}
		}
		for j := 0; j < len(g) && level > 0; j++ { // for small ε the potential is linear in it
			g[j], previous[j] = g[j].add(g[j].sub(previous[j]).div(newWide(4))), g[j]
		}
	}
	return p.computeDual(newWide(eps), g)
}

func (p wideProblem) computeDual(eps wide, g []wide) wide {
	value := newWide(0)
	for i, a := range p.a {
		_, computePotential := p.computeRow(i, eps, g)
		value = value.add(a.mul(computePotential()))
	}
	for j, b := range p.b {
		value = value.add(b.mul(g[j]))
	}
	return value
}

// solveSelf returns T for a measure against itself. The averaged iteration at least halves the error in each step.
func (p wideProblem) solveSelf(eps float64) wide {
	g := slices.Repeat([]wide{newWide(0)}, len(p.b))
	for range 70 {
		next := make([]wide, len(g))
		for i := range next {
			_, computePotential := p.computeRow(i, newWide(eps), g)
			next[i] = g[i].add(computePotential()).div(newWide(2))
		}
		g = next
	}
	return p.computeDual(newWide(eps), g)
}

// computeWideValues returns T, S and R.
func computeWideValues(t *testing.T, mu, nu ot.Cloud, lambda float64) map[ot.Estimator]float64 {
	cross, first, second := newWideProblem(mu, nu), newWideProblem(mu, mu), newWideProblem(nu, nu)
	computeDivergence := func(eps float64) (cost, divergence wide) {
		cost = cross.solve(t, eps)
		return cost, cost.sub(first.solveSelf(eps).add(second.solveSelf(eps)).div(newWide(2)))
	}
	cost, divergence := computeDivergence(2 * lambda)
	_, wider := computeDivergence(2 * (math.Sqrt2 * lambda))
	return map[ot.Estimator]float64{ot.T: cost.toFloat64(), ot.S: divergence.toFloat64(), ot.R: divergence.add(divergence).sub(wider).toFloat64()}
}
