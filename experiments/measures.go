package experiments

import (
	"fmt"

	"github.com/w2lab/w2lab/internal/document"
	"github.com/w2lab/w2lab/internal/table"
)

// Measures describes the two laws of a trial: a value for each [Key] that applies. The values
// marshal to JSON, which identifies them in the cache.
type Measures map[string]any

// Get returns the value of a key, or the zero value if the key is absent or has another type.
func (m Measures) Get[T any](key string) T {
	value, _ := m[key].(T)
	return value
}

// GetDimension returns the number of coordinates of a point.
func (m Measures) GetDimension() int { return m.Get[int](DimensionKey) }

// IsSamePair reports whether ν is a copy of μ.
func (m Measures) IsSamePair() bool { return m.Get[string](PairKey) == SamePair }

// The keys and values that several kinds share.
const (
	DimensionKey  = "dimension"
	PairKey       = "pair"
	SamePair      = "same"
	DifferentPair = "different"
)

// A Key is a key of a spec's [measures].
type Key struct {
	Name string
	// Decode validates the key and returns its values: several only if the key has an Axis.
	Decode func(document.Node) ([]any, error)
	// Default is the value of an absent key. With nil the key is absent from the Measures too.
	Default any
	// Example, if not empty, makes the key required, and is shown when it is missing.
	Example string
	// AppliesTo, if not nil, reports whether the key has an effect, given the keys before it.
	// Requirement completes the sentence "it needs …" for an error.
	AppliesTo   func(Measures) bool
	Requirement string

	// Axis is the column that holds the key's value where it varies.
	Axis string
	// IsAlwaysShown adds the column also where the key has one value.
	IsAlwaysShown bool
	// ToCell, if not nil, converts a value to its cell. If that gives two values the same cell, the
	// text column DetailAxis is added, with the values in full.
	ToCell     func(value any) table.Value
	DetailAxis string
}

// GetCell returns what the key's axis holds for a value. It is empty for nil.
func (k Key) GetCell(value any) table.Value {
	if value != nil && k.ToCell != nil {
		return k.ToCell(value)
	}
	switch v := value.(type) {
	case nil:
		return table.Text("")
	case int:
		return table.Number(float64(v))
	case float64:
		return table.Number(v)
	}
	return table.Text(fmt.Sprint(value))
}

// NewListDecoder returns a Key.Decode for a value of type T or a list of them. validate may be nil.
func NewListDecoder[T any](validate func(T) error) func(document.Node) ([]any, error) {
	return NewItemDecoder(func(item document.Node) (value T, err error) {
		if err = item.Decode(&value); err == nil && validate != nil {
			err = item.WrapError(validate(value))
		}
		return value, err
	})
}

// NewWordDecoder returns a Key.Decode for one of the words or a list of them.
func NewWordDecoder(words ...string) func(document.Node) ([]any, error) {
	return NewItemDecoder(func(item document.Node) (string, error) { return item.GetText(words...) })
}

// NewItemDecoder returns a Key.Decode that applies decode to a value or to each item of a list.
func NewItemDecoder[T any](decode func(document.Node) (T, error)) func(document.Node) ([]any, error) {
	return func(node document.Node) ([]any, error) {
		items, err := node.GetRequiredItems()
		values := make([]any, len(items))
		for i := 0; i < len(items) && err == nil; i++ {
			values[i], err = decode(items[i])
		}
		return values, err
	}
}

// NewValueDecoder returns a Key.Decode for exactly one value of type T.
func NewValueDecoder[T any]() func(document.Node) ([]any, error) {
	return func(node document.Node) ([]any, error) {
		var value T
		err := node.Decode(&value)
		return []any{value}, err
	}
}

// NewDimensionKey returns the key "dimension", without a default.
func NewDimensionKey(limit int) Key {
	return Key{Name: DimensionKey, Axis: table.Dimension, Decode: NewListDecoder(func(d int) error {
		if d < 1 || d > limit {
			return fmt.Errorf("the dimension is %d; it must lie between 1 and %d", d, limit)
		}
		return nil
	})}
}

// NewPairKey returns the key "pair".
func NewPairKey() Key {
	return Key{Name: PairKey, Axis: PairKey, Default: DifferentPair, Decode: NewWordDecoder(DifferentPair, SamePair)}
}
