package sampling

import (
	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/pkg/elliptic"
)

func init() {
	const key = "degrees_of_freedom"
	experiments.RegisterAxis(experiments.Axis{Name: key, Label: "degrees of freedom", IsLogarithmic: true})
	family := newEllipticalFamily("student", func(m experiments.Measures) elliptic.Family {
		return elliptic.Student{DegreesOfFreedom: m.Get[float64](key)}
	})
	family.Keys = []experiments.Key{{
		Name: key, Axis: key, Default: 5.0, // the least whole number at which the estimates have a finite variance
		Decode: experiments.NewListDecoder(func(k float64) error { return elliptic.Student{DegreesOfFreedom: k}.Validate() }),
	}}
	experiments.RegisterFamily(family)
}
