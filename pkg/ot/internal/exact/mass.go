package exact

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"

	"gonum.org/v1/gonum/floats"
)

// A Mass is a whole number of units, of 128 bits. With about 2¹²⁰ units in all, a weight of 10⁻¹⁶
// keeps 20 digits, and flows add up without rounding.
type Mass struct{ high, low uint64 }

// Add returns m + other.
func (m Mass) Add(other Mass) Mass {
	low, carry := bits.Add64(m.low, other.low, 0)
	return Mass{m.high + other.high + carry, low}
}

// Subtract returns m − other, which must not be negative.
func (m Mass) Subtract(other Mass) Mass {
	low, borrow := bits.Sub64(m.low, other.low, 0)
	return Mass{m.high - other.high - borrow, low}
}

// IsZero reports whether the mass is zero.
func (m Mass) IsZero() bool { return m.high|m.low == 0 }

// ToFloat returns the number of units.
func (m Mass) ToFloat() float64 { return float64(m.high)*0x1p64 + float64(m.low) }

// MinMass returns the smaller of two masses.
func MinMass(m, other Mass) Mass {
	if m.high < other.high || m.high == other.high && m.low < other.low {
		return m
	}
	return other
}

func (m Mass) multiplyBy(factor uint64) Mass {
	high, low := bits.Mul64(m.low, factor)
	return Mass{m.high*factor + high, low}
}

// totalBits is the size of the total mass. The spare bits hold sums over a search.
const totalBits = 120

// A MassScale turns two lists of weights into masses of the same total. The weights of a side
// that are whole numbers with a sum below 2⁵³ become exact multiples of a unit.
type MassScale struct {
	counts [2]uint64 // the sum of such weights, and else 1
	shift  int       // the total is counts[0]·counts[1]·2^shift
}

// NewMassScale takes the weights of both sides, with nil for lengths[side] equal ones.
func NewMassScale(weights [2][]float64, lengths [2]int) (s MassScale) {
	for side, list := range weights {
		s.counts[side] = uint64(lengths[side])
		if list != nil {
			s.counts[side] = sumWholeNumbers(list)
		}
	}
	s.shift = totalBits - bits.Len64(s.counts[0]) - bits.Len64(s.counts[1])
	return s
}

// sumWholeNumbers returns 1 unless the weights are whole numbers whose sum is exact.
func sumWholeNumbers(weights []float64) uint64 {
	sum := 0.0
	for _, w := range weights {
		sum += w
		if w != math.Trunc(w) || sum >= 1<<53 {
			return 1
		}
	}
	return uint64(sum)
}

// getUnit returns the mass of a weight of one on a side whose weights are whole numbers.
func (s MassScale) getUnit(side int) Mass {
	power := Mass{low: 1 << s.shift}
	if s.shift >= 64 {
		power = Mass{high: 1 << (s.shift - 64)}
	}
	return power.multiplyBy(s.counts[1-side])
}

// GetTotal returns the mass of each side.
func (s MassScale) GetTotal() Mass { return s.getUnit(0).multiplyBy(s.counts[0]) }

// ConvertWeights returns the mass of each of a side's length points, and a bound on the fraction of the
// total that rounding has moved. A point for which isKept is true gets at least one unit, and any other none.
func (s MassScale) ConvertWeights(side int, weights []float64, length int, isKept func(i int) bool) (masses []Mass, roundoff float64) {
	masses = make([]Mass, length)
	if unit := s.getUnit(side); weights == nil || s.counts[side] > 1 {
		for i := range masses {
			masses[i] = unit
			if weights != nil {
				masses[i] = unit.multiplyBy(uint64(weights[i]))
			}
		}
		return masses, 0
	}
	const precision = 2 * totalBits // weights beyond it are below one unit
	factor, weight, units := new(big.Float).SetPrec(precision), new(big.Float), new(big.Int)
	for _, w := range weights {
		factor.Add(factor, weight.SetFloat64(w))
	}
	total := new(big.Float).SetPrec(precision).SetUint64(s.counts[1-side])
	factor.Quo(total.SetMantExp(total, s.shift), factor)
	scaled, sum, heaviest := new(big.Float).SetPrec(precision), Mass{}, floats.MaxIdx(weights)
	var digits [16]byte
	for i, w := range weights {
		if i == heaviest || !isKept(i) {
			continue
		}
		scaled.Mul(factor, weight.SetFloat64(w)).Int(units)
		units.FillBytes(digits[:])
		masses[i] = Mass{binary.BigEndian.Uint64(digits[:8]), binary.BigEndian.Uint64(digits[8:])}
		if masses[i].IsZero() {
			masses[i].low = 1
		}
		sum = sum.Add(masses[i])
	}
	masses[heaviest] = s.GetTotal().Subtract(sum)
	return masses, float64(length) / s.GetTotal().ToFloat()
}
