package progress_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/w2lab/w2lab/internal/progress"
)

func TestLogLinesExtrapolateTheTimeLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		bar := progress.New(&log, "solve")
		time.Sleep(20 * time.Second)
		bar.SetFraction(0.25)
		bar.SetNote("sweep 3")
		time.Sleep(11 * time.Second)
		bar.Close()
		if expected := "  0% solve, 15s elapsed\n 25% solve: sweep 3, about 50s left\n"; log.String() != expected {
			t.Errorf("log is %q, expected %q", log.String(), expected)
		}
	})
}
