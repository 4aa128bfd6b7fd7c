package exact

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
)

// A network is a transport problem on some candidate pairs, with a partial plan that is optimal
// for what it has moved: every pair has a slack c − f − g ≥ 0, and those with flow have none.
// Nodes are the rows and then the columns.
type network struct {
	Problem
	env      geometry.Env
	rowCount int32
	// Node v has the arcs firstArc[v], ..., firstArc[v+1]−1: one for each of its candidate pairs.
	firstArc  []int
	arcTarget []int32
	arcCost   []float64

	links     [][]link // for each node, its pairs with flow
	flows     []Mass
	freeFlows []int32
	excess    []Mass    // that a node has yet to send or receive
	potential []float64 // f, then g
	search
}

// A link is a pair with flow, as one of its ends sees it.
type link struct{ target, flow int32 }

// linkCapacity is the number of links of a node that need no allocation. A basic plan has two on average.
const linkCapacity = 2

func newNetwork(p Problem, g []float64) *network {
	nodeCount := len(p.Supply) + len(p.Demand)
	n := &network{
		Problem: p, env: p.Geometry.GetEnv(), rowCount: int32(len(p.Supply)), firstArc: make([]int, nodeCount+1),
		links: make([][]link, nodeCount), flows: make([]Mass, 0, nodeCount), excess: slices.Concat(p.Supply, p.Demand), search: newSearch(nodeCount),
		potential: append(slices.Repeat([]float64{math.Inf(1)}, len(p.Supply)), g...),
	}
	buffer := make([]link, linkCapacity*nodeCount)
	for v := range n.links {
		n.links[v] = buffer[linkCapacity*v : linkCapacity*v : linkCapacity*(v+1)]
	}
	return n
}

func (n *network) getArcs(v int32) (targets []int32, costs []float64) {
	first, end := n.firstArc[v], n.firstArc[v+1]
	return n.arcTarget[first:end], n.arcCost[first:end]
}

func (n *network) hasCandidate(e geometry.Edge) bool {
	targets, _ := n.getArcs(e.Row)
	return slices.Contains(targets, n.rowCount+e.Column)
}

// spareArcRatio is the arcs over the spare capacity that takes later candidates without a copy.
const spareArcRatio = 16

// reserveArcs moves the arcs apart to make space for the edges, and returns each node's first free arc.
func (n *network) reserveArcs(lists [][]geometry.Edge) (nextArc []int) {
	nextArc = make([]int, len(n.links))
	shift, oldEnd := 0, len(n.arcTarget)
	for _, edges := range lists {
		shift += 2 * len(edges)
		for _, e := range edges {
			nextArc[e.Row]++
			nextArc[n.rowCount+e.Column]++
		}
	}
	if end := oldEnd + shift; end > cap(n.arcTarget) {
		capacity := end + end/spareArcRatio
		n.arcTarget, n.arcCost = append(make([]int32, 0, capacity), n.arcTarget...), append(make([]float64, 0, capacity), n.arcCost...)
	}
	n.arcTarget, n.arcCost = n.arcTarget[:oldEnd+shift], n.arcCost[:oldEnd+shift]
	for v := len(n.links) - 1; v >= 0; v-- {
		oldFirst := n.firstArc[v]
		n.firstArc[v+1] = oldEnd + shift
		shift -= nextArc[v]
		copy(n.arcTarget[oldFirst+shift:], n.arcTarget[oldFirst:oldEnd])
		copy(n.arcCost[oldFirst+shift:], n.arcCost[oldFirst:oldEnd])
		nextArc[v], oldEnd = oldEnd+shift, oldFirst
	}
	return nextArc
}

// addCandidates adds pairs. A row that has a negative slack lowers its potential and withdraws its flows.
func (n *network) addCandidates(lists ...[]geometry.Edge) {
	nextArc := n.reserveArcs(lists)
	for _, edges := range lists {
		n.insertArcs(edges, nextArc)
	}
}

func (n *network) insertArcs(edges []geometry.Edge, nextArc []int) {
	for _, e := range edges {
		row, column, cost := e.Row, n.rowCount+e.Column, n.Geometry.GetCost(int(e.Row), int(e.Column))
		n.arcTarget[nextArc[row]], n.arcCost[nextArc[row]] = column, cost
		n.arcTarget[nextArc[column]], n.arcCost[nextArc[column]] = row, cost
		nextArc[row]++
		nextArc[column]++
		if f := cost - n.potential[column]; f < n.potential[row] {
			n.potential[row] = f
			n.withdrawFlows(row)
		}
	}
}

