package table

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/suggest"
)

// MatchTolerance is the relative difference up to which a number in a spec equals a setting: seven digits.
const MatchTolerance = 5e-7

// A Selection says which rows a panel or a claim is about, and how they form series.
// The zero Selection takes all rows, and makes a series of each estimator, dimension and seed.
type Selection struct {
	Sweep     []string         `json:"sweep,omitempty"`
	Estimator []string         `json:"estimator,omitempty" oneof:"$estimator"`
	Where     map[string][]any `json:"where,omitempty"`   // for a column, the numbers or texts to keep
	By        []string         `json:"by,omitempty"`      // columns with a series for each value
	Best      string           `json:"best,omitempty"`    // a setting of which only the value with the least mean BestBy is kept
	BestBy    string           `json:"best_by,omitempty"` // a column; y if it is empty
}

// FilterRows returns the rows that Sweep, Estimator and Where accept; finding none is an error.
// Rows of an estimator without a λ pass any condition on it.
func (s Selection) FilterRows(t *Table) (*Table, error) {
	t, err := t.filterByValues(Sweep, Sweep, convertToAny(s.Sweep))
	if err != nil {
		return nil, err
	}
	if t, err = t.filterByValues(Estimator, Estimator, convertToAny(s.Estimator)); err != nil {
		return nil, err
	}
	for _, column := range slices.Sorted(maps.Keys(s.Where)) {
		if t, err = t.filterByValues("where."+column, column, s.Where[column]); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// RequireColumns returns an error at the key for the first of the columns that the table lacks.
func (t *Table) RequireColumns(key string, columns ...string) error {
	for _, column := range columns {
		if !t.Has(column) {
			return keyerror.Errorf(key, "the results have no column %q; %s", column, suggest.Hint(column, t.Columns))
		}
	}
	return nil
}

// RequireConstant returns an error that names the first of the columns to have several values.
func (t *Table) RequireConstant(columns ...string) error {
	if len(t.Groups(columns...)) <= 1 {
		return nil
	}
	for _, column := range columns {
		if len(t.Groups(column)) == 1 {
			continue
		}
		first := t.At(0, column)
		example := fmt.Sprintf("where = { %s = %s }", column, first)
		if column == Sweep {
			example = fmt.Sprintf("sweep = %q", first)
		} else if first.Text != "" {
			example = fmt.Sprintf("where = { %s = %q }", column, first)
		}
		return keyerror.Errorf("", "%s still varies (%s); choose one value with %s, or keep them apart with by = %q",
			column, t.formatDistinctValues(column), example, column)
	}
	return nil
}

// filterByValues keeps the rows with one of the accepted values in the column. Each value must occur.
func (t *Table) filterByValues(key, column string, accepted []any) (*Table, error) {
	if len(accepted) == 0 {
		return t, nil
	}
	if err := t.RequireColumns(key, column); err != nil {
		return nil, err
	}
	columnIndex, ruleIndex := t.Index(column), t.Index(LambdaRule)
	isFound := make([]bool, len(accepted))
	filtered := t.Filter(func(row int) bool {
		value := t.Rows[row][columnIndex]
		isKept := isAbsentLambda(column, value)
		for index, candidate := range accepted {
			if value.matches(candidate) || column == Lambda && cell(t.Rows[row], ruleIndex).matches(candidate) {
				isKept, isFound[index] = true, true
			}
		}
		return isKept
	})
	noRowHasLambda := column == Lambda && filtered.Len() == t.Len() && !slices.Contains(isFound, true)
	if index := slices.Index(isFound, false); index >= 0 && !noRowHasLambda {
		return nil, keyerror.Errorf(key, "no selected row has %s = %v; choose from %s", column, accepted[index], t.formatDistinctValues(column))
	}
	return filtered, nil
}

// isAbsentLambda reports whether the cell is the λ of an estimator that has none.
func isAbsentLambda(column string, value Value) bool { return column == Lambda && value.Number == 0 }

// matches compares texts in any letter case, and numbers to MatchTolerance.
func (v Value) matches(expected any) bool {
	switch number := expected.(type) {
	case float64:
		return math.Abs(v.Number-number) <= MatchTolerance*math.Abs(number)
	case int:
		return v.Number == float64(number)
	default:
		return strings.EqualFold(v.Text, fmt.Sprint(expected))
	}
}

// formatDistinctValues lists the values of a column for a message.
func (t *Table) formatDistinctValues(column string) string {
	const maxValueCount = 12
	var values []string
	for _, group := range t.Groups(column) {
		if len(values) == maxValueCount {
			return strings.Join(values, ", ") + ", …"
		}
		if value := group.At(0, column); !value.Empty() {
			values = append(values, value.String())
		}
	}
	return strings.Join(values, ", ")
}

func convertToAny(texts []string) []any {
	values := make([]any, len(texts))
	for index, text := range texts {
		values[index] = text
	}
	return values
}
