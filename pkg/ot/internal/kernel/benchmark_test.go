package kernel

import (
	"fmt"
	"testing"
)

// runForEachTiler runs a benchmark for each set, precision and dimension.
func runForEachTiler(b *testing.B, single func(*testing.B, *Tiler[float32], int), double func(*testing.B, *Tiler[float64], int)) {
	for _, set := range Sets {
		for _, d := range []int{2, 5, 10, 23, 32, 128} {
			b.Run(fmt.Sprintf("%s/float32/d=%d", set.Name, d), func(b *testing.B) { single(b, &set.Single, d) })
			b.Run(fmt.Sprintf("%s/float64/d=%d", set.Name, d), func(b *testing.B) { double(b, &set.Double, d) })
		}
	}
}

func BenchmarkExp(b *testing.B) { runForEachTiler(b, measureExp, measureExp) }

func measureExp[T Float](b *testing.B, k *Tiler[T], d int) {
	tile := drawTile[T](Product, d, 10_000/Panel)
	for b.Loop() {
		k.Exp(tile, tile.GetRange())
	}
	b.ReportMetric(float64(b.N*len(tile.Buffer))/b.Elapsed().Seconds()/1e9, "Gpairs/s")
}

// BenchmarkTrace makes the calls that ./predict-arm64 traces.
func BenchmarkTrace(b *testing.B) { runForEachTiler(b, traceExp, traceExp) }

func traceExp[T Float](b *testing.B, k *Tiler[T], d int) {
	const pairCount = 1024 // as in ./predict-arm64
	tile := drawTile[T](Product, d, pairCount/(Rows*Panel))
	for b.Loop() {
		markTrace()
		k.Exp(tile, tile.GetRange())
		markTrace()
	}
}

// markTrace delimits the instructions to analyze by its address.
//
//go:noinline
func markTrace() {}
