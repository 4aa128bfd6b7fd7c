package spec

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/formula"
	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/suggest"
	"github.com/w2lab/w2lab/internal/table"
)

// ReferenceValuesKey is the key of a panel or a claim that names a CSV file of published values.
const ReferenceValuesKey = "reference_values"

// LoadReferenceValues parses a file of published values beside the spec, and keeps its text in the
// resolved spec. It needs s.Plan. Its errors are *keyerror.Error at ReferenceValuesKey.
func (s *Spec) LoadReferenceValues(name string) (*table.ReferenceValues, error) {
	text, err := s.ReadStoredFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, keyerror.Errorf(ReferenceValuesKey, "the file %q does not exist; its name is relative to the spec's directory", name)
	} else if err != nil {
		return nil, keyerror.Wrap(ReferenceValuesKey, err)
	}
	settings := (&table.Table{Columns: s.Plan.GetColumns()}).Settings()
	references, err := table.ParseReferenceValues(name, text, settings, experiments.GetTextColumns())
	if err == nil {
		err = references.ValidateNames(s.getEstimatorNames(), s.validateQuantity)
	}
	return references, keyerror.Wrap(ReferenceValuesKey, err)
}

// validateQuantity accepts a column, also with spaces for its underscores, and a formula of columns.
func (s *Spec) validateQuantity(quantity string) error {
	isColumn := func(name string) bool {
		name = strings.TrimSuffix(strings.TrimSuffix(name, "_mean"), "_sd")
		_, isResult := experiments.GetColumn(name)
		return isResult || name == table.Realizations || slices.Contains(s.Plan.GetColumns(), name)
	}
	quantity = strings.ToLower(quantity)
	if isColumn(strings.ReplaceAll(quantity, " ", "_")) {
		return nil
	}
	if f, err := formula.Parse(quantity); err == nil && !slices.ContainsFunc(f.GetVariables(), func(name string) bool { return !isColumn(name) }) {
		return nil
	}
	return fmt.Errorf("unknown quantity %q; %s", quantity, suggest.Hint(quantity, s.Plan.Results))
}
