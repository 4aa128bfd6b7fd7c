// Package torus provides smooth densities on the unit torus, their masses on
// the cells of a grid, and the optimal transport between them.
//
// The transport is computed from the continuous densities by quadrature, with
// no discrete solver, so it can serve as the truth against which one is tested.
// The cost is the squared wrap-around distance. A grid of m nodes per axis has
// them at k/m, each in the middle of its cell.
package torus

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// MaxConcentration is the limit on a component's concentration. It allows a
// peak with a standard deviation of 1/2000 of the circle.
const MaxConcentration = 1e5

const (
	// panelsPerSharpness puts about 4 panels in a standard deviation of the narrowest peak.
	panelsPerSharpness = 24
	// frequencyPerSharpness gives the Fourier mode at which a peak's coefficients fall below 1e-10.
	frequencyPerSharpness = 7
	// scoreStep is the step of a function's numerical derivative, in panels. The error is then about 1e-11.
	scoreStep = 0.01
)

// A Component is a von Mises density ∝ exp(Concentration·cos 2π(x − Centre)) with
// its share of a mixture. A concentration of 0 makes it uniform.
type Component struct {
	Weight        float64 `json:"weight"`
	Centre        float64 `json:"centre"`
	Concentration float64 `json:"concentration"`
}

func (c Component) evaluateAt(x float64) float64 {
	if c.Concentration == 0 {
		return c.Weight
	}
	sin := math.Sin(math.Pi * (x - c.Centre))
	return c.Weight * math.Exp(-2*c.Concentration*sin*sin)
}

// A Density is a probability density on the circle ℝ/ℤ.
type Density struct {
	components []Component             // with the height of the peak as Weight
	function   func(x float64) float64 // in place of components; normalized
	sharpness  float64                 // 1 + √κ for the greatest concentration κ, or its equivalent for a function
	cdf        antiderivative
	argmin     float64 // where the density is least
}

// NewDensity returns the mixture of the components. The weights may have any positive total.
func NewDensity(components ...Component) (*Density, error) {
	d, total := &Density{}, 0.0
	for i, c := range components {
		switch {
		case !(c.Weight >= 0) || math.IsInf(c.Weight, 1):
			return nil, fmt.Errorf("component %d has the weight %g: it must be 0 or more, or the density could be negative", i+1, c.Weight)
		case !(c.Concentration >= 0 && c.Concentration <= MaxConcentration):
			return nil, fmt.Errorf("component %d has the concentration %g: it must lie between 0 and %g", i+1, c.Concentration, float64(MaxConcentration))
		case math.IsNaN(c.Centre) || math.IsInf(c.Centre, 0):
			return nil, fmt.Errorf("component %d has the centre %g: it must be a finite number", i+1, c.Centre)
		}
		total += c.Weight
		d.sharpness = max(d.sharpness, 1+math.Sqrt(c.Concentration))
	}
	if total == 0 || math.IsInf(total, 1) {
		return nil, errors.New("the density has no mass: give a component a positive weight")
	}
	edges := d.getEdges(1)
	for _, c := range components {
		normalized := Component{1, math.Mod(c.Centre, 1), c.Concentration}
		normalized.Weight = c.Weight / total / newAntiderivative(normalized.evaluateAt, edges).getTotal()
		d.components = append(d.components, normalized)
	}
	d.cdf = newAntiderivative(d.At, edges)
	d.argmin = slices.MinFunc(edges, func(x, y float64) int { return cmp.Compare(d.At(x), d.At(y)) })
	return d, nil
}

// ValidatePositive returns an error that wraps [ErrAccuracy] if the density is too small somewhere for [NewCircle].
func (d *Density) ValidatePositive() error {
	switch {
	case d == nil:
		return errors.New("the density is nil")
	case d.At(d.argmin) >= minDensity:
		return nil
	case d.function != nil:
		return fmt.Errorf("%w: the density falls below %g near x = %.3g; add a positive constant", ErrAccuracy, minDensity, d.argmin)
	}
	return fmt.Errorf("%w: the density falls below %g near x = %.3g; lower its concentrations, or add a uniform component such as { weight = 0.01 }",
		ErrAccuracy, minDensity, d.argmin)
}

func (d *Density) isSame(other *Density) bool {
	return d == other || d.function == nil && slices.Equal(d.components, other.components)
}

// getEdges divides the circle into panels on which the density is nearly a polynomial.
func (d *Density) getEdges(refinement int) []float64 {
	return floats.Span(make([]float64, 1+refinement*int(panelsPerSharpness*d.sharpness)), 0, 1)
}

// At returns the density at x.
func (d *Density) At(x float64) (sum float64) {
	if d.function != nil {
		return d.function(x)
	}
	for _, c := range d.components {
		sum += c.evaluateAt(x)
	}
	return sum
}

// computeScore returns the derivative of the log density.
func (d *Density) computeScore(x float64) (sum float64) {
	if d.function != nil {
		step := scoreStep / (panelsPerSharpness * d.sharpness)
		difference := func(h float64) float64 { return d.At(x+h) - d.At(x-h) }
		sum = (8*difference(step) - difference(2*step)) / (12 * step) // central, of order 4
	}
	for _, c := range d.components {
		sum -= 2 * math.Pi * c.Concentration * math.Sin(2*math.Pi*(x-c.Centre)) * c.evaluateAt(x)
	}
	if sum == 0 || d.At(x) == 0 {
		return 0
	}
	return sum / d.At(x)
}

// Cells returns the integrals of the density over the m cells of a grid.
func (d *Density) Cells(m int) []float64 {
	cells, panelsPerCell := make([]float64, m), 1+len(d.cdf.edges)/max(m, 1)
	width := 1 / float64(m*panelsPerCell)
	for k := range m * panelsPerCell {
		from := float64(k)*width - 0.5/float64(m)
		cells[k/panelsPerCell] += panelRule.integrateFunction(d.At, from, from+width)
	}
	return cells
}

// Fisher returns the Fisher information ∫|∇log μ|² dμ.
func (d *Density) Fisher() float64 {
	return newAntiderivative(func(x float64) float64 { return computeSquare(d.computeScore(x)) * d.At(x) }, d.getEdges(2)).getTotal()
}

// Negentropy returns ∫μ log μ.
func (d *Density) Negentropy() float64 {
	return newAntiderivative(func(x float64) float64 {
		p := d.At(x)
		return p * math.Log(max(p, math.SmallestNonzeroFloat64))
	}, d.getEdges(2)).getTotal()
}

// computeQuantile is the inverse of the distribution function, continued periodically.
func (d *Density) computeQuantile(level float64) float64 {
	periods := math.Floor(level)
	i := findPanel(d.cdf.sums, level-periods)
	from, remainder := d.cdf.edges[i], level-periods-d.cdf.sums[i]
	return periods + findRoot(func(x float64) (float64, float64) {
		return panelRule.integrateFunction(d.At, from, x) - remainder, d.At(x)
	}, from, d.cdf.edges[i+1])
}

func computeSquare(x float64) float64 { return x * x }
