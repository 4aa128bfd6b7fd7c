// Package document reads TOML or JSON into a tree of values that know their source positions, and
// decodes them into structs.
package document

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
)

// An Error is invalid input with its location.
type Error struct {
	Location string // "file:line", the file alone, or the --set argument that gave the value
	Message  string
}

func (e *Error) Error() string { return e.Location + ": " + e.Message }

// A source is what all nodes of one document share.
type source struct {
	file             string
	text             string // the TOML; empty for JSON
	statementOffsets []int  // of each table header and each top-level key-value pair in text
	isLenient        bool
	overrides        []override
	choices          map[string][]string
	expandedCount    int // see ReserveValues
}

// A Node is a value with the keys and list indices that lead to it. Value is nil for an absent key.
type Node struct {
	Value  any
	source *source
	path   []string
}

// ParseTOML returns the root of a TOML text. The file name appears in errors.
func ParseTOML(file, text string) (Node, error) {
	offsets, err := scanStatements(text)
	var values map[string]any
	if err == nil {
		values, err = decodeTOML(text)
	}
	// The library's own ErrorWithPosition can panic.
	if parseError, ok := errors.AsType[toml.ParseError](err); ok {
		return Node{}, &Error{fmt.Sprintf("%s:%d", file, max(parseError.Position.Line, 1)), parseError.Message}
	} else if err != nil {
		return Node{}, &Error{file, err.Error()}
	}
	return Node{Value: values, source: &source{file: file, text: text, statementOffsets: offsets}}, nil
}

// ParseJSON returns the root of a JSON object. Its errors have no line numbers.
func ParseJSON(file string, content []byte) (Node, error) {
	var values map[string]any
	if err := json.Unmarshal(content, &values); err != nil {
		return Node{}, &Error{file, "the stored spec is not valid JSON: " + err.Error()}
	}
	if values == nil {
		return Node{}, &Error{file, "the stored spec is null, expected an object"}
	}
	return Node{Value: values, source: &source{file: file}}, nil
}

func decodeTOML(text string) (map[string]any, error) {
	values := map[string]any{}
	_, err := toml.Decode(text, &values)
	return values, err
}

// SetLenient marks the document as the spec of stored results, which may hold what a new spec may not.
func (n Node) SetLenient() { n.source.isLenient = true }

// IsLenient reports whether the node is part of the spec of stored results, and not an override.
func (n Node) IsLenient() bool { return n.source.isLenient && !n.IsOverridden() }

// maxExpandedValues is the limit on the values of all ranges of a document.
const maxExpandedValues = 1_000_000

// ReserveValues records that the node expands to count values, and returns an error once all nodes together exceed a limit.
func (n Node) ReserveValues(count int) error {
	n.source.expandedCount += count
	if n.source.expandedCount > maxExpandedValues {
		return n.Errorf("the ranges of the spec have over %d values in all; split it", maxExpandedValues)
	}
	return nil
}

// GetChild returns the value at a key of a table or at an index of a list.
func (n Node) GetChild(step string) Node {
	child := Node{source: n.source, path: append(slices.Clip(n.path), step)}
	switch v := n.Value.(type) {
	case map[string]any:
		child.Value = v[step]
	case []any:
		child.Value = getElement(v, step)
	case []map[string]any:
		child.Value = getElement(v, step)
	}
	return child
}

func getElement[T any](list []T, step string) any {
	if index, err := strconv.Atoi(step); err == nil && 0 <= index && index < len(list) {
		return list[index]
	}
	return nil
}

// GetDescendant follows a dotted key.
func (n Node) GetDescendant(key string) Node {
	for step := range strings.FieldsFuncSeq(key, func(r rune) bool { return r == '.' }) {
		n = n.GetChild(step)
	}
	return n
}

// GetItems returns the elements of a list. Any other value stands for a list of one.
func (n Node) GetItems() []Node {
	if !n.IsList() {
		if n.Value == nil {
			return nil
		}
		return []Node{n}
	}
	var items []Node
	for item := n.GetChild("0"); item.Value != nil; item = n.GetChild(strconv.Itoa(len(items))) {
		items = append(items, item)
	}
	return items
}

// GetItem returns one of [Node.GetItems] in constant time, or n itself if there is none at the index.
func (n Node) GetItem(index int) Node {
	if item := n.GetChild(strconv.Itoa(index)); n.IsList() && item.Value != nil {
		return item
	}
	return n
}

// IsList reports whether the value is a list.
func (n Node) IsList() bool {
	switch n.Value.(type) {
	case []any, []map[string]any:
		return true
	}
	return false
}

// IsTable reports whether the value is a table of keys.
func (n Node) IsTable() bool {
	_, ok := n.Value.(map[string]any)
	return ok
}

// GetName returns the node's own key, or that of the list which holds it.
func (n Node) GetName() string {
	for _, step := range slices.Backward(n.path) {
		if _, err := strconv.Atoi(step); err != nil {
			return step
		}
	}
	return "the spec"
}

// GetPath returns the dotted keys and indices that lead to the node.
func (n Node) GetPath() string { return strings.Join(n.path, ".") }

// A nodeError finds its line only when it is printed, since that parses the text again.
type nodeError struct {
	getLocation func() string
	message     string
}

func (e *nodeError) Error() string { return e.getLocation() + ": " + e.message }

// Errorf returns an error that starts with the node's location.
func (n Node) Errorf(format string, args ...any) error {
	return &nodeError{sync.OnceValue(n.getLocation), fmt.Sprintf(format, args...)}
}

// WrapError returns err with the location of the node, or nil if err is nil.
func (n Node) WrapError(err error) error {
	if err == nil {
		return nil
	}
	return n.Errorf("%v", err)
}

// getLocation returns where the node was written or, if it is absent, the table that lacks it.
func (n Node) getLocation() string {
	if argument := n.findOverride(); argument != "" {
		return "--set " + argument
	}
	for path := n.path; len(path) > 0; path = path[:len(path)-1] {
		if line := n.source.findLine(path); line > 0 {
			return fmt.Sprintf("%s:%d", n.source.file, line)
		}
	}
	return n.source.file
}

// findLine returns the line of the statement that defines a path, or 0. The TOML library does not
// export positions, so this bisects for the shortest prefix of the text that has the path.
func (s *source) findLine(path []string) int {
	ends := append(slices.Clone(s.statementOffsets), len(s.text))[1:]
	isDefinedBy := func(statement int) bool {
		values, _ := decodeTOML(s.text[:ends[statement]]) // whole statements of a valid text are valid
		n := Node{Value: values}
		for _, step := range path {
			n = n.GetChild(step)
		}
		return n.Value != nil
	}
	if len(ends) == 0 || !isDefinedBy(len(ends)-1) {
		return 0
	}
	return getLineAt(s.text, s.statementOffsets[sort.Search(len(ends)-1, isDefinedBy)])
}

func getLineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }
