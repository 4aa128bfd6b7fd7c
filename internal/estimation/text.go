package estimation

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/w2lab/w2lab/internal/pointfile"
	"github.com/w2lab/w2lab/internal/rounding"
	"github.com/w2lab/w2lab/pkg/ot"
)

var descriptions = map[ot.Estimator]string{
	ot.S:          "Sinkhorn divergence at λ",
	ot.R:          "Richardson extrapolation of S at λ",
	ot.T:          "entropic cost at λ, biased upwards",
	ot.Plugin:     "exact transport between the two inputs",
	ot.Calibrated: "calibrated estimate of W₂²",
}

// maxListedColumns is the number of columns above which only the first and last are named.
const maxListedColumns = 20

// WriteText prints the results, and then what was read.
func (a *Analysis) WriteText(w io.Writer) {
	if a.options.IsMatrix {
		a.writeMatrices(w)
	} else {
		a.writePair(w, a.Pairs[0])
	}
	for _, note := range a.notes {
		fmt.Fprintln(w, sanitizeText(note))
	}
	fmt.Fprintln(w)
	a.writeInputs(w)
}

func (a *Analysis) writePair(w io.Writer, p *Pair) {
	if e, ok := p.Estimates[ot.Calibrated.String()]; ok {
		value, low, high := rounding.FormatInterval(e.Value, *e.Low, *e.High)
		fmt.Fprintf(w, "W₂² = %s, 95%% interval %s to %s (calibrated estimate)\n", value, low, high)
		value, low, high = rounding.FormatInterval(computeRoot(e.Value), computeRoot(*e.Low), computeRoot(*e.High))
		fmt.Fprintf(w, "W₂  = %s, 95%% interval %s to %s\n\n", value, low, high)
	}
	isGrid := a.Samples[0].Shape != nil
	rows := [][]string{{"estimator", "value", "standard error", ""}}
	for _, estimator := range p.estimators {
		if e := p.Estimates[estimator.String()]; estimator != ot.Calibrated {
			rows = append(rows, []string{estimator.String(), formatValue(e), formatStandardError(e, isGrid), descriptions[estimator]})
		}
	}
	if len(rows) > 1 {
		writeRows(w, rows)
		fmt.Fprintln(w)
	}
	if p.PValue != nil {
		fmt.Fprintf(w, "Permutation test on S: p = %.3g from %d permutations, whose mean S is %.3g.\n", *p.PValue, p.PermutationCount, *p.NullMean)
	}
	a.writeSolverLine(w)
	if p.NotCalibrated != "" {
		fmt.Fprintf(w, "No interval for W₂²: %s.\n", sanitizeText(p.NotCalibrated))
	}
	switch {
	case isGrid:
		fmt.Fprintln(w, "A grid is not a sample, so there is no standard error; the bias from λ and from the spacing is not shown.")
	case len(rows) > 1:
		fmt.Fprintln(w, "The standard errors cover sampling noise, not the bias against W₂², and do not hold if the two laws are equal.")
	}
}

func computeRoot(squaredDistance float64) float64 { return math.Sqrt(max(squaredDistance, 0)) }

// formatValue returns the digits of a value that the solver resolved, or a bound on its size.
func formatValue(e Estimate) string {
	if e.BelowResolution && e.ErrorEstimate > 0 {
		return "|value| < " + rounding.FormatUpperBound(e.ErrorEstimate)
	}
	return rounding.FormatSignificant(e.Value, e.ErrorEstimate)
}

func formatStandardError(e Estimate, isGrid bool) string {
	if isGrid || e.BelowResolution {
		return "-"
	}
	// Two digits, in the notation of the value: 460, not 4.6e+02.
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.2g", e.StandardError), 64)
	return fmt.Sprintf("%.6g", rounded)
}

// writeSolverLine prints λ and the geometries that the solver chose.
func (a *Analysis) writeSolverLine(w io.Writer) {
	var parts []string
	if p := a.Pairs[0]; p.Lambda != nil {
		text := fmt.Sprintf("λ = %.4g", *p.Lambda)
		if a.options.IsMatrix {
			text += " for all pairs"
		}
		if p.IsLambdaAutomatic {
			text += ", chosen from the data"
		}
		parts = append(parts, text)
	}
	geometries := map[string]bool{}
	for _, p := range a.Pairs {
		for _, e := range p.Estimates {
			geometries[e.Geometry] = true
		}
	}
	delete(geometries, "")
	if len(geometries) > 0 {
		parts = append(parts, "solver geometry: "+strings.Join(slices.Sorted(maps.Keys(geometries)), ", "))
	}
	if len(parts) > 0 {
		fmt.Fprintln(w, strings.Join(parts, "; "))
	}
}

// getCommonEstimators returns the estimators that every pair has, the calibrated one first.
func (a *Analysis) getCommonEstimators() (common []ot.Estimator) {
	for _, estimator := range a.Pairs[0].estimators {
		switch {
		case slices.ContainsFunc(a.Pairs, func(p *Pair) bool { return !slices.Contains(p.estimators, estimator) }):
		case estimator == ot.Calibrated:
			common = slices.Insert(common, 0, estimator)
		default:
			common = append(common, estimator)
		}
	}
	return common
}

