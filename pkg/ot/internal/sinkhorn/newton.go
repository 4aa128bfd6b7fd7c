package sinkhorn

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
	"github.com/w2lab/w2lab/pkg/ot/internal/laplacian"
)

// The constants of Newton's method were tuned on the benchmark's problems. Radii are in units of ε.
const (
	hessianEntriesPerRow = 12
	newtonTolerance      = 0.05  // of the linear solve: the sampled Hessian is no more accurate
	groundConductance    = 1e-18 // relative to a point's weight: makes the system definite
	minConductance       = 1e-300
	initialRadius        = 8
	maxStepRatio         = 3 // of a step's range over the radius; the grounding alone allows 2
	minRadius, maxRadius = 0.25, 1e12
	// A Hessian is sampled again after a step longer than maxHessianStep, or after one that keeps
	// more than slowReduction of the error and is longer than slowHessianStep or older than maxSlowAge.
	maxHessianStep  = 2
	slowReduction   = 0.5
	slowHessianStep = 0.5
	maxSlowAge      = 2

	// The cost model, in nanoseconds of a nominal core.
	newtonNanosecondsPerPoint  = 1500
	mixingNanosecondsPerColumn = 20
	sweepOverheadNanoseconds   = 2000
	newtonStartupSteps         = 4  // before each further step gains a factor e
	maxFirstOrderSteps         = 40 // in Newton steps' worth of time
)

// A newton adds to Sinkhorn's step the slow modes that it lacks. The Hessian of the dual is the
// Laplacian of the plan, as a graph between rows and columns, and a sample of the plan's entries
// approximates it. discardHessian and updateTrustRegion are no-ops on a nil receiver.
type newton struct {
	sampler geometry.Sampler
	edges   []laplacian.Edge
	system  *laplacian.System // nil when out of date
	degree  []float64         // of the columns
	radius  float64           // of the trust region
	isStiff bool
	age     int // steps taken with this system
}

func newNewton(sampler geometry.Sampler) *newton {
	return &newton{sampler: sampler, radius: initialRadius}
}

// isNewtonFaster reports whether Newton's steps would reach the tolerance sooner than the rate of the errors in history.
func isNewtonFaster(geo geometry.Sampler, history []float64, tolerance float64) bool {
	a, b := geo.GetWeights()
	sweep := geo.EstimateSweepNanoseconds() + mixingNanosecondsPerColumn*float64(len(b)) + sweepOverheadNanoseconds
	sweepsPerStep := 1 + newtonNanosecondsPerPoint*float64(len(a)+len(b))/sweep
	window := int(3 + sweepsPerStep)
	if len(history) <= window {
		return false
	}
	last := history[len(history)-1]
	rate := math.Log(history[len(history)-1-window]/last) / float64(window)
	remaining := math.Log(last / tolerance)
	return remaining > rate*sweepsPerStep*(newtonStartupSteps+remaining) || float64(len(history)) > maxFirstOrderSteps*sweepsPerStep
}

func (n *newton) discardHessian() {
	if n != nil {
		n.system = nil
	}
}

// sampleHessian builds the system. Grounding each column in proportion to its gradient keeps the
// step within the trust region, also where the graph is disconnected. The part of a gradient that
// the potential's last digit causes is left out, since it would mask the weakest connections.
func (n *newton) sampleHessian(s *solver, minGround float64) {
	x, rowCount := s.current, len(s.a)
	ground := make([]float64, rowCount+len(s.b))
	for i, a := range s.a {
		ground[i] = minGround*a + minConductance
	}
	for j, b := range s.b {
		gradient := math.Abs(x.gradient[j])
		if s.ValueTolerance > 0 {
			gradient = max(gradient-b*roundoffMargin*(x.marginalRoundoff+ulp*math.Abs(x.g[j])/s.eps), 0)
		}
		ground[rowCount+j] = minGround*b + minConductance + gradient/n.radius
	}
	n.edges = n.edges[:0]
	n.degree = slices.Clone(ground[rowCount:])
	for _, e := range SamplePlan(n.sampler, s.eps, x.f, x.g, x.applyStep(), hessianEntriesPerRow, uint64(s.iterations)) {
		n.edges = append(n.edges, laplacian.Edge{U: e.Row, V: int32(rowCount) + e.Column, Weight: e.Weight})
		n.degree[e.Column] += e.Weight
	}
	n.system = laplacian.New(n.edges, ground, rowCount, n.isStiff)
	n.age = 0
}

func (n *newton) solveSystem(s *solver, tolerance float64) []float64 {
	return n.system.Solve(append(make([]float64, len(s.a), len(s.a)+len(s.b)), s.current.gradient...), tolerance)
}

const (
	// maxQuadraticStep, in units of ε, is the longest step over which the Hessian changes by less than a factor of two.
	maxQuadraticStep   = 0.3
	decrementTolerance = 1e-3
	massRoundoff       = 1e-15 // of a sum of weights; no smaller imbalance is detected
)

// boundGapByDecrement returns a bound on the gap from Newton's decrement, or +Inf if the undamped
// step is too long for the dual to be quadratic. It is of second order in the marginal error.
func boundGapByDecrement(s *solver, sampler geometry.Sampler) float64 {
	n := &newton{sampler: sampler, radius: math.Inf(1), isStiff: true}
	n.sampleHessian(s, massRoundoff)
	step := n.solveSystem(s, decrementTolerance)[len(s.a):]
	if !(slices.Max(step)-slices.Min(step) <= maxQuadraticStep) {
		return math.Inf(1)
	}
	typical, _ := sampler.GetScale()
	return 2*s.eps*math.Abs(floats.Dot(step, s.current.gradient)) + massRoundoff*typical
}

// computeDirection returns Sinkhorn's step, plus for each column the mean change of its rows under Newton's.
func (n *newton) computeDirection(s *solver) []float64 {
	if n.system == nil {
		n.sampleHessian(s, groundConductance)
		s.mixer.resetHistory()
	}
	rowCount := len(s.a)
	x := n.solveSystem(s, newtonTolerance)
	if length := slices.Max(x) - slices.Min(x); length > maxStepRatio*n.radius {
		floats.Scale(maxStepRatio*n.radius/length, x)
	}
	n.isStiff = n.system.IsStiff()
	direction := slices.Clone(s.current.step)
	for _, e := range n.edges {
		j := int(e.V) - rowCount
		direction[j] += s.eps * x[e.U] * e.Weight / n.degree[j]
	}
	floats.AddConst(-estimateMedian(direction, s.b), direction) // a constant would only cost digits
	return direction
}

// updateTrustRegion adjusts the radius after a step, and discards a Hessian that is out of date.
func (n *newton) updateTrustRegion(current, next *state, eps float64, backtrackCount int) {
	if n == nil {
		return
	}
	length := 0.0
	for j, g := range current.g {
		length = max(length, math.Abs(next.g[j]-g-current.step[j])/eps)
	}
	n.age++
	isSlow := next.stoppingError > slowReduction*current.stoppingError
	switch {
	case backtrackCount > 0:
		n.radius = max(min(length, n.radius/2), minRadius)
		n.discardHessian()
	case isSlow && (n.age > maxSlowAge || length > slowHessianStep) || length > maxHessianStep:
		n.radius = min(max(2*n.radius, 4*length), maxRadius)
		n.discardHessian()
	}
}
