package sampling

import (
	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/pkg/elliptic"
)

const (
	arctanFamily = "arctan"
	betaKey      = "beta"
)

func init() {
	experiments.RegisterAxis(experiments.Axis{Name: betaKey, Label: "β", IsSymbol: true, IsLogarithmic: true})
	arctan := newEllipticalFamily(arctanFamily, func(m experiments.Measures) elliptic.Family {
		return elliptic.Arctan{Beta: m.Get[float64](betaKey)}
	})
	arctan.Keys = []experiments.Key{{
		Name: betaKey, Axis: betaKey, Default: 2.0, // the paper's
		Decode: experiments.NewListDecoder(func(beta float64) error { return elliptic.Arctan{Beta: beta}.Validate() }),
	}}
	experiments.RegisterFamily(arctan)

	gaussian := newEllipticalFamily("gaussian", func(experiments.Measures) elliptic.Family { return elliptic.Gaussian{} })
	gaussian.HasClosedForm = true
	experiments.RegisterFamily(gaussian)
}

// newEllipticalFamily returns the family of the laws with a radial profile.
func newEllipticalFamily(name string, getProfile func(experiments.Measures) elliptic.Family) experiments.Family {
	newPair := func(parameters experiments.PairParameters) (_ *experiments.Pair, err error) {
		pair := &experiments.Pair{}
		for side, mean := range [2][]float64{nil, parameters.Shift} {
			if pair.Laws[side], err = elliptic.New(getProfile(parameters.Measures), mean, parameters.Covariances[side]); err != nil {
				return nil, err
			}
			pair.Draw[side] = pair.Laws[side].Sample
		}
		if pair.Transport, err = elliptic.NewTransport(pair.Laws[0], pair.Laws[1]); err != nil {
			return nil, err
		}
		pair.Cost, pair.Potential = pair.Transport.Cost(), pair.Transport.Potential
		return pair, nil
	}
	return experiments.Family{Name: name, IsElliptical: true, NewPair: newPair}
}
