package geometry

const (
	// violationRoundoff is the excess, relative to its terms, that counts as rounding: about 450 ulps.
	violationRoundoff = 1e-13
	// minSampleThreshold is the fraction of a row's mass below which no entry is sampled.
	minSampleThreshold = 0x1p-36
	// The factor by which a sampling threshold falls in one step lies between these two.
	minThresholdRatio, maxThresholdRatio = 2, 64
)

// GetDualRoundoff returns the violation of f + g ≤ cost that counts as rounding.
func GetDualRoundoff(f, g, cost float64) float64 {
	return violationRoundoff * (max(f, -f) + max(g, -g) + cost)
}

// computeExcess returns f + g − cost, and whether it is positive by more than rounding.
func computeExcess(f, g, cost, unit float64) (excess float64, violated bool) {
	excess = f + g - cost
	return excess, excess > GetDualRoundoff(f, g, cost+unit)
}

// lowerThreshold returns the next sampling threshold for a row that has count entries above
// the current one, and false if that is at least two thirds of targetCount.
func lowerThreshold(threshold float64, count, targetCount int) (float64, bool) {
	if 3*count >= 2*targetCount || threshold < minSampleThreshold {
		return threshold, false
	}
	shortfall := float64(targetCount) / float64(count+1)
	return threshold / min(max(shortfall*shortfall, minThresholdRatio), maxThresholdRatio), true
}