// repairColumns lowers the potential of each column that many rows violate, which withdraws its few
// flows in place of all of theirs. It returns the violations, with only the worst of such a column.
func (n *network) repairColumns(violations []geometry.Edge) []geometry.Edge {
	counts := make([]int32, len(n.Demand))
	for _, e := range violations {
		counts[e.Column]++
	}
	getLimit := func(column int32) int { return candidatesPerRow * max(len(n.links[n.rowCount+column]), 1) }
	kept, crowded := violations[:0], map[int32][]geometry.Edge{}
	for _, e := range violations {
		if int(counts[e.Column]) > getLimit(e.Column) {
			crowded[e.Column] = append(crowded[e.Column], e)
		} else {
			kept = append(kept, e)
		}
	}
	for _, column := range slices.Sorted(maps.Keys(crowded)) {
		edges := crowded[column]
		slices.SortFunc(edges, func(a, b geometry.Edge) int { return cmp.Compare(b.Weight, a.Weight) })
		kept = append(kept, edges[:min(getLimit(column), len(edges))]...)
		n.potential[n.rowCount+column] -= edges[0].Weight
		n.withdrawFlows(n.rowCount + column)
	}
	return kept
}

func (n *network) withdrawFlows(v int32) {
	for len(n.links[v]) > 0 {
		l := n.links[v][0]
		mass := n.flows[l.flow]
		n.excess[v], n.excess[l.target] = n.excess[v].Add(mass), n.excess[l.target].Add(mass)
		n.reduceFlow(v, l, mass)
	}
}

// findFlow returns the index of the flow between two nodes, or −1.
func (n *network) findFlow(u, v int32) int32 {
	if len(n.links[v]) < len(n.links[u]) {
		u, v = v, u
	}
	for _, l := range n.links[u] {
		if l.target == v {
			return l.flow
		}
	}
	return -1
}

func (n *network) addFlow(u, v int32, mass Mass) {
	flow := n.findFlow(u, v)
	if flow < 0 {
		if last := len(n.freeFlows) - 1; last >= 0 {
			flow, n.freeFlows = n.freeFlows[last], n.freeFlows[:last]
		} else {
			flow, n.flows = int32(len(n.flows)), append(n.flows, Mass{})
		}
		n.links[u], n.links[v] = append(n.links[u], link{v, flow}), append(n.links[v], link{u, flow})
	}
	n.flows[flow] = n.flows[flow].Add(mass)
}

// reduceFlow subtracts from the flow on a link of v, and removes the link if nothing is left.
func (n *network) reduceFlow(v int32, l link, mass Mass) {
	n.flows[l.flow] = n.flows[l.flow].Subtract(mass)
	if !n.flows[l.flow].IsZero() {
		return
	}
	n.freeFlows = append(n.freeFlows, l.flow)
	for _, end := range [2]int32{v, l.target} {
		links := n.links[end]
		links[slices.IndexFunc(links, func(other link) bool { return other.flow == l.flow })] = links[len(links)-1]
		n.links[end] = links[:len(links)-1]
	}
}

func (n *network) getPlan() []Flow {
	plan := make([]Flow, 0, len(n.flows)-len(n.freeFlows))
	for row, links := range n.links[:n.rowCount] {
		for _, l := range links {
			plan = append(plan, Flow{int32(row), l.target - n.rowCount, n.flows[l.flow]})
		}
	}
	return plan
}

// estimateTieError sums over the rows that have an unused pair within round-off of being better.
// An optimal plan puts on such a pair at most the row's mass, and at most the value over its cost.
func (n *network) estimateTieError() (sum float64) {
	a, _ := n.Geometry.GetWeights()
	value := 0.0
	for row, links := range n.links[:n.rowCount] {
		for _, l := range links {
			value += a[row] * n.flows[l.flow].ToFloat() / n.Supply[row].ToFloat() * n.Geometry.GetCost(row, int(l.target-n.rowCount))
		}
	}
	for row := range n.rowCount {
		targets, costs := n.getArcs(row)
		worst, f := 0.0, n.potential[row]
		for k, column := range targets {
			roundoff := geometry.GetDualRoundoff(f, n.potential[column], costs[k])
			if costs[k]-f-n.potential[column] < roundoff && n.findFlow(row, column) < 0 {
				worst = max(worst, roundoff*min(a[row], value/(costs[k]+math.SmallestNonzeroFloat64)))
			}
		}
		sum += worst
	}
	return sum
}
