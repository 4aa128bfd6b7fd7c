// Package plan expands the axes of a spec's sweeps to cells, and assembles their rows to tables.
package plan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/table"
)

// MaxTrials is the limit on the trials of a plan.
const MaxTrials = 5_000_000

// A Plan is what a spec asks to compute, in the order of the tables.
type Plan struct {
	Settings []string // the columns before the estimator
	Results  []string // the columns after the realization
	Cells    []Cell
}

// A Cell is a trial with all its realizations, which count from 1. No two cells of a plan have the
// same Values and Estimators, so the tables keep all cells apart.
type Cell struct {
	experiments.Trial
	SweepIndex   int
	Realizations int
	Values       []table.Value // of the plan's Settings
}

// GetColumns returns those of trials.csv.
func (p *Plan) GetColumns() []string {
	return slices.Concat(p.Settings, []string{table.Estimator, table.Realization}, p.Results)
}

// GetDefaultQuantities returns the results to show where a spec names none: the errors, or without a truth the estimate.
func (p *Plan) GetDefaultQuantities() []string {
	quantities := slices.DeleteFunc([]string{experiments.PotentialErrorColumn, experiments.CostErrorColumn},
		func(column string) bool { return !slices.Contains(p.Results, column) })
	if len(quantities) == 0 {
		return []string{experiments.EstimateColumn}
	}
	return quantities
}

// Describe returns the settings of a cell for a message.
func (p *Plan) Describe(c Cell) string {
	var text strings.Builder
	fmt.Fprintf(&text, "sweep %q", c.Values[0])
	kind := c.GetKind()
	for k, value := range c.Values {
		name := p.Settings[k]
		isRedundant := name != table.Size && name != kind.SizeKey && slices.Contains(kind.SizeAxes, name)
		if k > 0 && !value.Empty() && !isRedundant && (name != table.Lambda || value.Number > 0) {
			fmt.Fprintf(&text, ", %s = %v", name, value)
		}
	}
	fmt.Fprintf(&text, ", estimators %v", c.Estimators)
	return text.String()
}

// HasSameCells reports whether two plans compute the same trials under the same settings.
func (p *Plan) HasSameCells(other *Plan) bool {
	return slices.EqualFunc(p.Cells, other.Cells, func(a, b Cell) bool {
		a.Command, b.Command = getInvocation(a.Command), getInvocation(b.Command)
		return a.Realizations == b.Realizations && slices.EqualFunc(a.Values, b.Values, table.Value.Equal) &&
			bytes.Equal(getIdentity(a.Trial), getIdentity(b.Trial))
	})
}

// getInvocation returns a command without the settings that cannot change its results.
func getInvocation(command *experiments.Command) *experiments.Command {
	if command == nil {
		return nil
	}
	return &experiments.Command{Name: command.Name, Command: command.Command, UsesLambda: command.UsesLambda}
}

// getIdentity returns the JSON of a trial or of one of its settings.
func getIdentity(value any) []byte {
	identity, _ := json.Marshal(value) // plain, finite data
	return identity
}

// Covariances are those of μ and ν in one pair of laws.
type Covariances struct {
	D    int         `json:"d"`
	Seed *uint64     `json:"seed,omitempty"` // if the plan has several
	Mu   [][]float64 `json:"mu"`
	Nu   [][]float64 `json:"nu"`
}

// GetCovariances returns the distinct covariances of the plan's laws. It draws the random ones.
func (p *Plan) GetCovariances() (all []Covariances) {
	seenLaws, seenCovariances := map[string]bool{}, map[string]bool{}
	for _, c := range p.Cells {
		if !addToSet(seenLaws, string(getIdentity([]any{c.Seed, c.Measures}))) {
			continue
		}
		pair := Covariances{D: c.Measures.GetDimension()}
		if slices.Contains(p.Settings, table.Seed) {
			pair.Seed = new(c.Seed)
		}
		pair.Mu, pair.Nu = c.GetCovariances()
		if pair.Mu != nil && addToSet(seenCovariances, string(getIdentity(pair))) {
			all = append(all, pair)
		}
	}
	return all
}

// addToSet adds a key, and reports whether it is new.
func addToSet[K comparable](set map[K]bool, key K) bool {
	isNew := !set[key]
	set[key] = true
	return isNew
}

// RemoveDuplicates keeps the first occurrence of each value, in place.
func RemoveDuplicates[S ~[]V, V comparable](list S) S {
	return removeDuplicatesBy(list, func(value V) V { return value })
}

func removeDuplicatesBy[S ~[]V, V any, K comparable](list S, getKey func(V) K) S {
	seen := map[K]bool{}
	return slices.DeleteFunc(list, func(value V) bool { return !addToSet(seen, getKey(value)) })
}
