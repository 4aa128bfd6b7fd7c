package plan

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"github.com/w2lab/w2lab/internal/document"
	"github.com/w2lab/w2lab/internal/formula"
	"github.com/w2lab/w2lab/internal/table"
	"github.com/w2lab/w2lab/pkg/ot"
)

// maxRangeLength is the limit on the values of a range.
const maxRangeLength = 10_000

// decodeItems returns the values that decode gives for a node, or for each item of a list.
func decodeItems[T any](node document.Node, decode func(item document.Node) ([]T, error)) (all []T, err error) {
	items, err := node.GetRequiredItems()
	for i := 0; i < len(items) && err == nil; i++ {
		var values []T
		values, err = decode(items[i])
		all = append(all, values...)
	}
	return all, err
}

// Sizes is a list of values of n or m. In a spec it may be a range.
type Sizes []int

// DecodeNode implements [document.Decoder].
func (s *Sizes) DecodeNode(node document.Node) error {
	sizes, err := decodeItems(node, decodeSizes)
	*s = RemoveDuplicates(sizes)
	return err
}

func decodeSizes(item document.Node) (sizes []int, err error) {
	values, err := decodePositives(item)
	if err != nil {
		return nil, err
	}
	for _, value := range values {
		switch {
		case value > ot.MaxPoints:
			return nil, item.Errorf("%s = %g is beyond the limit of %d; choose a smaller one", item.GetName(), value, ot.MaxPoints)
		case value != math.Round(value) && !item.IsTable() || math.Round(value) < 1:
			return nil, item.NewMismatchError("a whole number, 1 or more")
		}
		sizes = append(sizes, int(math.Round(value)))
	}
	return sizes, nil
}

// decodePositives reads a positive number, or a geometric range { from, to, count } or { from, to, factor }.
func decodePositives(node document.Node) ([]float64, error) {
	if !node.IsTable() {
		x, err := node.GetNumber()
		if err == nil && x <= 0 {
			err = node.NewMismatchError("greater than 0")
		}
		return []float64{x}, err
	}
	var r struct {
		From   float64         `json:"from"`
		To     float64         `json:"to"`
		Count  *int            `json:"count"`
		Factor formula.Formula `json:"factor"`
	}
	if err := node.Decode(&r); err != nil {
		return nil, err
	}
	if r.From <= 0 || r.To <= 0 || (r.Count == nil) == r.Factor.IsZero() {
		return nil, node.Errorf("a range of %s needs a positive from and to, and either count or factor, as in { from = 10, to = 1e4, count = 7 }", node.GetName())
	}
	span := math.Log(r.To) - math.Log(r.From)
	var count, step float64
	if r.Count != nil {
		count = float64(*r.Count)
		step = span / max(count-1, 1)
	} else {
		factor, err := r.Factor.Evaluate(nil)
		if err != nil || factor <= 1 {
			return nil, node.Errorf("the factor of a range must be a number above 1")
		}
		const roundoff = 1e-9 // keeps a last value that equals to
		step = math.Copysign(math.Log(factor), span)
		count = 1 + math.Floor(math.Abs(span/step)+roundoff)
	}
	if count < 1 || count > maxRangeLength {
		return nil, node.Errorf("this range has %.0f values; it must have between 1 and %d", count, maxRangeLength)
	}
	if r.Count != nil && count == 1 && span != 0 && !node.IsLenient() {
		return nil, node.Errorf("with count = 1, to has no effect; write %s = %g, or raise the count", node.GetName(), r.From)
	}
	values := make([]float64, int(count))
	for k := range values {
		values[k] = roundToEightDigits(r.From * math.Exp(float64(k)*step))
	}
	return values, node.ReserveValues(len(values))
}

// roundToEightDigits makes a computed number readable, and the same on every machine.
func roundToEightDigits(x float64) float64 {
	var buffer [32]byte
	x, _ = strconv.ParseFloat(string(strconv.AppendFloat(buffer[:0], x, 'e', 7, 64)), 64)
	return x
}

// A Rule is a positive number, or else a formula of a cell's other settings, or else automatic.
type Rule struct {
	Value   float64
	Formula formula.Formula
}

// GetText returns the formula or [table.Auto], and "" for a plain number.
func (r Rule) GetText() string {
	if r.Value == 0 && r.Formula.IsZero() {
		return table.Auto
	}
	return r.Formula.String()
}

