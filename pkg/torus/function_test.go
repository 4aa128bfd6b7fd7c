package torus_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/w2lab/w2lab/pkg/torus"
)

// Between 1 + a·cos 2πkx and the uniform density, W₂² = a²/(8π²k²).
func TestFunctionDensityMatchesTheClosedForm(t *testing.T) {
	uniform := requireValue(torus.NewDensityFromFunction(func(float64) float64 { return 1e-300 }))
	for _, c := range []struct{ a, k float64 }{{0.5, 1}, {0.9999, 1}, {0.3, 40}} {
		wave := requireValue(torus.NewDensityFromFunction(func(x float64) float64 { return 1e6 * (1 + c.a*math.Cos(2*math.Pi*c.k*(x-0.123))) }))
		expected := c.a * c.a / (8 * math.Pi * math.Pi * c.k * c.k)
		assertClose(t, fmt.Sprint("to uniform ", c), requireValue(torus.NewCircle(wave, uniform)).Cost()/expected, 1, 1e-8)
		assertClose(t, fmt.Sprint("from uniform ", c), requireValue(torus.NewCircle(uniform, wave)).Cost()/expected, 1, 1e-8)
		assertClose(t, fmt.Sprint("Fisher ", c), wave.Fisher(), 4*math.Pi*math.Pi*c.k*c.k*(1-math.Sqrt(1-c.a*c.a)), 1e-7)
	}
}

func TestFunctionDensityMatchesVonMises(t *testing.T) {
	mixture := requireValue(torus.NewDensity(torus.Component{Weight: 1}, torus.Component{Weight: 2, Centre: 0.3, Concentration: 2000}))
	function := requireValue(torus.NewDensityFromFunction(mixture.At))
	assertClose(t, "Fisher", function.Fisher(), mixture.Fisher(), 1e-8)
	assertClose(t, "negentropy", function.Negentropy(), mixture.Negentropy(), 1e-10)
	for cell, expected := range mixture.Cells(7) {
		assertClose(t, "cell", function.Cells(7)[cell], expected, 1e-12)
	}
}

func TestInvalidFunctions(t *testing.T) {
	cos := func(x float64) float64 { return math.Cos(2 * math.Pi * x) }
	for i, c := range []struct {
		f        func(float64) float64
		expected string
	}{
		{nil, "nil"},
		{func(float64) float64 { return 0 }, "no mass"},
		{func(float64) float64 { return -1 }, "negative"},
		{func(x float64) float64 { return 1 - 1e-9 + cos(x-0.12345) }, "negative"},
		{func(x float64) float64 { return 1 + cos(x-0.12345) }, "falls below"},
		{func(x float64) float64 { return 1 / x }, "finite"},
		{func(x float64) float64 { return 2 + math.Cos(x) }, "not periodic"},
		{func(x float64) float64 { return 2 + math.Sin(math.Pi*x) }, "not periodic"},
		{func(x float64) float64 { return 2 + math.Copysign(1, cos(x-0.1)) }, "too rough"},
		{func(x float64) float64 { return 1 + math.Abs(cos(x)) }, "too rough"},
		{func(x float64) float64 { return 2 + cos(5000*x) }, "too rough"},
		{func(x float64) float64 { return 2 + cos(16384*x) }, "too rough"},
	} {
		density, err := torus.NewDensityFromFunction(c.f)
		if err == nil {
			err = density.ValidatePositive()
		}
		if err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("function %d: got the error %v, expected %q", i, err, c.expected)
		}
	}
}

func TestNilArgumentsAreErrors(t *testing.T) {
	uniform := requireValue(torus.NewDensity(torus.Component{Weight: 1}))
	getError := func(_ any, err error) error { return err }
	getCellsError := func(_, _ []float64, err error) error { return err }
	for i, err := range []error{
		getError(torus.NewCircle(nil, uniform)), getError(torus.NewCircle(uniform, nil)), getError(torus.NewCircle(uniform, &torus.Density{})),
		getError(torus.NewWarp(0.5)), getError(torus.NewWarp(0.5, uniform, nil)), getError(torus.NewWarp(0.5, &torus.Density{})),
		getCellsError(torus.Product{nil}.Cells(4)), getCellsError((*torus.Warp)(nil).Cells(4)), getCellsError(requireValue(torus.NewWarp(0.5, uniform)).Cells(-1)),
	} {
		if err == nil {
			t.Errorf("call %d returned no error", i)
		}
	}
}
