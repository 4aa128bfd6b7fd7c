package main

import (
	"math"
	"slices"
)

// A chunk is the registers of some vectors of columns, for each row.
type chunk [rowCount][]vector

// A tileGenerator has the registers of a tile kernel, which processes a panel chunk by chunk.
type tileGenerator struct {
	*generator
	x, y, column, buffer, sums address
	shift, weight, lanes       address
	dimension                  integer
	unrolledChunks             []int // the number of vectors in each chunk of a panel, or nil for a loop of equal chunks
}

// generateTile writes the kernel of a kind, "exp" or "scores", for a form, "Product" or "Distance".
func (g *generator) generateTile(kind, form string) {
	g.beginKernel(kind+form, "(x, y, column, buffer, sums []T, d int, scale T, shift, weight *[4]T, lanes *[4][16]T)")
	t := &tileGenerator{
		generator: g,
		x:         g.loadSlice("x"), y: g.loadSlice("y"), column: g.loadSlice("column"), buffer: g.loadSlice("buffer"),
		shift: g.loadPointer("shift"), lanes: g.loadPointer("lanes"), dimension: g.loadParameter("d"),
	}
	computeExponents := t.computeDistances
	if form == "Product" {
		computeExponents = t.computeProducts
		if kind == "scores" || g.pipelineInterval > 0 {
			t.unrolledChunks = g.productChunks
		}
	}
	if kind == "exp" {
		t.emitExpKernel(computeExponents)
	} else {
		t.emitTileLoop(math.Inf(-1), func() {
			for r, row := range computeExponents() {
				t.storeRow(r, row)
				t.updateLanes(r, row, opMax)
			}
		}, func() {})
	}
	g.endFunction()
}

func (t *tileGenerator) emitExpKernel(computeExponents func() chunk) {
	exp := t.newExponential()
	t.sums, t.weight = t.loadSlice("sums"), t.loadPointer("weight")
	if t.pipelineInterval == 0 {
		t.emitTileLoop(0, func() {
			t.flushChunk()
			t.storeExponentials(exp, computeExponents())
		}, func() {})
		return
	}
	t.emitTileLoop(0, func() {
		t.flushChunk()
		for r, row := range computeExponents() {
			t.storeRow(r, row)
		}
	}, func() { t.exponentiatePanel(exp) })
}

func (t *tileGenerator) getChunkSize() int { return t.chunkVectors * t.vectorSize }

func (t *tileGenerator) getLanes(r int) address {
	return t.lanes.addOffset(r * maxLaneCount * t.floatSize)
}

// getSlot returns the address in the buffer of vector k of row r of the chunk.
func (t *tileGenerator) getSlot(r, k int) address {
	return t.buffer.addOffset(r*panelLength*t.floatSize + k*t.vectorSize)
}

// emitPanel runs body for each chunk of a panel. It advances the buffer by the panel, and each
// of the other addresses by one row of it.
func (t *tileGenerator) emitPanel(body func(), addresses ...address) {
	emitChunk := func() {
		body()
		for _, a := range append(addresses, t.buffer) {
			t.advanceAddress(a, t.getChunkSize())
		}
	}
	if t.unrolledChunks == nil {
		t.emitLoop(t.newInteger(panelLength*t.floatSize/t.getChunkSize()), 1, emitChunk)
	}
	loopVectors := t.chunkVectors
	for _, vectorCount := range t.unrolledChunks {
		t.chunkVectors = vectorCount
		emitChunk()
	}
	t.chunkVectors = loopVectors
	t.advanceAddress(t.buffer, (rowCount-1)*panelLength*t.floatSize)
}

// emitTileLoop sets the lanes to initialValue, runs emitChunk for each chunk, and finishPanel after each panel.
func (t *tileGenerator) emitTileLoop(initialValue float64, emitChunk, finishPanel func()) {
	initial := t.compute(opMove, t.newConstant(initialValue))
	for r := range rowCount {
		t.emit(opMove, initial, t.getLanes(r))
	}
	t.emitLoop(t.loadSliceLength("column"), panelLength, func() {
		t.emitPanel(emitChunk, t.y, t.column)
		finishPanel()
		t.addStrides(t.y.base, t.dimension, panelLength*t.floatSize)
	})
}

// storeExponentials takes the exponentials of a chunk in registers.
func (t *tileGenerator) storeExponentials(exp *exponential, values chunk) {
	for first := 0; first < rowCount; first += t.expRows {
		var sequences [][]step
		for r := first; r < first+t.expRows; r++ {
			for k := range values[r] {
				var spillSlot *address
				if t.spillsExponents {
					spillSlot = new(t.getSlot(r, k))
				}
				sequences = append(sequences, exp.listSteps(&values[r][k], spillSlot))
			}
		}
		emitInterleaved(sequences)
		for r := first; r < first+t.expRows; r++ {
			t.storeRow(r, values[r])
			t.updateLanes(r, values[r], opAdd)
		}
	}
}

