package table_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/w2lab/w2lab/internal/table"
)

const trials = `sweep,d,n,lambda,estimator,realization,truth,error
'=a,5,10,1,S,1,7,1
'=a,5,10,1,S,2,7,3
'=a,5,10,2,S,1,7,5
'=a,5,10,2,S,2,7,5
'=a,5,20,1,S,1,7,0.30000000000000004
'=a,5,20,2,S,1,7,0.1
`

func TestReadSummarizeSelect(t *testing.T) {
	rows, err := table.Read(trials, table.Sweep, table.Estimator)
	if err != nil {
		t.Fatal(err)
	}
	var again strings.Builder
	if err := rows.Write(&again); err != nil || again.String() != trials || rows.At(0, table.Sweep).Text != "=a" {
		t.Errorf("wrote %s, %v", &again, err)
	}
	summary := table.Summarize(rows)
	if !slices.Equal(summary.Numbers("error_mean")[:2], []float64{2, 5}) || summary.At(0, "error_sd").Number != math.Sqrt2 {
		t.Errorf("the summary is %v", summary)
	}
	if _, err := (table.Selection{}).GetSeries(rows, "n", "error"); err == nil || !strings.Contains(err.Error(), "lambda still varies") {
		t.Errorf("a varying column gave %v", err)
	}
	series, err := table.Selection{Best: "lambda"}.GetSeries(rows, "n", "error")
	if err != nil || series[0].Points[0].Best != 1 || series[0].Points[1].Best != 2 || !series[0].Points[1].AtEdge {
		t.Errorf("the best λ: %+v, %v", series, err)
	}
	if _, err := table.Read(trials[:len(trials)-2], table.Sweep, table.Estimator); err == nil {
		t.Error("a truncated table was read")
	}
}
