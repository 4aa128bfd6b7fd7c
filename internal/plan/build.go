package plan

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/table"
	"github.com/w2lab/w2lab/pkg/ot"
)

// Input is the part of a spec that says what to compute, with its defaults filled in.
type Input struct {
	Kind         *experiments.Kind
	Seeds        Seeds
	Realizations int
	Measures     MeasureLists
	Sweeps       []Sweep
	Commands     map[string]*experiments.Command // by name
	Files        experiments.Files
	IsStored     bool // skip Kind.ValidateNew
}

// A SweepError is an invalid sweep. Err may be a *keyerror.Error of the sweep or of its measures.
type SweepError struct {
	Index int
	Err   error
}

func (e *SweepError) Error() string { return e.Err.Error() }
func (e *SweepError) Unwrap() error { return e.Err }

type builder struct {
	Input
	keys []experiments.Key
	plan *Plan
}

// Build returns the plan, or a *SweepError. It takes time linear in the number of cells.
func Build(input Input) (*Plan, error) {
	b := &builder{Input: input, keys: input.Kind.GetKeys(), plan: &Plan{}}
	b.plan.Settings = b.chooseSettings()
	trialCount := 0.0
	for index, w := range b.Sweeps {
		trialCount += b.countTrials(w)
		if trialCount > MaxTrials {
			return nil, &SweepError{index, fmt.Errorf("the spec has about %.2g trials, and the limit is %d; split it, or lower the realizations", trialCount, MaxTrials)}
		}
	}
	for index := range b.Sweeps {
		if err := b.addSweep(index); err != nil {
			return nil, &SweepError{index, err}
		}
	}
	return b.plan, nil
}

// getValues returns a key's values in a sweep: its own, else those of the spec, else the default.
func (b *builder) getValues(w Sweep, key experiments.Key) []any {
	for _, lists := range []MeasureLists{w.Measures, b.Measures} {
		if list, ok := lists[key.Name]; ok {
			return list.Values
		}
	}
	return []any{key.Default}
}

func (b *builder) getRealizations(w Sweep) int {
	switch {
	case !w.IsRepeated(b.Kind):
		return 1
	case w.Realizations != nil:
		return *w.Realizations
	}
	return b.Realizations
}

// countTrials bounds the trials of a sweep from above.
func (b *builder) countTrials(w Sweep) float64 {
	withLambda, withoutLambda := b.groupEstimators(w)
	count := 1.0
	for _, factor := range []int{len(b.Seeds), b.getRealizations(w), len(w.GetSizes()), max(len(w.NNu), 1), len(w.Lambda)*len(withLambda) + len(withoutLambda)} {
		count *= float64(factor)
	}
	for _, key := range b.keys {
		count *= float64(len(b.getValues(w, key)))
	}
	return count
}

// groupEstimators returns the estimators of each trial, split by whether they have a λ.
func (b *builder) groupEstimators(w Sweep) (withLambda, withoutLambda [][]string) {
	batchIndices := map[string]int{}
	for _, name := range w.Estimators {
		traits := experiments.Trial{Command: b.Commands[name]}.GetTraits(name)
		groups := &withoutLambda
		if traits.UsesLambda {
			groups = &withLambda
		}
		index, ok := batchIndices[traits.Batch]
		if !ok || traits.Batch == "" {
			index = len(*groups)
			batchIndices[traits.Batch] = index
			*groups = append(*groups, nil)
		}
		(*groups)[index] = append((*groups)[index], name)
	}
	return withLambda, withoutLambda
}

