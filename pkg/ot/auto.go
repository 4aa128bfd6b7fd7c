package ot

import (
	"context"
	"math"

	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
)

// AutoLambda returns the λ that the zero [Settings] use. It needs no truth, and scales with the
// square of the data's units.
//
// For a cloud it is the λ at which a sample point, spread over its own sample by the kernel
// exp(−|x−y|²/2λ), keeps a fixed small share of its mass: enough smoothing to average out the
// sampling noise, and no more. For a grid of spacing h it is h²/2. The smaller of the two
// measures' values is returned. Histograms and other discrete clouds get a λ at which S and R
// are within 1% of exact transport.
func AutoLambda(ctx context.Context, mu, nu Measure, s Settings) (float64, error) {
	p, err := newProblem(ctx, mu, nu, s)
	if err != nil {
		return 0, err
	}
	return chooseLambda(p.env, p.sides), ctx.Err()
}

const (
	// minLambdaOverCost bounds λ from below by the cost of transport between the centred clouds. The
	// potentials are of that size, and float64 must resolve them to a small fraction of λ. At this
	// ratio S differs from exact transport by less than 4·10⁻⁶ of its value.
	minLambdaOverCost = 1e-7
	// minLambdaOverDistance bounds λ from below by the median squared distance within a cloud, so that
	// points that differ by round-off count as equal. It is 10⁴ times the precision of float64.
	minLambdaOverDistance = 1e-12
	// singlePointLambda is λ over the typical cost where one measure is a single point. S then tends to
	// the plug-in, which has no sampling bias to remove.
	singlePointLambda = 1e-9
	// lambdaBits are the significant bits of a cloud's λ. The others are round-off, which differs
	// between counts and repeated rows.
	lambdaBits = 26
)

func chooseLambda(env geometry.Env, sides [2]*side) float64 {
	lambda := min(sides[0].chooseLambda(env, sides[0]), sides[1].chooseLambda(env, sides[1]))
	if _, isCloud := sides[0].space.(cloudSpace); !isCloud {
		return lambda
	}
	if lambda > 0 {
		lambda = adjustCloudLambda(lambda, sides)
	} else if typical, _ := sides[0].newGeometry(env, sides[1].space).GetScale(); typical > 0 {
		lambda = singlePointLambda * typical
	} else {
		return 1 // between two points every λ gives the same value
	}
	fraction, exponent := math.Frexp(lambda)
	return math.Ldexp(math.Round(math.Ldexp(fraction, lambdaBits)), exponent-lambdaBits)
}

// adjustCloudLambda lowers λ for discrete clouds, and raises it to what float64 can resolve.
func adjustCloudLambda(lambda float64, sides [2]*side) float64 {
	clouds := [2]cloudSpace{sides[0].space.(cloudSpace), sides[1].space.(cloudSpace)}
	firstVariance, _ := clouds[0].GetSquaredRadii()
	secondVariance, _ := clouds[1].GetSquaredRadii()
	isDiscrete := sides[0].isDiscrete(sides[1]) || sides[1].isDiscrete(sides[0])
	if !isDiscrete && lambda >= minLambdaOverCost*(firstVariance+secondVariance) {
		return lambda // neither lower bound can exceed it
	}
	marginals := compareMarginals(clouds)
	if isDiscrete {
		lambda = min(lambda, chooseDiscreteLambda(clouds, marginals))
	}
	distance := min(clouds[0].estimateMedianSquaredDistance(), clouds[1].estimateMedianSquaredDistance())
	return max(lambda, minLambdaOverCost*marginals.centredCost, minLambdaOverDistance*distance)
}
