package calibration

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/w2lab/w2lab/pkg/ot/internal/resample"
)

// A gap is the exact transport cost of a block less the dual objective of the shape map's potentials.
type gap struct {
	block     block
	value     float64
	residuals [2][]float64 // for each atom, the exact potential less the shape map's, up to a constant
}

// maxPartnerCount bounds the partners of a side's repeated points, beyond one each.
const maxPartnerCount = 2000

// newCloud returns one side of the block. A point of the other sample is replaced with its partner under
// the shape map, which is therefore the optimal map between the two laws of a permuted block. Where the
// map is one to many, the draws of a point have different partners. It also returns the shape map's
// potential at each point of the cloud, and the index of the atom that the point is from.
func (m model) newCloud(side int, draws resample.Multiset) (cloud resample.Sample, potentials []float64, atomIndices []int) {
	for i, atom := range draws {
		isReplaced, copyCount := m.images.getSide(atom.Index) != side, 1.0
		if isReplaced && m.shape.featureCount > 0 {
			copyCount = min(atom.Count, float64(1+maxPartnerCount/len(draws)))
		}
		for copyIndex := range int(copyCount) {
			point := make([]float64, m.images.getDimension())
			potentials = append(potentials, m.shape.evaluatePotentials(m.images, atom.Index, copyIndex, point)[side])
			if !isReplaced {
				copy(point, m.images.getRow(atom.Index))
			}
			quantizeCoordinates(point)
			cloud.Points = append(cloud.Points, point)
			cloud.Counts = append(cloud.Counts, atom.Count/copyCount)
			atomIndices = append(atomIndices, i)
		}
	}
	return cloud, potentials, atomIndices
}

// solveGap sets the value and the residuals.
func (g *gap) solveGap(m model, solver Solver, threadCount int) error {
	var clouds [2]resample.Sample
	var known [2][]float64
	var atomIndices [2][]int
	for side, draws := range g.block {
		clouds[side], known[side], atomIndices[side] = m.newCloud(side, draws)
	}
	cost, exact, err := solver(clouds, threadCount)
	if err != nil {
		return err
	}
	g.value = cost
	for side, draws := range g.block {
		g.value -= stat.Mean(known[side], clouds[side].Counts)
		g.residuals[side] = make([]float64, len(draws))
		for k, i := range atomIndices[side] {
			g.residuals[side][i] += clouds[side].Counts[k] / draws[i].Count * (exact[side][k] - known[side][k])
		}
	}
	return nil
}

// quantizationStep, in the units of a pool, removes the round-off that depends on the caller's offset and
// units. Exact potentials are not unique, and neither the solver's choice nor the search for axes is
// continuous in its input.
const quantizationStep = 1.0 / (1 << 22)

func quantizeCoordinates(coordinates []float64) {
	for k, coordinate := range coordinates {
		coordinates[k] = math.Round(coordinate/quantizationStep) * quantizationStep
	}
}
