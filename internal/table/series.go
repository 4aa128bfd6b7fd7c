package table

import (
	"cmp"
	"math"
	"slices"

	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/suggest"
)

// ShiftVector is the setting that tells two shifts of equal length apart.
const ShiftVector = "shift_vector"

// A Field is a column's name with one of its values.
type Field struct {
	Column string
	Value
}

// A Key holds the settings that tell one series from the others.
type Key []Field

// GetValue returns the key's value in a column, which is empty for a column outside the key.
func (k Key) GetValue(column string) Value {
	for _, field := range k {
		if field.Column == column {
			return field.Value
		}
	}
	return Text("")
}

// RemoveColumn returns a copy of the key without the column.
func (k Key) RemoveColumn(column string) Key {
	return slices.DeleteFunc(slices.Clone(k), func(field Field) bool { return field.Column == column })
}

// IsEqual reports whether two keys have the same columns and values.
func (k Key) IsEqual(other Key) bool {
	return slices.EqualFunc(k, other, func(a, b Field) bool { return a.Column == b.Column && a.Equal(b.Value) })
}

// A Series is one curve of a panel, or the data of one verdict.
type Series struct {
	Key
	Points []Point // by increasing X
	// MissingCount is the number of its rows in which y has no value. The means leave them out.
	MissingCount int
}

// A Point summarizes the realizations of one setting.
type Point struct {
	X, Mean, SD float64
	Rows        *Table  // a row for each realization
	Best        float64 // the chosen value of Selection.Best
	AtEdge      bool    // Best is the least or the greatest of several values tried
}

// GetSeries returns the mean of y against x for each estimator, dimension, seed and value of By. Rows with
// no x or no y are left out. A setting that still varies is an error, never averaged.
func (s Selection) GetSeries(t *Table, x, y string) ([]Series, error) {
	all, err := s.GetCompleteSeries(t, x, y)
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(series Series) bool { return len(series.Points) == 0 })
	if len(all) > 0 {
		return all, nil
	}
	key, column := "y", y
	if rows, _ := s.FilterRows(t); rows.dropMissing(x).Len() == 0 {
		key, column = "x", x
	}
	return nil, keyerror.Errorf(key, "none of the selected rows has a number in the column %s; choose another column or other rows", column)
}

// GetCompleteSeries is [Selection.GetSeries] that also returns the series in which no row has a y, without points.
func (s Selection) GetCompleteSeries(t *Table, x, y string) ([]Series, error) {
	if err := t.RequireColumns("x", x); err != nil {
		return nil, err
	}
	return s.buildSeries(t, x, y, func(rows *Table) ([]Point, error) { return s.getPointsAlongX(rows, x, y) })
}

// GetSeriesOfSettings is [Selection.GetCompleteSeries] with a point for each setting, whatever varies
// within a series: the data of a frontier or a bound. X is the mean of x, which may be a result, or NaN.
func (s Selection) GetSeriesOfSettings(t *Table, x, y string) ([]Series, error) {
	if err := t.RequireColumns("x", x); err != nil {
		return nil, err
	}
	return s.buildSeries(t, "", y, func(rows *Table) (points []Point, err error) {
		settings := rows.Settings()
		if s.Best != "" {
			settings = slices.DeleteFunc(settings, func(column string) bool { return s.isChosenWithBest(rows, column) })
		}
		for _, candidates := range rows.Groups(settings...) {
			point, err := s.chooseBestPoint(candidates, x, y)
			if err != nil {
				return nil, err
			}
			points = append(points, point)
		}
		return points, nil
	})
}

// GetBestCriterion returns the column whose least mean chooses the value of Best.
func (s Selection) GetBestCriterion(y string) string { return cmp.Or(s.BestBy, y) }

// buildSeries groups the selected rows. The column x, if there is one, varies within a series.
func (s Selection) buildSeries(t *Table, x, y string, getPoints func(*Table) ([]Point, error)) (all []Series, err error) {
	if err := s.validateColumns(t, x, y); err != nil {
		return nil, err
	}
	if t, err = s.FilterRows(t); err != nil {
		return nil, err
	}
	keyColumns := s.getKeyColumns(t, x)
	for _, rows := range t.Groups(keyColumns...) {
		var series Series
		for _, column := range keyColumns {
			value := rows.At(0, column)
			if column == Lambda && rows.At(0, LambdaRule).Text == Auto {
				value = Text(Auto)
			}
			series.Key = append(series.Key, Field{column, value})
		}
		complete := rows.dropMissing(y)
		series.MissingCount = rows.Len() - complete.Len()
		if series.Points, err = getPoints(complete); err != nil {
			return nil, err
		}
		slices.SortStableFunc(series.Points, func(a, b Point) int { return cmp.Compare(a.X, b.X) })
		all = append(all, series)
	}
	return all, nil
}

