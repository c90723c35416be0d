package tree

import (
	"fmt"
	"slices"
	"strings"
)

// expandOffer is what the service root says of $expand, the query that puts a collection's members into its reply.
type expandOffer struct {
	NoLinks, ExpandAll, Levels flag
	MaxLevels                  amount
}

// expansion is how far this walk may use $expand.
type expansion struct {
	links     string // which links to expand: "." or "*"
	hasLevels bool   // the BMC knows $levels
	maxLevels int    // 0 if $expand is not to be used
}

// deepestExpansion reaches from a collection to its members' members.
const deepestExpansion = 3

func (w *walk) acceptExpansion(offer expandOffer) {
	e := expansion{links: ".", hasLevels: offer.Levels.is(true), maxLevels: 1}
	switch {
	case offer.NoLinks.is(true) && e.hasLevels:
		e.maxLevels = int(min(max(offer.MaxLevels.whole(), 1), deepestExpansion))
	case offer.NoLinks.is(true):
	case offer.ExpandAll.is(true):
		e.links = "*" // This follows links to related resources too, so one level is enough.
	default:
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.expansion = e
}

func (e expansion) query(levels int) string {
	if !e.hasLevels {
		return "?$expand=" + e.links
	}
	return fmt.Sprintf("?$expand=%s($levels=%d)", e.links, levels)
}

// readFirstPage asks for a collection with as many levels as are wanted, then with one, then with none.
// Once the BMC has answered a plainer request after refusing another, the walk asks it for no more than that.
// A BMC that ignores the query needs no care: its members are links, and are read one by one.
func (w *walk) readFirstPage(l link, wanted int) (page, error) {
	at, err := w.resolve(l)
	if err != nil || l.body != nil || strings.Contains(at.target, "?") {
		return load[page](w, l)
	}
	w.mu.Lock()
	e := w.expansion
	w.mu.Unlock()

	first := min(wanted, e.maxLevels)
	for levels := first; ; levels = min(levels-1, 1) {
		var result page
		if levels == 0 {
			result, err = load[page](w, l)
		} else {
			result, err = w.readExpanded(at, e.query(levels))
		}
		if err == nil && levels < first {
			w.limitExpansion(levels)
		}
		if err == nil || levels == 0 {
			return result, err
		}
	}
}

func (w *walk) readExpanded(at address, query string) (page, error) {
	body, err := w.fetch(at.target + query)
	if err != nil {
		return page{}, err
	}
	result, err := decode[page](body, at.path)
	if err != nil {
		return page{}, err
	}
	// A BMC that fails to expand a member may drop it, or put an error in its place.
	listed := result.Members.items
	lacksSome := result.Count.whole() > int64(len(listed)) && !result.Next.told()
	if lacksSome || slices.ContainsFunc(listed, func(l link) bool { return l.target == "" }) {
		return page{}, errNotAResource
	}
	return result, nil
}

func (w *walk) limitExpansion(levels int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.expansion.maxLevels = min(w.expansion.maxLevels, levels)
}