// MarshalJSON writes the rule as a spec would.
func (r Rule) MarshalJSON() ([]byte, error) {
	if r.Value > 0 {
		return json.Marshal(r.Value)
	}
	return json.Marshal(r.GetText())
}

// evaluateRule returns the number, or the formula's value. It is 0 for an automatic rule.
func (r Rule) evaluateRule(variables map[string]float64) (float64, error) {
	if r.Formula.IsZero() {
		return r.Value, nil
	}
	return r.Formula.Evaluate(variables)
}

// decodeRules reads a list of formulas and of what decodeNumbers accepts.
func decodeRules[T int | float64](node document.Node, allowsAuto bool, decodeNumbers func(document.Node) ([]T, error)) ([]Rule, error) {
	rules, err := decodeItems(node, func(item document.Node) ([]Rule, error) {
		text, isText := item.Value.(string)
		if isText && allowsAuto && strings.EqualFold(strings.TrimSpace(text), table.Auto) {
			return []Rule{{}}, nil
		}
		if isText {
			rules := make([]Rule, 1)
			return rules, item.Decode(&rules[0].Formula)
		}
		numbers, err := decodeNumbers(item)
		rules := make([]Rule, len(numbers))
		for i, number := range numbers {
			rules[i].Value = float64(number)
		}
		return rules, err
	})
	return removeDuplicateRules(rules), err
}

func removeDuplicateRules(rules []Rule) []Rule {
	return removeDuplicatesBy(rules, func(r Rule) [2]any { return [2]any{r.Value, r.GetText()} })
}

// Lambdas is a list of rules for λ. In a spec it may be a range.
type Lambdas []Rule

// DecodeNode implements [document.Decoder].
func (l *Lambdas) DecodeNode(node document.Node) (err error) {
	*l, err = decodeRules(node, true, decodePositives)
	return err
}

// SizeRules is a list of rules for the size of ν. In a spec it may be a range.
type SizeRules []Rule

// DecodeNode implements [document.Decoder].
func (s *SizeRules) DecodeNode(node document.Node) (err error) {
	*s, err = decodeRules(node, false, decodeSizes)
	return err
}

// ShrinkSizes applies shrinkSize to the sizes of the sweep that are numbers.
func (w *Sweep) ShrinkSizes(shrinkSize func(float64) float64) {
	for _, sizes := range []*Sizes{&w.N, &w.M} {
		for i, size := range *sizes {
			(*sizes)[i] = int(shrinkSize(float64(size)))
		}
		*sizes = RemoveDuplicates(*sizes)
	}
	for i, rule := range w.NNu {
		if rule.Value > 0 {
			w.NNu[i].Value = shrinkSize(rule.Value)
		}
	}
	w.NNu = removeDuplicateRules(w.NNu)
}

// Seeds is a list of seeds. In a spec it may be the consecutive numbers { from, to }.
type Seeds []uint64

// DecodeNode implements [document.Decoder].
func (s *Seeds) DecodeNode(node document.Node) error {
	seeds, err := decodeItems(node, decodeSeeds)
	*s = RemoveDuplicates(seeds)
	return err
}

func decodeSeeds(item document.Node) (seeds []uint64, err error) {
	if !item.IsTable() {
		seeds = make([]uint64, 1)
		return seeds, item.Decode(&seeds[0])
	}
	var r struct {
		From *uint64 `json:"from"`
		To   *uint64 `json:"to"`
	}
	if err := item.Decode(&r); err != nil {
		return nil, err
	}
	if r.From == nil || r.To == nil || *r.From > *r.To || *r.To-*r.From >= maxRangeLength {
		return nil, item.Errorf("a range of seeds needs from ≤ to and at most %d values, as in { from = 1, to = 20 }", maxRangeLength)
	}
	for seed := *r.From; seed <= *r.To; seed++ {
		seeds = append(seeds, seed)
	}
	return seeds, item.ReserveValues(len(seeds))
}

// MarshalJSON writes one seed as a number, and several as a list.
func (s Seeds) MarshalJSON() ([]byte, error) {
	if len(s) == 1 {
		return json.Marshal(s[0])
	}
	return json.Marshal([]uint64(s))
}
