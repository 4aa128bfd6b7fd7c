package pointfile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	// A column with an identifierName must count the rows. One with a counterName is an index only if it does.
	identifierName = regexp.MustCompile(`^(?i:index|idx|level_0|(.*[ _.])?id)$|[a-z]I[Dd]$`)
	counterName    = regexp.MustCompile(`(?i)^(row|row[._ ]?names?|#|no\.?|nr\.?)$`)
)

// A selection is the role of each used column of a table.
type selection struct {
	table       *table
	coordinates []int
	massIndex   int    // of the weights or counts, or -1
	massName    string // "weight" or "count"
	notes       []string
}

func selectColumns(t *table, fileIndex int, options Options) (s selection, err error) {
	s = selection{table: t, massName: "weight", notes: slices.Clone(t.notes)}
	columns := newSelector(t)
	flag, item := "--weights", getFileOption(options.Weights, fileIndex)
	if counts := getFileOption(options.Counts, fileIndex); counts != "" {
		flag, item, s.massName = "--counts", counts, "count"
	}
	if s.massIndex, err = columns.resolveOne(flag, item); err != nil {
		return s, fmt.Errorf("%w (for one file only, write %s NAME, or %[2]s ,NAME)", err, flag)
	}
	excluded, err := columns.resolveList("--exclude", options.Exclude)
	if err != nil {
		return s, err
	}
	isReserved := map[int]bool{s.massIndex: true, t.groupIndex: true}
	for _, index := range excluded {
		isReserved[index] = true
	}
	if len(options.Columns) == 0 {
		err = s.selectDefaultCoordinates(isReserved, options.IsGrid)
	} else {
		err = s.selectListedCoordinates(columns, options.Columns, isReserved)
	}
	if err != nil {
		return s, err
	}
	if len(s.coordinates) == 0 {
		return s, fmt.Errorf("%s has no column of numbers left for the coordinates (%s); select them with --columns", t.name, strings.Join(s.notes, "; "))
	}
	return s, t.validateColumns(s.getUsedColumns(), options.DropMissing)
}

func (s *selection) getUsedColumns() []int {
	if s.massIndex < 0 {
		return s.coordinates
	}
	return append(slices.Clip(s.coordinates), s.massIndex)
}

func (s *selection) selectListedCoordinates(columns selector, items []string, isReserved map[int]bool) error {
	listed, err := columns.resolveList("--columns", items)
	if err != nil {
		return err
	}
	isListed := map[int]bool{}
	for _, index := range listed {
		if isListed[index] {
			return fmt.Errorf("--columns selects the column %s twice; list it once", s.table.getLabel(index))
		}
		isListed[index] = true
		if !isReserved[index] {
			s.coordinates = append(s.coordinates, index)
		}
	}
	return nil
}

// selectDefaultCoordinates selects all columns but the reserved ones, the labels and the row indices.
func (s *selection) selectDefaultCoordinates(isReserved map[int]bool, isGrid bool) error {
	t := s.table
	var candidates, labels, rowIndices []int
	for index := range t.columns {
		switch c := &t.columns[index]; {
		case isReserved[index]:
		case c.isRowNames && c.numberCount+c.textCount > 0:
			rowIndices = append(rowIndices, index)
		case c.numberCount > 0 || 2*c.unitCount > min(c.textCount, unitProbeCells):
			candidates = append(candidates, index)
		case c.name != "" || c.textCount > 0 || c.missing.text != "":
			labels = append(labels, index)
		}
	}
	if len(labels) > 0 {
		s.notes = append(s.notes, "left out as labels, having no numbers: "+formatList(t.getLabels(labels)))
	}
	for position, index := range candidates {
		c := &t.columns[index]
		countsRows := t.countsRows(index)
		// Without a name, floats such as 1.0 are not an index, and a few rows may count by coincidence.
		isUnnamedIndex := index == 0 && c.name == "" && !isGrid && t.getRowCount() >= minPatternRows && !c.marks[decimalPoint].isSet && !c.marks[decimalComma].isSet
		mayBeRowNames := position == 0 && c.name == "X" && countsRows && t.getValue(0, index) == 1 // as read.csv names them
		switch {
		case len(candidates) == 1:
			s.coordinates = candidates
		case countsRows && (isUnnamedIndex || identifierName.MatchString(c.name) || counterName.MatchString(c.name)):
			rowIndices = append(rowIndices, index)
		case identifierName.MatchString(c.name) || mayBeRowNames && t.columns[candidates[1]].name != "Y":
			return fmt.Errorf("%s: the column %q may be an identifier or a coordinate; leave it out with --exclude %[2]q, or list it in --columns", t.name, c.name)
		default:
			s.coordinates = append(s.coordinates, index)
		}
	}
	for _, index := range rowIndices[:min(len(rowIndices), maxListedColumns)] {
		s.notes = append(s.notes, fmt.Sprintf("column %s is a row index and left out", t.getLabel(index)))
	}
	return nil
}

