package estimation

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/w2lab/w2lab/internal/chart"
	"github.com/w2lab/w2lab/internal/files"
	"github.com/w2lab/w2lab/internal/table"
	"github.com/w2lab/w2lab/pkg/ot"
)

// Header lines of the saved tables.
const (
	planHeader   = "from,to,mass"
	lambdaHeader = "lambda,estimator,value,standard_error"
	pairsHeader  = "group_x,group_y,n,m,lambda,estimator,value,low,high,standard_error,error_estimate,p_value,null_mean"
)

// An outputSet is the files of --save: tables, recognized by their header lines, and a figure with its own table.
type outputSet struct {
	headers                 map[string]string // regular expressions by file name
	figureStem, figureTable string
}

var (
	pairOutputs = outputSet{map[string]string{
		"potentials_x.csv": "point(,(S|T|R|plugin))+", "potentials_y.csv": "point(,(S|T|R|plugin))+",
		"map.csv": `point,"?to_.*`, "plan.csv": planHeader, "lambda.csv": lambdaHeader,
	}, "lambda", "lambda.csv"}
	matrixOutputs = outputSet{map[string]string{"pairs.csv": pairsHeader}, "heatmap", "pairs.csv"}
)

// CheckOutputs returns an error if [Analysis.Save] would replace a file that the guard protects.
func CheckOutputs(guard *files.Guard, directory string, isMatrix bool) error {
	if info, err := os.Stat(directory); err == nil && !info.IsDir() {
		return &files.OverwriteError{Path: directory, Reason: "is a file and not a directory"}
	}
	outputs := pairOutputs
	if isMatrix {
		outputs = matrixOutputs
	}
	newMatcher := func(name string) func([]byte) bool {
		header := regexp.MustCompile("^" + outputs.headers[name] + "$")
		return func(prefix []byte) bool { return header.MatchString(files.GetHeaderLine(prefix)) }
	}
	for _, name := range slices.Sorted(maps.Keys(outputs.headers)) {
		if err := guard.Check(filepath.Join(directory, name), newMatcher(name)); err != nil {
			return err
		}
	}
	hasOwnTable := newMatcher(outputs.figureTable)(files.ReadPrefix(filepath.Join(directory, outputs.figureTable)))
	return guard.CheckFigure(filepath.Join(directory, outputs.figureStem), hasOwnTable)
}

// Save computes and writes the files of --save, and returns their paths.
func (a *Analysis) Save(ctx context.Context, directory string, reportProgress func(float64)) ([]string, error) {
	var contents map[string][]byte
	var err error
	if a.options.IsMatrix {
		contents, err = a.encodeMatrixFiles()
	} else {
		contents, err = a.encodePairFiles(ctx, a.Pairs[0], reportProgress)
	}
	if err != nil {
		return nil, err
	}
	contentsByPath := map[string][]byte{}
	for name, content := range contents {
		contentsByPath[filepath.Join(directory, name)] = content
	}
	if err := files.Replace(contentsByPath); err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(contentsByPath)), nil
}

func (a *Analysis) encodePairFiles(ctx context.Context, p *Pair, reportProgress func(float64)) (map[string][]byte, error) {
	sweep, err := a.solveSweep(ctx, p, reportProgress)
	if err != nil {
		return nil, err
	}
	// The barycentric map is that of the entropic plan, or of the exact one if only that was requested.
	mapped := sweep.getResult(centerIndex, ot.T)
	if slices.Equal(p.estimators, []ot.Estimator{ot.Plugin}) {
		mapped = sweep.plugin
	}
	images, err := mapped.Map(ctx)
	if err != nil {
		return nil, err
	}
	results := slices.DeleteFunc(slices.Clone(p.results), func(r *ot.Result) bool { return r.F == nil })
	if len(results) == 0 {
		results = append(results, sweep.getResult(centerIndex, ot.S))
	}
	contents := map[string][]byte{
		"potentials_x.csv": a.encodePotentials(0, results),
		"potentials_y.csv": a.encodePotentials(1, results),
		"map.csv":          a.encodeMap(images),
		"plan.csv":         a.encodePlan(sweep.plugin.Plan),
		"lambda.csv":       sweep.encodeTable(),
	}
	figure := sweep.buildFigure()
	return contents, addFigure(contents, pairOutputs.figureStem, func(format string) ([]byte, error) { return chart.Render(figure, format) })
}

func addFigure(contents map[string][]byte, stem string, render func(format string) ([]byte, error)) (err error) {
	for _, format := range chart.Formats {
		if contents[stem+"."+format], err = render(format); err != nil {
			return err
		}
	}
	return nil
}

// formatRowNumber returns the number of a point in its file, from 1.
func (a *Analysis) formatRowNumber(sampleIndex, pointIndex int) string {
	if numbers := a.Samples[sampleIndex].RowNumbers; numbers != nil {
		return strconv.Itoa(numbers[pointIndex])
	}
	return strconv.Itoa(pointIndex + 1)
}