// expandMeasures returns every combination of the values of the keys that apply.
func (b *builder) expandMeasures(w Sweep) ([]experiments.Measures, error) {
	all := []experiments.Measures{{}}
	for _, key := range b.keys {
		values := b.getValues(w, key)
		if values[0] == nil && key.Example != "" {
			return nil, keyerror.Errorf(key.Name, "the spec has no %s; add a line [measures] and under it %[1]s = %s", key.Name, key.Example)
		}
		if values[0] == nil {
			continue
		}
		expanded := make([]experiments.Measures, 0, len(all)*len(values))
		for _, m := range all {
			if key.AppliesTo != nil && !key.AppliesTo(m) {
				expanded = append(expanded, m)
				continue
			}
			for i, value := range values {
				if i > 0 {
					m = maps.Clone(m)
				}
				m[key.Name] = value
				expanded = append(expanded, m)
			}
		}
		all = expanded
	}
	for i := 0; i < len(all) && b.Kind.Resolve != nil; i++ {
		var err error
		if all[i], err = b.Kind.Resolve(all[i], b.Files); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// A cursor is the cell that the nested loops over a sweep's axes are at.
type cursor struct {
	cell                      Cell
	sweep                     Sweep
	withLambda, withoutLambda [][]string
	settings                  map[string]table.Value // by axis
}

func (b *builder) addSweep(index int) error {
	w := b.Sweeps[index]
	allMeasures, err := b.expandMeasures(w)
	if err != nil {
		return err
	}
	c := &cursor{sweep: w, settings: map[string]table.Value{table.Sweep: table.Text(w.Name)}}
	c.withLambda, c.withoutLambda = b.groupEstimators(w)
	c.cell = Cell{Trial: experiments.Trial{Kind: b.Kind.Name, Keep: w.Keep, Timed: w.Timed}, SweepIndex: index, Realizations: b.getRealizations(w)}
	if w.Reference != DefaultReference {
		c.cell.Reference = w.Reference
	}
	if w.Tolerance != nil {
		c.cell.Tolerance = *w.Tolerance
	}
	for _, seed := range b.Seeds {
		c.settings[table.Seed] = table.Number(float64(seed))
		if b.Kind.IsRandom {
			c.cell.Seed = seed
		}
		for _, m := range allMeasures {
			if err := b.addMeasures(c, m); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *builder) addMeasures(c *cursor, m experiments.Measures) error {
	c.cell.Measures = m
	c.settings[table.Dimension] = table.Number(float64(m.GetDimension()))
	for _, key := range b.keys {
		if key.Axis != "" {
			c.settings[key.Axis] = key.GetCell(m[key.Name])
		}
		if slices.Contains(b.plan.Settings, key.DetailAxis) {
			c.settings[key.DetailAxis] = table.Text(string(getIdentity(m[key.Name])))
		}
	}
	sizeRules := c.sweep.NNu
	if sizeRules == nil {
		sizeRules = SizeRules{{}} // evaluates to 0, the size of μ
	}
	for _, size := range c.sweep.GetSizes() {
		for _, rule := range sizeRules {
			if err := b.setSizes(c, size, rule); err != nil {
				return err
			}
			if err := b.addEstimators(c); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *builder) setSizes(c *cursor, size int, rule Rule) error {
	c.cell.Size, c.cell.SizeNu = size, 0
	c.settings[table.SizeNuRule] = table.Text(rule.Formula.String())
	variables := b.getVariables(c)
	delete(variables, table.SizeNu)
	sizeNu, err := rule.evaluateRule(variables)
	if sizeNu = math.Round(sizeNu); err == nil && !rule.Formula.IsZero() && (sizeNu < 1 || sizeNu > ot.MaxPoints) {
		err = fmt.Errorf("the formula %q gives n_nu = %g at n = %d; it must lie between 1 and %d", rule.Formula, sizeNu, size, ot.MaxPoints)
	}
	if err == nil && int(sizeNu) != size {
		c.cell.SizeNu = int(sizeNu)
	}
	return keyerror.Wrap(table.SizeNu, err)
}

// getVariables returns the numeric settings that precede λ.
func (b *builder) getVariables(c *cursor) map[string]float64 {
	variables := b.Kind.GetSizes(c.cell.Trial)
	for name, value := range c.settings {
		if !math.IsNaN(value.Number) {
			variables[name] = value.Number
		}
	}
	return variables
}

func (b *builder) addEstimators(c *cursor) error {
	variables := b.getVariables(c)
	for i := 0; i < len(c.sweep.Lambda) && len(c.withLambda) > 0; i++ {
		rule := c.sweep.Lambda[i]
		lambda, err := rule.evaluateRule(variables)
		if err != nil {
			return keyerror.Wrap(table.Lambda, err)
		}
		if !rule.Formula.IsZero() {
			if lambda <= 0 {
				return keyerror.Errorf(table.Lambda, "the formula %q gives λ = %g at n = %g; λ must be greater than 0", rule.Formula, lambda, variables[table.Size])
			}
			lambda = roundToEightDigits(lambda)
		}
		if err := b.addCells(c, c.withLambda, variables, lambda, rule.GetText()); err != nil {
			return err
		}
	}
	return b.addCells(c, c.withoutLambda, variables, 0, "")
}

// addCells adds a cell for each group of estimators.
func (b *builder) addCells(c *cursor, groups [][]string, variables map[string]float64, lambda float64, ruleText string) error {
	values := make([]table.Value, len(b.plan.Settings))
	for i, name := range b.plan.Settings {
		number, isNumber := variables[name]
		switch {
		case name == table.Lambda:
			values[i] = table.Number(lambda)
		case name == table.LambdaRule:
			values[i] = table.Text(ruleText)
		case isNumber:
			values[i] = table.Number(number)
		default:
			values[i] = table.Text(c.settings[name].Text)
		}
	}
	for _, names := range groups {
		cell := c.cell
		cell.Estimators, cell.Command, cell.Lambda, cell.Values = names, b.Commands[names[0]], lambda, values
		err := cell.Validate()
		if !b.IsStored && b.Kind.ValidateNew != nil {
			err = cmp.Or(err, b.Kind.ValidateNew(cell.Trial))
		}
		if err != nil {
			return err
		}
		b.plan.Cells = append(b.plan.Cells, cell)
		for _, column := range cell.GetColumns() {
			if !slices.Contains(b.plan.Results, column) {
				b.plan.Results = append(b.plan.Results, column)
			}
		}
	}
	return nil
}
