package runner

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/store"
	"github.com/w2lab/w2lab/internal/table"
	"github.com/w2lab/w2lab/pkg/ot"
)

// RecomputeTrials computes a random fraction of the trials without the cache, and compares them with
// the stored tables: exactly if this process has the provenance of every stored trial, and otherwise
// within the solver's tolerance, as for outside estimators. It also checks that the summary follows from the trials. It returns
// the number of trials that it computed, and a line for each mismatch.
func (s *StoredRun) RecomputeTrials(ctx context.Context, fraction float64, options Options) (trialCount int, mismatches []string, err error) {
	mismatches = s.compareSummary()
	w, err := PlanWork(&s.Run, options)
	if err != nil {
		return 0, nil, err
	}
	indices := rand.Perm(len(w.jobs))[:int(math.Ceil(fraction*float64(len(w.jobs))))]
	slices.Sort(indices)
	for position, index := range indices {
		w.jobs[position] = w.jobs[index]
	}
	w.jobs, w.isPartial = w.jobs[:len(indices)], true
	if s.Metadata.Code != store.GetProvenance().Code {
		s.pinAutomaticLambdas(w)
	}
	if err := w.ComputeTrials(ctx); err != nil {
		return 0, nil, err
	}
	isExact := s.Metadata.IsBitReproducible()
	for firstRow, j := range w.iterateRows() {
		for offset, recomputed := range j.rows {
			for _, column := range append([]string{table.Lambda}, s.Spec.Plan.Results...) {
				stored, expected := s.Results.Trials.At(firstRow+offset, column), getResult(recomputed, column)
				if !stored.Equal(expected) && (isExact && j.cell.Command == nil || !j.isWithinTolerance(ctx, offset, column, stored)) {
					mismatches = append(mismatches, fmt.Sprintf("%s line %d: %s is %v, recomputed as %v", store.TrialsFile, firstRow+offset+2, column, stored, expected))
				}
			}
		}
	}
	return len(indices), append(mismatches, compareCurves(s.Results.Curves, w.BuildTables().Curves, isExact)...), ctx.Err()
}

// iterateRows yields the job of each trial of the tables, with the index of its first row.
func (w *Work) iterateRows() iter.Seq2[int, *job] {
	return func(yield func(int, *job) bool) {
		firstRow := 0
		for _, j := range slices.Concat(w.jobsByCell...) {
			if !yield(firstRow, j) {
				return
			}
			firstRow += len(j.cell.Estimators)
		}
	}
}

// pinAutomaticLambdas makes the jobs use the stored λ where it was automatic, since another version
// of the code may have had another rule.
func (s *StoredRun) pinAutomaticLambdas(w *Work) {
	for firstRow, j := range w.iterateRows() {
		if lambda := s.Results.Trials.At(firstRow, table.Lambda).Number; lambda > 0 && s.Results.Trials.At(firstRow, table.LambdaRule).Text == table.Auto {
			j.lambda = lambda
		}
	}
}

func (s *StoredRun) compareSummary() (mismatches []string) {
	const relativeTolerance, absoluteTolerance = 1e-9, 1e-14 // round-off of a mean and a standard deviation
	summary := table.Summarize(s.Results.Trials)
	for row, values := range summary.Rows {
		for index, expected := range values {
			column := summary.Columns[index]
			if stored := s.Results.Summary.At(row, column); !isClose(stored, expected, relativeTolerance*math.Abs(expected.Number)+absoluteTolerance) {
				mismatches = append(mismatches, fmt.Sprintf("%s line %d: %s is %v, but the trials give %v", store.SummaryFile, row+2, column, stored, expected))
			}
		}
	}
	return mismatches
}

