// Package table holds tidy tables of results: it reads and writes them as CSV, summarises
// them over realizations, and selects the rows that a panel or a claim is about.
//
// The columns before "realization" (or "realizations") are the settings of a row, and so is
// "curve". The others are its results.
package table

import (
	"math"
	"slices"
	"strconv"
)

// Columns with a meaning of their own.
const (
	Sweep        = "sweep"
	Seed         = "seed"
	Dimension    = "d"
	Size         = "n"
	SizeNu       = "n_nu"
	SizeNuRule   = "n_nu_rule" // the formula that gave n_nu
	Lambda       = "lambda"
	LambdaRule   = "lambda_rule" // the formula that gave lambda, or Auto
	Estimator    = "estimator"
	Realization  = "realization"
	Realizations = "realizations"
	Truth        = "truth"
	Curve        = "curve"
	Seconds      = "seconds"
)

// Auto is the rule of rows whose λ was chosen from the samples, and so differs between realizations.
const Auto = "auto"

// Results are the tables of one run.
type Results struct {
	Trials  *Table // trials.csv, with the seconds of timings.csv as a last column
	Summary *Table
	Curves  *Table // has no rows if no curve was kept
}

// A Value is one cell: a text if Text is not empty, else a number. The empty cell is NaN.
type Value struct {
	Text   string
	Number float64
}

// Number returns a cell that holds x.
func Number(x float64) Value { return Value{Number: x} }

// Text returns a cell that holds s.
func Text(s string) Value { return Value{Text: s, Number: math.NaN()} }

// Empty reports whether the cell holds nothing.
func (v Value) Empty() bool { return v.Text == "" && math.IsNaN(v.Number) }

// Equal reports whether two cells hold exactly the same.
func (v Value) Equal(w Value) bool {
	return v.Text == w.Text && (v.Number == w.Number || math.IsNaN(v.Number) && math.IsNaN(w.Number))
}

// String returns the text, or the shortest digits that read back as the same number.
func (v Value) String() string { return string(v.append(nil)) }

func (v Value) append(b []byte) []byte {
	switch x := v.Number; {
	case math.IsNaN(x):
		return append(b, v.Text...)
	case x == math.Trunc(x) && math.Abs(x) < 1e15:
		return strconv.AppendInt(b, int64(x), 10)
	default:
		return strconv.AppendFloat(b, x, 'g', -1, 64)
	}
}

// A Table is a list of rows under named columns. Tables derived from it share its rows.
type Table struct {
	Columns []string
	Rows    [][]Value
}

// Len returns the number of rows.
func (t *Table) Len() int { return len(t.Rows) }

// Index returns the position of a column, or -1.
func (t *Table) Index(column string) int { return slices.Index(t.Columns, column) }

// Has reports whether the table has the column.
func (t *Table) Has(column string) bool { return t.Index(column) >= 0 }

// At returns one cell; it is empty if there is no such column.
func (t *Table) At(row int, column string) Value { return cell(t.Rows[row], t.Index(column)) }

func cell(row []Value, i int) Value {
	if i < 0 {
		return Text("")
	}
	return row[i]
}

// Numbers returns a column's numbers, with NaN for the cells that hold none.
func (t *Table) Numbers(column string) []float64 {
	i, xs := t.Index(column), make([]float64, len(t.Rows))
	for r, row := range t.Rows {
		xs[r] = cell(row, i).Number
	}
	return xs
}

// Variables returns the numbers of a row by column name, as formulas take them.
func (t *Table) Variables(row int) map[string]float64 {
	vars := make(map[string]float64, len(t.Columns))
	for i, v := range t.Rows[row] {
		if !math.IsNaN(v.Number) {
			vars[t.Columns[i]] = v.Number
		}
	}
	return vars
}

// Settings returns the columns that say what was computed, as opposed to what came out.
func (t *Table) Settings() []string {
	end := max(t.Index(Realization), t.Index(Realizations), 0)
	settings := slices.Clone(t.Columns[:end])
	if t.Has(Curve) {
		settings = append(settings, Curve)
	}
	return settings
}

// Filter returns the rows that keep accepts.
func (t *Table) Filter(keep func(row int) bool) *Table {
	out := &Table{Columns: t.Columns}
	for r, row := range t.Rows {
		if keep(r) {
			out.Rows = append(out.Rows, row)
		}
	}
	return out
}

// With returns a copy of the table with one more column, or with new numbers in an old one.
func (t *Table) With(column string, number func(row int) float64) *Table {
	out := &Table{Columns: slices.Clone(t.Columns), Rows: make([][]Value, len(t.Rows))}
	if !t.Has(column) {
		out.Columns = append(out.Columns, column)
	}
	i := out.Index(column)
	for r, row := range t.Rows {
		out.Rows[r] = make([]Value, len(out.Columns))
		copy(out.Rows[r], row)
		out.Rows[r][i] = Number(number(r))
	}
	return out
}

// Select returns a copy of the table with the given columns only.
func (t *Table) Select(columns ...string) *Table {
	out := &Table{Columns: columns, Rows: make([][]Value, len(t.Rows))}
	indices := t.indices(columns)
	for r, row := range t.Rows {
		out.Rows[r] = make([]Value, len(columns))
		for j, i := range indices {
			out.Rows[r][j] = cell(row, i)
		}
	}
	return out
}

// Groups splits the rows by their values in the columns, in order of first appearance.
// Rows whose λ was chosen automatically count as having the same λ.
func (t *Table) Groups(columns ...string) []*Table {
	var groups []*Table
	key, seen := t.Keys(columns...), map[string]*Table{}
	for r, row := range t.Rows {
		k := key(r)
		g := seen[k]
		if g == nil {
			g = &Table{Columns: t.Columns}
			seen[k], groups = g, append(groups, g)
		}
		g.Rows = append(g.Rows, row)
	}
	return groups
}

// Keys returns a function that gives two rows the same string exactly if Groups would put
// them together. The strings of different tables can be compared.
func (t *Table) Keys(columns ...string) func(row int) string {
	indices, lambda, rule := t.indices(columns), t.Index(Lambda), t.Index(LambdaRule)
	var key []byte
	return func(r int) string {
		key = key[:0]
		for _, i := range indices {
			v := cell(t.Rows[r], i)
			if i == lambda && cell(t.Rows[r], rule).Text == Auto {
				v = Text(Auto)
			}
			key = append(v.append(key), 0)
		}
		return string(key)
	}
}

func (t *Table) indices(columns []string) []int {
	indices := make([]int, len(columns))
	for j, c := range columns {
		indices[j] = t.Index(c)
	}
	return indices
}
