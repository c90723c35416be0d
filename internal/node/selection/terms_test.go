package selection_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"muster/internal/node/selection"
	"muster/internal/node/summary"
)

func finds(lookup selection.Lookup, row summary.Row) bool {
	return slices.ContainsFunc(selection.Terms(row), func(term selection.Term) bool {
		begins := func(prefix selection.Term) bool { return strings.HasPrefix(string(term), string(prefix)) }
		return slices.Contains(lookup.Terms, term) || slices.ContainsFunc(lookup.Prefixes, begins)
	})
}

func rowCalled(text string) summary.Row {
	return summary.Row{UUID: "u", Name: text, Serial: text, ProvisionState: "enroll"}
}

func TestEachLookupOfAGlobFindsAllItsMatches(t *testing.T) {
	// Each is a piece of a glob, and a text that it matches.
	pieces := [][2]string{
		{"gpu", "gpu"}, {"R12-", "R12-"}, {"a", "a"}, {"/", "/"}, {"İİ", "İİ"}, {"]", "]"}, {strings.Repeat("x", 70), strings.Repeat("x", 70)},
		{"*", ""}, {"*", "any"}, {"?", "7"}, {"[0-9a-f]", "c"}, {"[!wxyz]", "a"}, {`[ab\]cdef]`, "]"}, {`\*`, "*"}, {`\\`, `\`},
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var glob, text string
		for range 1 + random.IntN(5) {
			piece := pieces[random.IntN(len(pieces))]
			glob += piece[0]
			text += piece[1]
		}
		for _, request := range []selection.Request{{Nodes: []string{glob + "?"}}, {Where: []string{"serial=" + glob + "?"}}} {
			parsed, err := selection.Parse(request)
			row := rowCalled(text + "z")
			if err != nil || !parsed.Matches(row) {
				t.Fatalf("%s does not select %s: %v", request, row.Name, err)
			}
			for _, lookup := range parsed.Lookups() {
				if !finds(lookup, row) {
					t.Fatalf("the lookup %q of %s misses %s", lookup, request, row.Name)
				}
			}
		}
	}
}

func TestAGlobThatBeginsWithAStarHasANarrowLookup(t *testing.T) {
	for _, request := range []selection.Request{{Nodes: []string{"*-gpu?"}}, {Nodes: []string{"a", "*-gpu?"}}, {Where: []string{"serial=*-GPU1"}}} {
		parsed, err := selection.Parse(request)
		if err != nil {
			t.Fatal(err)
		}
		isNarrow := func(l selection.Lookup) bool {
			return finds(l, rowCalled("r1-gpu1")) && !finds(l, rowCalled("r1-cpu1"))
		}
		if !slices.ContainsFunc(parsed.Lookups(), isNarrow) {
			t.Errorf("no lookup of %s tells r1-gpu1 from r1-cpu1", request)
		}
	}
}
