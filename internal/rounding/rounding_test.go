package rounding_test

import (
	"testing"

	"github.com/w2lab/w2lab/internal/rounding"
)

func TestFormatIntervalRoundsOutwards(t *testing.T) {
	for input, expected := range map[[3]float64][3]string{
		{0.52345, 0.47119, 0.58111}:       {"0.523", "0.471", "0.582"},
		{12345, 10111, 15222}:             {"12300", "10100", "15300"},
		{-0.0001, -0.2, 0.3}:              {"0.00", "-0.20", "0.30"},
		{3.14159e-9, 3.011e-9, 3.3333e-9}: {"3.14e-09", "3.01e-09", "3.34e-09"},
		{1, 0.9004, 1.0996}:               {"1.00", "0.90", "1.10"},
		{0, 0, 0}:                         {"0", "0", "0"},
	} {
		var actual [3]string
		if actual[0], actual[1], actual[2] = rounding.FormatInterval(input[0], input[1], input[2]); actual != expected {
			t.Errorf("%v: got %q, expected %q", input, actual, expected)
		}
	}
}

func TestFormatSignificantDropsUnresolvedDigits(t *testing.T) {
	for input, expected := range map[[2]float64]string{
		{1.23456789, 0}: "1.23457", {1.23456789, 2e-3}: "1.23", {2.6726e-10, 1e-13}: "2.67e-10", {25, 1e-9}: "25", {0, 1}: "0",
	} {
		if actual := rounding.FormatSignificant(input[0], input[1]); actual != expected {
			t.Errorf("%v: got %q, expected %q", input, actual, expected)
		}
	}
	if actual := rounding.FormatUpperBound(1.21e-13); actual != "1.3e-13" {
		t.Errorf("got the bound %q, expected 1.3e-13", actual)
	}
}
