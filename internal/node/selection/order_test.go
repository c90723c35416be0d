package selection_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/maruel/natural"

	"muster/internal/node/selection"
	"muster/internal/node/summary"
)

func placeOf(name string) selection.Term { return selection.Place(summary.Row{Name: name}) }

func TestPlacesFollowTheNumbersInNames(t *testing.T) {
	inOrder := []string{
		"7", "R9", "r", "r-1", "r0", "r01", "r1", "r01a", "r1a", "r01b", "r1u2", "r1u10", "r2", "r10",
		"r" + strings.Repeat("9", 30), "r1" + strings.Repeat("0", 30), "ra",
	}
	before := selection.BeforeFirstPlace
	for _, name := range inOrder {
		if placeOf(name) <= before || placeOf(name) >= selection.AfterLastPlace {
			t.Errorf("%s is out of order", name)
		}
		before = placeOf(name)
	}
}

// The CLI and the report sort with natural.Compare. It has no fixed order for numbers with leading zeros, so none are tried.
func TestPlacesAgreeWithTheOrderOfOtherLists(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	randomName := func() (name string) {
		for range 1 + random.IntN(3) {
			name += []string{"r", "R", "-", "_", ".", "ra"}[random.IntN(6)]
			name += []string{"", "0", fmt.Sprint(random.IntN(12)), fmt.Sprint(random.IntN(1000))}[random.IntN(4)]
		}
		return name
	}
	for range 20_000 {
		a, b := randomName(), randomName()
		if got, want := cmp.Compare(placeOf(a), placeOf(b)), cmp.Compare(natural.Compare(a, b), 0); got != want {
			t.Fatalf("comparing %s with %s gives %d, want %d", a, b, got, want)
		}
	}
}
