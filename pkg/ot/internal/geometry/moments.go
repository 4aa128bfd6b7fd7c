package geometry

import (
	"math"
	"slices"

	"github.com/w2lab/w2lab/pkg/ot/internal/kernel"
)

// moments holds means over each row of a plan, scaled to sum to one.
type moments struct {
	entropy, logWeight []float64 // of −log p_j and of log b_j
	displacement       []float64 // of y − x between the centred points, row after row
}

func (c *Cloud) computeAllMoments(eps, accuracy float64, g []float64) *moments {
	n := c.rows.Len()
	result, f := &moments{make([]float64, n), make([]float64, n), make([]float64, n*c.rows.D)}, make([]float64, n)
	l, _ := c.loadLayout(newSoftPass(eps, accuracy, g), 1)
	c.visitAllBlocks(l, func(b loadedBlock) { b.computeMoments(f, result) })
	return result
}

// ComputeMoments implements [Integrator].
func (c *Cloud) ComputeMoments(eps float64, g []float64) (entropy []float64, displacement [][]float64) {
	result := c.computeAllMoments(eps, c.Tolerance, g)
	displacement = slices.Collect(slices.Chunk(result.displacement, c.rows.D))
	for i, row := range displacement {
		result.entropy[i] = -result.entropy[i] - result.logWeight[i]
		for k := range row {
			row[k] += c.columns.Centre[k] - c.rows.Centre[k]
		}
	}
	return result.entropy, displacement
}

// The mean entropy comes from minEntropyRows rows plus one in entropyRowRatio, up to maxEntropyRows.
const minEntropyRows, entropyRowRatio, maxEntropyRows = 8, 64, 64

// ComputeRowEntropy implements [Sampler], from a few rows.
func (c *Cloud) ComputeRowEntropy(eps float64, g []float64) (mean float64) {
	count := min(c.rows.Len(), minEntropyRows+c.rows.Len()/entropyRowRatio, maxEntropyRows)
	list := make([]int, count)
	for k := range list {
		list[k] = (2*k + 1) * c.rows.Len() / (2 * count)
	}
	subset := c.rows.SelectSubset(list, slices.Repeat([]float64{1 / float64(count)}, count))
	for _, entropy := range NewCloud(c.Env, subset, c.columns).computeAllMoments(eps, samplingAccuracy/10, g).entropy {
		mean += entropy / float64(count)
	}
	return mean
}

// loadMomentVectors lays out each column's term of the exponents and its log weight, as the tile's Y is.
func (b *block[T]) loadMomentVectors() {
	b.vectors = resizeBuffer(b.vectors, 2*len(b.tile.Column))
	clear(b.vectors)
	for position := range b.columnCount {
		index := getPanelIndex(position, 2)
		b.vectors[index] = b.tile.Column[position]
		b.vectors[index+kernel.Panel] = T(b.columns.logWeight[b.getColumn(position)])
	}
}

func (b *block[T]) computeMoments(f []float64, result *moments) {
	d, t := b.rows.D, &b.tile
	b.loadMomentVectors()
	coordinates, terms := make([]float64, kernel.Rows*d), make([]float64, kernel.Rows*2)
	b.visitTiles(func(first, count int) {
		sums := b.computeExponentials(first, count, f)
		b.tiler.Project(t, t.GetRange(), t.Y, d, coordinates)
		b.tiler.Project(t, t.GetRange(), b.vectors, 2, terms)
		for r := range count {
			i := first + r
			meanExponent := terms[r]/sums[r] + float64(t.Shift[r])
			for k, x := range b.rows.At(i) {
				mean := coordinates[k*kernel.Rows+r] / sums[r]
				meanExponent += mean * float64(t.X[k*kernel.Rows+r])
				if b.columnOrigin != nil {
					x -= b.columnOrigin[k]
				}
				result.displacement[i*d+k] = mean*b.unit - x
			}
			if t.Form == kernel.Distance { // whose exponents are not linear in y
				meanExponent = b.sumExponents(r) / sums[r]
			}
			result.entropy[i] = math.Log(sums[r]) - meanExponent*math.Ln2
			result.logWeight[i] = terms[kernel.Rows+r] / sums[r] * math.Ln2
		}
	})
}

// sumExponents returns Σ p·log₂ p over row r of the buffer.
func (b *block[T]) sumExponents(r int) (sum float64) {
	const negligible = 0x1p-400 // at most 2⁻¹⁰⁰ of a row's sum
	for position := range b.columnCount {
		if p := float64(b.tile.Buffer[getBufferIndex(r, position)]); p > negligible {
			sum += p * math.Log2(p)
		}
	}
	return sum
}
