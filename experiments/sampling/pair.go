package sampling

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/pkg/elliptic"
)

// laws is the pair of a trial, with what it was made from.
type laws struct {
	*experiments.Pair
	family      experiments.Family
	covariances [2]*mat.SymDense // in the intrinsic dimension
	embedding
}

var lawsMemo experiments.Memo[*laws]

func getLaws(t experiments.Trial) (*laws, error) {
	return lawsMemo.Get([]any{t.Seed, t.Measures}, estimateLawsBytes(t.Measures), func() (_ *laws, err error) {
		m, l := t.Measures, &laws{embedding: newEmbedding(t.Measures, t.Seed)}
		l.family, _ = getFamily(m)
		if l.covariances, err = getCovariances(m, t.Seed); err != nil {
			return nil, err
		}
		shift := make([]float64, getIntrinsicDimension(m))
		copy(shift, m.Get[[]float64](shiftKey))
		l.Pair, err = l.family.NewPair(experiments.PairParameters{Measures: m, Dimension: len(shift), Covariances: l.covariances, Shift: shift})
		return l, err
	})
}

func estimateLawsBytes(m experiments.Measures) int64 {
	const bytesPerNumber, matrixCount = 8, 11 // of two laws, their transport and the embedding
	return bytesPerNumber * matrixCount * int64(m.GetDimension()) * int64(getIntrinsicDimension(m))
}

// hasRandomCovariance reports whether the laws depend on a random covariance. In dimension 1 it is always 1.
func hasRandomCovariance(m experiments.Measures) bool {
	family, _ := getFamily(m)
	isMuRandom := family.IsElliptical && m[covarianceKeys[0]] == nil
	isNuRandom := !m.IsSamePair() && m[covarianceKeys[1]] == nil
	return getIntrinsicDimension(m) > 1 && !family.IgnoresCovariances && (isMuRandom || isNuRandom)
}

// getWishartColumnCount returns the columns of the standard normal matrix of a random covariance.
func getWishartColumnCount(m experiments.Measures) int {
	ratio := cmp.Or(m.Get[float64](aspectRatioKey), defaultAspectRatio)
	return max(int(math.Round(float64(getIntrinsicDimension(m))/ratio)), 1)
}

func isMuSingular(m experiments.Measures) bool {
	if covariance, err := elliptic.Covariance(m.Get[[][]float64](covarianceKeys[0])); err == nil {
		return elliptic.IsSingular(covariance)
	}
	return getWishartColumnCount(m) < getIntrinsicDimension(m)
}

// getCovariances returns the given covariances, or those that the seed, the intrinsic dimension and the aspect ratio determine.
func getCovariances(m experiments.Measures, seed uint64) (covariances [2]*mat.SymDense, err error) {
	d := getIntrinsicDimension(m)
	rng := experiments.NewRandom("covariances", seed, d)
	for side, key := range covarianceKeys {
		// A given covariance of μ still consumes its draw, so that it does not change that of ν.
		covariances[side] = elliptic.DrawWishart(d, getWishartColumnCount(m), rng)
		if rows := m.Get[[][]float64](key); rows != nil {
			if covariances[side], err = elliptic.Covariance(rows); err != nil {
				return covariances, err
			}
		}
	}
	if m.IsSamePair() {
		covariances[1] = covariances[0]
	}
	return covariances, nil
}

// getCostScale returns tr A + tr B. A random covariance has trace 1.
func getCostScale(t experiments.Trial) float64 {
	traces := [2]float64{1, 1}
	for side, key := range covarianceKeys {
		if rows := t.Measures.Get[[][]float64](key); rows != nil {
			traces[side] = 0
			for i, row := range rows {
				traces[side] += row[i]
			}
		}
	}
	if t.Measures.IsSamePair() {
		return 2 * traces[0]
	}
	return traces[0] + traces[1]
}

func getCovarianceRows(t experiments.Trial) (mu, nu [][]float64) {
	if family, _ := getFamily(t.Measures); !family.IsElliptical {
		return nil, nil
	}
	covariances, err := getCovariances(t.Measures, t.Seed)
	if err != nil {
		return nil, nil
	}
	e := newEmbedding(t.Measures, t.Seed)
	return e.embedCovariance(covariances[0]), e.embedCovariance(covariances[1])
}
