package chart

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
)

// maxMagnitude bounds the values on an axis, so that its padding does not overflow.
const maxMagnitude = 1e250

// canShow reports whether the value has a position on the axis's scale.
func (a Axis) canShow(value float64) bool {
	return math.Abs(value) < maxMagnitude && (!a.Log || value > 1/maxMagnitude)
}

func (a Axis) isWithinLimits(value float64) bool {
	return a.Limits == nil || a.Limits[0] <= value && value <= a.Limits[1]
}

// An axisRange is in decades if the axis is logarithmic.
type axisRange struct {
	Axis
	low, high float64
}

func newEmptyRange(a Axis) axisRange { return axisRange{a, math.Inf(1), math.Inf(-1)} }

func (r *axisRange) includeValue(value float64) {
	if !r.canShow(value) {
		return
	}
	if r.Log {
		value = math.Log10(value)
	}
	r.low, r.high = min(r.low, value), max(r.high, value)
}

// includeRange includes a range of the same scale that has no limits.
func (r *axisRange) includeRange(other axisRange) {
	if other.Log == r.Log && other.Limits == nil {
		r.low, r.high = min(r.low, other.low), max(r.high, other.high)
	}
}

// addPadding widens the range by a fraction at each end, and gives an empty or constant range a width.
func (r *axisRange) addPadding(fraction float64) {
	const minDecades, minRelativeWidth = 1e-10, 1e-12 // below these, ticks cannot be told apart
	if r.low > r.high {
		r.low, r.high = 0, 0
	}
	padding := fraction * (r.high - r.low)
	switch magnitude := max(math.Abs(r.low), math.Abs(r.high)); {
	case r.Log && padding < minDecades, magnitude < 1/maxMagnitude:
		padding = 0.5
	case padding <= minRelativeWidth*magnitude:
		padding = magnitude / 10
	}
	r.low, r.high = r.low-padding, r.high+padding
}

// scaleWidth scales the range about its middle.
func (r *axisRange) scaleWidth(factor float64) {
	padding := (r.high - r.low) * (factor - 1) / 2
	r.low, r.high = r.low-padding, r.high+padding
}

// configureAxis sets the range, the ticks and the text of an axis of the given length.
// getExtent returns the length of a label along the axis.
func (r *axisRange) configureAxis(axis *plot.Axis, styles textStyles, length vg.Length, getExtent func(string) vg.Length) {
	const maxDecades = 300
	axis.Min, axis.Max = r.low, r.high
	getTicks := getLinearTicks
	if r.Log {
		axis.Min, axis.Max = math.Pow(10, max(r.low, -maxDecades)), math.Pow(10, min(r.high, maxDecades))
		axis.Scale, getTicks = plot.LogScale{}, getLogTicks
	}
	if r.Limits != nil {
		axis.Min, axis.Max = r.Limits[0], r.Limits[1]
	}
	axis.Tick.Marker = plot.ConstantTicks(removeOverlappingLabels(getTicks(axis.Min, axis.Max), func(tick plot.Tick) (start, end vg.Length) {
		center, extent := length*vg.Length(axis.Norm(tick.Value)), getExtent(tick.Label)
		return center - extent/2, center + extent/2 + textPadding
	}))
	axis.Label.Text = r.Label
	axis.Label.TextStyle.Font, axis.Label.TextStyle.Handler = styles.label.Font, styles.label.Handler
	axis.Tick.Label.Font, axis.Tick.Label.Handler = styles.tick.Font, styles.tick.Handler
	axis.Label.Padding, axis.Padding, axis.Tick.Length = textPadding, 0, 2*textPadding
	axis.Width = 0 // the painter draws the whole frame
}

// removeOverlappingLabels keeps every k-th label, for the least k at which no two overlap.
func removeOverlappingLabels(ticks []plot.Tick, getInterval func(plot.Tick) (start, end vg.Length)) []plot.Tick {
	for stride := 1; ; stride++ {
		kept := slices.Clone(ticks)
		labelCount, previousEnd, hasOverlap := 0, vg.Length(math.Inf(-1)), false
		for index, tick := range ticks {
			if tick.IsMinor() {
				continue
			}
			if labelCount%stride == 0 {
				start, end := getInterval(tick)
				hasOverlap = hasOverlap || start < previousEnd
				previousEnd = end
			} else {
				kept[index].Label = ""
			}
			labelCount++
		}
		if !hasOverlap {
			return kept
		}
	}
}

const (
	maxLabelCount     = 7
	maxLongLabelCount = 6
	// tickRoundoff, in steps or relative, keeps a tick at a limit.
	tickRoundoff = 1e-9
)

// getLinearTicks labels the multiples of 1, 2 or 5 times a power of ten.
func getLinearTicks(low, high float64) (ticks []plot.Tick) {
	magnitude := max(math.Abs(low), math.Abs(high))
	isScientific := magnitude < 1e-3 || magnitude >= 1e5
	minStep := (high - low) / (maxLabelCount - 1)
	if isScientific || magnitude > 100*(high-low) {
		minStep = (high - low) / (maxLongLabelCount - 1)
	}
	step := math.Pow(10, math.Floor(math.Log10(minStep)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if factor*step >= minStep {
			step *= factor
			break
		}
	}
	exponent := math.Floor(math.Log10(step) + tickRoundoff)
	for multiple := math.Ceil(low/step - tickRoundoff); multiple <= high/step+tickRoundoff; multiple++ {
		value := multiple * step
		label := ReplaceHyphens(strconv.FormatFloat(value, 'f', max(0, -int(exponent)), 64))
		if value == 0 {
			label = "0"
		} else if isScientific {
			label = formatScientific(value, int(math.Log10(magnitude)-exponent)+2)
		}
		ticks = append(ticks, plot.Tick{Value: min(max(value, low), high), Label: label})
	}
	return ticks
}

// getLogTicks labels powers of ten, and where the range holds too few of them, values in between.
func getLogTicks(low, high float64) (ticks []plot.Tick) {
	const minLogRatio, minWideRatio = 5, 40 // of high to low: for two labels of 1, 2 and 5, and for powers of ten alone
	if high < minLogRatio*low {
		return getLinearTicks(low, high)
	}
	first, last := int(math.Ceil(math.Log10(low)-tickRoundoff)), int(math.Floor(math.Log10(high)+tickRoundoff))
	decadeCount := last - first + 1
	stride := (decadeCount + maxLabelCount - 1) / maxLabelCount
	isNarrow := decadeCount < 2 || high < minWideRatio*low
	for exponent := first - 1; exponent <= last; exponent++ {
		for digit := 1; digit < 10; digit++ {
			value := float64(digit) * math.Pow10(exponent)
			tick := plot.Tick{Value: min(max(value, low), high)}
			switch {
			case math.Abs(tick.Value/value-1) > tickRoundoff || digit > 1 && stride > 1:
				continue
			case isNarrow && (digit <= 2 || digit == 5):
				tick.Label = FormatNumber(value)
			case !isNarrow && digit == 1 && exponent%stride == 0:
				tick.Label = formatScientific(value, 2)
			}
			ticks = append(ticks, tick)
		}
	}
	return ticks
}
