package experiments

import (
	"context"
	"slices"

	"github.com/w2lab/w2lab/pkg/ot"
)

// A Kind is a way to make two discrete measures. Its optional functions may be nil.
type Kind struct {
	Name string
	// IsRandom says that the measures are samples, which differ between seeds and realizations.
	IsRandom      bool
	DefaultLambda float64
	// SizeKey is the sweep's key for Trial.Size, and SweepKeys are the other keys of a sweep that only some kinds have.
	SizeKey   string
	SweepKeys []string
	// SizeAxes are the columns that follow from the size, and GetSizes returns their values.
	SizeAxes []string
	GetSizes func(Trial) map[string]float64
	// GetKeys returns the keys of [measures], with the outermost loop of a sweep first.
	GetKeys func() []Key
	// AxisOrder lists the axes that precede those of the other keys in the tables.
	AxisOrder []string
	// References are the values of Trial.Reference, beside the empty one.
	References []string
	Extras     []Extra

	// Resolve (optional) completes the measures: it fills in defaults that depend on other keys, and
	// replaces the names of files by what identifies their content.
	Resolve func(Measures, Files) (Measures, error)
	// Validate checks how the keys of a trial combine, in about constant time. It returns a *keyerror.Error.
	Validate func(Trial) error
	// ValidateNew (optional) rejects what stored specs may still contain.
	ValidateNew func(Trial) error
	// UsesSeed (optional) reports whether a trial of a random kind depends on its seed.
	UsesSeed func(Trial) bool

	// GetColumns returns the result columns of a trial, without those of its estimators and extras.
	GetColumns func(Trial) []string
	// GetQuickSize returns the largest size under --quick.
	GetQuickSize func(dimension int) float64
	// EstimateSweepSeconds guesses the time of one Sinkhorn sweep on one core.
	EstimateSweepSeconds func(Trial) float64
	// EstimateMemory bounds the bytes of a trial's instance, without the solver's.
	EstimateMemory func(Trial) int64
	// GetCostScale returns the size of a typical cost between the two laws, without their shift.
	GetCostScale func(Trial) float64
	// GetCovariances (optional) returns the rows of the covariances of μ and ν, or nil if they are not known.
	GetCovariances func(Trial) (mu, nu [][]float64)
	NewInstance    func(Trial) (Instance, error)
}

// Files gives a kind access to the files beside a spec.
type Files interface {
	// GetPath returns the path of a file that the spec names, and records it as an input.
	GetPath(name string) string
	// Derive returns the text that the resolved spec stores under the key. If there is none, it
	// calls compute and stores the result, so that the resolved spec loads without the files.
	Derive(key string, compute func() (string, error)) (string, error)
}

// An Extra is something that a trial can keep beside its estimates.
type Extra struct {
	Name            string
	Columns, Curves []string
	// CountPoints bounds the points of all its curves in one row.
	CountPoints func(Trial) int
	// AppliesTo, if not nil, selects the estimators whose rows have it.
	AppliesTo func(Traits) bool
}

// An Instance is the two discrete measures of a trial, with what is known about their laws.
type Instance interface {
	// GetMeasures returns the measures, and the masses of the points of μ.
	GetMeasures() (mu, nu ot.Measure, weights []float64)
	// GetTruth returns what the estimator's value and first potential are compared with. An unknown
	// value is NaN, and an unknown potential is nil.
	GetTruth(ctx context.Context, e Estimator, settings ot.Settings) (value float64, potential []float64, err error)
	// AddExtra adds the columns and curves of one of the kind's Extras to a row.
	AddExtra(ctx context.Context, name string, estimate Estimate, settings ot.Settings, row *Row) error
}

// A ClosedFormInstance also evaluates estimators on the laws themselves, for a trial of size 0.
type ClosedFormInstance interface {
	Instance
	ComputeClosedForm(terms []ot.Term, lambda float64) (float64, error)
}

var kinds registry[*Kind]

// RegisterKind adds a kind.
func RegisterKind(kind *Kind) { kinds.addEntry(kind.Name, kind) }

// GetKind returns the kind of the given name.
func GetKind(name string) (*Kind, bool) { return kinds.getEntry(name) }

// GetKinds returns all kinds.
func GetKinds() []*Kind { return kinds.getAll() }

// GetKindNames returns the names of all kinds.
func GetKindNames() []string { return slices.Clone(kinds.names) }