func (s Selection) validateColumns(t *Table, x, y string) error {
	if err := cmp.Or(t.RequireColumns("y", y), t.RequireColumns("by", s.By...)); err != nil {
		return err
	}
	others := slices.DeleteFunc(t.Settings(), func(column string) bool { return column == x })
	switch {
	case s.Best == "" && s.BestBy != "":
		return keyerror.Errorf("best_by", `best_by needs a setting to choose, as in best = "lambda"`)
	case s.Best != "" && !slices.Contains(others, s.Best):
		return keyerror.Errorf("best", "best must name a setting other than x; %s", suggest.Hint(s.Best, others))
	}
	return t.RequireColumns("best_by", s.GetBestCriterion(y))
}

// getKeyColumns returns By, and the columns that split series without being named.
func (s Selection) getKeyColumns(t *Table, x string) (columns []string) {
	candidates := slices.Concat([]string{Estimator, Dimension}, s.By)
	if len(t.Groups(ShiftVector)) > 1 {
		candidates = append(candidates, ShiftVector)
	}
	if t.Has(Seed) {
		candidates = append(candidates, Seed)
	}
	for _, column := range candidates {
		if column != x && (column != s.Best || slices.Contains(s.By, column)) && !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
	}
	return columns
}

// isChosenWithBest reports whether the candidates for one best value may differ in the column: it is
// Best, a setting that Best determines (h for m), or the sweep where several are joined by name.
func (s Selection) isChosenWithBest(rows *Table, column string) bool {
	if column == s.Best || column == Sweep && len(s.Sweep) > 1 {
		return true
	}
	return len(rows.Groups(s.Best, column)) == len(rows.Groups(s.Best))
}

func (s Selection) getPointsAlongX(rows *Table, x, y string) (points []Point, err error) {
	rows = rows.dropMissing(x)
	if len(s.Sweep) == 0 && s.Best != Sweep { // sweeps are joined into one curve only when they are named
		if err := rows.RequireConstant(Sweep); err != nil {
			return nil, err
		}
	}
	for _, candidates := range rows.Groups(x) {
		for _, setting := range candidates.Groups(s.Best) {
			if err := setting.RequireConstant(setting.Settings()...); err != nil {
				return nil, err
			}
		}
		point, err := s.chooseBestPoint(candidates, x, y)
		if err != nil {
			return nil, err
		}
		points = append(points, point)
	}
	return points, nil
}

// chooseBestPoint returns the point of the candidates' setting with the least mean criterion.
func (s Selection) chooseBestPoint(candidates *Table, x, y string) (best Point, err error) {
	criterion := s.GetBestCriterion(y)
	leastMean, lowest, highest := math.NaN(), math.Inf(1), math.Inf(-1)
	for _, rows := range candidates.Groups(candidates.Settings()...) {
		point := Point{Rows: rows}
		point.X, _ = MeanSD(rows.Numbers(x))
		point.Best, _ = MeanSD(rows.Numbers(s.Best))
		point.Mean, point.SD = MeanSD(rows.Numbers(y))
		lowest, highest = min(lowest, point.Best), max(highest, point.Best)
		mean, _ := MeanSD(rows.Numbers(criterion))
		if math.IsNaN(leastMean) || mean < leastMean || mean == leastMean && point.Best < best.Best {
			best, leastMean = point, mean
		}
	}
	if math.IsNaN(leastMean) && lowest < highest {
		return best, keyerror.Errorf("best_by", "the selected rows have no number in the column %s; choose another column", criterion)
	}
	best.AtEdge = lowest < highest && (best.Best == lowest || best.Best == highest)
	return best, nil
}

// dropMissing returns the rows that have a number in the column.
func (t *Table) dropMissing(column string) *Table {
	index := t.Index(column)
	return t.Filter(func(row int) bool { return !math.IsNaN(cell(t.Rows[row], index).Number) })
}

// GroupBySeed returns the series in groups whose keys differ only in the seed, in order of first appearance.
func GroupBySeed(all []Series) (groups [][]Series) {
	for _, series := range all {
		key := series.RemoveColumn(Seed)
		index := slices.IndexFunc(groups, func(group []Series) bool { return group[0].RemoveColumn(Seed).IsEqual(key) })
		if index < 0 {
			index = len(groups)
			groups = append(groups, nil)
		}
		groups[index] = append(groups[index], series)
	}
	return groups
}