// exponentiatePanel replaces the exponents of the panel that ends at the buffer's address. Vectors at
// different steps keep the adders and the multipliers busy at the same time.
func (t *tileGenerator) exponentiatePanel(exp *exponential) {
	vectorCount := panelLength / t.countLanes()
	var sequences [][]step
	for r := range rowCount {
		row := make([]vector, vectorCount)
		for k := range row {
			slot := t.getSlot(r-rowCount, k)
			load := step{emit: func() { row[k] = t.compute(opMove, slot) }}
			store := step{emit: func() {
				t.emit(opMove, row[k], slot)
				if k > 0 {
					t.emit(opAdd, row[k], row[0], row[0])
				}
				if k == vectorCount-1 {
					t.updateLanes(r, row[:1], opAdd)
				}
			}}
			sequences = append(sequences, slices.Concat([]step{load}, exp.listSteps(&row[k], nil), []step{store}))
		}
	}
	emitPipelined(sequences, t.pipelineInterval)
}

// flushChunk adds the buffer's weighted rows to the column sums.
func (t *tileGenerator) flushChunk() {
	var weights [rowCount]value
	getWeight := t.loadRowValues(t.weight)
	for r := range weights {
		weights[r] = getWeight(r)
	}
	for k := range t.chunkVectors {
		sum := t.compute(opMove, t.sums.addOffset(k*t.vectorSize))
		for r, weight := range weights {
			t.emit(opAccumulate, t.getSlot(r, k), weight, sum)
		}
		t.emit(opMove, sum, t.sums.addOffset(k*t.vectorSize))
	}
	t.advanceAddress(t.sums, t.getChunkSize())
}

func (t *tileGenerator) loadColumns(source address) []vector {
	columns := make([]vector, t.chunkVectors)
	for k := range columns {
		columns[k] = t.compute(opMove, source.addOffset(k*t.vectorSize))
	}
	return columns
}

func (t *tileGenerator) newZeroChunk() (zeros chunk) {
	for r := range zeros {
		for range t.chunkVectors {
			zeros[r] = append(zeros[r], t.newZero())
		}
	}
	return zeros
}

func (t *tileGenerator) computeProducts() (exponents chunk) {
	terms, getShift := t.loadColumns(t.column), t.loadRowValues(t.shift)
	for r := range exponents {
		shift := getShift(r)
		for _, term := range terms {
			exponents[r] = append(exponents[r], t.compute(opAdd, shift, term))
		}
	}
	t.emitAxisLoop(func(r, k int, x value, y vector) { t.emit(opAccumulate, x, y, exponents[r][k]) })
	return exponents
}

func (t *tileGenerator) computeDistances() chunk {
	exponents := t.newZeroChunk()
	t.emitAxisLoop(func(r, k int, x value, y vector) {
		difference := t.compute(opSubtract, x, y)
		t.emit(opAccumulate, difference, difference, exponents[r][k])
	})
	scale, getShift := t.broadcastParameter("scale"), t.loadRowValues(t.shift)
	for r, row := range exponents {
		shift := getShift(r)
		for k := range row {
			row[k] = t.emitHornerStep(t.column.addOffset(k*t.vectorSize), scale, row[k])
			t.emit(opAdd, shift, row[k], row[k])
		}
	}
	return exponents
}

// emitAxisLoop runs body for each axis, row r and vector k of the chunk.
func (t *tileGenerator) emitAxisLoop(body func(r, k int, x value, y vector)) {
	x, y := t.copyAddress(t.x), t.copyAddress(t.y)
	t.emitLoop(t.copyInteger(t.dimension), 1, func() {
		columns, getCoordinate := t.loadColumns(y), t.loadRowValues(x)
		for r := range rowCount {
			coordinate := getCoordinate(r)
			for k, column := range columns {
				body(r, k, coordinate, column)
			}
		}
		t.advanceAddress(x, rowCount*t.floatSize)
		t.advanceAddress(y, panelLength*t.floatSize)
	})
}

// reduceRow combines the vectors of row pairwise, overwriting them, and returns the result.
func (t *tileGenerator) reduceRow(row []vector, combine opcode) vector {
	for len(row) > 1 {
		half := (len(row) + 1) / 2
		for k, v := range row[half:] {
			t.emit(combine, v, row[k], row[k])
		}
		row = row[:half]
	}
	return row[0]
}

func (t *tileGenerator) storeRow(r int, row []vector) {
	for k, v := range row {
		t.emit(opMove, v, t.getSlot(r, k))
	}
}

// updateLanes combines the vectors of row, which it overwrites, with the lanes of row r.
func (t *tileGenerator) updateLanes(r int, row []vector, combine opcode) {
	result := t.reduceRow(row, combine)
	t.emit(combine, t.getLanes(r), result, result)
	t.emit(opMove, result, t.getLanes(r))
}
