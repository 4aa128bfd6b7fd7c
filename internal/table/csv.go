package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// formulaStart holds the characters with which a cell becomes a formula in a spreadsheet.
// A text that starts with one is written behind an apostrophe, which Read takes off again.
const formulaStart = "=+-@\t\r'"

// Write writes the table as CSV with a header. Read gives back exactly the same numbers.
func (t *Table) Write(w io.Writer) error {
	out := csv.NewWriter(w)
	if err := out.Write(t.Columns); err != nil {
		return err
	}
	record := make([]string, len(t.Columns))
	for _, row := range t.Rows {
		for i, v := range row {
			record[i] = v.String()
			if v.Text != "" && strings.IndexByte(formulaStart, v.Text[0]) >= 0 {
				record[i] = "'" + v.Text
			}
		}
		if err := out.Write(record); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// Read parses what Write wrote. The named columns hold texts, and all others numbers.
func Read(text string, textColumns ...string) (*Table, error) {
	if text == "" {
		return nil, errors.New("the file is empty")
	}
	if !strings.HasSuffix(text, "\n") {
		return nil, fmt.Errorf("line %d is cut short", strings.Count(text, "\n")+1)
	}
	in := csv.NewReader(strings.NewReader(text))
	header, err := in.Read()
	if err != nil {
		return nil, fmt.Errorf("no header: %w", err)
	}
	t := &Table{Columns: header}
	for {
		record, err := in.Read()
		if errors.Is(err, io.EOF) {
			return t, nil
		} else if err != nil {
			return nil, err
		}
		in.ReuseRecord = true
		row := make([]Value, len(record))
		for i, s := range record {
			if s == "" || slices.Contains(textColumns, header[i]) {
				row[i] = Text(strings.TrimPrefix(s, "'"))
			} else if row[i].Number, err = strconv.ParseFloat(s, 64); err != nil {
				line, _ := in.FieldPos(i)
				return nil, fmt.Errorf("line %d: %q in the column %s is not a number", line, s, header[i])
			}
		}
		t.Rows = append(t.Rows, row)
	}
}
