package experiments

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/w2lab/w2lab/pkg/elliptic"
)

// A Family is a class of pairs of laws to sample from, with a known optimal transport.
type Family struct {
	Name string
	// Keys are its own keys of [measures]. They apply to this family only.
	Keys []Key
	// IsElliptical says that its pairs have exactly the covariances that they are given, and Laws and a Transport.
	IsElliptical bool
	// IgnoresCovariances says that its pairs do not depend on PairParameters.Covariances.
	IgnoresCovariances bool
	// HasClosedForm says that its Transport has an entropic version.
	HasClosedForm bool
	NewPair       func(PairParameters) (*Pair, error)
}

// PairParameters are what a family makes a pair from.
type PairParameters struct {
	Measures    Measures
	Dimension   int              // of the pair's points: the intrinsic one, if the spec gives it
	Covariances [2]*mat.SymDense // given or random; one matrix twice for pair = "same"
	Shift       []float64        // the mean of ν minus that of μ
}

// A Pair is two laws with their optimal transport. It is shared by concurrent trials.
type Pair struct {
	Draw      [2]func(n int, rng *rand.Rand) [][]float64 // μ, then ν
	Cost      float64                                    // W₂²
	Potential func(x []float64) float64                  // the first potential; nil if it is not known

	Laws      [2]*elliptic.Law // of an elliptical family
	Transport *elliptic.Transport
}

var families registry[Family]

// RegisterFamily adds a family.
func RegisterFamily(family Family) { families.addEntry(family.Name, family) }

// GetFamily returns the family of the given name.
func GetFamily(name string) (Family, bool) { return families.getEntry(name) }

// GetFamilies returns all families.
func GetFamilies() []Family { return families.getAll() }
