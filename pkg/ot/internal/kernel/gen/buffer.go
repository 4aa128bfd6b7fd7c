package main

// The kernels that read a tile's buffer.

func (g *generator) generateFlush() {
	g.beginKernel("flush", "(buffer, sums []T, weight *[4]T)")
	t := &tileGenerator{generator: g, buffer: g.loadSlice("buffer"), sums: g.loadSlice("sums"), weight: g.loadPointer("weight")}
	g.emitLoop(g.loadSliceLength("sums"), panelLength, func() { t.emitPanel(t.flushChunk) })
	g.endFunction()
}

func (g *generator) generateProject() {
	g.beginKernel("project", "(buffer, vectors []T, count int, lanes *[4][16]T)")
	t := &tileGenerator{generator: g, buffer: g.loadSlice("buffer"), lanes: g.loadPointer("lanes")}
	vectors, count, sums := g.loadSlice("vectors"), g.loadParameter("count"), t.newZeroChunk()
	g.emitLoop(g.loadSliceLength("buffer"), rowCount*panelLength, func() {
		t.emitPanel(func() {
			columns := t.loadColumns(vectors)
			for r, row := range sums {
				for k, sum := range row {
					g.emit(opAccumulate, t.getSlot(r, k), columns[k], sum)
				}
			}
		}, vectors)
		g.addStrides(vectors.base, count, panelLength*g.floatSize)
	})
	for r, row := range sums {
		g.emit(opMove, t.reduceRow(row, opAdd), t.getLanes(r))
	}
	g.endFunction()
}

func (g *generator) generateAbove() {
	const wordSize = 8 // of an offset and of a mask
	g.beginKernel("above", "(masks []uint64, buffer, noise []T, offsets *[4]int, levels *[4]T)")
	masks, buffer, table := g.loadSlice("masks"), g.loadSlice("buffer"), g.loadSlice("noise")
	offsets, levels := g.loadPointer("offsets"), g.loadPointer("levels")
	var noise [rowCount]address
	var level [rowCount]vector
	for r := range rowCount {
		noise[r] = g.indexTable(table, offsets.addOffset(wordSize*r))
		level[r] = g.compute(opBroadcast, levels.addOffset(r*g.floatSize))
	}
	g.emitLoop(g.loadSliceLength("masks"), rowCount, func() {
		for r := range rowCount {
			g.storeLessMask(masks.addOffset(wordSize*r), func(k int) (vector, value) {
				threshold := g.compute(opMultiply, noise[r].addOffset(k*g.vectorSize), level[r])
				return threshold, buffer.addOffset(r*panelLength*g.floatSize + k*g.vectorSize)
			})
			g.advanceAddress(noise[r], panelLength*g.floatSize)
		}
		g.advanceAddress(masks, wordSize*rowCount)
		g.advanceAddress(buffer, rowCount*panelLength*g.floatSize)
	})
	g.endFunction()
}
