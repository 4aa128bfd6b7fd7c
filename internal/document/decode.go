package document

import (
	"encoding"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/w2lab/w2lab/internal/formula"
	"github.com/w2lab/w2lab/internal/suggest"
)

// The TOML library only parses. Its own decoding into structs is too strict for specs in some
// ways (n = 1e4, one value for a list) and too lax in others (unknown keys, letter case, nan).

// A Decoder is a type that reads itself from a node.
type Decoder interface{ DecodeNode(Node) error }

// Decode stores the node's value in the variable that target points to. Absent keys keep their value.
//
// A struct's keys are its json tags, so what it marshals to decodes again. The tag oneof lists the
// words that a text may be, in any letter case; oneof:"$name" refers to [Node.DefineChoices].
func (n Node) Decode(target any) error { return n.decodeValue(reflect.ValueOf(target).Elem(), nil) }

// DefineChoices gives the words of the tag oneof:"$name" in the whole document.
func (n Node) DefineChoices(name string, words []string) {
	if n.source.choices == nil {
		n.source.choices = map[string][]string{}
	}
	n.source.choices["$"+name] = words
}

func (n Node) getChoices(tag string) []string {
	if words, ok := n.source.choices[tag]; ok || tag == "" {
		return words
	}
	return strings.Split(tag, ",")
}

func (n Node) decodeValue(v reflect.Value, choices []string) (err error) {
	switch target := v.Addr().Interface().(type) {
	case Decoder:
		return target.DecodeNode(n)
	case *formula.Formula:
		*target, err = n.getFormula()
		return err
	case encoding.TextUnmarshaler:
		text, err := n.GetText(choices...)
		if err != nil {
			return err
		}
		return n.WrapError(target.UnmarshalText([]byte(text)))
	}
	switch v.Kind() {
	case reflect.String:
		text, err := n.GetText(choices...)
		v.SetString(text)
		return err
	case reflect.Bool:
		b, ok := n.Value.(bool)
		if !ok {
			return n.NewMismatchError("true or false, without quotes")
		}
		v.SetBool(b)
	case reflect.Float64:
		x, err := n.GetNumber()
		v.SetFloat(x)
		return err
	case reflect.Int, reflect.Int64, reflect.Uint64:
		return n.decodeInteger(v)
	case reflect.Interface:
		if text, ok := n.Value.(string); ok {
			v.Set(reflect.ValueOf(text))
			return nil
		}
		x, err := n.GetNumber()
		v.Set(reflect.ValueOf(x))
		return err
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return n.decodeValue(v.Elem(), choices)
	case reflect.Slice:
		return n.decodeList(v, choices)
	default:
		return n.decodeTable(v)
	}
	return nil
}

// GetRequiredItems is [Node.GetItems], with an error for an empty list.
func (n Node) GetRequiredItems() ([]Node, error) {
	items := n.GetItems()
	if len(items) == 0 {
		return nil, n.Errorf("%s is an empty list; give it a value or leave it out", n.GetName())
	}
	return items, nil
}

func (n Node) decodeList(v reflect.Value, choices []string) error {
	items, err := n.GetRequiredItems()
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i := 0; i < len(items) && err == nil; i++ {
		err = items[i].decodeValue(v.Index(i), choices)
	}
	return err
}

func (n Node) decodeInteger(v reflect.Value) error {
	const limit = 1 << 53 // up to here, JSON and CSV readers keep integers exact
	x, err := n.GetNumber()
	switch {
	case err != nil:
		return err
	case x != math.Trunc(x):
		return n.NewMismatchError("a whole number")
	case math.Abs(x) >= limit:
		return n.Errorf("%s = %v is too large; stay below %.0e", n.GetName(), n.Value, float64(limit))
	case v.CanInt():
		v.SetInt(int64(x))
	case x < 0:
		return n.NewMismatchError("0 or more")
	default:
		v.SetUint(uint64(x))
	}
	return nil
}

