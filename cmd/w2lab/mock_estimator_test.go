package main

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"time"
)

// runMockEstimator is an outside estimator for the scripts: the exact W₂² between two samples of equal
// size in one dimension. Its argument is a file whose content selects a failure for samples of 20 points.
func runMockEstimator() {
	mode, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	for requests := bufio.NewScanner(os.Stdin); requests.Scan(); {
		var request struct {
			X, Y   string
			Lambda float64
		}
		if err := json.Unmarshal(requests.Bytes(), &request); err != nil {
			log.Fatal(err)
		}
		x, y := readSortedSample(request.X), readSortedSample(request.Y)
		value := 0.0
		for index := range x {
			distance := x[index] - y[index]
			value += distance * distance / float64(len(x))
		}
		reply, _ := json.Marshal(map[string]any{"value": value, "standard_error": request.Lambda, "potential": make([]float64, len(x))})
		if failure := strings.TrimSpace(string(mode)); len(x) == 20 && failure != "none" {
			log.Print("diagnostic of the mock")
			switch reply = []byte(failure); failure {
			case "crash":
				os.Exit(3)
			case "hang":
				time.Sleep(time.Hour)
			}
		}
		fmt.Printf("%s\n", reply)
	}
}

func readSortedSample(path string) []float64 {
	const headerBytes = 128
	content, err := os.ReadFile(path)
	if err != nil {
		log.Fatal(err)
	}
	sample := make([]float64, (len(content)-headerBytes)/8)
	if _, err := binary.Decode(content[headerBytes:], binary.LittleEndian, sample); err != nil {
		log.Fatal(err)
	}
	slices.Sort(sample)
	return sample
}
