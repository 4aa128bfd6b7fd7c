package sinkhorn

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
)

// The constants of the schedule were tuned on the benchmark's problems.
const (
	levelRatio        = 4    // of one ε to the next; 2 to 8 work
	minLevelRatio     = 1.5  // an ε within this factor of the target is replaced by the target
	maxLevelTolerance = 0.08 // above the target, until a stall shows that less is needed
	minLevelTolerance = 3e-3 // above the target, unless a level has stalled
	levelErrorPerEps  = 8    // between those two, the tolerance over ε in typical costs
	tighteningRatio   = 8    // by which the levels' tolerance falls after a stall
	levelBudget       = 120  // sweeps after which a level counts as stalled

	// Below sharpEntropy a rough solution ignores an imbalance: Newton's steps are then erratic, and shortest paths correct it faster.
	sharpEntropy = 5
	// A sharp plan whose entropy falls by less than minEntropyDrop per unit of log ε is spread over near-ties.
	minEntropyDrop      = 0.15
	entropyMargin       = 0.3 // above the target entropy, within which the schedule stops
	initialEntropySlope = 2.0 // of the entropy against log ε, which is d/2 for smooth data
	minEntropySlope     = 0.5
	entropySlopeMargin  = 1.2 // on the measured slope, so that a step does not overshoot
	minEntropyRatio     = 1.4 // of one ε to the next
)

// A schedule solves at one ε after another (ε-scaling, Kosowsky and Yuille 1994), each from
// the potentials of the previous ones.
type schedule struct {
	*solver
	targetEps     float64
	targetEntropy float64 // if positive, the schedule stops once the plan's rows have at most this entropy

	isSharp         bool // the rows' entropy has fallen below sharpEntropy
	levelTolerance  float64
	restartRatio    float64 // by which ε rises after a stall
	restartsLeft    int
	sweepBudget     int
	previousG       []float64 // nil at the first level and after a stall
	previousEps     float64
	previousEntropy float64
}

func newSchedule(s *solver, targetEps, targetEntropy float64) *schedule {
	c := &schedule{
		solver: s, targetEps: targetEps, targetEntropy: targetEntropy,
		levelTolerance: maxLevelTolerance, restartRatio: levelRatio, sweepBudget: levelBudget,
	}
	if targetEntropy == 0 { // a rough solution is not worth a restart
		c.restartsLeft = math.MaxInt
	}
	return c
}

// runEpsilonScaling descends from the given ε to the target.
func (c *schedule) runEpsilonScaling(eps float64) {
	_, largest := c.geo.GetScale()
	c.mayRestart = eps < largest/coldStartRatio
	for {
		if eps < minLevelRatio*c.targetEps {
			eps = c.targetEps
		}
		firstIteration := c.iterations
		c.needsBalance = eps > c.targetEps && !c.isSharp
		status := c.runLevel(eps, c.getLevelTolerance(eps), c.sweepBudget)
		switch {
		case status.isFinal(), !c.canSweep(), status == Converged && eps == c.targetEps, status == Stalled && c.restartsLeft == 0:
			return
		case status == Unbalanced:
			eps = c.restartForBalance()
			continue
		case status == Stalled:
			eps = c.restartAfterStall(eps)
			continue
		}
		if c.newton != nil { // which makes accuracy cheap, and is slow from a poor start
			c.levelTolerance = min(c.levelTolerance, maxLevelTolerance/tighteningRatio)
		}
		ratio := float64(levelRatio)
		if c.iterations == firstIteration+1 {
			ratio *= 2
		}
		g := c.getCentredPotential()
		if sampler, ok := c.geo.(geometry.Sampler); ok && c.targetEntropy > 0 {
			entropy := sampler.ComputeRowEntropy(eps, g)
			if entropy < sharpEntropy {
				c.isSharp, c.needsBalance, c.mayRestart = true, false, false
			}
			isPlateau := c.isSharp && c.previousG != nil && c.previousEntropy-entropy < minEntropyDrop*math.Log(c.previousEps/eps)
			if entropy < c.targetEntropy+entropyMargin || isPlateau {
				c.runLevel(eps, c.Tolerance, c.sweepBudget)
				return
			}
			ratio = min(ratio, c.predictRatio(eps, entropy))
			c.previousEntropy = entropy
		}
		nextEps := max(eps/ratio, c.targetEps)
		c.extrapolatePotential(g, eps, nextEps)
		eps = nextEps
	}
}

// getLevelTolerance falls with ε, since mass then takes more sweeps to cross the space.
func (c *schedule) getLevelTolerance(eps float64) float64 {
	tolerance := c.getTolerance(eps)
	if eps <= c.targetEps {
		return tolerance
	}
	typical, _ := c.geo.GetScale()
	return max(tolerance, min(c.levelTolerance, max(levelErrorPerEps*eps/typical, minLevelTolerance)))
}

// restartAfterStall returns the larger ε at which to continue after a stall. The previous levels left an
// imbalance within their tolerance that is slow to remove at this ε.
func (c *schedule) restartAfterStall(eps float64) float64 {
	c.levelTolerance = min(c.levelTolerance, c.current.stoppingError) / tighteningRatio
	c.restartsLeft--
	c.restartRatio *= levelRatio
	c.sweepBudget *= 2
	c.previousG = nil
	_, largest := c.geo.GetScale()
	return min(eps*c.restartRatio, max(largest, eps))
}

// restartForBalance returns the ε at which isolated groups can exchange mass. The levels below
// it keep the balance, so it is needed once.
func (c *schedule) restartForBalance() float64 {
	c.mayRestart = false
	c.previousG, c.newton, c.correction = nil, nil, nil
	c.Disabled |= CoarseCorrection // the subsample has missed those groups
	c.levelTolerance = min(c.levelTolerance, maxMisplacedPoints/float64(len(c.b)))
	return c.imbalance.getRestartEps()
}

// predictRatio returns the factor by which ε must fall to reach the target entropy.
func (c *schedule) predictRatio(eps, entropy float64) float64 {
	slope := initialEntropySlope
	if c.previousG != nil {
		slope = max(minEntropySlope, entropySlopeMargin*(c.previousEntropy-entropy)/math.Log(c.previousEps/eps))
	}
	return max(minEntropyRatio, math.Exp((entropy-c.targetEntropy)/slope))
}

// extrapolatePotential sets the start at nextEps from the solution g at eps. For small ε the potential is linear in ε.
func (c *schedule) extrapolatePotential(g []float64, eps, nextEps float64) {
	copy(c.current.g, g)
	if c.previousG != nil {
		change := floats.SubTo(c.previousG, g, c.previousG)
		floats.AddScaled(c.current.g, (nextEps-eps)/(eps-c.previousEps), change)
	}
	c.previousG, c.previousEps = g, eps
}

// getCentredPotential returns the potential after the last sweep, with a median near zero: a
// constant would only cost digits. It shifts the rows' potential to match.
func (c *schedule) getCentredPotential() []float64 {
	g := c.current.applyStep()
	median := estimateMedian(g, c.b)
	floats.AddConst(-median, g)
	floats.AddConst(median, c.current.f)
	return g
}
