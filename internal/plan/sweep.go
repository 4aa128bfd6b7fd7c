package plan

import (
	"encoding/json"
	"slices"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/document"
)

// A Sweep is every combination of its lists. It is a [[sweep]] table of a spec.
type Sweep struct {
	Name         string       `json:"name"`
	Measures     MeasureLists `json:"measures,omitempty"` // keys that differ from those of the spec
	N            Sizes        `json:"n,omitempty"`
	NNu          SizeRules    `json:"n_nu,omitempty"`
	M            Sizes        `json:"m,omitempty"`
	ClosedForm   bool         `json:"closed_form,omitempty"`
	Lambda       Lambdas      `json:"lambda"`
	Estimators   []string     `json:"estimators" oneof:"$estimator"`
	Realizations *int         `json:"realizations,omitempty"`
	Tolerance    *float64     `json:"tolerance,omitempty"`
	Reference    string       `json:"reference,omitempty" oneof:"$reference"`
	Keep         []string     `json:"keep,omitempty" oneof:"$extra"`
	Timed        bool         `json:"timed,omitempty"`
}

// DefaultReference is the value of Sweep.Reference that stands for W₂².
const DefaultReference = "w2"

// GetSizes returns the values of Trial.Size.
func (w Sweep) GetSizes() []int {
	if w.ClosedForm {
		return []int{0}
	}
	return slices.Concat(w.N, w.M)
}

// IsRepeated reports whether the sweep's realizations can differ, if only in their time.
func (w Sweep) IsRepeated(kind *experiments.Kind) bool {
	return !w.ClosedForm && (kind.IsRandom || w.Timed)
}

// MeasureLists is a [measures] table, by key.
type MeasureLists map[string]MeasureList

// DecodeNode does nothing: the keys depend on the kind, so [DecodeMeasures] reads them.
func (*MeasureLists) DecodeNode(document.Node) error { return nil }

// A MeasureList is the distinct values of one key.
type MeasureList struct {
	Values  []any
	hasAxis bool
}

// MarshalJSON writes the values as a spec would.
func (l MeasureList) MarshalJSON() ([]byte, error) {
	if l.hasAxis {
		return json.Marshal(l.Values)
	}
	return json.Marshal(l.Values[0])
}

// IsDefault reports whether the list holds only the key's default.
func (l MeasureList) IsDefault(key experiments.Key) bool {
	return len(l.Values) == 1 && slices.Equal(getIdentity(l.Values[0]), getIdentity(key.Default))
}

// DecodeMeasures reads a [measures] table with the given keys of a kind. An absent table gives nil.
func DecodeMeasures(node document.Node, kind *experiments.Kind, keys []experiments.Key) (MeasureLists, error) {
	if node.Value == nil {
		return nil, nil
	}
	names, err := node.GetKeys()
	if err != nil {
		return nil, err
	}
	lists := MeasureLists{}
	for _, name := range names {
		index := slices.Index(getKeyNames(keys), name)
		if index < 0 {
			return nil, newUnknownKeyError(node, name, kind)
		}
		values, err := keys[index].Decode(node.GetChild(name))
		if err != nil {
			return nil, err
		}
		if len(values) > 1 {
			values = removeDuplicatesBy(values, func(value any) string { return string(getIdentity(value)) })
		}
		lists[name] = MeasureList{values, keys[index].Axis != ""}
	}
	return lists, nil
}

func getKeyNames(keys []experiments.Key) []string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = key.Name
	}
	return names
}

func newUnknownKeyError(node document.Node, name string, kind *experiments.Kind) error {
	for _, other := range experiments.GetKinds() {
		if slices.Contains(getKeyNames(other.GetKeys()), name) {
			return node.GetChild(name).Errorf("kind = %q has no %s; leave it out, or set kind = %q", kind.Name, name, other.Name)
		}
	}
	return node.NewUnknownKeyError(name, getKeyNames(kind.GetKeys()))
}
