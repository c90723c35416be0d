// Package spelling suggests what a mistyped name was meant to be.
package spelling

import "github.com/agnivade/levenshtein"

// Nearest returns the candidate that takes the fewest edits to reach, and their number.
func Nearest(word string, candidates []string) (nearest string, edits int) {
	// Comparing takes time in proportion to the word's length, and no real name is this long.
	word = word[:min(len(word), 200)]
	for i, candidate := range candidates {
		if d := levenshtein.ComputeDistance(word, candidate); i == 0 || d < edits {
			nearest, edits = candidate, d
		}
	}
	return nearest, edits
}
