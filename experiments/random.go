package experiments

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
)

// NewRandom returns the random number generator that belongs to a key.
func NewRandom(key ...any) *rand.Rand {
	return rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendln(nil, key...))))
}
