package torus

import (
	"fmt"
	"math"
	"slices"
)

// A Transport is a pair of densities on the d-dimensional torus with their
// optimal transport: a [Product] or a [Warp].
type Transport interface {
	// Cost returns W₂².
	Cost() float64
	// Map returns the image t(x), not reduced modulo 1.
	Map(x []float64) []float64
	// Potentials returns φ(x) and ψ(x), with φ(x) + ψ(t(x)) = |t(x) − x|².
	Potentials(x []float64) (phi, psi float64)
	// Cells returns the masses of the m^d cells, with the last axis varying fastest.
	Cells(m int) (mu, nu []float64, err error)
}

// A Product is the transport between two densities that are products over the
// axes, with one [Circle] for each axis.
type Product []*Circle

// Cost returns W₂², the sum over the axes.
func (p Product) Cost() (sum float64) {
	for _, c := range p {
		sum += c.Cost()
	}
	return sum
}

// Map implements [Transport].
func (p Product) Map(x []float64) []float64 {
	y := make([]float64, len(p))
	for k, c := range p {
		y[k] = c.Map(x[k])
	}
	return y
}

// Potentials implements [Transport].
func (p Product) Potentials(x []float64) (phi, psi float64) {
	for k, c := range p {
		f, g := c.Potentials(x[k])
		phi, psi = phi+f, psi+g
	}
	return phi, psi
}

// Cells implements [Transport]. It fails only for invalid arguments.
func (p Product) Cells(m int) (mu, nu []float64, err error) {
	if m < 1 || slices.ContainsFunc(p, func(c *Circle) bool { return c == nil || c.mu == nil }) {
		return nil, nil, fmt.Errorf("a grid needs m ≥ 1, got %d, and a circle from NewCircle for each axis", m)
	}
	mu, nu = []float64{1}, []float64{1}
	for _, c := range p {
		mu, nu = computeOuterProduct(mu, c.mu.Cells(m)), computeOuterProduct(nu, c.nu.Cells(m))
	}
	return mu, nu, nil
}

// Constants returns those of the product: the sums or the extremes over its axes.
func (p Product) Constants() Constants {
	all := Constants{MinStretch: math.Inf(1)}
	for _, c := range p {
		k := c.Constants()
		all = Constants{
			all.Fisher + k.Fisher, all.FisherMu + k.FisherMu, all.FisherNu + k.FisherNu, all.Negentropy + k.Negentropy,
			min(all.MinStretch, k.MinStretch), max(all.MaxStretch, k.MaxStretch), max(all.Lipschitz, k.Lipschitz),
		}
	}
	return all
}

func computeOuterProduct(a, b []float64) []float64 {
	product := make([]float64, 0, len(a)*len(b))
	for _, x := range a {
		for _, y := range b {
			product = append(product, x*y)
		}
	}
	return product
}
