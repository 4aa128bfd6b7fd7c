package torus

import (
	"math"
	"sort"

	"gonum.org/v1/gonum/integrate/quad"
)

// A rule is Gauss–Legendre quadrature on [0, 1].
type rule struct{ nodes, weights []float64 }

func newRule(order int) rule {
	r := rule{make([]float64, order), make([]float64, order)}
	quad.Legendre{}.FixedLocations(r.nodes, r.weights, 0, 1)
	return r
}

// panelRule is exact to rounding on a panel over which the densities change by a factor of e² or less.
var panelRule = newRule(12)

func (r rule) integrateFunction(f func(float64) float64, from, to float64) (sum float64) {
	for i, x := range r.nodes {
		sum += r.weights[i] * f(from+x*(to-from))
	}
	return sum * (to - from)
}

// An antiderivative is x ↦ ∫₀ˣ f for a function f of period 1.
type antiderivative struct {
	f           func(float64) float64
	edges, sums []float64 // the panels' edges, from 0 to 1, and the integral up to each
}

func newAntiderivative(f func(float64) float64, edges []float64) antiderivative {
	sums := make([]float64, len(edges))
	for i := 1; i < len(edges); i++ {
		sums[i] = sums[i-1] + panelRule.integrateFunction(f, edges[i-1], edges[i])
	}
	return antiderivative{f, edges, sums}
}

// getTotal returns the integral over one period.
func (p antiderivative) getTotal() float64 { return p.sums[len(p.sums)-1] }

func (p antiderivative) evaluateAt(x float64) float64 {
	periods := math.Floor(x)
	i := findPanel(p.edges, x-periods)
	return periods*p.getTotal() + p.sums[i] + panelRule.integrateFunction(p.f, p.edges[i], x-periods)
}

// findPanel returns the i for which x lies between edges[i] and edges[i+1].
func findPanel(edges []float64, x float64) int {
	return min(max(sort.SearchFloat64s(edges, x), 1), len(edges)-1) - 1
}

// findRoot returns the zero of an increasing function between low and high, by
// Newton's method with bisection where that leaves the bracket or converges slowly.
func findRoot(f func(x float64) (value, slope float64), low, high float64) float64 {
	x, previousStep := (low+high)/2, high-low
	for range 200 {
		value, slope := f(x)
		if value > 0 {
			high = x
		} else {
			low = x
		}
		step := value / slope
		if math.Abs(value) < 1e-15 || high-low < 1e-15 {
			return min(max(x-step, low), high)
		}
		if next := x - step; !(next > low && next < high) || math.Abs(step) > previousStep/2 {
			step = x - (low+high)/2
		}
		x, previousStep = x-step, math.Abs(step)
	}
	return x
}
