// Package experiments computes one trial: it makes two discrete measures, estimates W₂² between
// them, and compares with the truth.
//
// It holds the registries of [Kind], [Family], [Estimator], [Axis] and [Column], which its
// subpackages fill from init functions. A [Trial] is plain data, and its results depend on nothing
// else. Planning trials, running them in parallel and storing them is left to the caller.
package experiments

import (
	"cmp"
	"math"
	"slices"

	"github.com/w2lab/w2lab/internal/table"
	"github.com/w2lab/w2lab/pkg/ot"
)

// What errors can be measured against, if not W₂².
const (
	Population = "population"  // the same estimator on the laws themselves
	HeatKernel = "heat_kernel" // the same estimator on the same grid, with the heat kernel's cost
)

// A Trial is one pair of laws, one size, one realization and one λ. Its JSON identifies its results.
type Trial struct {
	Kind     string   `json:"kind"`
	Measures Measures `json:"measures"`

	// Size is the value of the kind's SizeKey. 0 stands for the laws themselves: the estimates are then closed forms.
	Size        int    `json:"size"`
	SizeNu      int    `json:"size_nu,omitempty"` // the points of ν, if they are not Size
	Seed        uint64 `json:"seed,omitempty"`
	Realization int    `json:"realization,omitempty"`

	// Estimators is one name, or several of one Traits.Batch.
	Estimators []string `json:"estimators"`
	Command    *Command `json:"command,omitempty"`   // the estimator's definition, if the spec declares it
	Lambda     float64  `json:"lambda,omitempty"`    // 0: chosen from the measures, or not used
	Tolerance  float64  `json:"tolerance,omitempty"` // 0: the solver's default
	Reference  string   `json:"reference,omitempty"` // what the errors are measured against
	Keep       []string `json:"keep,omitempty"`      // names of the kind's Extras
	Timed      bool     `json:"timed,omitempty"`     // solve each estimator alone and from cold
}

// A Row is the outcome of one estimator.
type Row struct {
	Estimator string             `json:"estimator"`
	Lambda    float64            `json:"lambda"` // as used; 0 for an estimator without one
	Values    map[string]float64 `json:"values"` // by column; finite, and absent where a column does not apply
	Curves    []Curve            `json:"curves,omitempty"`
	Seconds   float64            `json:"seconds"` // in the solver: for this estimator if Timed, else for the whole trial
}

// A Curve is a named list of points.
type Curve struct {
	Name  string    `json:"name"`
	X     []float64 `json:"x"`
	Value []float64 `json:"value"`
}

// GetKind returns the kind of a trial. All methods below need a trial that passes [Trial.Validate].
func (t Trial) GetKind() *Kind {
	kind, _ := GetKind(t.Kind)
	return kind
}

// GetEstimator returns the trial's command or the registered estimator of the given name.
func (t Trial) GetEstimator(name string) (Estimator, bool) {
	if t.Command != nil && t.Command.Name == name && newCommandEstimator != nil {
		return newCommandEstimator(*t.Command), true
	}
	return GetEstimator(name)
}

// GetTraits returns those of one of the trial's estimators. Their Name is empty if there is no such estimator.
func (t Trial) GetTraits(name string) Traits {
	if t.Command != nil && t.Command.Name == name {
		return t.Command.GetTraits()
	}
	if e, ok := GetEstimator(name); ok {
		return e.GetTraits()
	}
	return Traits{}
}

// GetSampleSizes returns the sizes of μ and ν, in the unit of Size.
func (t Trial) GetSampleSizes() [2]int { return [2]int{t.Size, cmp.Or(t.SizeNu, t.Size)} }

// GetExtras returns the kept extras that apply to one of the given estimators.
func (t Trial) GetExtras(estimators ...string) (extras []Extra) {
	for _, extra := range t.GetKind().Extras {
		applies := func(name string) bool { return extra.AppliesTo == nil || extra.AppliesTo(t.GetTraits(name)) }
		if slices.Contains(t.Keep, extra.Name) && slices.ContainsFunc(estimators, applies) {
			extras = append(extras, extra)
		}
	}
	return extras
}

// GetColumns returns the result columns that the trial adds to a table, in their order.
func (t Trial) GetColumns() []string {
	names := t.GetKind().GetColumns(t)
	for _, name := range t.Estimators {
		names = append(names, t.GetTraits(name).Columns...)
	}
	for _, extra := range t.GetKind().Extras {
		if slices.Contains(t.Keep, extra.Name) {
			names = append(names, extra.Columns...)
		}
	}
	return names
}

// GetCurves returns the names of the curves that each of the trial's rows has.
func (t Trial) GetCurves() (names []string) {
	for _, extra := range t.GetExtras(t.Estimators...) {
		names = append(names, extra.Curves...)
	}
	return names
}

// GetCurvePointCount bounds the points of the curves of all the trial's rows.
func (t Trial) GetCurvePointCount() (count int) {
	for _, extra := range t.GetExtras(t.Estimators...) {
		if extra.CountPoints != nil {
			count += len(t.Estimators) * extra.CountPoints(t)
		}
	}
	return count
}

// The model of a trial's time, fitted to the shipped specs to within a factor of about 3.
const (
	overheadSeconds   = 1e-4
	defaultSweepCount = 25  // of exact transport, and at an automatic λ
	minSweepCount     = 3   // of one solve at a large λ
	sweepsAtUnitScale = 0.7 // further sweeps of one solve, times √λ
	maxExtraSweeps    = 30  // with acceleration, however small λ is
)

// EstimateSeconds is a rough guess of the trial's time on one core.
func (t Trial) EstimateSeconds() float64 {
	sweepCount := cmp.Or(t.GetTraits(t.Estimators[0]).SweepCount, defaultSweepCount)
	if t.Lambda > 0 {
		sweepCount = float64(1+len(t.Estimators)) * (minSweepCount + min(sweepsAtUnitScale/math.Sqrt(t.Lambda), maxExtraSweeps))
	}
	return overheadSeconds + sweepCount*t.GetKind().EstimateSweepSeconds(t)
}

// EstimateMemory bounds the bytes that the trial needs while it runs.
func (t Trial) EstimateMemory() int64 {
	sizes := t.GetKind().GetSizes(t)
	pointCount := sizes[table.Size]
	return ot.Memory(int(pointCount), int(cmp.Or(sizes[table.SizeNu], pointCount)), t.Measures.GetDimension()) + t.GetKind().EstimateMemory(t)
}

// GetCostScale returns the size of a typical cost between the two laws, without their shift.
func (t Trial) GetCostScale() float64 { return t.GetKind().GetCostScale(t) }

// GetCovariances returns the covariances of μ and ν, given or drawn, or nil if they are not known.
func (t Trial) GetCovariances() (mu, nu [][]float64) {
	if get := t.GetKind().GetCovariances; get != nil {
		return get(t)
	}
	return nil, nil
}
