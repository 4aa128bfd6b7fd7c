package torus

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
)

const (
	// MaxFrequency is the limit on the Fourier modes of a function. It is about that of MaxConcentration.
	MaxFrequency = 2400
	// sampleCount is the length of the transform: a power of two above 4·MaxFrequency.
	sampleCount = 1 << 14
	// negligibleMode is the size, relative to the mean, below which a Fourier coefficient is round-off.
	negligibleMode = 1e-12
	// probeTolerance, relative to the maximum, allows for round-off in arguments such as 2π·k·x.
	probeTolerance = 1e-8
	// probeCount is the number of points off the sampling grid that test periodicity and aliasing.
	probeCount = 64
	// minFunctionSharpness gives a function at least the panels of a von Mises density of concentration 9.
	minFunctionSharpness = 4
)

// NewDensityFromFunction returns the density proportional to f, which must be safe for concurrent
// use. It returns an error if f is negative, not finite, or not of period 1. If f has a jump, a kink
// or Fourier modes above [MaxFrequency], the error wraps [ErrAccuracy].
func NewDensityFromFunction(f func(x float64) float64) (*Density, error) {
	if f == nil {
		return nil, errors.New("the density function is nil")
	}
	samples := make([]float64, sampleCount)
	for i := range samples {
		samples[i] = f(float64(i) / sampleCount)
	}
	argmin := refineMinimum(f, float64(floats.MinIdx(samples))/sampleCount, 1.0/sampleCount)
	if err := validateValues(f, samples, argmin); err != nil {
		return nil, err
	}
	peak := floats.Max(samples)
	floats.Scale(1/peak, samples)
	scaled := func(x float64) float64 { return f(x) / peak }
	if err := validatePeriod(scaled); err != nil {
		return nil, err
	}
	bandwidth, err := computeBandwidth(scaled, samples)
	if err != nil {
		return nil, err
	}
	d := &Density{argmin: argmin}
	d.sharpness = max(minFunctionSharpness, 1+float64(bandwidth)/frequencyPerSharpness, getSlopeSharpness(samples))
	edges := d.getEdges(1)
	mass := newAntiderivative(scaled, edges).getTotal()
	d.function = func(x float64) float64 { return max(scaled(x-math.Floor(x)), 0) / mass }
	d.cdf = newAntiderivative(d.At, edges)
	return d, nil
}

// refineMinimum returns the minimizer of f in [0, 1] within a radius of x, by ternary search.
func refineMinimum(f func(float64) float64, x, radius float64) float64 {
	const iterationCount = 40 // shrinks the interval by 1e-7
	low, high := max(x-radius, 0), min(x+radius, 1)
	for range iterationCount {
		if left, right := (2*low+high)/3, (low+2*high)/3; f(left) < f(right) {
			high = right
		} else {
			low = left
		}
	}
	return (low + high) / 2
}

func validateValues(f func(float64) float64, samples []float64, argmin float64) error {
	for i, value := range samples {
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return fmt.Errorf("the density is %g at x = %.3g: it must be finite", value, float64(i)/sampleCount)
		}
	}
	peak := floats.Max(samples)
	switch minimum := f(argmin); {
	case minimum < -negligibleMode*math.Abs(peak):
		return fmt.Errorf("the density is negative, %.3g at x = %.3g; add a positive constant", minimum, argmin)
	case peak <= 0 || math.IsInf(1/peak, 0):
		return errors.New("the density has no mass: it is 0 everywhere")
	}
	return nil
}

// getProbe returns the i-th point of an equidistributed sequence that starts at 0 and avoids every grid.
func getProbe(i int) float64 { return math.Mod(float64(i)*math.Phi, 1) }

func validatePeriod(f func(float64) float64) error {
	for i := range probeCount {
		if x := getProbe(i); !(math.Abs(f(x+1)-f(x)) <= probeTolerance) {
			return fmt.Errorf("the density is not periodic: it differs between x = %.3g and x = %.4g; write it in terms of cos(2*pi*x) and sin(2*pi*x)", x, x+1)
		}
	}
	return nil
}

// computeBandwidth returns the highest Fourier mode of f that is not negligible.
func computeBandwidth(f func(float64) float64, samples []float64) (int, error) {
	modes := fourier.NewFFT(sampleCount).Coefficients(nil, samples)
	bandwidth := len(modes) - 1
	for bandwidth > 0 && cmplx.Abs(modes[bandwidth]) < negligibleMode*real(modes[0]) {
		bandwidth--
	}
	// A mode above the sampling rate looks like a low one, but only on the grid.
	isResolved := bandwidth <= MaxFrequency
	for i := 0; i < probeCount && isResolved; i++ {
		x := getProbe(i)
		series := real(modes[0])
		for k := 1; k <= bandwidth; k++ {
			series += 2 * real(modes[k]*cmplx.Rect(1, 2*math.Pi*float64(k)*x))
		}
		isResolved = math.Abs(series/sampleCount-f(x)) <= probeTolerance
	}
	if !isResolved {
		return 0, fmt.Errorf("%w: the density is too rough for the quadrature; remove its jumps, its kinks and its frequencies above %d", ErrAccuracy, MaxFrequency)
	}
	return bandwidth, nil
}

// getSlopeSharpness returns the sharpness at which the density changes by a factor of at most e on
// a panel. That resolves a dip toward zero, near which the transport map is steep.
func getSlopeSharpness(samples []float64) float64 {
	maxSlope := 0.0
	for i := 1; i < len(samples); i++ {
		maxSlope = max(maxSlope, math.Abs(math.Log((samples[i]+minDensity)/(samples[i-1]+minDensity)))*sampleCount)
	}
	return min(maxSlope/panelsPerSharpness, MaxFrequency/frequencyPerSharpness)
}
