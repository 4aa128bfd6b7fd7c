// Package rounding formats numbers with no more digits than their uncertainty supports.
package rounding

import (
	"fmt"
	"math"
	"strconv"
)

const (
	// uncertaintyDigits is the number of significant digits shown of an uncertainty.
	uncertaintyDigits = 2
	// maxDigits is the number of significant digits shown of a value without uncertainty.
	maxDigits = 6
	// maxResolvedDigits bounds the digits of a value whose uncertainty is near its round-off error.
	maxResolvedDigits = 12
	// Magnitudes outside 10^minFixedExponent to 10^maxFixedExponent are written with an exponent.
	minFixedExponent, maxFixedExponent = -4, 6
)

// A Precision is a decimal position at which to round, and a power of ten to factor out.
type Precision struct {
	lastDigit int // the exponent of the last digit shown
	Exponent  int // 0 for fixed notation
}

func getExponent(x float64) int { return int(math.Floor(math.Log10(math.Abs(x)))) }

// NewPrecision returns the precision that shows two digits of the uncertainty of a value.
// Without a positive uncertainty it shows six digits of the value.
func NewPrecision(value, uncertainty float64) (p Precision) {
	if !(uncertainty > 0) || math.IsInf(uncertainty, 0) {
		uncertainty = 0
	}
	magnitude := max(math.Abs(value), uncertainty)
	if !(magnitude > 0) || math.IsInf(magnitude, 0) {
		return p
	}
	exponent := getExponent(magnitude)
	p.lastDigit = exponent + 1 - maxDigits
	if uncertainty > 0 {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(uncertainty, 'e', uncertaintyDigits-1, 64), 64) // 0.0996 has the digits of 0.10
		p.lastDigit = max(getExponent(rounded*(1+1e-9))+1-uncertaintyDigits, exponent+1-maxResolvedDigits)
	}
	if exponent < minFixedExponent || exponent >= maxFixedExponent {
		p.Exponent = exponent
	}
	return p
}

// FormatMantissa returns x over 10^p.Exponent, rounded to the precision with round.
func (p Precision) FormatMantissa(x float64, round func(float64) float64) string {
	steps := round(x/math.Pow10(p.lastDigit)) + 0 // adding 0 turns −0 into 0
	return strconv.FormatFloat(steps*math.Pow10(p.lastDigit-p.Exponent), 'f', max(p.Exponent-p.lastDigit, 0), 64)
}

// Format returns x rounded to the precision with round, with its exponent if there is one.
func (p Precision) Format(x float64, round func(float64) float64) string {
	if p.Exponent == 0 {
		return p.FormatMantissa(x, round)
	}
	return fmt.Sprintf("%se%+03d", p.FormatMantissa(x, round), p.Exponent)
}

// FormatInterval rounds a value to two digits of its interval's half-width, and the ends outwards.
func FormatInterval(value, low, high float64) (valueText, lowText, highText string) {
	p := NewPrecision(value, (high-low)/2)
	return p.Format(value, math.Round), p.Format(low, math.Floor), p.Format(high, math.Ceil)
}

// FormatSignificant returns at most six significant digits of a value, and only those above the leading digit of its error.
func FormatSignificant(value, errorEstimate float64) string {
	digits := maxDigits
	if value != 0 && errorEstimate > 0 {
		digits = min(max(getExponent(value)-getExponent(errorEstimate), 1), maxDigits)
	}
	return strconv.FormatFloat(value, 'g', digits, 64)
}

// FormatUpperBound returns a positive bound with two digits, rounded up.
func FormatUpperBound(bound float64) string {
	return NewPrecision(bound, bound).Format(bound, math.Ceil)
}