// compareCurves checks that each recomputed curve is stored with its number of points and, if isExact, its values.
func compareCurves(stored, recomputed *table.Table, isExact bool) (mismatches []string) {
	keyColumns := append(recomputed.Settings(), table.Realization)
	storedCurves := map[string]*table.Table{}
	for _, curve := range stored.Groups(keyColumns...) {
		storedCurves[curve.Keys(keyColumns...)(0)] = curve
	}
	for _, curve := range recomputed.Groups(keyColumns...) {
		actual := cmp.Or(storedCurves[curve.Keys(keyColumns...)(0)], &table.Table{})
		var settings []string
		for _, column := range keyColumns {
			settings = append(settings, fmt.Sprintf("%s = %v", column, curve.At(0, column)))
		}
		location := store.CurvesFile + ": " + strings.Join(settings, ", ")
		if actual.Len() != curve.Len() {
			mismatches = append(mismatches, fmt.Sprintf("%s has %d points, expected %d", location, actual.Len(), curve.Len()))
		} else if isExact && !slices.EqualFunc(actual.Rows, curve.Rows, func(a, b []table.Value) bool { return slices.EqualFunc(a, b, table.Value.Equal) }) {
			mismatches = append(mismatches, location+" differs from the recomputed curve")
		}
	}
	return mismatches
}

func getResult(row experiments.Row, column string) table.Value {
	if x, ok := row.Values[column]; ok {
		return table.Number(x)
	} else if column == table.Lambda {
		return table.Number(row.Lambda)
	}
	return table.Text("")
}

func isClose(a, b table.Value, tolerance float64) bool {
	return a.Equal(b) || math.Abs(a.Number-b.Number) <= tolerance
}

// The differences that are accepted between machines; docs/checking.md explains them.
const (
	// valueShare of the tolerance times the cost scale: each of two machines is accurate to a tenth of that.
	valueShare = 0.2
	// valueRoundoff, relative to the cost scale, applies at the smallest tolerances.
	valueRoundoff = 1e-11
	// columnRoundoff, relative to the result itself, covers columns that are not on the cost scale.
	columnRoundoff = 1e-6
	// potentialFactor is how much less accurate the potentials are than the value.
	potentialFactor = 20
	// sensitivityFactor multiplies the change of a result under another tolerance.
	sensitivityFactor = 10
	// maxProbeTolerance keeps the looser of these tolerances below the limit of 1.
	maxProbeTolerance = 0.5
)

// probeFactors multiply the tolerance, to measure a result's sensitivity to it.
var probeFactors = []float64{30, 1e-4}

// isWithinTolerance reports whether another CPU could have computed a stored result of the job's row rowIndex.
func (j *job) isWithinTolerance(ctx context.Context, rowIndex int, column string, stored table.Value) bool {
	row, trial := j.rows[rowIndex], j.getTrial()
	expected, estimate := getResult(row, column), math.Abs(row.Values[experiments.EstimateColumn])
	tolerance := cmp.Or(trial.Tolerance, ot.DefaultTolerance)
	allowed := max(valueShare*tolerance, valueRoundoff) * (trial.GetCostScale() + estimate)
	definition, _ := experiments.GetColumn(column) // lambda is compared as a value
	switch definition.Comparison {
	case experiments.CompareNever:
		return true
	case experiments.CompareAsValue:
		return isClose(stored, expected, allowed+columnRoundoff*math.Abs(expected.Number))
	case experiments.CompareAsDistance:
		return isClose(stored, expected, math.Sqrt(estimate+allowed)-math.Sqrt(max(estimate-allowed, 0)))
	}
	traits := trial.GetTraits(row.Estimator)
	if !traits.HasUniquePotentials || isClose(stored, expected, potentialFactor*allowed) {
		return true
	}
	// Where λ is far below the spacing of the points, the marginal error hardly constrains the
	// potentials. The result's sensitivity to the tolerance then bounds the difference.
	return traits.UsesTolerance && slices.ContainsFunc(probeFactors, func(factor float64) bool {
		trial.Tolerance = min(max(factor*tolerance, ot.MinTolerance), maxProbeTolerance)
		rows, err := experiments.Run(ctx, trial, 0)
		return err == nil && isClose(stored, expected, sensitivityFactor*math.Abs(getResult(rows[rowIndex], column).Number-expected.Number))
	})
}
