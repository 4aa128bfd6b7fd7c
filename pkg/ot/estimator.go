package ot

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// An Estimator is a way to estimate W₂².
type Estimator int

// The estimators. The zero value is S.
const (
	S      Estimator = iota // the Sinkhorn divergence
	T                       // the entropic cost
	R                       // Richardson's extrapolation of S
	Plugin                  // exact transport between the two discrete measures
	// Calibrated estimates W₂² between the laws of two samples, with a 95% interval from Result.Low
	// to Result.High. It has no λ and no potentials. See [ValidateCalibrated] for where it applies.
	Calibrated
)

// A Term is one transport cost in an estimator's sum.
type Term struct {
	Coefficient  float64
	From, To     int     // 0 for μ, 1 for ν
	LambdaFactor float64 // the term's λ over the estimator's; 0 for exact transport
}

// An estimatorDefinition says how to compute an estimator.
type estimatorDefinition struct {
	name  string
	terms []Term
	// solve fills in a result of which only Estimator is set.
	solve func(p *problem, r *Result, terms []Term) error
}

// estimatorDefinitions is indexed by [Estimator]. It is set by init, since a solve may refer to it.
var estimatorDefinitions []estimatorDefinition

func init() {
	estimatorDefinitions = []estimatorDefinition{
		S:          {"S", getDivergenceTerms(1, 1), (*problem).solveEntropic},
		T:          {"T", []Term{{1, 0, 1, 1}}, (*problem).solveEntropic},
		R:          {"R", slices.Concat(getDivergenceTerms(2, 1), getDivergenceTerms(-1, math.Sqrt2)), (*problem).solveEntropic},
		Plugin:     {"plugin", []Term{{1, 0, 1, 0}}, (*problem).solvePlugin},
		Calibrated: {"calibrated", nil, (*problem).solveCalibrated},
	}
}

// getDivergenceTerms returns the terms of coefficient·S at lambdaFactor·λ.
func getDivergenceTerms(coefficient, lambdaFactor float64) []Term {
	return []Term{{coefficient, 0, 1, lambdaFactor}, {-coefficient / 2, 0, 0, lambdaFactor}, {-coefficient / 2, 1, 1, lambdaFactor}}
}

func (e Estimator) isDefined() bool { return e >= 0 && int(e) < len(estimatorDefinitions) }

// GetTerms returns the transport costs whose weighted sum is the estimator, or nil if it is no such sum.
func (e Estimator) GetTerms() []Term {
	if !e.isDefined() {
		return nil
	}
	return slices.Clone(estimatorDefinitions[e].terms)
}

func (e Estimator) String() string {
	if !e.isDefined() {
		return fmt.Sprintf("Estimator(%d)", int(e))
	}
	return estimatorDefinitions[e].name
}

// ParseEstimator returns the estimator with the given name, in any letter case.
func ParseEstimator(name string) (Estimator, error) {
	plain := strings.ReplaceAll(strings.TrimSpace(name), "-", "")
	var names []string
	for e, definition := range estimatorDefinitions {
		if strings.EqualFold(definition.name, plain) {
			return Estimator(e), nil
		}
		names = append(names, definition.name)
	}
	return 0, newInputError("there is no estimator %q; choose from %s", name, strings.Join(names, ", "))
}
