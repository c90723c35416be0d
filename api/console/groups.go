package console

import "slices"

// groups has the names of nodes by a reason, in the order in which the reasons came.
type groups []group

type group struct {
	Reason string
	Count  int
	Names  []string // the first few
}

const (
	mostGroups    = 50
	namesOfAGroup = 50
)

func (g *groups) add(reason, name string) {
	i := slices.IndexFunc(*g, func(other group) bool { return other.Reason == reason })
	if i < 0 && len(*g) >= mostGroups && reason != otherReasons {
		g.add(otherReasons, name)
		return
	}
	if i < 0 {
		i = len(*g)
		*g = append(*g, group{Reason: reason})
	}
	found := &(*g)[i]
	found.Count++
	if len(found.Names) < namesOfAGroup {
		found.Names = append(found.Names, name)
	}
}

const otherReasons = "other reasons"

func (g groups) count() (total int) {
	for _, each := range g {
		total += each.Count
	}
	return total
}
