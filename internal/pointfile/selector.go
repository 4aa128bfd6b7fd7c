package pointfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/w2lab/w2lab/internal/suggest"
)

// maxListedColumns bounds the column names in a message.
const maxListedColumns = 40

// A selector resolves the column names, numbers and ranges of a flag.
type selector struct {
	table         *table
	exact, folded map[string][]int
}

func newSelector(t *table) selector {
	s := selector{t, map[string][]int{}, map[string][]int{}}
	for index, c := range t.columns {
		if c.name != "" {
			s.exact[c.name] = append(s.exact[c.name], index)
			s.folded[strings.ToLower(c.name)] = append(s.folded[strings.ToLower(c.name)], index)
		}
	}
	return s
}

// resolveList returns the indices of the columns that items select. Integers are either all column
// numbers or all names in a numeric header; if both are possible and differ, that is an error.
func (s selector) resolveList(flag string, items []string) ([]int, error) {
	byNumber, numberError := s.resolveItems(items, false)
	byName, nameError := s.resolveItems(items, true)
	switch {
	case nameError != nil && numberError != nil:
		return nil, fmt.Errorf("%s: %w", flag, numberError)
	case nameError == nil && numberError == nil && !slices.Equal(byName, byNumber):
		return nil, fmt.Errorf("%s %s may give names in the header of %s or column numbers; prefix each with name: or number:, as in name:%s", flag, strings.Join(items, ","), s.table.name, items[0])
	case nameError == nil:
		return byName, nil
	}
	return byNumber, nil
}

// resolveOne returns the index of the one column that item selects, or -1 if item is empty.
func (s selector) resolveOne(flag, item string) (int, error) {
	if item == "" {
		return -1, nil
	}
	indices, err := s.resolveList(flag, []string{item})
	if err != nil {
		return -1, err
	}
	if len(indices) != 1 {
		return -1, fmt.Errorf("%s %s selects %d columns, expected one", flag, item, len(indices))
	}
	return indices[0], nil
}

func (s selector) resolveItems(items []string, integersAreNames bool) (indices []int, err error) {
	for _, item := range items {
		first, last, err := s.resolveRange(strings.TrimSpace(item), integersAreNames)
		if err != nil {
			return nil, err
		}
		for index := first; index <= last; index++ {
			indices = append(indices, index)
		}
	}
	return indices, nil
}

func (s selector) resolveRange(item string, integersAreNames bool) (first, last int, err error) {
	if rest, ok := strings.CutPrefix(item, "name:"); ok && s.exact[item] == nil {
		item, integersAreNames = rest, true
	} else if rest, ok := strings.CutPrefix(item, "number:"); ok && s.exact[item] == nil {
		item, integersAreNames = rest, false
	}
	first, err = s.resolveColumn(item, integersAreNames)
	from, to, isRange := strings.Cut(item, "-")
	if err == nil || !isRange {
		return first, first, err
	}
	first, fromError := s.resolveColumn(from, integersAreNames)
	if fromError != nil {
		return 0, 0, err
	}
	if to == "" {
		return first, len(s.table.columns) - 1, nil
	}
	if last, err = s.resolveColumn(to, integersAreNames); err == nil && last < first {
		err = fmt.Errorf("the range %s is descending; write %s-%s", item, to, from)
	}
	return first, last, err
}

func (s selector) resolveColumn(item string, integersAreNames bool) (int, error) {
	t := s.table
	if number, err := strconv.Atoi(item); err == nil && !integersAreNames {
		if number < 1 || number > len(t.columns) {
			return 0, fmt.Errorf("%s has no column %d; its columns are numbered from 1 to %d", t.name, number, len(t.columns))
		}
		return number - 1, nil
	}
	name := strings.Join(strings.Fields(item), " ")
	matches := s.exact[name]
	if matches == nil {
		matches = s.folded[strings.ToLower(name)]
	}
	if len(matches) > 1 {
		return 0, fmt.Errorf("%s has %d columns named %q; select them by number", t.name, len(matches), item)
	}
	if len(matches) == 1 {
		return matches[0], nil
	}
	var labels []string
	for index := range min(len(t.columns), maxListedColumns) {
		labels = append(labels, t.getLabel(index))
	}
	return 0, fmt.Errorf("%s has no column %q; %s", t.name, item, suggest.Hint(item, labels))
}

func (t *table) resolveGroupColumn(item string) (err error) {
	t.groupIndex = -1
	if item != "" {
		t.groupIndex, err = newSelector(t).resolveOne("--by", item)
	}
	return err
}