// GetKeys returns the sorted keys of a table, without those that are JSON's null.
func (n Node) GetKeys() ([]string, error) {
	values, ok := n.Value.(map[string]any)
	if !ok {
		return nil, n.NewMismatchError("a table of keys, such as { key = value }")
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(values)), func(key string) bool { return values[key] == nil }), nil
}

// decodeTable fills a struct or a map.
func (n Node) decodeTable(v reflect.Value) error {
	keys, err := n.GetKeys()
	if err != nil {
		return err
	}
	if v.Kind() == reflect.Map {
		v.Set(reflect.MakeMap(v.Type()))
		for _, key := range keys {
			element := reflect.New(v.Type().Elem()).Elem()
			if err := n.GetChild(key).decodeValue(element, nil); err != nil {
				return err
			}
			v.SetMapIndex(reflect.ValueOf(key), element)
		}
		return nil
	}
	fields := getFields(v.Type())
	for _, key := range keys {
		field, ok := fields[key]
		if !ok {
			return n.NewUnknownKeyError(key, slices.Sorted(maps.Keys(fields)))
		}
		if err := n.GetChild(key).decodeValue(v.FieldByIndex(field.Index), n.getChoices(field.Tag.Get("oneof"))); err != nil {
			return err
		}
	}
	return nil
}

var fieldCache sync.Map // of getFields

// getFields returns the fields of a struct type by their keys, with those of embedded structs.
func getFields(t reflect.Type) map[string]reflect.StructField {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.(map[string]reflect.StructField)
	}
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
			fields[key] = field
		}
	}
	fieldCache.Store(t, fields)
	return fields
}

var separatorRemover = strings.NewReplacer("-", "", "_", "", " ", "")

// NormalizeWord returns the form in which two spellings of a word are equal: lower case, without separators.
func NormalizeWord(word string) string { return strings.ToLower(separatorRemover.Replace(word)) }

// GetText returns a string value. With choices, it returns the one that the value spells.
func (n Node) GetText(choices ...string) (string, error) {
	text, ok := n.Value.(string)
	if !ok {
		return "", n.NewMismatchError("a text in quotes")
	}
	if len(choices) == 0 {
		return text, nil
	}
	normalized := NormalizeWord(text)
	for _, word := range choices {
		if NormalizeWord(word) == normalized {
			return word, nil
		}
	}
	return "", n.Errorf("%s cannot be %q; %s", n.GetName(), text, suggest.Hint(text, choices))
}

// GetNumber returns a finite numeric value.
func (n Node) GetNumber() (float64, error) {
	switch x := n.Value.(type) {
	case int64:
		return float64(x), nil
	case float64:
		if math.IsNaN(x) || math.IsInf(x, 0) {
			return 0, n.NewMismatchError("a finite number")
		}
		return x, nil
	}
	return 0, n.NewMismatchError("a number, without quotes")
}

func (n Node) getFormula() (formula.Formula, error) {
	text, ok := n.Value.(string)
	if !ok {
		x, err := n.GetNumber()
		if err != nil {
			return formula.Formula{}, err
		}
		text = strconv.FormatFloat(x, 'g', -1, 64)
		if x == math.Trunc(x) && math.Abs(x) < 1e15 {
			text = strconv.FormatInt(int64(x), 10)
		}
	}
	parse := formula.Parse
	if n.IsLenient() {
		parse = formula.ParseWithComments
	}
	f, err := parse(text)
	return f, n.WrapError(err)
}

// NewMismatchError returns an error that states what was expected and what the node holds.
func (n Node) NewMismatchError(expected string) error {
	actual := fmt.Sprint(n.Value)
	if text, ok := n.Value.(string); ok {
		actual = strconv.Quote(text)
	} else if n.IsList() {
		actual = "a list"
	} else if n.IsTable() {
		actual = "a table"
	}
	return n.Errorf("%s must be %s, not %s", n.GetName(), expected, actual)
}

// NewUnknownKeyError returns an error at a key of the table, with the nearest of the known keys.
func (n Node) NewUnknownKeyError(key string, known []string) error {
	return n.GetChild(key).Errorf("unknown key %q; %s", key, suggest.Hint(key, known))
}
