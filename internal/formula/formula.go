// Package formula compiles arithmetic on named numbers, such as "0.1 * n^(-1/(d+4))", to closures.
package formula

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
)

// MaxLength is the limit on a formula's bytes. It bounds the recursion depth of the parser.
const MaxLength = 10_000

// A Formula is a compiled expression, safe for concurrent use. The zero Formula stands for an absent one.
type Formula struct {
	text      string
	variables []string
	evaluate  evaluator
}

var (
	// asciiReplacer maps the symbols of a formula pasted from a paper to ASCII.
	asciiReplacer = strings.NewReplacer("−", "-", "·", "*", "×", "*", "λ", "lambda", "β", "beta", "π", "pi")
	// commentPattern matches what the expression parser would drop as a comment.
	commentPattern = regexp.MustCompile(`//.*|/\*(?s:.*?)(\*/|$)`)
)

// Parse compiles a formula. Its variables are looked up when it is evaluated.
func Parse(text string) (Formula, error) {
	if len(text) > MaxLength {
		return Formula{}, fmt.Errorf("the formula has %d bytes, and the limit is %d", len(text), MaxLength)
	}
	if comment := commentPattern.FindString(asciiReplacer.Replace(text)); comment != "" {
		return Formula{}, fmt.Errorf("cannot read the formula %q: %s is not an operator; write a/b, or floor(a/b) for floor division", text, comment[:2])
	}
	return ParseWithComments(text)
}

// ParseWithComments is [Parse], but skips // and /* */ comments, as results of format 1 were computed.
func ParseWithComments(text string) (Formula, error) {
	tree, err := parser.Parse(asciiReplacer.Replace(text))
	if syntaxError, ok := errors.AsType[*file.Error](err); ok {
		err = errors.New(syntaxError.Message)
	}
	var c compiler
	var evaluate evaluator
	if err == nil {
		evaluate = c.compileNode(tree.Node, numberType)
		err = c.err
	}
	if err != nil {
		return Formula{}, fmt.Errorf("cannot read the formula %q: %w; write it like \"0.1 * n^(-1/(d+4))\"", text, err)
	}
	return Formula{strings.TrimSpace(text), c.variables, evaluate}, nil
}

// RemoveComments returns the text without what [ParseWithComments] skips.
func RemoveComments(text string) string {
	return strings.TrimSpace(commentPattern.ReplaceAllString(text, " "))
}

// Evaluate returns the formula's value. A missing variable, or a result that is not finite, is an error.
func (f Formula) Evaluate(values map[string]float64) (float64, error) {
	if f.IsZero() {
		return 0, errors.New("the formula is empty")
	}
	arguments := make([]float64, len(f.variables))
	for i, name := range f.variables {
		value, ok := values[name]
		if !ok {
			return 0, f.newVariableError(name, slices.Sorted(maps.Keys(values)))
		}
		arguments[i] = value
	}
	if result := f.evaluate(arguments); !math.IsNaN(result) && !math.IsInf(result, 0) {
		return result, nil
	}
	var assignments []string
	for i, name := range f.variables {
		assignments = append(assignments, fmt.Sprintf(" at %s = %v", name, arguments[i]))
	}
	return 0, fmt.Errorf("the formula %q has no finite value%s", f, strings.Join(assignments, ","))
}

// Bind returns the formula as a function of a slice with a value for each of the names. The
// function may return NaN or ±Inf. A variable that is not among the names is an error.
func (f Formula) Bind(names []string) (func(values []float64) float64, error) {
	if f.IsZero() {
		return nil, errors.New("the formula is empty")
	}
	indices, isInOrder := make([]int, len(f.variables)), true
	for i, name := range f.variables {
		indices[i] = slices.Index(names, name)
		if indices[i] < 0 {
			return nil, f.newVariableError(name, names)
		}
		isInOrder = isInOrder && indices[i] == i
	}
	if isInOrder {
		return f.evaluate, nil
	}
	return func(values []float64) float64 {
		arguments := make([]float64, len(indices))
		for i, index := range indices {
			arguments[i] = values[index]
		}
		return f.evaluate(arguments)
	}, nil
}

func (f Formula) newVariableError(name string, known []string) error {
	if len(known) == 0 {
		return fmt.Errorf("the formula %q uses %s, but must be a constant here", f, name)
	}
	return fmt.Errorf("the formula %q uses %s, which is not defined here; choose from %s", f, name, strings.Join(known, ", "))
}

// GetVariables returns the names that the formula needs, in order of appearance.
func (f Formula) GetVariables() []string { return f.variables }

// IsZero reports whether the formula is absent.
func (f Formula) IsZero() bool { return f.evaluate == nil }

// String returns the formula as it was written.
func (f Formula) String() string { return f.text }

// MarshalJSON writes the formula as a string. Tag a Formula with omitzero.
func (f Formula) MarshalJSON() ([]byte, error) { return json.Marshal(f.text) }
