package ot_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/w2lab/w2lab/pkg/ot"
)

// solveRational returns W₂² in rational arithmetic, by successive shortest paths with Bellman–Ford.
func solveRational(mu, nu ot.Cloud) float64 {
	newRat := func(v float64) *big.Rat { return new(big.Rat).SetFloat64(v) }
	n, nodeCount := len(mu.Points), len(mu.Points)+len(nu.Points)
	var excess []*big.Rat
	for _, weights := range [][]float64{mu.Weights, nu.Weights} {
		sum := new(big.Rat)
		for _, w := range weights {
			sum.Add(sum, newRat(w))
		}
		for _, w := range weights {
			excess = append(excess, new(big.Rat).Quo(newRat(w), sum))
		}
	}
	type arc struct {
		from, to   int
		cost, flow *big.Rat // an arc from a column undoes flow
	}
	var arcs []arc
	for i, x := range mu.Points {
		for j, y := range nu.Points {
			cost, flow := new(big.Rat), new(big.Rat)
			for k := range x {
				gap := new(big.Rat).Sub(newRat(x[k]), newRat(y[k]))
				cost.Add(cost, gap.Mul(gap, gap))
			}
			arcs = append(arcs, arc{i, n + j, cost, flow}, arc{n + j, i, new(big.Rat).Neg(cost), flow})
		}
	}
	value, hasExcess := new(big.Rat), func(r *big.Rat) bool { return r.Sign() > 0 }
	for source := slices.IndexFunc(excess[:n], hasExcess); source >= 0; source = slices.IndexFunc(excess[:n], hasExcess) {
		distance, via := make([]*big.Rat, nodeCount), make([]arc, nodeCount)
		distance[source] = new(big.Rat)
		for changed := true; changed; {
			changed = false
			for _, a := range arcs {
				if distance[a.from] == nil || a.from >= n && a.flow.Sign() == 0 {
					continue
				}
				if through := new(big.Rat).Add(distance[a.from], a.cost); distance[a.to] == nil || through.Cmp(distance[a.to]) < 0 {
					distance[a.to], via[a.to], changed = through, a, true
				}
			}
		}
		target := n + slices.IndexFunc(excess[n:], hasExcess)
		limits := []*big.Rat{excess[source], excess[target]}
		for v := target; v != source; v = via[v].from {
			if v < n {
				limits = append(limits, via[v].flow)
			}
		}
		mass := new(big.Rat).Set(slices.MinFunc(limits, (*big.Rat).Cmp))
		for _, limit := range limits {
			limit.Sub(limit, mass)
		}
		for v := target; v != source; v = via[v].from {
			if v >= n {
				via[v].flow.Add(via[v].flow, mass)
			}
		}
		value.Add(value, mass.Mul(mass, distance[target]))
	}
	result, _ := value.Float64()
	return result
}

func TestPluginAgainstRationalArithmetic(t *testing.T) {
	for seed := range 8 * *caseCount {
		rng := rand.New(rand.NewPCG(uint64(seed), 12))
		mu, nu := drawMultiscalePair(rng, seed%4)
		expected := solveRational(mu, nu)
		for _, method := range []string{"", ot.GeometryBlockSparse} {
			r := mustSolve(t, mu, nu, ot.Settings{Geometry: method}, ot.Plugin)[0]
			assertClose(t, fmt.Sprint("seed ", seed), r.Value, expected, min(1e-9*expected, r.ErrorEstimate))
		}
	}
}

func TestPluginAtExtremeScales(t *testing.T) {
	newCloud := func(weights []float64, points ...[]float64) ot.Cloud {
		return ot.Cloud{Points: points, Weights: weights}
	}
	ones := []float64{1, 1, 1, 1, 1}
	rng := rand.New(rand.NewPCG(1, 1))
	near := drawNormal(rng, 5, 3, 1)
	for name, pair := range map[string][2]ot.Cloud{
		"a weight of 1e-16 on a far point": {newCloud([]float64{1, 1, 1e-16}, []float64{0}, []float64{1}, []float64{1e9}), newCloud(ones[:2], []float64{0}, []float64{1})},
		"the same in the plane":            {newCloud([]float64{1, 1, 1e-16}, []float64{0, 0}, []float64{1, 2}, []float64{1e9, 3}), newCloud(ones[:2], []float64{0, 0}, []float64{1, 2})},
		"a shared coordinate of 1e16": {
			newCloud(ones, []float64{3, 1e16}, []float64{4, 4}, []float64{0, 2}, []float64{3.5, 1}, []float64{2, 0.5}),
			newCloud(ones, []float64{19, 1e16}, []float64{47, 30}, []float64{46, 46}, []float64{37, 36}, []float64{45, 36}),
		},
		"weights that differ in the last digit": {newCloud(ones, near...), newCloud([]float64{1, 1, math.Nextafter(1, 2), 1, 1}, near...)},
		"points that differ in the last digits": {newCloud(ones, near...), mapCoordinates(newCloud(ones, near...), func(v float64) float64 { return v * (1 + 1e-15) })},
	} {
		expected := solveRational(pair[0], pair[1])
		assertClose(t, name, mustSolve(t, pair[0], pair[1], ot.Settings{}, ot.Plugin)[0].Value, expected, 1e-9*expected)
	}
}
