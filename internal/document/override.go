package document

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/w2lab/w2lab/internal/suggest"
)

// An override is a value that --set replaced.
type override struct {
	path     []string
	argument string
}

// IsOverridden reports whether the node's value came from [Node.ApplyOverride].
func (n Node) IsOverridden() bool { return n.findOverride() != "" }

// findOverride returns the last argument that set the node or a table above it, or "".
func (n Node) findOverride() string {
	for _, o := range slices.Backward(n.source.overrides) {
		if len(o.path) <= len(n.path) && slices.Equal(o.path, n.path[:len(o.path)]) {
			return o.argument
		}
	}
	return ""
}

// ApplyOverride applies an argument "dotted.key=value" to the root. In the top-level lists that
// sections names, a table is selected by its name, by its number from 1, or not at all if it is the only one.
func (n Node) ApplyOverride(argument string, sections []string) error {
	if err := n.setValue(argument, sections); err != nil {
		return &Error{"--set " + argument, err.Error()}
	}
	return nil
}

func (n Node) setValue(argument string, sections []string) error {
	key, text, ok := strings.Cut(argument, "=")
	if !ok {
		return errors.New("write key=value, as in --set 'sweep.main.n=[100,1000]'")
	}
	value, err := parseValue(text)
	if err != nil {
		return err
	}
	steps := strings.Split(strings.TrimSpace(key), ".")
	if len(steps) > MaxDepth {
		return fmt.Errorf("the key has %d parts, and the limit is %d", len(steps), MaxDepth)
	}
	for len(steps) > 1 && n.IsTable() {
		step := steps[0]
		if values := n.Value.(map[string]any); values[step] == nil {
			values[step] = map[string]any{}
		}
		n, steps = n.GetChild(step), steps[1:]
		if len(n.path) == 1 && slices.Contains(sections, step) {
			if n, steps, err = n.selectItem(steps); err != nil {
				return err
			}
		}
	}
	values, ok := n.Value.(map[string]any)
	if !ok {
		return fmt.Errorf("%s has no keys under it; set it as a whole", n.GetName())
	}
	values[steps[0]] = value
	n.source.overrides = append(n.source.overrides, override{n.GetChild(steps[0]).path, argument})
	return nil
}

func parseValue(text string) (any, error) {
	root, err := ParseTOML("", "value = "+text)
	switch {
	case err == nil:
		return root.GetChild("value").Value, nil
	case strings.ContainsAny(text, `[]{}"'`) || strings.TrimSpace(text) == "":
		return nil, fmt.Errorf("%q is not a TOML value; write a number, a \"text\" or a [list]", text)
	}
	return strings.TrimSpace(text), nil // the shell removed the quotes
}

// selectItem returns the table of a list that the steps select, and the remaining steps.
func (n Node) selectItem(steps []string) (Node, []string, error) {
	var names []string
	items := n.GetItems()
	for i, item := range items {
		name, _ := item.GetChild("name").Value.(string)
		names = append(names, cmp.Or(name, strconv.Itoa(i+1)))
	}
	index := slices.Index(names, steps[0])
	if number, err := strconv.Atoi(steps[0]); err == nil && number >= 1 && number <= len(items) {
		index = number - 1
	}
	switch {
	case index >= 0 && len(steps) > 1:
		return items[index], steps[1:], nil
	case len(items) == 1 && steps[0] == "main" && len(steps) > 1:
		return items[0], steps[1:], nil
	case len(items) == 1 && (len(steps) == 1 || steps[0] == "measures" || steps[0] == "where"):
		return items[0], steps, nil
	}
	return n, nil, fmt.Errorf("write %s.NAME.KEY=VALUE with the name of a %[1]s; %s", n.GetName(), suggest.Hint(steps[0], names))
}
