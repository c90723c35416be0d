package cli

import (
	"fmt"
	"slices"
	"strings"
)

// byReason groups names by a reason, in the order in which the reasons came.
type byReason []reasonGroup

type reasonGroup struct {
	reason string
	names  []string
}

func (groups *byReason) add(reason, name string) {
	i := slices.IndexFunc(*groups, func(g reasonGroup) bool { return g.reason == reason })
	if i < 0 {
		i = len(*groups)
		*groups = append(*groups, reasonGroup{reason: reason})
	}
	(*groups)[i].names = append((*groups)[i].names, name)
}

// firstOf lists names up to a limit, and counts the rest.
func firstOf(names []string, limit int) string {
	if len(names) <= limit {
		return strings.Join(names, " ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], " "), len(names)-limit)
}