// countsRows reports whether a column of a text file counts the rows from 0 or 1.
func (t *table) countsRows(index int) bool {
	start := t.getValue(0, index)
	for row := range t.getRowCount() {
		if t.getValue(row, index) != start+float64(row) {
			return false
		}
	}
	return t.shape == nil && (start == 0 || start == 1)
}

// validateColumns reports the first cell of the given columns that is not one unambiguous, finite number.
func (t *table) validateColumns(indices []int, allowsMissing bool) error {
	for _, index := range indices {
		var err error
		var example cell
		switch c := &t.columns[index]; {
		case c.text.isSet && isInfinite(c.text.text):
			example, err = c.text, fmt.Errorf("%q is not finite; correct it, or remove the row", c.text.text)
		case c.text.isSet && c.text == c.unit:
			example, err = c.text, fmt.Errorf("%.40q is not a plain decimal number; remove its unit or symbol, check --delimiter and --decimal, or leave the column out with --exclude", c.text.text)
		case c.text.isSet:
			example, err = c.text, fmt.Errorf("%.40q is not a number; correct it, or select other columns with --columns or --exclude", c.text.text)
		case c.rounded.isSet:
			example, err = c.rounded, fmt.Errorf("float64 would round the integer %.40s; subtract a common offset from this column in all files", c.rounded.text)
		case c.missing.isSet && !allowsMissing:
			example, err = c.missing, fmt.Errorf("the value %q is missing; fill it in, or pass --drop-missing", c.missing.text)
		default:
			continue
		}
		if example.row < minPatternRows && t.mayHaveHeader {
			err = fmt.Errorf("%w; if this line is the header, pass --header yes --skip-rows %d", err, t.lineNumbers[example.row]-1)
		}
		return fmt.Errorf("%s: %w", t.formatCell(example.row, index), err)
	}
	return t.validateDecimalMarks(indices)
}

// validateDecimalMarks requires one decimal mark in the given columns, and rejects a mark that may group thousands throughout.
func (t *table) validateDecimalMarks(indices []int) error {
	var marks [markKindCount]cell
	mayGroupByPoints := t.delimiter == ';'
	for _, index := range indices {
		c := &t.columns[index]
		for kind, example := range c.marks {
			marks[kind] = cmp.Or(marks[kind], example)
		}
		// Integers such as 963 and 1.059 share a column, as a spreadsheet with decimal commas shows them.
		mayGroupByPoints = mayGroupByPoints || t.delimiter != ',' && c.marks[noMark].isSet && c.marks[ambiguousPoint].isSet
	}
	point, comma := cmp.Or(marks[decimalPoint], marks[ambiguousPoint]), cmp.Or(marks[decimalComma], marks[ambiguousComma])
	var ambiguous cell
	switch {
	case marks[decimalPoint].isSet && marks[decimalComma].isSet:
		return fmt.Errorf("%s has a decimal comma in %q, and line %d has a decimal point in %q; use one decimal mark, and name it with --decimal", t.formatRow(comma.row), comma.text, t.lineNumbers[point.row], point.text)
	case !marks[decimalComma].isSet && comma.isSet && (point.isSet || t.delimiter != ';'):
		ambiguous = comma
	case !marks[decimalPoint].isSet && point.isSet && (comma.isSet || mayGroupByPoints):
		ambiguous = point
	default:
		return nil
	}
	return fmt.Errorf("%s: the mark in %q may be a decimal mark or a thousands separator; pass --decimal point or --decimal comma", t.formatRow(ambiguous.row), ambiguous.text)
}

// formatList joins labels, abbreviating a long list.
func formatList(labels []string) string {
	if len(labels) > maxListedColumns {
		return fmt.Sprintf("%s and %d more", strings.Join(labels[:maxListedColumns], ", "), len(labels)-maxListedColumns)
	}
	return strings.Join(labels, ", ")
}
