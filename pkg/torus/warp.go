package torus

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// maxEvaluations keeps the quadrature of a warped density to about a minute.
const maxEvaluations = 4e8

// A Warp is a transport that is not a product, built backwards from its
// potential, a wave along the diagonal:
//
//	φ(x) = s·cos(2π·Σx) / (2π²·d),   t(x) = x − ∇φ/2,   μ(x) = ν(t(x))·det Dt(x).
//
// For a strength |s| < 1 the function |x|² − φ is convex, so t is optimal.
// It is safe for concurrent use.
type Warp struct {
	nu       []*Density
	strength float64
	cost     float64
}

// ValidateWarp checks the arguments of [NewWarp] without integrating anything.
func ValidateWarp(strength float64, nu ...*Density) error {
	if len(nu) == 0 || slices.Contains(nu, nil) {
		return errors.New("a warp needs a density for each axis")
	}
	if !(math.Abs(strength) < 1) {
		return fmt.Errorf("the warp is %g: it must lie strictly between -1 and 1, or μ would not be positive", strength)
	}
	_, err := (&Warp{nu: nu, strength: strength}).chooseOrder(1)
	return err
}

// NewWarp returns the warp onto the product of the densities, one for each axis.
func NewWarp(strength float64, nu ...*Density) (*Warp, error) {
	if err := ValidateWarp(strength, nu...); err != nil {
		return nil, err
	}
	w := &Warp{nu: nu, strength: strength}
	cost, err := w.integrateFunction(1, func(shift float64) float64 { return float64(len(nu)) * shift * shift })
	if err != nil {
		return nil, err
	}
	w.cost = cost[0]
	return w, nil
}

// evaluateWave returns, for the sum of a point's coordinates, how far t moves each of them, and det Dt.
func (w *Warp) evaluateWave(sum float64) (shift, det float64) {
	sin, cos := math.Sincos(2 * math.Pi * sum)
	return w.strength * sin / (2 * math.Pi * float64(len(w.nu))), 1 + w.strength*cos
}

// Cost returns W₂² = ∫|∇φ/2|² dμ.
func (w *Warp) Cost() float64 { return w.cost }

// Map implements [Transport].
func (w *Warp) Map(x []float64) []float64 {
	y := append([]float64(nil), x...)
	shift, _ := w.evaluateWave(floats.Sum(x))
	floats.AddConst(shift, y)
	return y
}

// Potentials implements [Transport].
func (w *Warp) Potentials(x []float64) (phi, psi float64) {
	d, sum := float64(len(w.nu)), floats.Sum(x)
	potential := func(sum float64) float64 { return w.strength * math.Cos(2*math.Pi*sum) / (2 * math.Pi * math.Pi * d) }
	source := findRoot(func(s float64) (float64, float64) {
		shift, det := w.evaluateWave(s)
		return s + d*shift - sum, det
	}, sum-1, sum+1)
	return potential(sum), computeSquare(sum-source)/d - potential(source)
}

// Cells implements [Transport]. For valid arguments, its error wraps [ErrAccuracy].
func (w *Warp) Cells(m int) (mu, nu []float64, err error) {
	if m < 1 || w == nil || w.nu == nil {
		return nil, nil, fmt.Errorf("a grid needs m ≥ 1, got %d, and a warp from NewWarp", m)
	}
	nu = []float64{1}
	for _, axis := range w.nu {
		nu = computeOuterProduct(nu, axis.Cells(m))
	}
	mu, err = w.integrateFunction(m, func(float64) float64 { return 1 })
	return mu, nu, err
}

// chooseOrder returns the quadrature nodes per cell and axis, from the densities' highest frequency.
func (w *Warp) chooseOrder(m int) (int, error) {
	d, frequency := len(w.nu), 0.0
	for _, axis := range w.nu {
		frequency = max(frequency, frequencyPerSharpness*axis.sharpness*(1+math.Abs(w.strength)))
	}
	order := 3 + int(math.Ceil(2*frequency/float64(m)))
	if math.Pow(float64(order*m), float64(d)) > maxEvaluations {
		return 0, fmt.Errorf("%w: the warped density needs %d points on each of %d axes; lower the dimension, m or the concentrations", ErrAccuracy, order*m, d)
	}
	return order, nil
}

// integrateFunction returns ∫f(shift) dμ over each cell of a grid, by a tensor rule. That μ has mass 1 is the check.
func (w *Warp) integrateFunction(m int, f func(shift float64) float64) ([]float64, error) {
	order, err := w.chooseOrder(m)
	if err != nil {
		return nil, err
	}
	d := len(w.nu)
	r, x := newRule(order), make([]float64, d)
	cells, mass := make([]float64, int(math.Round(math.Pow(float64(m), float64(d))))), 0.0
	var integrateAxis func(axis, cell int, weight, sum float64)
	integrateAxis = func(axis, cell int, weight, sum float64) {
		if axis == d {
			shift, det := w.evaluateWave(sum)
			for k, nu := range w.nu {
				weight *= nu.At(x[k] + shift)
			}
			cells[cell], mass = cells[cell]+weight*det*f(shift), mass+weight*det
			return
		}
		for i := range m * order {
			x[axis] = (float64(i/order) - 0.5 + r.nodes[i%order]) / float64(m)
			integrateAxis(axis+1, cell*m+i/order, weight*r.weights[i%order]/float64(m), sum+x[axis])
		}
	}
	integrateAxis(0, 0, 1, 0)
	if !(math.Abs(mass-1) < accuracy) {
		return nil, fmt.Errorf("%w: the mass of the warped density differs from 1 by %.1g; lower the warp or the concentrations", ErrAccuracy, mass-1)
	}
	return cells, nil
}
