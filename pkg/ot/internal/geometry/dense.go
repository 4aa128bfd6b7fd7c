package geometry

import (
	"math"

	"github.com/w2lab/w2lab/pkg/ot/internal/kernel"
)

// The model of rounding was fitted against float64 and big.Float references on Gaussian samples.
const (
	singleRoundoff = 3e-8  // the mean relative error of a float32 operation, 2⁻²⁵
	doubleRoundoff = 6e-17 // that of a float64 operation
	sumOperations  = 8     // roundings in an exponential and its sum, beside those of the exponent
	rowsPerSumStep = 32    // √n over this is added for the columns' long sums
	// The value is ε times a logarithm, so float32 cannot give it where ε dwarfs the costs. Its
	// error over ε is a bias of the polynomial plus a random part that falls with the weights' norm;
	// both are in units of 10⁻⁶, the accuracy that we promise for the value over the typical cost.
	singleValueBias, singleValueNoise = 0.05, 1.2
	// The largest squared radius over ε at which a form still resolves the exponents of the tails.
	maxSingleProduct, maxDoubleProduct = 1e5, 1e11
	productMargin                      = 64 // by which the faster form must be within the accuracy

	// MinRowsPerTask bounds the tasks of a dense pass: adding up a task's column sums costs about as much as four rows.
	MinRowsPerTask = 128
)

// A denseMode is the precision and the form of a pass over all pairs.
type denseMode struct {
	isSingle   bool
	form       kernel.Form
	errorBound float64
}

// isSingleValueAccurate reports whether float32 gives the value to 10⁻⁶ of the typical cost.
func (c *Cloud) isSingleValueAccurate(eps float64) bool {
	typical, _ := c.GetScale()
	return eps*(singleValueBias+singleValueNoise*max(c.rows.weightNorm, c.columns.weightNorm)) < typical
}

// chooseDenseMode returns the fastest mode that has the accuracy.
func (c *Cloud) chooseDenseMode(p pass) denseMode {
	if p.isMinimum() {
		return denseMode{form: kernel.Distance}
	}
	var potential float64
	for j, b := range c.columns.Weights {
		potential += b * math.Abs(p.g[j])
	}
	// Rounding is relative to the terms of an exponent, and long sums add some of their own.
	countRoundings := func(size float64) float64 {
		return math.Log2E*(size+potential)/p.eps + sumOperations + math.Sqrt(float64(c.rows.Len()))/rowsPerSumStep
	}
	typical, largest := c.GetScale()
	if single := singleRoundoff * countRoundings(typical); single <= p.accuracy && largest < maxSingleProduct*p.eps && c.isSingleValueAccurate(p.eps) {
		return denseMode{true, kernel.Product, single}
	}
	// In float64 a far row is harmless to products, since its own square stays out of the
	// exponents. Distances are better only where far columns have rows near them.
	rows, columns := math.Sqrt(c.rows.typical), math.Sqrt(c.columns.typical)
	products := doubleRoundoff * countRoundings(columns*(columns+2*rows))
	distances := doubleRoundoff * countRoundings((rows-columns)*(rows-columns))
	if products <= distances || productMargin*products <= p.accuracy && c.columns.largest < maxDoubleProduct*p.eps {
		return denseMode{false, kernel.Product, products}
	}
	return denseMode{false, kernel.Distance, distances}
}

// A triangularLayout can sweep a measure against itself over half of the pairs.
type triangularLayout interface {
	// sweepTriangle sets back = softmin(f), and returns false if a sum left the safe range.
	sweepTriangle(f, back []float64) (ok bool)
}

// A denseLayout has one block a task, with all columns. It stores no matrix.
type denseLayout[T kernel.Float] struct {
	*Cloud
	denseMode
	tiler     *kernel.Tiler[T]
	unit      float64
	rate      float64
	y, column []T
	blocks    []*block[T] // by worker
	taskCount int
}

func newDenseLayout[T kernel.Float](c *Cloud, tiler *kernel.Tiler[T], unit float64) *denseLayout[T] {
	d, padded := c.columns.D, roundUp(c.columns.Len(), kernel.Panel)
	l := &denseLayout[T]{
		Cloud: c, tiler: tiler, unit: unit, y: make([]T, padded*d), column: make([]T, padded), blocks: make([]*block[T], c.Threads),
		taskCount: CountTasks(c.estimateDenseNanoseconds(isSingle[T]()), c.rows.Len()/MinRowsPerTask),
	}
	for j := range c.columns.Len() {
		panel := l.y[getPanelIndex(j, d):]
		for k, v := range c.columns.At(j) {
			panel[k*kernel.Panel] = T(v / unit)
		}
	}
	for j := c.columns.Len(); j < padded; j++ {
		l.column[j] = kernel.LogZero
	}
	return l
}

