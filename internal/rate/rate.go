// Package rate fits a power law to errors, with a confidence interval for its exponent.
package rate

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// resampleCount gives the bootstrap's standard deviation to about 3.5%.
const resampleCount = 400

// A Point is the values of all realizations at one x.
type Point struct {
	X      float64
	Values []float64
	// ComputeStatistic, if not nil, says that Values holds one statistic of TrialCount
	// realizations, and recomputes it from those at the given indices.
	ComputeStatistic func(indices []int) float64
	TrialCount       int
}

// GetCount returns the number of realizations behind the point.
func (p Point) GetCount() int {
	if p.ComputeStatistic != nil {
		return p.TrialCount
	}
	return len(p.Values)
}

// resampleValue returns the point's mean, or its statistic, over realizations drawn with replacement.
func (p Point) resampleValue(random *rand.Rand) (value float64) {
	indices := make([]int, p.GetCount())
	for index := range indices {
		indices[index] = random.IntN(len(indices))
	}
	if p.ComputeStatistic != nil {
		return p.ComputeStatistic(indices)
	}
	for _, index := range indices {
		value += p.Values[index] / float64(len(indices))
	}
	return value
}

// A Fit is the least-squares slope of log mean against log x.
type Fit struct {
	Slope     float64
	Low, High float64   // the 95% interval or, with one value at each point, the range of the local slopes
	Local     []float64 // the slopes between neighbouring points
	// IsNearZero says that a resampled mean had the opposite sign, so that the interval is unreliable.
	IsNearZero bool
}

// ComputeSlope returns the slope of log y against log x. It is NaN for fewer than two points, or if a value is not positive.
func ComputeSlope(x, y []float64) float64 {
	if len(x) < 2 {
		return math.NaN()
	}
	logX, logY := make([]float64, len(x)), make([]float64, len(x))
	for index := range x {
		if !(x[index] > 0 && y[index] > 0) {
			return math.NaN()
		}
		logX[index], logY[index] = math.Log(x[index]), math.Log(y[index])
	}
	_, slope := stat.LinearRegression(logX, logY, newUnitWeights(len(x)), false)
	return slope
}

// newUnitWeights returns weights with which gonum sums in order, whatever the alignment of the data.
func newUnitWeights(count int) []float64 { return slices.Repeat([]float64{1}, count) }

// FitPowerLaw fits the points, which must be in order of x. The interval comes from a seeded bootstrap.
func FitPowerLaw(points []Point) Fit {
	x, y, minCount := make([]float64, len(points)), make([]float64, len(points)), math.MaxInt
	var fit Fit
	for index, point := range points {
		x[index], minCount = point.X, min(minCount, point.GetCount())
		for _, value := range point.Values {
			y[index] += value / float64(len(point.Values))
		}
		if index > 0 {
			fit.Local = append(fit.Local, ComputeSlope(x[index-1:index+1], y[index-1:index+1]))
		}
	}
	if fit.Slope = ComputeSlope(x, y); math.IsNaN(fit.Slope) {
		return Fit{Slope: fit.Slope, Low: fit.Slope, High: fit.Slope}
	}
	if minCount == 1 {
		fit.Low, fit.High = slices.Min(fit.Local), slices.Max(fit.Local)
		return fit
	}
	// The bootstrap's spread is that of a mean with its variance estimated from few values: hence Student's t.
	count := float64(minCount)
	deviation, isNearZero := computeBootstrapDeviation(x, points)
	fit.IsNearZero = isNearZero
	halfWidth := distuv.StudentsT{Sigma: 1, Nu: count - 1}.Quantile(0.975) * math.Sqrt(count/(count-1)) * deviation
	fit.Low, fit.High = fit.Slope-halfWidth, fit.Slope+halfWidth
	return fit
}

// computeBootstrapDeviation returns the standard deviation of the resampled slope. It draws the same
// realizations at every point, since along λ they share their samples.
func computeBootstrapDeviation(x []float64, points []Point) (deviation float64, isNearZero bool) {
	const seed, streamMultiplier = 2020, 0x9e3779b97f4a7c15 // 2⁶⁴ over the golden ratio
	slopes, y := make([]float64, resampleCount), make([]float64, len(points))
	source := rand.NewPCG(0, 0)
	random := rand.New(source)
	for resample := range slopes {
		for index, point := range points {
			source.Seed(seed, uint64(resample)*streamMultiplier)
			value := point.resampleValue(random)
			isNearZero = isNearZero || value < 0
			y[index] = math.Abs(value)
		}
		slopes[resample] = ComputeSlope(x, y)
	}
	return stat.StdDev(slopes, newUnitWeights(resampleCount)), isNearZero
}
