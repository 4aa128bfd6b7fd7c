package geometry

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/pkg/ot/internal/kernel"
)

const (
	chunkPanels     = 8   // a chunk's coordinates and buffer fit a 32 kB level 1 cache up to about d = 8
	maxLowRankTasks = 256 // each has a vector of partial sums
)

// A kernelSummer sums the kernel between its own points and a few others, the centres.
// It computes each entry again on each call, so its memory does not depend on the rank.
type kernelSummer interface {
	// setMasses sets the mass of each point j to 2^(logMasses[j] − shift).
	setMasses(logMasses []float64, shift float64)
	// sumAtCentres returns Σ_j mass_j·K(centre, j) for each centre.
	sumAtCentres(centres []float64) []float64
	// sumAtPoints sets sums[j] = Σ_k coefficients[k]·K(centre k, j).
	sumAtPoints(sums, centres, coefficients []float64)
}

// A panelSet is a [kernelSummer] whose points are the columns of the tile kernels.
type panelSet[T kernel.Float] struct {
	Env
	points         *balancedPoints
	tiler          *kernel.Tiler[T]
	y              []T
	unit, weighted []T // the columns' terms of the exponents, without and with the masses
}

func (p *balancedPoints) getSummer(env Env, single bool) kernelSummer {
	if single {
		if p.single == nil {
			p.single = newPanelSet(env, p, &env.Kernels.Single)
		}
		return p.single
	}
	if p.double == nil {
		p.double = newPanelSet(env, p, &env.Kernels.Double)
	}
	return p.double
}

func newPanelSet[T kernel.Float](env Env, p *balancedPoints, tiler *kernel.Tiler[T]) *panelSet[T] {
	padded := roundUp(p.Len(), kernel.Panel)
	s := &panelSet[T]{Env: env, points: p, tiler: tiler, y: make([]T, padded*p.D), unit: make([]T, padded), weighted: make([]T, padded)}
	for j, halfSquare := range p.halfSquare {
		s.unit[j] = T(-halfSquare)
		panel := s.y[getPanelIndex(j, p.D):]
		for k, v := range p.coordinates[j*p.D:][:p.D] {
			panel[k*kernel.Panel] = T(v)
		}
	}
	for j := p.Len(); j < padded; j++ {
		s.unit[j], s.weighted[j] = kernel.LogZero, kernel.LogZero
	}
	return s
}

func (s *panelSet[T]) setMasses(logMasses []float64, shift float64) {
	for j, halfSquare := range s.points.halfSquare {
		s.weighted[j] = T(logMasses[j] - shift - halfSquare)
	}
}

// A centreTile is kernel.Rows centres. The shift has the whole part of −|centre|²/2, and the
// factor has the rest in float64: its rounding would be the same for all points, and not average out.
type centreTile[T kernel.Float] struct {
	x      []T
	shift  [kernel.Rows]T
	factor [kernel.Rows]float64
}

func packCentres[T kernel.Float](centres []float64, d int) []centreTile[T] {
	count := len(centres) / d
	tiles := make([]centreTile[T], roundUp(count, kernel.Rows)/kernel.Rows)
	x := make([]T, len(tiles)*kernel.Rows*d)
	for index := range len(tiles) * kernel.Rows {
		t, r := &tiles[index/kernel.Rows], index%kernel.Rows
		centre := centres[min(index, count-1)*d:][:d]
		t.x = x[(index-r)*d:][:kernel.Rows*d]
		for k, v := range centre {
			t.x[k*kernel.Rows+r] = T(v)
		}
		exponent := -floats.Dot(centre, centre) / 2
		t.shift[r] = T(math.Round(exponent))
		t.factor[r] = math.Exp2(exponent - float64(t.shift[r]))
	}
	return tiles
}

func (s *panelSet[T]) countTasks(centreCount int) int {
	nanoseconds := float64(centreCount*len(s.unit)) * estimatePairNanoseconds(s.Kernels, s.points.D, isSingle[T]())
	return CountTasks(nanoseconds, min(maxLowRankTasks, len(s.unit)/kernel.Panel))
}

// visitChunks loads each chunk of the points into a cleared tile. first is the index of its first point.
func (s *panelSet[T]) visitChunks(taskCount int, column []T, visit func(task, first int, tile *kernel.Tile[T])) {
	d, panelCount := s.points.D, len(column)/kernel.Panel
	tiles := make([]*kernel.Tile[T], s.Threads)
	s.RunTasks(taskCount, func(worker, task int) {
		if tiles[worker] == nil {
			tiles[worker] = &kernel.Tile[T]{D: d, Sums: make([]T, chunkPanels*kernel.Panel), Buffer: make([]T, chunkPanels*kernel.Rows*kernel.Panel)}
		}
		tile, endPanel := tiles[worker], (task+1)*panelCount/taskCount
		for panel := task * panelCount / taskCount; panel < endPanel && s.Err() == nil; panel += chunkPanels {
			first, end := panel*kernel.Panel, min(panel+chunkPanels, endPanel)*kernel.Panel
			tile.Y, tile.Column, tile.Weight = s.y[first*d:end*d], column[first:end], [kernel.Rows]T{}
			clear(tile.Sums)
			clear(tile.Buffer)
			visit(task, first, tile)
		}
	})
}

func (s *panelSet[T]) sumAtCentres(centres []float64) []float64 {
	packed := packCentres[T](centres, s.points.D)
	stride := len(packed) * kernel.Rows
	taskCount := s.countTasks(stride)
	sums := make([]float64, taskCount*stride)
	s.visitChunks(taskCount, s.weighted, func(task, _ int, tile *kernel.Tile[T]) {
		for index := range packed {
			t := &packed[index]
			tile.X, tile.Shift = t.x, t.shift
			for r, sum := range s.tiler.Exp(tile, tile.GetRange()) {
				sums[task*stride+index*kernel.Rows+r] += sum * t.factor[r]
			}
		}
	})
	for task := 1; task < taskCount; task++ {
		floats.Add(sums[:stride], sums[task*stride:][:stride])
	}
	return sums[:len(centres)/s.points.D]
}

func (s *panelSet[T]) sumAtPoints(sums, centres, coefficients []float64) {
	packed := packCentres[T](centres, s.points.D)
	weights := make([][kernel.Rows]T, len(packed))
	for k, coefficient := range coefficients {
		weights[k/kernel.Rows][k%kernel.Rows] = T(coefficient * packed[k/kernel.Rows].factor[k%kernel.Rows])
	}
	s.visitChunks(s.countTasks(len(coefficients)), s.unit, func(_, first int, tile *kernel.Tile[T]) {
		for index := range packed {
			tile.X, tile.Shift = packed[index].x, packed[index].shift
			s.tiler.Exp(tile, tile.GetRange())
			tile.Weight = weights[index]
		}
		s.tiler.Flush(tile, tile.GetRange())
		for j, sum := range tile.Sums[:min(len(tile.Column), len(sums)-first)] {
			sums[first+j] = float64(sum)
		}
	})
}
