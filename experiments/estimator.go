package experiments

import (
	"cmp"
	"context"
	"slices"

	"github.com/w2lab/w2lab/pkg/ot"
)

// An Estimator estimates W₂² between two discrete measures. It is shared by concurrent trials.
type Estimator interface {
	GetTraits() Traits
	Estimate(ctx context.Context, problem Problem) (Estimate, error)
}

// A BatchEstimator shares work with the other estimators of its Traits.Batch.
type BatchEstimator interface {
	Estimator
	// EstimateBatch returns an estimate for each estimator of the batch.
	EstimateBatch(ctx context.Context, problem Problem, batch []Estimator) ([]Estimate, error)
}

// Traits are what planning, tables and figures need to know about an estimator.
type Traits struct {
	Name  string
	Label string // for figures
	// StyleNumber is the position, from 1, of its colour and marker in the palette. With 0 a figure assigns a free one.
	StyleNumber int
	// IsDefault says that a sweep which lists no estimators runs it.
	IsDefault                 bool
	UsesLambda, UsesTolerance bool
	// HasPotentials says that it may return F. HasUniquePotentials says that F does not depend on the solver's path.
	HasPotentials, HasUniquePotentials bool
	// NeedsSamples restricts it to kinds whose measures are clouds of independent points.
	NeedsSamples bool
	// Columns are the registered columns that it adds to the tables, derived ones too.
	Columns []string
	// Terms are the transport costs whose sum it is, or nil. Closed forms and references need them.
	Terms []ot.Term
	// Batch, if not empty, puts it in one trial with the other estimators of that batch.
	Batch string
	// SweepCount is about how many Sinkhorn sweeps it takes, if it has no λ. With 0 it is that of exact transport.
	SweepCount float64
}

// A Problem is the input of an estimator, which must not modify it.
type Problem struct {
	Mu, Nu   ot.Measure
	Settings ot.Settings // Lambda is 0 if it is automatic, or if the estimator has none
	Seed     uint64      // below 2³², for an estimator's own random numbers; it differs between realizations
}

// GetLambda returns the λ of the settings, or the automatic one.
func (p Problem) GetLambda(ctx context.Context) (float64, error) {
	if p.Settings.Lambda > 0 {
		return p.Settings.Lambda, nil
	}
	return ot.AutoLambda(ctx, p.Mu, p.Nu, p.Settings)
}

// An Estimate is the output of an estimator.
type Estimate struct {
	Value  float64
	Lambda float64            // as used; 0 for an estimator without one
	F, G   []float64          // the potentials at the points of μ and ν, or nil
	Values map[string]float64 // of standard_error, iterations and the Traits.Columns that are not derived
	// IsCentered says that F has mean zero under μ already.
	IsCentered bool
}

var estimators registry[Estimator]

// RegisterEstimator adds an estimator.
func RegisterEstimator(e Estimator) { estimators.addEntry(e.GetTraits().Name, e) }

// GetEstimator returns the registered estimator of the given name.
func GetEstimator(name string) (Estimator, bool) { return estimators.getEntry(name) }

// GetEstimatorTraits returns the traits of all registered estimators: the default ones first, each
// part in the order of registration.
func GetEstimatorTraits() []Traits {
	var defaults, others []Traits
	for _, e := range estimators.getAll() {
		traits := e.GetTraits()
		traits.Label = cmp.Or(traits.Label, traits.Name)
		if traits.IsDefault {
			defaults = append(defaults, traits)
		} else {
			others = append(others, traits)
		}
	}
	return slices.Concat(defaults, others)
}
