package elliptic_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/w2lab/w2lab/pkg/elliptic"
)

// For A = aaᵀ and B = bbᵀ, the point t·a goes to t·b, if a·b > 0. So W₂² = |a − b|² and φ(t·a) = t²·(|a|² − a·b).
func TestRankOneCovariances(t *testing.T) {
	newLaw := func(v ...float64) *elliptic.Law {
		var covariance mat.SymDense
		covariance.SymOuterK(1, mat.NewVecDense(len(v), v))
		if !elliptic.IsSingular(&covariance) {
			t.Errorf("%v is not singular", covariance)
		}
		return requireValue(elliptic.New(elliptic.Gaussian{}, nil, &covariance))
	}
	transport := requireValue(elliptic.NewTransport(newLaw(1, 2, 2), newLaw(3, 0, 1)))
	assertClose(t, "W₂²", transport.Cost(), 9)
	assertClose(t, "φ", transport.Potential([]float64{3, 6, 6}), 9*(9-5))
	// The entropic problem is that of two variables on a line whose standard deviations have the product a·b.
	const lambda = 0.7
	root := math.Sqrt(5*5 + lambda*lambda/4)
	assertClose(t, "T", requireValue(transport.Entropic(lambda)).Cost(), 9+10-2*root+lambda*(1-math.Log(2*lambda))+lambda*math.Log(2*root+lambda))
	if c2, _ := transport.Expansion(); !math.IsInf(transport.Fisher(), 1) || !math.IsNaN(c2) {
		t.Errorf("got the Fisher information %v and c2 = %v", transport.Fisher(), c2)
	}
}

func TestNilArgumentsAreErrors(t *testing.T) {
	law := requireValue(elliptic.New(elliptic.Gaussian{}, nil, newIdentity(2)))
	getError := func(_ any, err error) error { return err }
	for i, err := range []error{
		getError(elliptic.New(nil, nil, newIdentity(2))), getError(elliptic.New((*elliptic.Arctan)(nil), nil, newIdentity(2))),
		getError(elliptic.New(elliptic.Gaussian{}, nil, nil)), getError(elliptic.New(elliptic.Gaussian{}, nil, (*mat.SymDense)(nil))),
		getError(elliptic.New(elliptic.Gaussian{}, nil, &mat.SymDense{})), getError(elliptic.Covariance([][]float64{nil})),
		getError(elliptic.NewTransport(nil, law)), getError(elliptic.NewTransport(law, nil)), getError(elliptic.NewTransport(&elliptic.Law{}, &elliptic.Law{})),
		getError((*elliptic.Transport)(nil).Entropic(1)),
	} {
		if err == nil {
			t.Errorf("call %d returned no error", i)
		}
	}
}
