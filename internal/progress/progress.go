// Package progress displays the completed fraction of a long computation and the estimated time left.
package progress

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const (
	terminalInterval = 200 * time.Millisecond
	logInterval      = 15 * time.Second
	stepCount        = 1000
	// minFraction is the fraction from which the time left is shown. Below it, setup dominates the extrapolation.
	minFraction = 0.002
)

// A Bar is redrawn on a terminal, and writes a line every 15 seconds to any other writer.
// It shows nothing before its first interval. It is safe for concurrent use.
type Bar struct {
	title string
	start time.Time
	stop  func()

	mutex       sync.Mutex
	fraction    float64
	note        string
	expectedEnd time.Time // zero until fraction reaches minFraction
}

// New starts a bar on w. The caller must Close it.
func New(w io.Writer, title string) *Bar {
	b := &Bar{title: title, start: time.Now()}
	interval := logInterval
	draw := func(fraction float64, line string) { fmt.Fprintf(w, "%3.0f%% %s\n", 100*fraction, line) }
	erase := func() {}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		bar := progressbar.NewOptions(stepCount, progressbar.OptionSetWriter(w), progressbar.OptionSetWidth(16),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false),
			progressbar.OptionShowDescriptionAtLineEnd())
		interval = terminalInterval
		erase = func() { _ = bar.Clear() }
		draw = func(fraction float64, line string) {
			_ = bar.Set(min(int(fraction*stepCount), stepCount-1)) // a full bar would stop drawing
			bar.Describe(line)
		}
	}
	closed := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		defer erase()
		ticks := time.Tick(interval)
		for {
			select {
			case <-closed:
				return
			case <-ticks:
				draw(b.getStatus())
			}
		}
	})
	b.stop = sync.OnceFunc(func() {
		close(closed)
		drawing.Wait()
	})
	return b
}

// SetFraction records the completed fraction, from 0 to 1. It fits ot.Settings.Progress.
func (b *Bar) SetFraction(fraction float64) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if fraction >= minFraction && fraction != b.fraction {
		b.expectedEnd = b.start.Add(time.Duration(float64(time.Since(b.start)) / fraction))
	}
	b.fraction = fraction
}

// SetNote sets the text after the title.
func (b *Bar) SetNote(note string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.note = note
}

// SetStatus calls SetFraction and SetNote.
func (b *Bar) SetStatus(fraction float64, note string) {
	b.SetFraction(fraction)
	b.SetNote(note)
}

// Close stops the bar and erases it from a terminal.
func (b *Bar) Close() { b.stop() }

func (b *Bar) getStatus() (fraction float64, line string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	line = b.title
	if b.note != "" {
		line += ": " + b.note
	}
	if remaining := time.Until(b.expectedEnd).Round(time.Second); remaining > 0 {
		return b.fraction, fmt.Sprintf("%s, about %v left", line, remaining)
	}
	return b.fraction, fmt.Sprintf("%s, %v elapsed", line, time.Since(b.start).Round(time.Second))
}