// getRelativeRoundoff bounds the rounding error of an exponent over the sizes of its terms.
func getRelativeRoundoff[T kernel.Float](dimension int) float64 {
	if isSingle[T]() {
		return float64(dimension+sumOperations) * 0x1p-23
	}
	return float64(dimension+sumOperations) * 0x1p-52
}

// loadPass sets the columns' terms of the exponents. When pricing, each is raised by a bound on its rounding.
func (l *denseLayout[T]) loadPass(p pass, mode denseMode) layout {
	l.rate, l.denseMode = math.Log2E/p.eps, mode
	for j, g := range p.g {
		if p.f != nil {
			g += getRelativeRoundoff[T](l.rows.D) * (math.Abs(g) + 2*l.columns.square[j])
		}
		if mode.form == kernel.Product {
			g -= l.columns.square[j]
		}
		if p.unweighted {
			l.column[j] = T(g * l.rate)
		} else {
			l.column[j] = T(g*l.rate + l.columns.logWeight[j])
		}
	}
	return l
}

func (l *denseLayout[T]) getTaskCount() int      { return l.taskCount }
func (l *denseLayout[T]) getErrorBound() float64 { return l.errorBound }

func (l *denseLayout[T]) getBlock(worker int) *block[T] {
	if l.blocks[worker] == nil {
		l.blocks[worker] = newBlock(l.Cloud, l.tiler)
	}
	b := l.blocks[worker]
	b.unit, b.rate, b.columnCount = l.unit, l.rate, l.columns.Len()
	b.tile.Y, b.tile.Column = l.y, l.column
	b.resetTile(l.form)
	return b
}

func (l *denseLayout[T]) visitBlocks(worker, task int, visit func(loadedBlock)) {
	b, tileCount := l.getBlock(worker), roundUp(l.rows.Len(), kernel.Rows)/kernel.Rows
	b.firstRow = task * tileCount / l.taskCount * kernel.Rows
	b.endRow = min((task+1)*tileCount/l.taskCount*kernel.Rows, l.rows.Len())
	visit(b)
}

// sweepTriangle pairs each panel of rows with the columns from that panel on. What the rows of
// earlier panels added to a column completes its sum as a row.
func (l *denseLayout[T]) sweepTriangle(f, back []float64) (ok bool) {
	n, panelCount, rowSums := l.rows.Len(), len(l.column)/kernel.Panel, make([]float64, l.rows.Len())
	getFirstPanel := func(task int) int { // divides the triangle into equal areas
		return panelCount - int(float64(panelCount)*math.Sqrt(1-float64(task)/float64(l.taskCount)))
	}
	l.reducer.runTasks(l.Env, l.taskCount, back, func(worker, task int, sums *columnSums) {
		b := l.getBlock(worker)
		for panel := getFirstPanel(task); panel < getFirstPanel(task+1); panel++ {
			panels := kernel.Range{From: panel, To: panelCount}
			b.firstRow, b.endRow = panel*kernel.Panel, min((panel+1)*kernel.Panel, n)
			diagonal := b.tile.Sums[b.firstRow:][:kernel.Panel]
			var fromEarlierPanels [kernel.Panel]T
			b.visitTiles(func(first, count int) {
				b.setShifts(first, count, f)
				tileSums := l.tiler.Exp(&b.tile, panels)
				if first == b.firstRow {
					copy(fromEarlierPanels[:], diagonal)
				}
				b.tile.Weight = [kernel.Rows]T{}
				for r := range count {
					rowSums[first+r], b.tile.Weight[r] = tileSums[r], T(sumGain*l.rows.Weights[first+r])
				}
			})
			if panel+1 == getFirstPanel(task+1) {
				l.tiler.Flush(&b.tile, panels)
			}
			copy(diagonal, fromEarlierPanels[:])
		}
		b.addColumnSums(sums)
	})
	if l.Err() != nil {
		return true
	}
	maxExponent, _ := getExponentLimits[T]()
	minMass := math.Ldexp(sumGain, -int(maxExponent))
	for i, a := range l.rows.Weights {
		back[i] = back[i]/a + rowSums[i]
		if !areInRange[T](back[i]) || a*back[i] < minMass {
			return false
		}
	}
	l.subtractLogarithms(l.rate, back, f)
	return true
}
