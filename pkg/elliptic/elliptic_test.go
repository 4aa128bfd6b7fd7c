package elliptic_test

import (
	"encoding/json"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/w2lab/w2lab/pkg/elliptic"
)

func requireValue[V any](v V, err error) V {
	if err != nil {
		log.Panic(err)
	}
	return v
}

func assertClose(t *testing.T, name string, actual, expected float64) {
	t.Helper()
	if !(math.Abs(actual-expected) <= 1e-9*math.Abs(expected)) {
		t.Errorf("%s: got %.12g, expected %.12g", name, actual, expected)
	}
}

func newIdentity(d int) *mat.DiagDense { return mat.NewDiagDense(d, slices.Repeat([]float64{1}, d)) }

func TestClosedForms(t *testing.T) {
	var ref struct {
		Gaussian struct {
			A, B     [][]float64
			W2       float64     `json:"w2_squared"`
			Brenier  [][]float64 `json:"brenier_matrix"`
			Entropic []struct{ Lambda, T, S float64 }
			C2       float64 `json:"lambda2_coefficient"`
			C4       float64 `json:"lambda4_coefficient"`
			Printed  float64 `json:"lambda4_as_printed_wrong"`
		}
		Arctan []struct {
			D           int
			Beta, Scale float64
			Fisher      float64 `json:"fisher_factor"`
		} `json:"arctan_law"`
	}
	if err := json.Unmarshal(requireValue(os.ReadFile("testdata/closed-forms.json")), &ref); err != nil || len(ref.Arctan) == 0 {
		t.Fatal(err)
	}
	g := ref.Gaussian
	a, b := requireValue(elliptic.Covariance(g.A)), requireValue(elliptic.Covariance(g.B))
	mu, nu := requireValue(elliptic.New(elliptic.Gaussian{}, nil, a)), requireValue(elliptic.New(elliptic.Gaussian{}, nil, b))
	entropic := func(from, to *elliptic.Law, lambda float64) float64 {
		return requireValue(requireValue(elliptic.NewTransport(from, to)).Entropic(lambda)).Cost()
	}
	divergence := func(lambda float64) float64 {
		return entropic(mu, nu, lambda) - (entropic(mu, mu, lambda)+entropic(nu, nu, lambda))/2
	}
	transport := requireValue(elliptic.NewTransport(mu, nu))
	assertClose(t, "W₂²", transport.Cost(), g.W2)
	for _, e := range g.Entropic {
		assertClose(t, "T", entropic(mu, nu, e.Lambda), e.T)
		assertClose(t, "S", divergence(e.Lambda), e.S)
	}
	c2, c4 := transport.Expansion()
	assertClose(t, "c2", c2, g.C2)
	assertClose(t, "c4", c4, g.C4)
	for _, law := range ref.Arctan {
		family := elliptic.Arctan{Beta: law.Beta}
		assertClose(t, "α", family.Scale(law.D), law.Scale)
		assertClose(t, "Fisher factor", requireValue(elliptic.New(family, nil, newIdentity(law.D))).Fisher()/float64(law.D), law.Fisher)
	}

	t.Run("erratum 1: only the corrected matrix maps A to B", func(t *testing.T) {
		m := transport.Matrix()
		var image, printed mat.Dense
		image.Product(m, a, m)
		if !mat.EqualApprox(m, mat.NewDense(3, 3, slices.Concat(g.Brenier...)), 1e-9) || !mat.EqualApprox(&image, b, 1e-12) {
			t.Errorf("M = %v", mat.Formatted(m))
		}
		printed.Product(a, m, a) // A^½·Σ·A^½
		if image.Product(&printed, a, &printed); mat.EqualApprox(&image, b, 0.05) {
			t.Error("the printed matrix maps A to B too")
		}
	})
	t.Run("erratum 2: the λ⁴ term is no Bures distance", func(t *testing.T) {
		const lambda = 0.004
		measured := (divergence(lambda) - g.W2 - c2*lambda*lambda) / math.Pow(lambda, 4)
		cube := func(l *elliptic.Law) *elliptic.Law {
			return requireValue(elliptic.New(elliptic.Gaussian{}, nil, l.Power(-3)))
		}
		printed := requireValue(elliptic.NewTransport(cube(mu), cube(nu))).Cost() / 384
		if assertClose(t, "as printed", printed, g.Printed); math.Abs(measured-c4) > math.Abs(measured-printed)/5 {
			t.Errorf("the term is %g; corrected %g, printed %g", measured, c4, printed)
		}
	})
}

func TestErratum3DerivativeOfTheDensity(t *testing.T) {
	const beta = 2.0
	law, alpha := requireValue(elliptic.New(elliptic.Arctan{Beta: beta}, nil, newIdentity(1))), elliptic.Arctan{Beta: beta}.Scale(1)
	profile := func(y float64) float64 { return law.Density([]float64{alpha * y}) / law.Density([]float64{0}) }
	for _, y := range []float64{0.1, 0.5, 0.9} {
		u := math.Tan(y)
		expected := u * (1 + u*u) * (2 - beta*beta*(1+u*u)) * math.Exp(-beta*beta*u*u/2)
		if actual := fd.Derivative(profile, y, &fd.Settings{Formula: fd.Central}); math.Abs(actual-expected) > 1e-8 {
			t.Errorf("at y = %g: got %g, expected %g", y, actual, expected)
		}
	}
}

func TestSamplesHaveTheirCovariance(t *testing.T) {
	const n, d = 40_000, 4
	rng := rand.New(rand.NewPCG(1, 2))
	a := elliptic.RandomCovariance(d, rng)
	assertClose(t, "trace", a.Trace(), 1)
	for _, family := range []elliptic.Family{elliptic.Gaussian{}, elliptic.Arctan{Beta: 2}, elliptic.Student{DegreesOfFreedom: 12}} {
		var actual mat.SymDense
		stat.CovarianceMatrix(&actual, mat.NewDense(n, d, slices.Concat(requireValue(elliptic.New(family, nil, a)).Sample(n, rng)...)), nil)
		if !mat.EqualApprox(&actual, a, 0.01) { // four standard errors
			t.Errorf("%T: got %v, expected %v", family, mat.Formatted(&actual), mat.Formatted(a))
		}
	}
}

func TestInvalidCovariances(t *testing.T) {
	for _, rows := range [][][]float64{nil, {{1, 0}}, {{1, 2}, {0, 1}}, {{1, 2}, {2, 1}}, {{math.NaN()}}} {
		if _, err := elliptic.Covariance(rows); err == nil {
			t.Errorf("%v was accepted", rows)
		}
	}
}

func ExampleNewTransport() {
	family := elliptic.Arctan{Beta: 2}
	mu := requireValue(elliptic.New(family, nil, mat.NewDiagDense(2, []float64{1, 1})))
	nu := requireValue(elliptic.New(family, []float64{3, 0}, mat.NewDiagDense(2, []float64{1, 4})))
	t := requireValue(elliptic.NewTransport(mu, nu))
	fmt.Printf("%.3f %.3f\n", t.Cost(), t.Map([]float64{1, 1}))
	// Output: 10.000 [4.000 2.000]
}
