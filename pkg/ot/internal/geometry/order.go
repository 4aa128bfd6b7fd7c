package geometry

import (
	"cmp"
	"math"
	"slices"
)

// sortLexicographically lists the points of positive weight by coordinates and then weight, so
// that equal points are adjacent and the list does not depend on the order given.
func sortLexicographically(points [][]float64, weights []float64) []int32 {
	const indexBits = 24 // 2²⁴ is above the limit on points
	keys := make([]uint64, 0, len(points))
	for i, x := range points {
		if weights[i] > 0 {
			key := uint64(flipNegative(int64(math.Float64bits(x[0]+0)))) ^ 1<<63 // adding zero removes the sign of −0
			keys = append(keys, key>>indexBits<<indexBits|uint64(i))
		}
	}
	slices.Sort(keys)
	order, start := make([]int32, len(keys)), 0
	for k, key := range keys {
		order[k] = int32(key % (1 << indexBits))
		if k+1 < len(keys) && keys[k+1]>>indexBits == key>>indexBits {
			continue
		}
		if k > start {
			slices.SortFunc(order[start:k+1], func(i, j int32) int {
				return cmp.Or(slices.Compare(points[i], points[j]), cmp.Compare(weights[i], weights[j]))
			})
		}
		start = k + 1
	}
	return order
}

const (
	// leafSize is the most points in a leaf. From 16 to 64, tighter boxes and fewer of them balance.
	leafSize = 32
	// stratumSize is the run of points within a leaf that is still ordered, for the subsample.
	stratumSize  = subsampleRatio
	maxSplitAxes = 16 // the widest axes, among which splits are chosen
	// A node is split at an empty slab of at least this many of the gapBins of its widest axis.
	// Few points are split most readily, since their small leaves cost little; many are split least readily within a leaf.
	gapBins, minGapBins, minLeafGapBins, minSmallGapBins = 16, 8, 13, 5
	maxGapDepth                                          = 64 // each gap may cost a pass over nearly all points
)

// A node of a k-d tree holds the points first, ..., end−1. Nodes are stored in preorder, so the
// left child follows its parent.
type node struct {
	first, end int32
	right      int32 // 0 for a leaf
	isGap      bool  // the children are far apart
}

func (n node) getCount() int { return int(n.end - n.first) }

// A treeBuilder orders points along a k-d tree. It splits the widest axis at its median or, so
// that outliers and far clusters get subtrees of their own, at a wide empty slab.
type treeBuilder struct {
	x         []float64
	dimension int
	axes      []int
	order     []int32
	keys      []float64 // the split coordinate, parallel to order
	nodes     []node
}

// buildTree returns the tree of the distinct points x, and their order in it. On a line it keeps the given order.
func buildTree(x []float64, dimension int, hasEqualWeights bool) (nodes []node, order []int32) {
	n := len(x) / dimension
	b := &treeBuilder{x: x, dimension: dimension, order: make([]int32, n), keys: make([]float64, n), nodes: make([]node, 0, 4+2*n/leafSize)}
	for i := range b.order {
		b.order[i] = int32(i)
	}
	b.chooseAxes()
	gapDepth := 0
	if n < minSubsampledPoints && hasEqualWeights { // no small mass can hide behind a gap
		gapDepth = maxGapDepth
	}
	b.addNode(0, n, gapDepth)
	return b.nodes, b.order
}

func (b *treeBuilder) chooseAxes() {
	b.axes = make([]int, b.dimension)
	for k := range b.axes {
		b.axes[k] = k
	}
	if b.dimension <= maxSplitAxes {
		return
	}
	low, high := make([]float64, b.dimension), make([]float64, b.dimension)
	computeBox(low, high, b.x)
	slices.SortStableFunc(b.axes, func(k, l int) int { return cmp.Compare(high[l]-low[l], high[k]-low[k]) })
	b.axes = b.axes[:maxSplitAxes]
}

func (b *treeBuilder) addNode(first, end, gapDepth int) {
	index, count := len(b.nodes), end-first
	b.nodes = append(b.nodes, node{first: int32(first), end: int32(end)})
	if count < 2 || count <= leafSize && gapDepth == maxGapDepth {
		return
	}
	low, high := b.loadWidestAxis(first, end)
	leftCount := 0
	if gapDepth < maxGapDepth {
		leftCount = b.findGap(first, end, low, high)
	}
	switch {
	case leftCount > 0:
		b.nodes[index].isGap = true
		gapDepth++
	case count > leafSize:
		leftCount = (count + leafSize) / (2 * leafSize) * leafSize
	default:
		b.stratifyLeaf(first, end)
		return
	}
	b.partitionAt(first, end, first+leftCount)
	b.addNode(first, first+leftCount, gapDepth)
	b.nodes[index].right = int32(len(b.nodes))
	b.addNode(first+leftCount, end, gapDepth)
}