func (a *Analysis) writeMatrices(w io.Writer) {
	isGrid := a.Samples[0].Shape != nil
	for _, estimator := range a.getCommonEstimators() {
		name := estimator.String()
		if estimator == ot.Calibrated {
			a.writeMatrix(w, "W₂², calibrated estimate", func(p *Pair) string { return formatCell(p.Estimates[name]) })
			a.writeMatrix(w, "95% interval for W₂²", func(p *Pair) string {
				e := p.Estimates[name]
				_, low, high := rounding.FormatInterval(e.Value, *e.Low, *e.High)
				return low + ".." + high
			})
			continue
		}
		title := name + ", " + descriptions[estimator]
		if !isGrid {
			title += " (± one standard error, which leaves out the bias)"
		}
		a.writeMatrix(w, title, func(p *Pair) string {
			e := p.Estimates[name]
			if !hasSamplingError(e) {
				return formatValue(e)
			}
			return formatCell(e) + "±" + rounding.NewPrecision(e.Value, e.StandardError).Format(e.StandardError, math.Round)
		})
	}
	if count := a.Pairs[0].PermutationCount; count > 0 {
		title := fmt.Sprintf("p-value of a permutation test on S (%d permutations, not corrected for %d comparisons)", count, len(a.Pairs))
		a.writeMatrix(w, title, func(p *Pair) string { return fmt.Sprintf("%.3g", *p.PValue) })
	}
	a.writeSolverLine(w)
	if index := slices.IndexFunc(a.Pairs, func(p *Pair) bool { return p.NotCalibrated != "" }); index >= 0 {
		fmt.Fprintf(w, "No intervals for W₂²: %s.\n", sanitizeText(a.Pairs[index].NotCalibrated))
	}
}

// minRelativeError is the ratio of a standard error to its value below which it is round-off.
const minRelativeError = 1e-6

func hasSamplingError(e Estimate) bool {
	return !e.BelowResolution && e.StandardError > max(e.ErrorEstimate, minRelativeError*math.Abs(e.Value))
}

// formatCell rounds a value to its interval or its standard error.
func formatCell(e Estimate) string {
	switch {
	case e.Low != nil:
		value, _, _ := rounding.FormatInterval(e.Value, *e.Low, *e.High)
		return value
	case hasSamplingError(e):
		return rounding.NewPrecision(e.Value, e.StandardError).Format(e.Value, math.Round)
	}
	return formatValue(e)
}

func (a *Analysis) writeMatrix(w io.Writer, title string, formatPair func(*Pair) string) {
	rows := [][]string{append([]string{""}, a.names...)}
	for _, name := range a.names {
		rows = append(rows, append([]string{name}, slices.Repeat([]string{"-"}, len(a.names))...))
	}
	for _, p := range a.Pairs {
		first, second, text := p.indices[0]+1, p.indices[1]+1, formatPair(p)
		rows[first][second], rows[second][first] = text, text
	}
	fmt.Fprintln(w, title)
	writeRows(w, rows)
	fmt.Fprintln(w)
}

func writeRows(w io.Writer, rows [][]string) {
	var output strings.Builder
	aligned := tabwriter.NewWriter(&output, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for index, text := range row {
			row[index] = sanitizeText(text)
		}
		fmt.Fprintln(aligned, strings.Join(row, "\t"))
	}
	_ = aligned.Flush() // a strings.Builder does not fail
	for line := range strings.Lines(output.String()) {
		fmt.Fprintln(w, strings.TrimRight(line, " \n"))
	}
}

// sanitizeText replaces the control characters in a user's text, which a terminal would interpret.
func sanitizeText(text string) string {
	return strings.Map(func(character rune) rune {
		if unicode.IsControl(character) {
			return ' '
		}
		return character
	}, text)
}

// nameSides replaces μ and ν in a message of the solver with the names of a pair's samples, and names the flag for counts.
func (a *Analysis) nameSides(p *Pair, message string) string {
	names := [2]string{a.names[p.indices[0]], a.names[p.indices[1]]}
	if a.Samples[0].Group != "" {
		names = [2]string{"group " + names[0], "group " + names[1]}
	}
	return strings.NewReplacer("μ", names[0], "ν", names[1], "as counts", "with --counts").Replace(message)
}

func (a *Analysis) writeInputs(w io.Writer) {
	if first := a.Samples[0]; first.Group != "" {
		var sizes []string
		var total int64
		for _, s := range a.Samples {
			sizes = append(sizes, fmt.Sprintf("%s (%d)", s.Group, getDrawCount(s)))
			total += getDrawCount(s)
		}
		fmt.Fprintln(w, sanitizeText(describeSample(first, total)))
		fmt.Fprintln(w, sanitizeText("groups: "+strings.Join(sizes, ", ")))
		return
	}
	for _, s := range a.Samples {
		fmt.Fprintln(w, sanitizeText(describeSample(s, getDrawCount(s))))
	}
}

func describeSample(s pointfile.Sample, drawCount int64) string {
	parts := []string{fmt.Sprintf("%d points, columns %s", drawCount, strings.Join(s.Columns, ", "))}
	if s.Shape != nil {
		parts[0] = fmt.Sprintf("a grid of shape %v", s.Shape)
	} else if len(s.Columns) > maxListedColumns {
		parts[0] = fmt.Sprintf("%d points, %d columns from %s to %s", drawCount, len(s.Columns), s.Columns[0], s.Columns[len(s.Columns)-1])
	}
	if s.WeightsColumn != "" {
		parts = append(parts, "weights in "+s.WeightsColumn)
	}
	if s.CountsColumn != "" {
		parts = append(parts, "counts in "+s.CountsColumn)
	}
	return s.File + ": " + strings.Join(append(parts, s.Notes...), "; ")
}
