// Package suggest words the end of an error about a name that is not known.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Hint says which of the known names was probably meant, or lists them all if none is close.
func Hint(name string, known []string) string {
	best, least := "", 1+len(name)/3
	for _, k := range known {
		a, b := strings.ToLower(name), strings.ToLower(k)
		distance := levenshtein.ComputeDistance(a, b)
		if min(len(a), len(b)) >= 3 && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a)) {
			distance = min(distance, 2)
		}
		if distance < len(b) && distance <= least && (best == "" || distance < least) {
			best, least = k, distance
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "choose from " + strings.Join(known, ", ")
}
