package pointfile_test

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/w2lab/w2lab/internal/pointfile"
	"github.com/w2lab/w2lab/pkg/ot"
)

type options = pointfile.Options

func withFormat(format pointfile.Format) options {
	return options{Formats: []pointfile.Format{format}}
}

// readTexts reads the texts as the files file1, file2, ….
func readTexts(o options, texts ...string) ([]pointfile.Sample, error) {
	var paths []string
	for index := range texts {
		paths = append(paths, fmt.Sprint("file", index+1))
	}
	o.ReadFile = func(path string) ([]byte, error) { return []byte(texts[slices.Index(paths, path)]), nil }
	return pointfile.ReadSamples(paths, o)
}

func assertPoints(t *testing.T, o options, expected [][]float64, texts ...string) {
	t.Helper()
	samples, err := readTexts(o, texts...)
	if err != nil {
		t.Errorf("%q: %v", texts, err)
	} else if actual := samples[len(samples)-1].Points; !reflect.DeepEqual(actual, expected) {
		t.Errorf("%q: got %v, expected %v", texts, actual, expected)
	}
}

func assertError(t *testing.T, o options, expected string, texts ...string) {
	t.Helper()
	if _, err := readTexts(o, texts...); err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("%q: got the error %v, expected %q", texts, err, expected)
	}
}

const plainText = "x,y\n1.5,-2.0\n0.25,4.0\n7.0,8.5\n"

var plainPoints = [][]float64{{1.5, -2}, {0.25, 4}, {7, 8.5}}

// equivalentTexts all hold plainPoints.
var equivalentTexts = []string{
	plainText,
	"1.5,-2\n0.25,4\n7,8.5",
	"\ufeffx,y\r\n1.5,-2\r\n\r\n0.25,4\r\n,\r\n7,8.5\r\n\r\n",
	"x,y\r1.5,-2\r0.25,4\r7,8.5\r",
	"X;Y\n1,5;-2\n0,25;4\n7;8,5\n",
	"1,5;-2,0\n0,25;4,0\n7,0;8,5\n",
	"x\ty\n1,5\t−2\n0,25\t4\n7\t8,5\n",
	"1,5 -2,0\n0,25 4,0\n7,0 8,5\n",
	"sep=;\nx;y;\n1.5;-2;\n0.25;4;\n7;8.5;\n",
	"x,y\n1.5,-2,\n0.25,4,\n7,8.5,\n",
	"| x | y |\n|---|---|\n| 1.5 | -2 |\n| 0.25 | 4 |\n| 7 | 8.5 |\n",
	`"x","y"` + "\n" + `"1,5","-2"` + "\n" + `"0,25", "4"` + "\n" + `"7","8,5"`,
	"x, y\n1.5, -2\n0.25, 4\n7, 8.5\n",
	"  1.5e0   -2\n  2.5e-1 \t4 \n  7   8.5\n",
	"Results of \"run 3\"\n\nx,y\n1.5,-2\n0.25,4\n7,8.5\n",
	"Results,\n,\nx,y\n1.5,-2\n0.25,4\n7,8.5\n",
	"Year,2020\nx,y\n1.5,-2\n0.25,4\n7,8.5\n",
	"Results\n1.5,-2\n0.25,4\n7,8.5\n",
	"y,x\nmm,mm\n-2,1.5\n4,0.25\n8.5,7\n",
	"day;x;y\n01.02.2020;1,5;-2\n02.02.2020;0,25;4\n03.02.2020;7;8,5\n",
	"x\ty\tpart\n1.5\t-2\t5\" pipe\n0.25\t4\ta\n7\t8.5\tb\n",
	"Run 3\nx y\n1.5 -2\n0.25 4\n7 8.5\n",
	"# made today\n# y x\n-2 1.5\n4 0.25\n8.5 7\n",
	"# second sample\n1.5 -2\n# 3 4\n0.25 4\n7 8.5\n",
	"# a,\"b\nx,y\n1.5,-2\n0.25,4\n7,8.5\n",
	"#,y,x\n1,-2,1.5\n2,4,0.25\n3,8.5,7\n",
	"color,x,y\n#ff0000,1.5,-2\n#00ff00,0.25,4\n#0000ff,7,8.5\n",
	"y,x\n-2,1.5\n4,0.25\n8.5,7\n",
	"x,y,id\n1.5,-2,1\n0.25,4,2\n7,8.5,3\n",
	"date,x,y,tags\n2020-01-01,1.5,-2,a|3\n2020-01-02,0.25,4,b|4\n2020-01-03,7,8.5,c;d\n",
	"address,x,y\n1200 Main Street,1.5,-2\n1400 Main Street,0.25,4\n9000 Main Street,7,8.5\n",
	",x,y\n5,1.5,-2\n1,0.25,4\n9,7,8.5\n",
	",0,1\n0,1.5,-2.0\n1,0.25,4.0\n2,7.0,8.5\n",
	"0,1\n1.5,-2.0\n0.25,4.0\n7.0,8.5\n",
	"0,1,kind\n1.5,-2.0,a\n0.25,4.0,b\n7.0,8.5,c\n",
	",Unnamed: 0,x,y\n0,0,1.5,-2\n1,1,0.25,4\n2,2,7,8.5\n",
	`"","x","y"` + "\n" + `"1",1.5,-2` + "\n" + `"2",0.25,4` + "\n" + `"3",7,8.5`,
	`"";"x";"y"` + "\n" + `"a";1,5;-2` + "\n" + `"b";0,25;4` + "\n" + `"c";7;8,5`,
	`"x" "y"` + "\n" + `"1" 1.5 -2` + "\n" + `"2" 0.25 4` + "\n" + `"3" 7 8.5`,
	`"x" "y"` + "\n" + `"a b" 1,5 -2` + "\n" + `"c" 0,25 4` + "\n" + `"d" 7 8,5`,
	"x\ty\n1\t1.5\t-2\n2\t0.25\t4\n3\t7\t8.5\n",
}

func TestEquivalentTextsGiveTheSamePoints(t *testing.T) {
	for _, text := range equivalentTexts {
		assertPoints(t, options{}, plainPoints, plainText, text)
	}
}

func TestSmallTablesOfIntegersAreData(t *testing.T) {
	for text, expected := range map[string][][]float64{
		"0\n1\n2\n":                 {{0}, {1}, {2}},
		"0 1\n1 5\n2 3\n":           {{0, 1}, {1, 5}, {2, 3}},
		"1,2,3\n4,5,6\n7,8,9\n":     {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}},
		"Title\n1;7;3,5\n2;4;5,5\n": {{1, 7, 3.5}, {2, 4, 5.5}},
		"8,20\n6,1\n":               {{8, 20}, {6, 1}},
		"# a,b\n1,2\n5,3\n2,2\n":    {{1, 2}, {5, 3}, {2, 2}},
		"# x,y\n19,6\n":             {{19, 6}},
		"size\n1,5\n2\n":            {{1.5}, {2}},
		"leaf length\n1.5\n2\n":     {{1.5}, {2}},
		"1,5\n-0,25\n2,05":          {{1.5}, {-0.25}, {2.05}},
		",0\n0,3\n1,4\n":            {{3}, {4}},
		"0,1,label\n5,6,1\n":        {{5, 6, 1}},
		"400nm,24h\n1,2\n":          {{1, 2}},
		"x,grade\n1,average\n2,good\n3,poor\n4,average\n": {{1}, {2}, {3}, {4}},
		"0.5,1.5,2.5":            {{0.5, 1.5, 2.5}},
		"x\n\"1,082.40\"\n9.5\n": {{1082.4}, {9.5}},
		"t\n9007199254740994\n":  {{1<<53 + 2}},
	} {
		assertPoints(t, options{}, expected, text)
	}
}

func TestInvalidTextsAreRejectedWithTheirLocation(t *testing.T) {
	for text, expected := range map[string]string{
		"":                                "file2 is empty",
		"x,y\n":                           "file2, line 1: found no column of plain numbers",
		"x,y\n1,2\n3,\n4,5\n":             `file2, line 3, column y: the value "" is missing`,
		"1,2\nNaN,3\n":                    `file2, line 2, column 1: the value "NaN" is missing`,
		"NA,NA\n1,2\n3,4\n":               `file2, line 1, column 1: the value "NA" is missing`,
		"x\n1\n\"\"\n2\n":                 `file2, line 3, column x: the value "" is missing`,
		"x,y\n1,inf\n3,4\n":               `file2, line 2, column y: "inf" is not finite`,
		"1.5,abc\n1,2\n3,4\n":             `file2, line 1, column 2: "abc" is not a number`,
		"x,y\nabc,2\n1,2\n3,4\n":          `file2, line 2, column x: "abc" is not a number`,
		"x,y\n1,2\n#N/A,3\n":              "file2, line 3, column x",
		"x,y\n1,0x10p0\n3,4\n":            "file2, line 2, column y",
		"x,y\n1,2\n3\n4,5\n":              "file2, line 3 has 1 cells",
		"1.5\n1,2\n3,4\n0.5,1\n":          "file2, line 1 has 1 cells",
		"x,y,n\n1,2,a\n3,4,\"b\n5,6,c\n":  "file2, line 3",
		"x,y\n1,2\n3,4\nTotal,6\n":        `file2, line 4: the row is labelled "Total"`,
		"x,y,price\n1,2,$12\n3,4,$13\n":   `file2, line 2, column price: "$12" is not a plain decimal number`,
		"x,y,share\n1,2,45%\n3,4,5%\n":    "column share",
		"x,y,mass\n1,2,30 kg\n3,4,4 kg\n": "column mass",
		"x\ty\tm\n1\t2\t300 kg\n":         "column m",
		"x,y,n\n1,2,a\n# b,3,4\n5,6,7\n":  "file2, line 2, column n",
		"n,x,y\na,1,2\n# b,3,4\nc,5,6\n":  "may be a comment or a row",
		"x,y,z\n1.5,2\n3,4\n":             "may be a title or an incomplete header",
		"1,2,3\n4,5,6\n":                  "file1 has 2 coordinates (x, y) and file2 has 3",
		"a,b\n1,2\n":                      "the names differ",
		"# y z\n1 2\n":                    "the names differ",
		"x\ty\n1,234\t2.5\n999\t1.5\n":    "a thousands separator",
		"x;y\n1.234;25\n999;15\n":         "a thousands separator",
		"x\ty\n1.234\t25\n999\t15\n":      "a thousands separator",
		"x;y\n1.5;2,5\n":                  "use one decimal mark",
		"x,y,user_id\n1,2,77\n3,4,12\n":   "may be an identifier or a coordinate",
		"x,y\n" + strings.Repeat("1.5,2\n", 10) + "15,20\n": "line 12: the row is the sum",
		",x,y\na,1,2\nColumn total,1,2\nn,1,1\n":            "--skip-rows 0:2",
		",x,y\na,1,2\nb,1,2\n,1,2\n":                        "line 4: the row alone has no row name",
		",x,y\n0,1,2\n#1,3,4\n2,5,6\n":                      "may be a comment or a row",
		"x,y,codes\n1,2,111;222;333\n3,4,444;555;666\n":     "choose one with --delimiter",
		"x,y,area\n1,2,12 sq ft\n":                          "column area",
		"x,y,sampleID\n1,2,77\n":                            "may be an identifier",
		"0,1\n250,3\n7,120\n":                               "may be a header or a row of data",
		"0\n250\n7\n":                                       "may be a header or a row of data",
		`"","X","x"` + "\n" + `"1",1,0.5`:                   `the column "X" may be an identifier`,
		"\"\"\n1.5\n":                                       `file2, line 1, column 1: the value "" is missing`,
		"First run\n7 1.5 2\n3 0.5 4\n":                     "may be a title, or a header above row names",
		"400.5,500.5,600.5\n0.1,0.2,0.3\n0.2,0.1,0.5\n":     "may be a header or a row of data",
		"\x1f\x8b\x08":                                      "compressed",
	} {
		assertError(t, options{}, expected, plainText, text)
	}
	assertError(t, options{Weights: []string{"y"}}, "file1, line 2, column y: the weight -2 is negative", plainText)
	assertError(t, options{Counts: []string{"x"}}, "file1, line 2, column x: the count 1.5 is not an integer", plainText)
	assertError(t, options{}, "all files start with the same row", "10 20 50\n"+strings.Repeat("9 30 40\n40 9 60\n", 5), "10 20 50\n"+strings.Repeat("8 30 40\n40 9 60\n", 5))
	assertError(t, options{Columns: []string{"1", "2"}}, "prefix each with name: or number:", "0,1,2\n0.5,1.5,2.5\n")
}

func TestLinesWithOneCommaNeedAFlagOrASecondFile(t *testing.T) {
	const text = "19,6\n20,4\n"
	pairs := [][]float64{{19, 6}, {20, 4}}
	for _, texts := range [][]string{{text}, {text, "7,0\n8,25\n"}, {"1.5\n", text}, {text + "21\n"}, {",x\n0,1.5\n", "x\n" + text}} {
		assertError(t, options{}, "--delimiter comma for two columns", texts...)
	}
	assertError(t, options{Columns: []string{"1"}}, "--decimal comma for one", text)
	assertPoints(t, options{}, pairs, plainText, text)
	assertPoints(t, options{Columns: []string{"1-2"}}, pairs, text)
	assertPoints(t, withFormat(pointfile.Format{Delimiter: "comma"}), pairs, "Control\n"+text)
	assertPoints(t, withFormat(pointfile.Format{Decimal: "comma"}), [][]float64{{19.6}, {20.4}}, text)
	assertPoints(t, options{Counts: []string{"2"}}, [][]float64{{19}, {20}}, text)
}

func TestColumnSelection(t *testing.T) {
	const text = "kind,a,b,c,a-b\nu,1,2,3,4\nv,5,6,,8\n"
	assertPoints(t, options{Columns: []string{"2-3"}}, [][]float64{{1, 2}, {5, 6}}, text)
	assertPoints(t, options{Columns: []string{"a-b", "B"}}, [][]float64{{4, 2}, {8, 6}}, text)
	assertPoints(t, options{Columns: []string{"b-"}, Exclude: []string{"c"}}, [][]float64{{2, 4}, {6, 8}}, text)
	assertPoints(t, options{Exclude: []string{"2", "5"}, DropMissing: true}, [][]float64{{2, 3}}, text)
	assertPoints(t, options{Columns: []string{"name:1-2"}}, [][]float64{{1.5, 2.5}}, "0,1,2\n0.5,1.5,2.5\n")
	assertPoints(t, options{Columns: []string{"1-2"}}, [][]float64{{1, 2}}, plainText, "a,b\n1,2\n")
	perFile := options{Formats: []pointfile.Format{{}, {SkipRows: "1:1", Delimiter: ":"}}}
	assertPoints(t, perFile, [][]float64{{1, 2}}, plainText, "2020\ny:x\n2:1\n9:9\n\n")

	samples, err := readTexts(options{Weights: []string{"", "w"}}, plainText, "name,W,y,x\na,1,2,3\nb,0,5,6\n")
	if err != nil || samples[0].Masses != nil || !slices.Equal(samples[1].Masses, []float64{1, 0}) || !slices.Equal(samples[1].Points[0], []float64{3, 2}) {
		t.Errorf("weights in the second file: got %+v, %v", samples, err)
	}
}

func TestGroupsAreSortedAndKeepTheirRowNumbers(t *testing.T) {
	const text = "x,class\n1,10\n2,9\n3,NA\nNA,9\n5,10\n"
	samples, err := readTexts(options{GroupColumn: "class", DropMissing: true}, text)
	if err != nil {
		t.Fatal(err)
	}
	var actual []string
	for _, s := range samples {
		actual = append(actual, fmt.Sprint(s.Group, s.Points, s.RowNumbers, s.DroppedRows))
	}
	if expected := []string{"9[[2]] [2] 2", "10[[1] [5]] [1 5] 2"}; !slices.Equal(actual, expected) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
	assertPoints(t, options{GroupColumn: "site"}, [][]float64{{1}}, "x,site\n1,s10\n2,s9\n")
	assertError(t, options{GroupColumn: "class"}, "file1, line 4, column class: the group is missing", "x,class\n1,a\n2,b\n3,\n")
}

// The expected values are the exact W₂² of the intended tables, from a separate solver.
func TestRegressionCases(t *testing.T) {
	const common = 5.025147678571426
	xy := options{Columns: []string{"x", "y"}}
	hasHeader := withFormat(pointfile.Format{Header: "yes"})
	for name, c := range map[string]struct {
		expected     float64
		options      options
		defaultError string // if not empty, the default options must fail with it
	}{
		"numbered-columns":               {common, options{Columns: []string{"0", "1"}}, ""},
		"row-names-with-gaps":            {common, options{}, ""},
		"labels-with-a-hash":             {common, options{}, ""},
		"labels-with-an-underscore":      {common, options{}, ""},
		"text-column":                    {common, options{}, ""},
		"rare-remark":                    {common, xy, ""},
		"line-break-in-a-cell":           {common, xy, ""},
		"empty-last-column":              {309.44510922619037, options{}, ""},
		"names-respelt-by-r":             {309.44510922619037, options{}, ""},
		"data-rows-taken-for-titles":     {24022.507499999992, options{}, ""},
		"zero-padded-pairs":              {644.4166666666663, options{}, ""},
		"grid-column-taken-for-an-index": {0.014094443023767915, options{IsGrid: true}, ""},
		"npy-no-last-comma":              {7.596405535714282, options{}, ""},
		"npy-no-spaces":                  {7.596405535714282, options{}, ""},
		"npy-float16":                    {7.597197406503946, options{}, ""},
		"numbered-header-above-integers": {50201.77380952377, hasHeader, "--header"},
		"header-1-2-above-floats":        {5.865047249999998, hasHeader, "--header"},
		"wavelengths-as-header":          {7.596405535714282, hasHeader, "--header"},
		"points-between-thousands":       {10653.946383285707, withFormat(pointfile.Format{Decimal: ","}), "--decimal"},
		"decimal-commas-in-one-column":   {1.121309523809521, withFormat(pointfile.Format{Decimal: ","}), "--decimal"},
		"integer-pairs-below-a-title":    {644.4166666666663, withFormat(pointfile.Format{Delimiter: ","}), "--delimiter"},
		"total-row":                      {common, withFormat(pointfile.Format{SkipRows: "0:1"}), "--skip-rows 0:1"},
		"id-not-from-one":                {common, options{Exclude: []string{"id"}}, "--columns"},
		"measurement-named-index":        {common, options{Columns: []string{"index", "y"}}, "--columns"},
		"integers-beyond-float64":        {math.NaN(), options{}, "would round the integer 1700000000000001000"},
	} {
		t.Run(name, func(t *testing.T) {
			paths, _ := filepath.Glob(filepath.Join("testdata", "cases", name, "[ab].*"))
			if _, err := pointfile.ReadSamples(paths, options{}); c.defaultError != "" && (err == nil || !strings.Contains(err.Error(), c.defaultError)) {
				t.Fatalf("default options: got the error %v, expected %q", err, c.defaultError)
			}
			if math.IsNaN(c.expected) {
				return
			}
			samples, err := pointfile.ReadSamples(paths, c.options)
			if err != nil {
				t.Fatal(err)
			}
			var measures [2]ot.Measure
			for index, s := range samples {
				if measures[index] = (ot.Cloud{Points: s.Points}); c.options.IsGrid {
					measures[index] = ot.Grid{Shape: s.Shape, Mass: s.Masses}
				}
			}
			result, err := ot.Solve(t.Context(), measures[0], measures[1], ot.Settings{Estimator: ot.Plugin})
			if err != nil {
				t.Fatal(err)
			}
			if math.Abs(result.Value/c.expected-1) > 1e-9 {
				t.Errorf("got %v, expected %v", result.Value, c.expected)
			}
		})
	}
}

// A zeroReader is endless, as /dev/zero is.
type zeroReader struct{ byteCount int }

func (r *zeroReader) Read(buffer []byte) (int, error) {
	clear(buffer)
	r.byteCount += len(buffer)
	return len(buffer), nil
}

func TestEndlessBinaryInputIsRejectedAtOnce(t *testing.T) {
	input := &zeroReader{}
	if _, err := pointfile.ReadSamples([]string{"-"}, options{Stdin: input}); err == nil || input.byteCount > 1<<16 {
		t.Errorf("got the error %v after %d bytes", err, input.byteCount)
	}
}

func writeTable(w io.Writer, order []int, rowCount int) {
	for row := range rowCount + 1 {
		for position, index := range order {
			if position > 0 {
				fmt.Fprint(w, ",")
			}
			if row == 0 {
				fmt.Fprint(w, "c", index)
			} else {
				fmt.Fprint(w, math.Sin(float64(row*len(order)+index)))
			}
		}
		fmt.Fprintln(w)
	}
}

func newPermutedTexts(columnCount, rowCount int) (first, second string) {
	var buffers [2]bytes.Buffer
	order := rand.New(rand.NewPCG(1, 2)).Perm(columnCount)
	writeTable(&buffers[0], slices.Sorted(slices.Values(order)), rowCount)
	writeTable(&buffers[1], order, rowCount)
	return buffers[0].String(), buffers[1].String()
}

func TestPermutedColumnsAreMatchedByName(t *testing.T) {
	first, second := newPermutedTexts(2000, 3)
	samples, err := readTexts(options{}, first, second)
	if err != nil || !reflect.DeepEqual(samples[0].Points, samples[1].Points) {
		t.Errorf("the points differ; error: %v", err)
	}
}

func BenchmarkReadSamples(b *testing.B) {
	for _, shape := range [][2]int{{1_000_000, 5}, {3, 100_000}, {100, 5}} {
		b.Run(fmt.Sprintf("%dx%d", shape[0], shape[1]), func(b *testing.B) {
			first, second := newPermutedTexts(shape[1], shape[0])
			b.SetBytes(int64(len(first) + len(second)))
			for b.Loop() {
				if _, err := readTexts(options{}, first, second); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// FuzzReadSamples requires an error or a rectangular, finite sample for any content.
func FuzzReadSamples(f *testing.F) {
	for _, text := range equivalentTexts {
		f.Add(text, uint8(0))
	}
	f.Add(encodeArray(1, "{'descr': '<f2', 'fortran_order': True, 'shape': (2, 2)}", []uint16{1, 2, 3, 4}), uint8(0))
	variants := []options{
		{}, {IsGrid: true}, {DropMissing: true, GroupColumn: "1"}, {Columns: []string{"1-2"}, Counts: []string{"2"}},
		withFormat(pointfile.Format{Header: "yes", Decimal: ",", SkipRows: "1:1"}), withFormat(pointfile.Format{Header: "no", Delimiter: "space"}),
	}
	f.Fuzz(func(t *testing.T, text string, variant uint8) {
		samples, _ := readTexts(variants[int(variant)%len(variants)], text, text)
		for _, s := range samples {
			for _, point := range s.Points {
				if len(point) != len(s.Columns) || slices.ContainsFunc(point, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }) {
					t.Errorf("got the point %v for the columns %q", point, s.Columns)
				}
			}
		}
	})
}
