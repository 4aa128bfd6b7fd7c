// Package claim decides a spec's claims from its tables. Each type of claim is one file that calls [RegisterType].
package claim

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/w2lab/w2lab/internal/formula"
	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/table"
)

// A Definition is one claim of a spec: a pointer to a struct that embeds [spec.ClaimKeys].
type Definition interface {
	spec.ClaimDefinition
	// SelectSeries returns the series that get a verdict each, from [Input.SelectRows].
	SelectSeries(input Input) ([]table.Series, error)
	// DecideSeries sets the verdict, Claimed, Found, Summary, Slack and the numbers of its type.
	DecideSeries(input Input, series table.Series) (Verdict, error)
}

// RegisterType adds the type of the claims that have one of the marker keys. Call it from an init function.
func RegisterType(name string, newDefinition func() Definition, markerKeys ...string) {
	spec.RegisterClaimType(spec.ClaimType{Name: name, MarkerKeys: markerKeys, New: func() spec.ClaimDefinition { return newDefinition() }})
}

// An Input is what a claim is decided from.
type Input struct {
	Spec    *spec.Spec
	Results table.Results
}

// SelectRows returns the rows of the view with x in its range, and a column for y. They are rows of the
// summary if y or one of the formulas uses a column that only the summary has.
func (input Input) SelectRows(view spec.View, formulas ...formula.Formula) (*table.Table, error) {
	rows, err := view.Table(input.Results, formulas...)
	if err != nil {
		return nil, err
	}
	if err := rows.RequireColumns("x", view.X); err != nil {
		return nil, err
	}
	if view.From == 0 && view.To == 0 {
		return rows, nil
	}
	key, x := "from", rows.Numbers(view.X)
	if view.From == 0 {
		key = "to"
	}
	if !input.Spec.IsStored && !slices.ContainsFunc(x, func(value float64) bool { return !math.IsNaN(value) }) {
		return nil, keyerror.Errorf(key, "%s has no effect, since no selected row has a number in the column %s; set x, or leave it out", key, view.X)
	}
	if rows = rows.Filter(func(row int) bool { return view.InRange(x[row]) }); rows.Len() == 0 {
		return nil, keyerror.Errorf(key, "no row has %s in this range; widen it", view.X)
	}
	return rows, nil
}

// getGrouping returns the selection for rows that [Input.SelectRows] has filtered already.
func getGrouping(selection table.Selection, rows *table.Table) table.Selection {
	selection.Estimator, selection.Where = nil, nil
	sweeps := rows.Groups(table.Sweep)
	selection.Sweep = slices.DeleteFunc(slices.Clone(selection.Sweep), func(name string) bool {
		return !slices.ContainsFunc(sweeps, func(group *table.Table) bool {
			return strings.EqualFold(group.At(0, table.Sweep).Text, name)
		})
	})
	return selection
}

// Check decides all claims of a spec. An error is an invalid claim, with its line.
func Check(s *spec.Spec, results table.Results) (verdicts []Verdict, err error) {
	for index, c := range s.Claims {
		decided, err := decideClaim(c, Input{s, results})
		if err != nil {
			return nil, s.WrapWithLocation("claim", index, err)
		}
		for _, v := range decided {
			v.Spec, v.Name, v.Kind, v.Expect, v.Note = s.Name, c.Name, c.TypeName, c.Expect, c.Note
			v.Statement, v.Source = cmp.Or(c.Statement, getDefaultStatement(c.Name)), cmp.Or(c.Source, OwnSource)
			verdicts = append(verdicts, v)
		}
	}
	return verdicts, nil
}

// getDefaultStatement returns the name up to its first comma or colon.
func getDefaultStatement(name string) string {
	if index := strings.IndexAny(name, ",:"); index > 0 {
		return name[:index]
	}
	return name
}

func decideClaim(c spec.Claim, input Input) (verdicts []Verdict, err error) {
	definition := c.Definition.(Definition)
	all, err := definition.SelectSeries(input)
	if err != nil {
		return nil, err
	}
	for _, group := range table.GroupBySeed(all) {
		var seedVerdicts []Verdict
		for _, series := range group {
			v, err := definition.DecideSeries(input, series)
			if err != nil {
				return nil, err
			}
			v.describeSeries(series, c.Selection, c.X, c.Y)
			seedVerdicts = append(seedVerdicts, v)
		}
		if slices.Contains(c.By, table.Seed) {
			verdicts = append(verdicts, labelSeeds(seedVerdicts, group)...)
		} else {
			verdicts = append(verdicts, combineSeeds(seedVerdicts, group))
		}
	}
	return verdicts, nil
}
