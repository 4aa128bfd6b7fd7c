package spec

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
)

// EncodeTOML returns the resolved spec as TOML that [Parse] accepts, without the keys that have no effect.
func (s *Spec) EncodeTOML() ([]byte, error) {
	resolved, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	var values map[string]any
	decoder := json.NewDecoder(bytes.NewReader(resolved))
	decoder.UseNumber()
	if err := decoder.Decode(&values); err != nil {
		return nil, err
	}
	delete(values, "derived")
	for _, key := range slices.Backward(s.ineffectiveKeys) { // later list indices first
		removePath(values, strings.Split(key.node.GetPath(), "."))
	}
	return toml.Marshal(values)
}

// removePath returns a JSON value without the key or list element at a path. A list that becomes empty is removed too.
func removePath(value any, path []string) any {
	if len(path) == 0 {
		return nil
	}
	switch v := value.(type) {
	case map[string]any:
		if v[path[0]] = removePath(v[path[0]], path[1:]); v[path[0]] == nil {
			delete(v, path[0])
		}
	case []any:
		index, err := strconv.Atoi(path[0])
		if err != nil { // the source had one table in place of a list
			return removePath(v, append([]string{"0"}, path...))
		}
		if index < len(v) {
			v[index] = removePath(v[index], path[1:])
		}
		if v = slices.DeleteFunc(v, func(item any) bool { return item == nil }); len(v) == 0 {
			return nil
		}
		return v
	}
	return value
}