func (a *Analysis) encodePotentials(sampleIndex int, results []*ot.Result) []byte {
	header := []string{"point"}
	for _, r := range results {
		header = append(header, r.Estimator.String())
	}
	return encodeCSV(header, getPointCount(a.Samples[sampleIndex]), func(row int, cells []string) {
		cells[0] = a.formatRowNumber(sampleIndex, row)
		for index, r := range results {
			cells[index+1] = formatFloat([2][]float64{r.F, r.G}[sampleIndex][row])
		}
	})
}

// encodeMap writes the images in the units of the files.
func (a *Analysis) encodeMap(images [][]float64) []byte {
	header := []string{"point"}
	for index := range images[0] {
		name := strconv.Itoa(index + 1)
		if columns := a.Samples[0].Columns; columns != nil {
			name = columns[index]
		}
		header = append(header, "to_"+name)
	}
	return encodeCSV(header, len(images), func(row int, cells []string) {
		cells[0] = a.formatRowNumber(0, row)
		for index, value := range images[row] {
			if a.scales != nil {
				value *= a.scales[index]
			}
			cells[index+1] = formatFloat(value)
		}
	})
}

func (a *Analysis) encodePlan(plan []ot.Flow) []byte {
	return encodeCSV(strings.Split(planHeader, ","), len(plan), func(row int, cells []string) {
		cells[0], cells[1], cells[2] = a.formatRowNumber(0, plan[row].From), a.formatRowNumber(1, plan[row].To), formatFloat(plan[row].Mass)
	})
}

func (a *Analysis) encodeMatrixFiles() (map[string][]byte, error) {
	pairs := &table.Table{Columns: strings.Split(pairsHeader, ",")}
	for _, p := range a.Pairs {
		for _, estimator := range p.estimators {
			e, lambda := p.Estimates[estimator.String()], p.Lambda
			if !usesLambda(estimator) {
				lambda = nil
			}
			pairs.Rows = append(pairs.Rows, []table.Value{
				newLabelValue(p.GroupX), newLabelValue(p.GroupY), table.Number(float64(p.N)), table.Number(float64(p.M)), newOptionalValue(lambda),
				table.Text(estimator.String()), table.Number(e.Value), newOptionalValue(e.Low), newOptionalValue(e.High),
				table.Number(e.StandardError), table.Number(e.ErrorEstimate), newOptionalValue(p.PValue), newOptionalValue(p.NullMean),
			})
		}
	}
	var content bytes.Buffer
	if err := pairs.Write(&content); err != nil {
		return nil, err
	}
	contents, heatMap := map[string][]byte{"pairs.csv": content.Bytes()}, a.buildHeatMap()
	return contents, addFigure(contents, matrixOutputs.figureStem, func(format string) ([]byte, error) { return chart.RenderHeatMap(heatMap, format) })
}

// buildHeatMap shows the estimator that the text output leads with.
func (a *Analysis) buildHeatMap() chart.HeatMap {
	estimator := a.getCommonEstimators()[0]
	heatMap := chart.HeatMap{Title: "W₂², calibrated estimate", Names: a.names}
	if usesLambda(estimator) {
		heatMap.Title = fmt.Sprintf("%s, %s = %.4g", estimator, strings.TrimSuffix(descriptions[estimator], ", biased upwards"), *a.Pairs[0].Lambda)
	} else if estimator != ot.Calibrated {
		heatMap.Title = "W₂², " + descriptions[estimator]
	}
	for _, p := range a.Pairs {
		e := p.Estimates[estimator.String()]
		heatMap.Cells = append(heatMap.Cells, chart.HeatCell{Row: p.indices[0], Column: p.indices[1], Value: e.Value, Text: formatCell(e)})
	}
	return heatMap
}

// newLabelValue keeps a label such as -1 a number, which needs no protection from a spreadsheet.
func newLabelValue(label string) table.Value {
	if number, err := strconv.ParseFloat(label, 64); err == nil && !math.IsInf(number, 0) && table.Number(number).String() == label {
		return table.Number(number)
	}
	return table.Text(label)
}

func newOptionalValue(x *float64) table.Value {
	if x == nil {
		return table.Text("")
	}
	return table.Number(*x)
}

// encodeCSV writes a table of numbers row by row, without holding its cells.
func encodeCSV(header []string, rowCount int, fillRow func(row int, cells []string)) []byte {
	var content bytes.Buffer
	writer := csv.NewWriter(&content)
	_ = writer.Write(header) // a bytes.Buffer does not fail
	cells := make([]string, len(header))
	for row := range rowCount {
		fillRow(row, cells)
		_ = writer.Write(cells)
	}
	writer.Flush()
	return content.Bytes()
}

func formatFloat(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }
