package table_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/w2lab/w2lab/internal/table"
)

const trialsText = `sweep,n,lambda,estimator,realization,error
a,10,0.1,S,1,3
a,10,1,S,1,5
a,20,0.1,S,1,2
a,20,1,S,1,1
a,10,0,plugin,1,7
a,20,0,plugin,1,6
`

// matchReferences returns "estimator x published/computed" for each reference value that matches.
func matchReferences(text string, selection table.Selection, x string) (string, error) {
	textColumns := []string{table.Sweep, table.Estimator}
	trials, err := table.Read(trialsText, textColumns...)
	if err != nil {
		return "", err
	}
	references, err := table.ParseReferenceValues("r.csv", text, trials.Settings(), textColumns)
	if err != nil {
		return "", err
	}
	all, err := selection.GetSeries(trials, x, "error")
	if err != nil {
		return "", err
	}
	matches, err := references.MatchSeries(selection, all, x, "error")
	var descriptions []string
	for index, points := range matches {
		for _, point := range points {
			computed := "none"
			if point.Point != nil {
				computed = fmt.Sprint(point.Point.Mean)
			}
			descriptions = append(descriptions, fmt.Sprintf("%s %v %v/%s", all[index].GetValue(table.Estimator), point.X, point.Value, computed))
		}
	}
	return strings.Join(descriptions, ", "), err
}

func TestReferenceValuesMatchTheirSeries(t *testing.T) {
	const text = "estimator,n,lambda,quantity,value\nS,10,1,error,0.5\nS,40,1,error,0.4\nS,20,best,error,0.3\nplugin,10,,error,0.2\nS,10,1,other,9\n"
	for _, test := range []struct {
		selection   table.Selection
		x, expected string
	}{
		{table.Selection{Where: map[string][]any{"lambda": {1.0}}}, "n", "S 10 0.5/5, S 40 0.4/none, plugin 10 0.2/7"},
		{table.Selection{Best: "lambda"}, "n", "S 20 0.3/1, plugin 10 0.2/7"},
		{table.Selection{Where: map[string][]any{"n": {10.0}}}, "lambda", "S 1 0.5/5, plugin NaN 0.2/7"},
	} {
		if actual, err := matchReferences(text, test.selection, test.x); actual != test.expected {
			t.Errorf("%+v: got %q and the error %v, expected %q", test.selection, actual, err, test.expected)
		}
	}
}

func TestReferenceFilesAsUsersSaveThem(t *testing.T) {
	for text, expected := range map[string]string{
		"Estimator; N; Lambda; Quantity; Value\r\ns; 20; Best; Error; 0,3\r\n;;;;\r\n":    "S 20 0.3/1",
		"Read off Figure 2\n\n# note\nestimator\tn\tquantity\tvalue\t\nS\t2e1\terror\t.3": "S 20 0.3/1",
		"\"estimator\",\"n\",\"quantity\",\"value\"\n\"plug-in\",20,\"error\",1\n":        "plugin 20 1/6",
		"title\nestimator,size,quantity,value\nS,20,error,1":                              `r.csv:2: unknown column "size"`,
		"estimator,n,quantity,value\rS,20,error,1\r":                                      "S 20 1/1",
		"estimator;n;quantity;value\nS;1.000;error;1":                                     `r.csv:2: "1.000" in the column n may have a thousands separator`,
		"estimator,n,n,quantity,value\n":                                                  `r.csv:1: the column "n" occurs twice`,
		"estimator,n,value\nS,20,1":                                                       `r.csv:1: the header lacks the column "quantity"`,
		"estimator,n,quantity,value\n\nS,20,error,inf":                                    `r.csv:3: "inf" in the column value is not a number`,
		"estimator,n,quantity,value\nS,20,error,0,3":                                      "r.csv:2: the row has 5 cells, expected 4",
		"estimator,n,quantity,value\nS,20,error":                                          "r.csv:2: the cell in the column value is empty",
		"estimator,n,quantity,value\nT,20,error,1":                                        "r.csv:2: this row matches no selected row",
		"estimator,n,quantity,value\n":                                                    "r.csv has no rows",
		"":                                                                                "r.csv:1: no header found",
	} {
		actual, err := matchReferences(text, table.Selection{Best: "lambda"}, "n")
		if err != nil {
			actual = err.Error()
		}
		if !strings.HasPrefix(actual, expected) {
			t.Errorf("%q: got %q, expected %q", text, actual, expected)
		}
	}
}

func FuzzReferenceValues(f *testing.F) {
	f.Add("title\nestimator;n;lambda;quantity;value\n# note\nS;20;best;error;0,3\n")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := matchReferences(text, table.Selection{Best: "lambda"}, "n"); err != nil && !strings.HasPrefix(err.Error(), "r.csv") {
			t.Errorf("the error %q does not name the file", err)
		}
	})
}
