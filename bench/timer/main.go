// Command timer times one call of the Go API for the benchmark. Standard input has a request as a
// line of JSON, then the points and the weights as little-endian float64. Standard output has the
// response in the same form, with the potentials. It must also compile against the released commit.
package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"log"
	"math"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/w2lab/w2lab/pkg/ot"
)

type request struct {
	Sizes                         [2]int
	Dimension                     int
	Shape                         []int // of a grid
	Periodic                      bool
	Estimators                    []string
	Settings                      ot.Settings
	RepeatSeconds, TimeoutSeconds float64
}

type response struct {
	Seconds   float64 `json:"seconds"` // the least of the calls
	TimedOut  bool    `json:"timed_out"`
	Value     float64 `json:"value"`
	Geometry  string  `json:"geometry"`
	Megabytes float64 `json:"megabytes"`
}

func main() {
	if err := runRequest(bufio.NewReader(os.Stdin), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func runRequest(input *bufio.Reader, output io.Writer) error {
	line, err := input.ReadBytes('\n')
	if err != nil {
		return err
	}
	var r request
	if err := json.Unmarshal(line, &r); err != nil {
		return err
	}
	var measures [2]ot.Measure
	for side, size := range r.Sizes {
		if measures[side], err = r.readMeasure(input, size); err != nil {
			return err
		}
	}
	result, seconds, err := r.timeSolve(measures)
	if errors.Is(err, context.DeadlineExceeded) {
		return json.NewEncoder(output).Encode(response{Seconds: r.TimeoutSeconds, TimedOut: true})
	} else if err != nil {
		return err
	}
	answer := response{Seconds: seconds, Value: result.Value, Megabytes: readPeakMegabytes()}
	if field := reflect.ValueOf(*result).FieldByName("Geometry"); field.IsValid() { // the release has no such field
		answer.Geometry = field.String()
	}
	if err := json.NewEncoder(output).Encode(answer); err != nil {
		return err
	}
	return binary.Write(output, binary.LittleEndian, slices.Concat(result.F, result.G))
}

func (r request) readMeasure(input io.Reader, size int) (ot.Measure, error) {
	values := make([]float64, size*(r.Dimension+1))
	if err := binary.Read(input, binary.LittleEndian, values); err != nil {
		return nil, err
	}
	coordinates, weights := values[:size*r.Dimension], values[size*r.Dimension:]
	if r.Shape != nil {
		return ot.Grid{Shape: r.Shape, Mass: weights, Periodic: r.Periodic}, nil
	}
	return ot.Cloud{Points: slices.Collect(slices.Chunk(coordinates, r.Dimension)), Weights: weights}, nil
}

// timeSolve repeats the call for RepeatSeconds, and returns the first estimator's result and the least time.
func (r request) timeSolve(measures [2]ot.Measure) (result *ot.Result, seconds float64, err error) {
	estimators := make([]ot.Estimator, len(r.Estimators))
	for k, name := range r.Estimators {
		if estimators[k], err = ot.ParseEstimator(name); err != nil {
			return nil, 0, err
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Duration(r.TimeoutSeconds*float64(time.Second)))
	defer cancel()
	seconds = math.Inf(1)
	for begin := time.Now(); result == nil || time.Since(begin).Seconds() < r.RepeatSeconds; {
		start := time.Now()
		results, err := ot.SolveAll(ctx, measures[0], measures[1], r.Settings, estimators...)
		if err != nil && result != nil { // the timeout fell in a repetition
			break
		} else if err != nil {
			return nil, 0, err
		}
		result, seconds = results[0], min(seconds, time.Since(start).Seconds())
	}
	return result, seconds, nil
}

// readPeakMegabytes returns the peak resident memory on Linux, and 0 elsewhere.
// Getrusage would also count the parent's memory at the time of the fork.
func readPeakMegabytes() float64 {
	status, _ := os.ReadFile("/proc/self/status")
	match := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)
	if match == nil {
		return 0
	}
	kibibytes, _ := strconv.ParseFloat(string(match[1]), 64)
	return kibibytes * 1024 / 1e6
}
