package tree

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"muster/internal/platform/fault"
)

var (
	errNotAList       = fault.Invalid.Errorf("a list in it is not a list")
	errTooManyMembers = fault.Invalid.Errorf("it lists more than the limit of %d members", maxMembers)
	errPagesLoop      = fault.Invalid.Errorf("its pages lead in a circle")
)

// group is a property that leads to several resources: a link to a collection, or an array of links.
// The standard has changed several properties from one to the other, so both are accepted for all.
type group struct {
	collection link
	array[link]
}

func (g *group) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return g.array.UnmarshalJSON(data)
	}
	return g.collection.UnmarshalJSON(data)
}

func (g group) told() bool { return g.collection.told() || len(g.items) > 0 }

func groupOf(links ...link) group { return group{array: array[link]{items: links}} }

// page is a collection, or a part of one.
type page struct {
	resource
	Members array[link]
	Count   amount `json:"Members@odata.count"`
	Next    link   `json:"Members@odata.nextLink"`
}

// members reads a group's resources, each once, in the order of their paths. What fails is noted as unread.
func members[T any, P resourcePointer[T]](w *walk, g group, t topic) []T {
	return gather(w, w.links(g, t), func(l link) []T {
		value, err := load[T, P](w, l)
		if err != nil {
			w.noteUnreadLink(t, l, err)
			return nil
		}
		return []T{value}
	})
}

// presentMembers is members without the empty slots.
func presentMembers[T any, P resourcePointer[T]](w *walk, g group, t topic) []T {
	return slices.DeleteFunc(members[T, P](w, g, t), func(member T) bool { return P(&member).common().isAbsent() })
}

// links lists a group's links, each once, in the order of their paths.
func (w *walk) links(g group, t topic) []link {
	links, err := g.items, g.problem
	if g.collection.told() {
		links, err = w.readPages(g.collection, t.levels)
	}
	if err != nil {
		w.noteUnreadLink(t.whole(), g.collection, err)
	}
	byPath := map[string]link{}
	var paths []string
	for _, l := range links {
		at, _ := w.resolve(l) // A bad link stays in the list, to be noted when it is followed.
		if _, seen := byPath[at.path]; !seen {
			byPath[at.path] = l
			paths = append(paths, at.path)
		}
	}
	slices.SortFunc(paths, comparePaths)
	distinct := make([]link, len(paths))
	for i, path := range paths {
		distinct[i] = byPath[path]
	}
	return distinct
}

// fewLinks lists a collection that is of use only if it is small, and returns nil for a larger one.
func (w *walk) fewLinks(g group, most int, t topic) []link {
	first, _ := follow[page](w, g.collection, t)
	if len(first.Members.items) > most || first.Count.whole() > int64(most) {
		return nil
	}
	return w.links(group{array: first.Members}, t)
}

// readPages returns a collection's links. With an error it returns those that it got.
func (w *walk) readPages(first link, levels int) ([]link, error) {
	current, err := w.readFirstPage(first, levels)
	if err != nil {
		return nil, err
	}
	announced := current.Count.whole()
	var links []link
	seen := map[string]bool{}
	for {
		links = append(links, current.Members.items...)
		next := current.Next
		switch {
		case len(links) > maxMembers:
			return links[:maxMembers], errTooManyMembers
		case current.Members.problem != nil:
			return links, current.Members.problem
		case !next.told() && announced > int64(len(links)):
			return links, fmt.Errorf("it counts %d members and lists %d", announced, len(links))
		case !next.told(), len(current.Members.items) == 0 && announced <= int64(len(links)):
			return links, nil
		case seen[next.target]:
			return links, errPagesLoop
		}
		seen[next.target] = true
		current, err = load[page](w, next)
		if err != nil {
			return links, err
		}
	}
}

// comparePaths puts DIMM2 before DIMM10.
func comparePaths(a, b string) int {
	const digits = "0123456789"
	stemA := strings.TrimRight(a, digits)
	stemB := strings.TrimRight(b, digits)
	return cmp.Or(cmp.Compare(stemA, stemB), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}
