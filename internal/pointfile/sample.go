package pointfile

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
)

// MaxGroups bounds the samples of one comparison. It rejects a continuous column given to --by.
const MaxGroups = 200

// extractGroups returns a sample for each value of the group column, or one sample if there is no such column.
func (s *selection) extractGroups(dropsMissing bool) (samples []Sample, err error) {
	t := s.table
	rows, err := s.selectCompleteRows(dropsMissing)
	if err != nil {
		return nil, err
	}
	droppedCount := t.getRowCount() - len(rows)
	if dropsMissing {
		s.notes = append(s.notes, fmt.Sprintf("%d of %d rows dropped for missing values", droppedCount, t.getRowCount()))
	}
	groups := map[string][]int{"": rows}
	if t.groupIndex >= 0 {
		clear(groups)
		for _, row := range rows {
			groups[t.groupLabels[row]] = append(groups[t.groupLabels[row]], row)
		}
		if len(groups) < 2 || len(groups) > MaxGroups {
			return nil, fmt.Errorf("--by: the column %s of %s has %d distinct values, expected 2 to %d", t.getLabel(t.groupIndex), t.name, len(groups), MaxGroups)
		}
	}
	for _, label := range slices.SortedFunc(maps.Keys(groups), compareLabels) {
		sample, err := s.extractSample(label, groups[label])
		if err != nil {
			return nil, err
		}
		sample.DroppedRows = droppedCount
		samples = append(samples, sample)
	}
	return samples, nil
}

var digitRun = regexp.MustCompile(`\d+`)

// compareLabels orders numbers by value, before the other labels, in which "site 2" precedes "site 10".
func compareLabels(a, b string) int {
	getKey := func(label string) float64 {
		if value, _, ok := parseNumber(label, 0); ok {
			return value
		}
		return math.Inf(1)
	}
	padDigits := func(label string) string {
		return digitRun.ReplaceAllStringFunc(label, func(digits string) string { return fmt.Sprintf("%020s", digits) })
	}
	return cmp.Or(cmp.Compare(getKey(a), getKey(b)), cmp.Compare(padDigits(a), padDigits(b)), cmp.Compare(a, b))
}

// selectCompleteRows returns the rows with a value in each used column.
func (s *selection) selectCompleteRows(dropsMissing bool) ([]int, error) {
	t := s.table
	incompleteColumns := slices.DeleteFunc(slices.Clone(s.getUsedColumns()), func(index int) bool { return !t.columns[index].missing.isSet })
	// Among numeric labels NA is a missing value; among words it may be a name.
	hasNumericLabels := t.groupIndex >= 0 && t.columns[t.groupIndex].textCount == 0 && t.columns[t.groupIndex].numberCount > 0
	rows := make([]int, 0, t.getRowCount())
	for row := range t.getRowCount() {
		lacksGroup := t.groupIndex >= 0 && (t.groupLabels[row] == "" || hasNumericLabels && isMissing(t.groupLabels[row]))
		if lacksGroup && !dropsMissing {
			return nil, fmt.Errorf("%s: the group is missing; fill it in, or pass --drop-missing", t.formatCell(row, t.groupIndex))
		}
		if !lacksGroup && !slices.ContainsFunc(incompleteColumns, func(index int) bool { return math.IsNaN(t.getValue(row, index)) }) {
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("%s: every row has a missing value; leave out incomplete columns with --exclude (%s)", t.name, formatList(t.getLabels(incompleteColumns)))
	}
	return rows, nil
}

func (s *selection) extractSample(group string, rows []int) (sample Sample, err error) {
	t := s.table
	sample = Sample{File: t.name, Group: group, Columns: t.getLabels(s.coordinates), Notes: s.notes, RowNumbers: make([]int, len(rows))}
	for position, row := range rows {
		sample.RowNumbers[position] = row + 1
	}
	chunks := slices.Chunk(t.gatherValues(rows, s.coordinates), len(s.coordinates))
	sample.Points = slices.AppendSeq(make([][]float64, 0, len(rows)), chunks)
	if s.massIndex < 0 {
		return sample, nil
	}
	if s.massName == "count" {
		sample.CountsColumn = t.getLabel(s.massIndex)
	} else {
		sample.WeightsColumn = t.getLabel(s.massIndex)
	}
	sample.Masses, err = t.gatherMasses(rows, []int{s.massIndex}, s.massName)
	return sample, err
}

// gatherValues returns the given cells in row-major order. It shares the table's array if they are all of it.
func (t *table) gatherValues(rows, indices []int) []float64 {
	if len(rows) == t.getRowCount() && len(indices) == len(t.columns) && slices.IsSorted(indices) {
		return t.values
	}
	values := make([]float64, 0, len(rows)*len(indices))
	for _, row := range rows {
		for _, index := range indices {
			values = append(values, t.getValue(row, index))
		}
	}
	return values
}

func (t *table) gatherMasses(rows, indices []int, massName string) ([]float64, error) {
	masses := t.gatherValues(rows, indices)
	for position, mass := range masses {
		row, index := rows[position/len(indices)], indices[position%len(indices)]
		if mass < 0 {
			return nil, fmt.Errorf("%s: the %s %v is negative; expected 0 or more", t.formatCell(row, index), massName, mass)
		}
		if massName == "count" && mass != math.Trunc(mass) {
			return nil, fmt.Errorf("%s: the count %v is not an integer; use --weights for shares", t.formatCell(row, index), mass)
		}
	}
	if slices.Max(masses) == 0 {
		return nil, fmt.Errorf("%s: every %s of the sample that starts here is zero; at least one must be positive", t.formatRow(rows[0]), massName)
	}
	return masses, nil
}

// extractGrids returns each table as the masses of cells. Axes of length 1 are dropped.
func extractGrids(selections []selection) (samples []Sample, err error) {
	for _, s := range selections {
		t := s.table
		rows, err := s.selectCompleteRows(false)
		if err != nil {
			return nil, err
		}
		sample := Sample{File: t.name, Notes: s.notes, Shape: slices.Clone(t.shape)}
		if sample.Masses, err = t.gatherMasses(rows, s.coordinates, "mass"); err != nil {
			return nil, err
		}
		if t.shape == nil {
			sample.Shape = []int{len(rows), len(s.coordinates)}
		}
		sample.Shape = slices.DeleteFunc(sample.Shape, func(length int) bool { return length == 1 })
		if len(sample.Shape) == 0 {
			sample.Shape = []int{1}
		}
		samples = append(samples, sample)
		if first := samples[0]; !slices.Equal(first.Shape, sample.Shape) {
			return nil, fmt.Errorf("%s has the shape %v and %s has %v; put both on one grid", first.File, first.Shape, sample.File, sample.Shape)
		}
	}
	return samples, nil
}
