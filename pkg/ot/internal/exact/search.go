package exact

import "math"

// A search is the state of Dijkstra's algorithm on a network. It leaves the sources' side along any
// candidate, at the price of its slack, and returns for free along pairs with flow.
type search struct {
	fromRows    bool
	distance    []float64
	parent      []int32
	settled     []int32     // in order of distance
	heap        []heapEntry // with heapArity children a node
	heapIndex   []int32     // of each node, or unvisited, or removed
	subtreeMass []Mass
}

type heapEntry struct {
	distance float64
	node     int32
}

const (
	noParent           = -1
	unvisited, removed = -1, -2
	heapArity          = 4 // the children fill one cache line
)

func newSearch(nodeCount int) search {
	s := search{distance: make([]float64, nodeCount), parent: make([]int32, nodeCount), heapIndex: make([]int32, nodeCount), subtreeMass: make([]Mass, nodeCount)}
	s.settled, s.heap = make([]int32, 0, nodeCount), make([]heapEntry, 0, nodeCount)
	for v := range nodeCount {
		s.heapIndex[v], s.distance[v] = unvisited, math.Inf(1)
	}
	return s
}

func (n *network) isSourceSide(v int32) bool { return (v < n.rowCount) == n.fromRows }

// resetSearch takes time in proportion to the nodes that the last search reached.
func (s *search) resetSearch(fromRows bool) {
	for _, entry := range s.heap {
		s.settled = append(s.settled, entry.node)
	}
	for _, v := range s.settled {
		s.heapIndex[v], s.distance[v] = unvisited, math.Inf(1)
	}
	s.fromRows, s.settled, s.heap = fromRows, s.settled[:0], s.heap[:0]
}

// runDijkstra settles nodes until it has met targetCount with excess on the far side.
func (n *network) runDijkstra(targetCount int) {
	for len(n.heap) > 0 && targetCount > 0 {
		next, nearest := len(n.settled), n.heap[0]
		n.removeFromHeap(nearest.node)
		n.settled = append(n.settled, nearest.node)
		// All that flows connect to this node is at the same distance, and skips the heap.
		for ; next < len(n.settled); next++ {
			v := n.settled[next]
			for _, l := range n.links[v] {
				if u := l.target; n.heapIndex[u] != removed {
					n.removeFromHeap(u)
					n.distance[u], n.parent[u], n.settled = nearest.distance, v, append(n.settled, u)
				}
			}
			if n.isSourceSide(v) {
				n.relaxArcs(v, nearest.distance)
			} else if !n.excess[v].IsZero() {
				targetCount--
			}
		}
	}
}

func (n *network) relaxArcs(v int32, distance float64) {
	targets, costs := n.getArcs(v)
	base, potentials, distances := distance-n.potential[v], n.potential, n.distance
	for k, u := range targets {
		if through := base + costs[k] - potentials[u]; through < distances[u] && n.heapIndex[u] != removed {
			n.decreaseKey(u, max(through, distance), v)
		}
	}
}

func (s *search) decreaseKey(v int32, distance float64, parent int32) {
	s.distance[v], s.parent[v] = distance, parent
	k := s.heapIndex[v]
	if k == unvisited {
		k, s.heap = int32(len(s.heap)), append(s.heap, heapEntry{})
	}
	s.siftUp(heapEntry{distance, v}, k)
}

// siftUp puts an entry into the hole at index k.
func (s *search) siftUp(entry heapEntry, k int32) {
	for ; k > 0 && s.heap[(k-1)/heapArity].distance > entry.distance; k = (k - 1) / heapArity {
		s.heap[k] = s.heap[(k-1)/heapArity]
		s.heapIndex[s.heap[k].node] = k
	}
	s.heap[k], s.heapIndex[entry.node] = entry, k
}

// removeFromHeap marks a node as removed, whether or not it is in the heap.
func (s *search) removeFromHeap(v int32) {
	if k := s.heapIndex[v]; k != unvisited {
		last := s.heap[len(s.heap)-1]
		s.heap = s.heap[:len(s.heap)-1]
		if last.node != v {
			s.siftUp(last, s.siftDown(k))
		}
	}
	s.heapIndex[v] = removed
}

// siftDown moves a hole down to a leaf, and returns its index.
func (s *search) siftDown(k int32) int32 {
	for size := int32(len(s.heap)); heapArity*k+1 < size; {
		child := heapArity*k + 1
		least, end := s.heap[child].distance, min(child+heapArity, size)
		for c := child + 1; c < end; c++ {
			if d := s.heap[c].distance; d < least {
				child, least = c, d
			}
		}
		s.heap[k], s.heapIndex[s.heap[child].node] = s.heap[child], k
		k = child
	}
	return k
}
