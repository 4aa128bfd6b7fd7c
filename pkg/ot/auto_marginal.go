package ot

import (
	"cmp"
	"math"
	"slices"
)

// A marginal is the distinct values of one centred coordinate in increasing order, with their masses.
type marginal []marginalLevel

type marginalLevel struct{ value, mass float64 }

func (c cloudSpace) computeMarginal(axis int) marginal {
	levels := make(marginal, c.Len())
	for i, weight := range c.Weights {
		levels[i] = marginalLevel{c.At(i)[axis], weight}
	}
	slices.SortFunc(levels, func(a, b marginalLevel) int { return cmp.Compare(a.value, b.value) })
	merged := levels[:1]
	for _, level := range levels[1:] {
		if last := &merged[len(merged)-1]; level.value == last.value {
			last.mass += level.mass
		} else {
			merged = append(merged, level)
		}
	}
	return merged
}

// getMinSpacing returns the least difference of two values, or +Inf if there is only one.
func (m marginal) getMinSpacing() float64 {
	spacing := math.Inf(1)
	for k := 1; k < len(m); k++ {
		spacing = min(spacing, m[k].value-m[k-1].value)
	}
	return spacing
}

// countLatticeNodes returns the size of the evenly spaced range that holds the values, or +Inf if there is none.
func (m marginal) countLatticeNodes() float64 {
	spacing, nodeCount := m.getMinSpacing(), 1.0
	for k := 1; k < len(m); k++ {
		steps := (m[k].value - m[k-1].value) / spacing
		if math.Abs(steps-math.Round(steps)) > latticeTolerance {
			return math.Inf(1)
		}
		nodeCount += math.Round(steps)
	}
	return nodeCount
}

// computeTransportCost returns W₂² between two marginals, and the difference of their means.
func (m marginal) computeTransportCost(other marginal) (cost, shift float64) {
	const massTolerance = 1e-12 // relative; round-off must not move mass between two levels
	supply, demand := m[0].mass, other[0].mass
	for i, j := 0, 0; i < len(m) && j < len(other); {
		mass, displacement := min(supply, demand), m[i].value-other[j].value
		cost += mass * displacement * displacement
		shift += mass * displacement
		supply, demand = supply-mass, demand-mass
		if supply <= massTolerance*m[i].mass {
			i++
			supply = m[min(i, len(m)-1)].mass
		}
		if demand <= massTolerance*other[j].mass {
			j++
			demand = other[min(j, len(other)-1)].mass
		}
	}
	return cost, shift
}

// A marginalComparison holds the lower bounds that two clouds' coordinates give one by one.
type marginalComparison struct {
	cost        float64 // of W₂²
	centredCost float64 // of W₂² less the squared distance of the means
}

func compareMarginals(clouds [2]cloudSpace) (result marginalComparison) {
	for axis := range clouds[0].D {
		first, second := clouds[0].computeMarginal(axis), clouds[1].computeMarginal(axis)
		cost, shift := first.computeTransportCost(second)
		centredCost := max(cost-shift*shift, 0)
		result.centredCost += centredCost
		shift += clouds[0].Centre[axis] - clouds[1].Centre[axis]
		result.cost += centredCost + shift*shift
	}
	return result
}