// stratifyLeaf orders a leaf whose keys are loaded, if the points will be subsampled.
func (b *treeBuilder) stratifyLeaf(first, end int) {
	if len(b.order) < minSubsampledPoints || end-first <= stratumSize {
		return
	}
	middle := (first + end) / 2
	b.partitionAt(first, end, middle)
	for _, half := range [2][2]int{{first, middle}, {middle, end}} {
		if half[1]-half[0] > stratumSize {
			b.loadWidestAxis(half[0], half[1])
			b.stratifyLeaf(half[0], half[1])
		}
	}
}

// loadWidestAxis sets the keys to the coordinates along the widest axis, and returns their range.
func (b *treeBuilder) loadWidestAxis(first, end int) (low, high float64) {
	order, widest := b.order[first:end], -1
	for _, k := range b.axes {
		x := b.x[k:]
		least, most := findRange(x, order, b.dimension)
		if widest < 0 || most-least > high-low {
			widest, low, high = k, least, most
		}
	}
	for position, i := range order {
		b.keys[first+position] = b.x[int(i)*b.dimension+widest]
	}
	return low, high
}

// findRange returns the least and the greatest x[i·stride] of the listed i. It compares integers, which takes no branch.
func findRange(x []float64, list []int32, stride int) (least, most float64) {
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for _, i := range list {
		key := flipNegative(int64(math.Float64bits(x[int(i)*stride])))
		low, high = min(low, key), max(high, key)
	}
	return math.Float64frombits(uint64(flipNegative(low))), math.Float64frombits(uint64(flipNegative(high)))
}

// flipNegative maps the bits of a float to an integer of the same order, and back.
func flipNegative(bits int64) int64 { return bits ^ int64(uint64(bits>>63)>>1) }

// findGap returns the number of points below a wide empty slab, or 0 if there is none.
func (b *treeBuilder) findGap(first, end int, low, high float64) (leftCount int) {
	var counts [gapBins]int
	scale := (gapBins - 1e-6) / (high - low)
	if math.IsInf(scale, 0) {
		return 0
	}
	for _, key := range b.keys[first:end] {
		counts[int((key-low)*scale)%gapBins]++
	}
	required, emptyRun := minGapBins, 0
	if len(b.order) < minSubsampledPoints {
		required = minSmallGapBins
	} else if end-first <= leafSize {
		required = minLeafGapBins
	}
	for _, count := range counts {
		leftCount += count
		emptyRun++
		if count > 0 {
			emptyRun = 0
		}
		if emptyRun == required {
			return leftCount
		}
	}
	return 0
}

// partitionAt moves the points with the smallest keys before middle (quickselect).
func (b *treeBuilder) partitionAt(first, end, middle int) {
	keys := b.keys
	for b.dimension > 1 && first < middle && middle < end {
		p, q, r := keys[first], keys[(first+end)/2], keys[end-1]
		pivot := max(min(p, q), min(max(p, q), r))
		split := b.moveBelow(first, end, pivot)
		if split == first { // the pivot is the least key, and may have many ties
			split = b.moveBelow(first, end, math.Nextafter(pivot, math.Inf(1)))
			if split >= middle {
				return
			}
		}
		if split > middle {
			end = split
		} else {
			first = split
		}
	}
}

// moveBelow moves the keys below the pivot to the front without a branch, and returns their end.
func (b *treeBuilder) moveBelow(first, end int, pivot float64) int {
	keys, order, split := b.keys[first:end], b.order[first:end], 0
	for k, key := range keys {
		keys[k], keys[split] = keys[split], key
		order[k], order[split] = order[split], order[k]
		split += countTrue(key < pivot)
	}
	return first + split
}

func countTrue(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// computeBox sets the bounding box of the points x, of which there is at least one.
func computeBox(low, high, x []float64) {
	d := len(low)
	copy(low, x)
	copy(high, x)
	for start := d; start < len(x); start += d {
		for k, v := range x[start : start+d] {
			if v < low[k] {
				low[k] = v
			} else if v > high[k] {
				high[k] = v
			}
		}
	}
}

// maxMergedSpan is the most points of a tree whose subset may share a leaf. A sparse subset then
// gets small leaves, whose boxes stay tight.
const maxMergedSpan = 2 * subsampleRatio * leafSize

// appendSubsetNodes appends the subtree of the increasing list[first:end], whose points lie in nodes[index].
func appendSubsetNodes(subset, nodes []node, index int32, list []int, first, end int) []node {
	n := nodes[index]
	if n.right == 0 || end-first == 1 || end-first <= leafSize && n.getCount() <= maxMergedSpan && !n.isGap {
		return append(subset, node{first: int32(first), end: int32(end)})
	}
	leftCount, _ := slices.BinarySearch(list[first:end], int(nodes[n.right].first))
	switch leftCount {
	case 0:
		return appendSubsetNodes(subset, nodes, n.right, list, first, end)
	case end - first:
		return appendSubsetNodes(subset, nodes, index+1, list, first, end)
	}
	parent := len(subset)
	subset = append(subset, node{first: int32(first), end: int32(end), isGap: n.isGap})
	subset = appendSubsetNodes(subset, nodes, index+1, list, first, first+leftCount)
	subset[parent].right = int32(len(subset))
	return appendSubsetNodes(subset, nodes, n.right, list, first+leftCount, end)
}
