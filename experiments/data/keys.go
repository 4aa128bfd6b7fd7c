package data

import (
	"strconv"
	"strings"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/document"
	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/pointfile"
)

const (
	truthKey = "truth"
	// datasetKey holds the dataset that replaces the file names and the reading keys.
	datasetKey = "dataset"

	// The reading keys, which are the flags of "w2lab estimate".
	columnsKey     = "columns"
	excludeKey     = "exclude"
	dropMissingKey = "drop_missing"
	delimiterKey   = "delimiter"
	decimalKey     = "decimal"
	headerKey      = "header"
	skipRowsKey    = "skip_rows"
)

// fileKeys are those of μ and of ν.
var fileKeys = [2]string{"x", "y"}

// flagReplacer rewrites the flags that the reader's errors name as keys.
var flagReplacer = strings.NewReplacer(
	"--columns", "measures."+columnsKey, "--exclude", "measures."+excludeKey, "--drop-missing", "measures."+dropMissingKey,
	"--delimiter", "measures."+delimiterKey, "--decimal", "measures."+decimalKey, "--header", "measures."+headerKey,
	"--skip-rows", "measures."+skipRowsKey,
)

// formatFields gives the field of a format that each key sets.
var formatFields = map[string]func(*pointfile.Format) *string{
	delimiterKey: func(f *pointfile.Format) *string { return &f.Delimiter },
	decimalKey:   func(f *pointfile.Format) *string { return &f.Decimal },
	headerKey:    func(f *pointfile.Format) *string { return &f.Header },
	skipRowsKey:  func(f *pointfile.Format) *string { return &f.SkipRows },
}

func getKeys() []experiments.Key {
	keys := []experiments.Key{
		{Name: fileKeys[0], Example: `"a.csv"`, Decode: experiments.NewValueDecoder[string]()},
		{Name: fileKeys[1], Example: `"b.csv"`, Decode: experiments.NewValueDecoder[string]()},
		{Name: truthKey, Decode: decodeTruth},
		{Name: columnsKey, Decode: experiments.NewValueDecoder[flagValues]()},
		{Name: excludeKey, Decode: experiments.NewValueDecoder[flagValues]()},
		{Name: dropMissingKey, Decode: experiments.NewValueDecoder[bool]()},
	}
	for _, name := range []string{delimiterKey, decimalKey, headerKey, skipRowsKey} {
		keys = append(keys, experiments.Key{Name: name, Decode: decodeFormatKey})
	}
	return keys
}

func decodeTruth(node document.Node) ([]any, error) {
	truth, err := node.GetNumber()
	if err == nil && truth < 0 {
		err = node.NewMismatchError("a value of W₂², 0 or more")
	}
	return []any{truth}, err
}

// flagValues is a value or a list of values, as a command line would spell them.
type flagValues []string

func (f *flagValues) DecodeNode(node document.Node) error {
	items, err := node.GetRequiredItems()
	for _, item := range items {
		switch value := item.Value.(type) {
		case string:
			*f = append(*f, value)
		case bool:
			*f = append(*f, map[bool]string{true: "yes", false: "no"}[value])
		default:
			var number int
			if err := item.Decode(&number); err != nil {
				return err
			}
			*f = append(*f, strconv.Itoa(number))
		}
	}
	return err
}

// decodeFormatKey reads one value for both files, or one for each.
func decodeFormatKey(node document.Node) ([]any, error) {
	var values flagValues
	if err := node.Decode(&values); err != nil {
		return nil, err
	}
	if len(values) > len(fileKeys) {
		return nil, node.Errorf("%s has %d values; give one for both files, or one for x and one for y", node.GetName(), len(values))
	}
	return []any{values}, nil
}

// locateReadError returns an error of the reader at the key that it is about: a reading key, or a file.
func locateReadError(err error, paths [2]string) error {
	message, key := flagReplacer.Replace(err.Error()), fileKeys[0]
	if subject, ok := strings.CutPrefix(message, "measures."); ok {
		key = strings.FieldsFunc(subject, func(r rune) bool { return r == ' ' || r == ':' })[0]
	} else if strings.HasPrefix(message, paths[1]) {
		key = fileKeys[1]
	}
	return keyerror.Errorf(key, "%s", message)
}

func getOptions(m experiments.Measures) pointfile.Options {
	formats := make([]pointfile.Format, len(fileKeys))
	for key, getField := range formatFields {
		values := m.Get[flagValues](key)
		for side := 0; side < len(formats) && len(values) > 0; side++ {
			*getField(&formats[side]) = values[min(side, len(values)-1)]
		}
	}
	return pointfile.Options{
		Formats: formats, Columns: m.Get[flagValues](columnsKey), Exclude: m.Get[flagValues](excludeKey), DropMissing: m.Get[bool](dropMissingKey),
	}
}
