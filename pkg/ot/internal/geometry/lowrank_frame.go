package geometry

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// covarianceRidge, relative to the trace, bounds the condition number of a balancing map by 100.
const covarianceRidge = 1e-4

// A balancing is a pair of linear maps that keep each product x·y and give the rows and the columns
// the same diagonal covariance. The cost changes only by terms that the potentials absorb, while
// the potentials become nearly constant, which lowers both the rank and the cancellation.
type balancing struct {
	maps      [2]*mat.Dense // of the rows and of the columns
	variances []float64     // along each new axis
}

// newBalancing returns nil if a covariance is zero or not finite. With A = R·Rᵀ and
// Rᵀ·B·R = V·Λ·Vᵀ, the maps are Λ^¼·Vᵀ·R⁻¹ and Λ^−¼·Vᵀ·Rᵀ.
func newBalancing(rows, columns *Points) *balancing {
	d := rows.D
	rowCovariance, rowTrace := computeUnitCovariance(rows)
	columnCovariance, columnTrace := computeUnitCovariance(columns)
	var cholesky mat.Cholesky
	if !(rowTrace > 0 && columnTrace > 0) || math.IsInf(rowTrace+columnTrace, 0) || !cholesky.Factorize(rowCovariance) {
		return nil
	}
	var root, inverseRoot mat.TriDense
	cholesky.LTo(&root)
	var product, vectors mat.Dense
	product.Product(root.T(), columnCovariance, &root)
	var eigen mat.EigenSym
	if inverseRoot.InverseTri(&root) != nil || !eigen.Factorize(mat.NewSymDense(d, product.RawMatrix().Data), true) {
		return nil
	}
	eigen.VectorsTo(&vectors)
	b := &balancing{maps: [2]*mat.Dense{{}, {}}, variances: eigen.Values(nil)}
	b.maps[0].Mul(vectors.T(), &inverseRoot)
	b.maps[1].Mul(vectors.T(), root.T())
	for k, value := range b.variances {
		b.variances[k] = math.Sqrt(value) * math.Sqrt(rowTrace) * math.Sqrt(columnTrace)
		factor := math.Sqrt(b.variances[k] / rowTrace)
		floats.Scale(factor, b.maps[0].RawRowView(k))
		floats.Scale(1/factor, b.maps[1].RawRowView(k))
	}
	return b
}

// getEffectiveDimension returns the participation ratio of the variances.
func (b *balancing) getEffectiveDimension() float64 {
	ratio := floats.Sum(b.variances) / floats.Norm(b.variances, 2)
	return ratio * ratio
}

// computeUnitCovariance returns the second moments over their trace, plus the ridge, and the trace.
func computeUnitCovariance(p *Points) (covariance *mat.SymDense, trace float64) {
	moments := p.computeMoments().Slice(1, p.D+1, 1, p.D+1)
	covariance, trace = mat.NewSymDense(p.D, nil), mat.Trace(moments)
	for i := range p.D {
		for j := range i {
			covariance.SetSym(i, j, moments.At(i, j)/trace)
		}
		covariance.SetSym(i, i, moments.At(i, i)/trace+covarianceRidge)
	}
	return covariance, trace
}

// balancedPoints are points after a balancing map, in the unit in which the kernel is 2^(−|u−v|²/2).
type balancedPoints struct {
	*Points
	coordinates []float64
	halfSquare  []float64
	probes      []int // a systematic sample by weight
	single      *panelSet[float32]
	double      *panelSet[float64]
}

// mapPoints applies the map of a side, which is 0 for the rows and 1 for the columns.
func (b *balancing) mapPoints(env Env, side int, p *Points, eps float64) *balancedPoints {
	n, d := p.Len(), p.D
	q := &balancedPoints{Points: p, coordinates: make([]float64, n*d), halfSquare: make([]float64, n), probes: drawProbes(p.Weights)}
	matrix := slices.Clone(b.maps[side].RawMatrix().Data)
	floats.Scale(math.Sqrt(2*math.Log2E/eps), matrix)
	taskCount := CountTasks(float64(n*d*d), n)
	env.RunTasks(taskCount, func(_, task int) {
		for i := task * n / taskCount; i < (task+1)*n/taskCount; i++ {
			x, square := p.At(i), 0.0
			for k := range d {
				u := 0.0
				for l, entry := range matrix[k*d:][:len(x)] {
					u += entry * x[l]
				}
				q.coordinates[i*d+k] = u
				square += u * u
			}
			q.halfSquare[i] = square / 2
		}
	})
	return q
}

// gatherCoordinates returns the balanced coordinates of the listed points.
func (p *balancedPoints) gatherCoordinates(list []int) []float64 {
	coordinates := make([]float64, 0, len(list)*p.D)
	for _, i := range list {
		coordinates = append(coordinates, p.coordinates[i*p.D:][:p.D]...)
	}
	return coordinates
}
