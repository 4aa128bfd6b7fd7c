package exact

import (
	"math"
	"slices"
)

// completePlan moves all excess. Each round grows shortest paths from all nodes with excess on one
// side at once, makes them free of slack, and sends what it can along them. Alternating the sides
// keeps a few nodes from claiming all the paths.
func (n *network) completePlan() {
	var pending []int32
	for v, mass := range n.excess {
		if !mass.IsZero() {
			pending = append(pending, int32(v))
		}
	}
	for fromRows := true; len(pending) > 0 && n.env.Err() == nil; fromRows = !fromRows {
		n.resetSearch(fromRows)
		targetCount := 0
		for _, v := range pending {
			if n.isSourceSide(v) {
				n.decreaseKey(v, 0, noParent)
			} else {
				targetCount++
			}
		}
		n.runDijkstra(targetCount)
		radius := n.distance[n.settled[len(n.settled)-1]]
		for _, v := range n.settled {
			n.shiftPotential(n.potential, v, radius-n.distance[v])
		}
		n.augmentFlow()
		pending = slices.DeleteFunc(pending, func(v int32) bool { return n.excess[v].IsZero() })
	}
}

// shiftPotential raises the potential of a node on the search's own side, and lowers one on the other.
func (n *network) shiftPotential(potential []float64, v int32, change float64) {
	if !n.isSourceSide(v) {
		change = -change
	}
	potential[v] += change
}

// augmentFlow moves as much mass as the forest of shortest paths can carry.
func (n *network) augmentFlow() {
	subtree := n.subtreeMass // first what each subtree can take, and then what its root has to pass on
	for _, v := range n.settled {
		subtree[v] = Mass{}
		if !n.isSourceSide(v) {
			subtree[v] = n.excess[v]
		}
	}
	for _, v := range slices.Backward(n.settled) {
		if parent := n.parent[v]; parent != noParent && !subtree[v].IsZero() {
			if n.isSourceSide(v) { // reached against a flow, which can only be undone
				subtree[v] = MinMass(subtree[v], n.flows[n.findFlow(v, parent)])
			}
			subtree[parent] = subtree[parent].Add(subtree[v])
		}
	}
	for _, v := range n.settled {
		if subtree[v].IsZero() {
			continue
		}
		parent := n.parent[v]
		if parent == noParent {
			subtree[v] = MinMass(subtree[v], n.excess[v])
			n.excess[v] = n.excess[v].Subtract(subtree[v])
			continue
		}
		mass := MinMass(subtree[v], subtree[parent])
		subtree[v], subtree[parent] = mass, subtree[parent].Subtract(mass)
		switch {
		case mass.IsZero():
		case n.isSourceSide(v):
			n.reduceFlow(v, link{parent, n.findFlow(v, parent)}, mass)
		default:
			n.addFlow(v, parent, mass)
			absorbed := MinMass(mass, n.excess[v])
			subtree[v], n.excess[v] = mass.Subtract(absorbed), n.excess[v].Subtract(absorbed)
		}
	}
}

// moveToNearestDuals moves the potentials, within those that are optimal, to the midpoint of the two
// that are closest to the given ones from either side. It returns them.
func (n *network) moveToNearestDuals(f, g []float64) (_, _ []float64) {
	target, midpoint := slices.Concat(f, g), slices.Clone(n.potential)
	for _, fromRows := range []bool{true, false} {
		n.resetSearch(fromRows)
		for v, p := range n.potential {
			if !n.isSourceSide(int32(v)) {
				n.decreaseKey(int32(v), target[v]-p, noParent)
			}
		}
		n.runDijkstra(math.MaxInt)
		for _, v := range n.settled {
			n.shiftPotential(midpoint, v, -n.distance[v]/2)
		}
	}
	n.potential = midpoint
	return midpoint[:n.rowCount], midpoint[n.rowCount:]
}
