package geometry

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A ResidualCost is what it costs to move the plan's second marginal onto b. It sums, over moves
// of a mass δ by a length ℓ out of a group of columns of mass m, the following.
type ResidualCost struct {
	Eps      float64
	Roundoff float64 // of a flow, relative to it
	// IsFeasible says that the pairs in use can carry all the mass. No move then opens a new route, and each costs a few ε.
	IsFeasible bool
	Value      float64 // bounds the cost of the flows across gaps

	Direct   float64 // δ·ℓ², or its entropic equivalent where the kernel spans ℓ
	Relative float64 // δ·ℓ²·min(δ/m, 1)
	Isolated float64 // the part of Direct that crosses a gap, or in which δ/m is large
	Noise    float64 // the part of Direct in which δ/m is within its round-off
}

const (
	// Where ℓ² is at most connectedRatio·ε, a fraction e^(−2·connectedRatio) of the group's mass
	// crosses ℓ, and the move costs about ε·δ² over twice that mass.
	connectedRatio = 2
	connectedCost  = 27 // e⁴/2
	// isolatedResidual is the δ/m from which a group counts as isolated. Convergence leaves about 10⁻⁵.
	isolatedResidual = 1e-2
	massRoundoff     = 0x1p-50 // of a sum of weights: four ulps
)

// AddMove accounts for one move.
func (r *ResidualCost) AddMove(residual, mass, square float64, crossesGap bool) {
	residual = math.Abs(residual)
	relative := 1.0
	if residual < mass {
		relative = residual / mass
	}
	direct := residual * square
	if square <= connectedRatio*r.Eps && connectedCost*r.Eps*relative < square {
		direct = residual * connectedCost * r.Eps * relative
	}
	if r.IsFeasible {
		perMass := connectedCost * r.Eps
		if !crossesGap && relative < isolatedResidual {
			perMass += square * relative
		}
		direct = min(direct, residual*perMass)
	}
	r.Direct += direct
	r.Relative += residual * square * relative
	switch {
	case r.IsFeasible:
	case crossesGap || relative >= isolatedResidual:
		r.Isolated += direct
	default:
		r.Isolated += direct * relative / isolatedResidual
	}
	// Each row distributes exactly its mass, so across a gap only the crossing flow adds rounding.
	if relative <= r.Roundoff && (!crossesGap || relative <= massRoundoff || direct <= r.Roundoff*r.Value) {
		r.Noise += direct
	}
}

// A ResidualEstimator knows where its columns are, and so what a marginal error costs.
type ResidualEstimator interface {
	// AddResidualCost takes b minus the plan's second marginal.
	AddResidualCost(cost *ResidualCost, residual []float64)
}

// An ImbalanceFinder knows which of its columns are isolated.
type ImbalanceFinder interface {
	// FindImbalance returns the largest net residual of a group of columns beyond a gap that the kernel
	// does not span, in units of one of its points, and the largest squared gap with one above the limit.
	FindImbalance(eps, limit float64, residual []float64) (imbalance, square float64)
}

// centroids has each node's mass, and the squared distance from each node's centroid, and from
// each point, to the centroid of the node above it.
type centroids struct{ mass, nodeSquare, pointSquare []float64 }

func (p *Points) getCentroids() *centroids {
	return p.centroids.getValue(func() *centroids {
		c := &centroids{make([]float64, len(p.nodes)), make([]float64, len(p.nodes)), make([]float64, p.Len())}
		all := make([]float64, len(p.nodes)*p.D)
		getCentroid := func(index int) []float64 { return all[index*p.D:][:p.D] }
		for index, n := range slices.Backward(p.nodes) {
			centroid := getCentroid(index)
			if n.right == 0 {
				c.mass[index] = floats.Sum(p.Weights[n.first:n.end])
				for i := int(n.first); i < int(n.end); i++ {
					floats.AddScaled(centroid, p.Weights[i]/c.mass[index], p.At(i))
				}
				for i := int(n.first); i < int(n.end); i++ {
					c.pointSquare[i] = ComputeSquaredDistance(p.At(i), centroid)
				}
				continue
			}
			children := [2]int{index + 1, int(n.right)}
			c.mass[index] = c.mass[children[0]] + c.mass[children[1]]
			for _, child := range children {
				floats.AddScaled(centroid, c.mass[child]/c.mass[index], getCentroid(child))
			}
			for _, child := range children {
				c.nodeSquare[child] = ComputeSquaredDistance(getCentroid(child), centroid)
			}
		}
		return c
	})
}

// AddResidualCost implements [ResidualEstimator]. It routes the residual along the tree, so that
// errors of opposite sign in nearby columns cancel.
func (c *Cloud) AddResidualCost(cost *ResidualCost, residual []float64) {
	tree, nodes := c.columns.getCentroids(), c.columns.nodes
	net := make([]float64, len(nodes))
	for index, n := range slices.Backward(nodes) {
		if n.right == 0 {
			for j := n.first; j < n.end; j++ {
				cost.AddMove(residual[j], c.columns.Weights[j], tree.pointSquare[j], false)
				net[index] += residual[j]
			}
			continue
		}
		for _, child := range [2]int{index + 1, int(n.right)} {
			cost.AddMove(net[child], tree.mass[child], tree.nodeSquare[child], n.isGap)
			net[index] += net[child]
		}
	}
}

// minIsolatedSquare is the squared gap, in units of ε, from which a potential takes many sweeps to bridge it.
const minIsolatedSquare = 30

// FindImbalance implements [ImbalanceFinder]. Few points have no groups: their tree is split at narrow gaps too.
func (c *Cloud) FindImbalance(eps, limit float64, residual []float64) (imbalance, square float64) {
	nodes := c.columns.nodes
	if c.columns.Len() < minSubsampledPoints || !slices.ContainsFunc(nodes, func(n node) bool { return n.isGap }) {
		return 0, 0
	}
	tree := c.columns.getCentroids()
	var sumNode func(index int32) float64
	sumNode = func(index int32) (net float64) {
		n := nodes[index]
		if n.right == 0 {
			return floats.Sum(residual[n.first:n.end])
		}
		for _, child := range [2]int32{index + 1, n.right} {
			childNet := sumNode(child)
			net += childNet
			if n.isGap && tree.nodeSquare[child] > minIsolatedSquare*eps {
				pointMass := max(tree.mass[child]/float64(nodes[child].getCount()), 1/float64(len(residual)))
				imbalance = max(imbalance, math.Abs(childNet)/pointMass)
				if math.Abs(childNet) > limit*pointMass {
					square = max(square, tree.nodeSquare[child])
				}
			}
		}
		return net
	}
	sumNode(0)
	return imbalance, square
}
