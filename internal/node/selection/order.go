package selection

import (
	"math"
	"slices"
	"strings"

	"muster/internal/node/summary"
)

// All terms that give a node's place in the order of names lie between these two.
const (
	BeforeFirstPlace Term = "place\t"
	AfterLastPlace   Term = "place\n"
)

// Place returns the term that gives a node's place in the order of names, in which r2 is before r10.
// Places are compared as plain bytes, so that the database's index has the same order.
func Place(row summary.Row) Term {
	const digits = "0123456789"
	place := []byte(BeforeFirstPlace)
	for rest := row.Label(); rest != ""; {
		afterNumber := strings.TrimLeft(rest, digits)
		if afterNumber == rest {
			place = append(place, rest[0])
			rest = rest[1:]
			continue
		}
		// A number's length comes before its digits, since a longer number is larger.
		number := strings.TrimLeft(strings.TrimSuffix(rest, afterNumber), "0")
		place = append(place, '0', byte(min(len(number), math.MaxUint8)))
		place = append(place, number...)
		rest = afterNumber
	}
	// The label itself tells r01 from r1.
	return Term(string(place) + "\x00" + row.Label())
}

// inOrderOfNames works out each row's place only once.
func inOrderOfNames(rows []summary.Row) []summary.Row {
	type placedRow struct {
		place Term
		row   *summary.Row
	}
	placed := make([]placedRow, len(rows))
	for i := range rows {
		placed[i] = placedRow{place: Place(rows[i]), row: &rows[i]}
	}
	slices.SortFunc(placed, func(a, b placedRow) int { return strings.Compare(string(a.place), string(b.place)) })
	sorted := slices.Clone(rows)
	for i, p := range placed {
		sorted[i] = *p.row
	}
	return sorted
}
