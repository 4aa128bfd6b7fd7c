package sampling

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/w2lab/w2lab/experiments"
)

// An embedding is an isometry from the intrinsic dimension k into the dimension d. It changes no
// distance, so the truth is that of the laws in dimension k.
type embedding struct {
	basis *mat.Dense // k×d, with orthonormal rows; nil if k = d
}

// newEmbedding returns the embedding into a uniformly random subspace, which the seed and the two dimensions determine.
func newEmbedding(m experiments.Measures, seed uint64) embedding {
	d, k := m.GetDimension(), getIntrinsicDimension(m)
	if k == d {
		return embedding{}
	}
	rng, entries := experiments.NewRandom("subspace", seed, d, k), make([]float64, d*k)
	for i := range entries {
		entries[i] = rng.NormFloat64()
	}
	var qr mat.QR
	qr.Factorize(mat.NewDense(d, k, entries))
	var q mat.Dense
	qr.QTo(&q)
	return embedding{mat.DenseCopyOf(q.Slice(0, d, 0, k).T())}
}

func (e embedding) embedPoints(points [][]float64) [][]float64 {
	if e.basis == nil || len(points) == 0 {
		return points
	}
	k, d := e.basis.Dims()
	var embedded mat.Dense
	embedded.Mul(mat.NewDense(len(points), k, slices.Concat(points...)), e.basis)
	return slices.Collect(slices.Chunk(embedded.RawMatrix().Data, d))
}

// embedCovariance returns the rows of the covariance of the embedded law.
func (e embedding) embedCovariance(covariance *mat.SymDense) (rows [][]float64) {
	var matrix mat.Symmetric = covariance
	if e.basis != nil {
		var product mat.Dense
		product.Product(e.basis.T(), covariance, e.basis)
		matrix = mat.NewSymDense(product.RawMatrix().Rows, product.RawMatrix().Data)
	}
	for i := range matrix.SymmetricDim() {
		rows = append(rows, mat.Row(nil, i, matrix))
	}
	return rows
}
