package console

import (
	"fmt"
	"html/template"
	"net/url"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/textfile"
)

var english = message.NewPrinter(language.English)

// functions are those that templates call.
var functions = template.FuncMap{
	"number":   func(n int) string { return english.Sprint(n) },
	"nodes":    countOfNodes,
	"join":     strings.Join,
	"literal":  literal,
	"nodeLink": nodeLink,
	"capacity": inventory.Capacity,
	"gib":      inventory.InGiB,
	"speed":    func(mbps int) string { return fmt.Sprintf("%g Gb/s", float64(mbps)/1000) },
	"when":     func(at time.Time) string { return at.UTC().Format("2006-01-02 15:04:05") },
	"clock":    func(at time.Time) string { return at.UTC().Format(time.TimeOnly) },
	"seconds":  func(seconds int) time.Duration { return time.Duration(seconds) * time.Second },
	"short":    func(id string) string { return fmt.Sprintf("%.8s", id) },
	"lines":    func(text string) string { return textfile.Printable(text, "\n\t") },
	"sum":      func(a, b, c int) int { return a + b + c },
}

func countOfNodes(count int) string {
	if count == 1 {
		return "1 node"
	}
	return english.Sprintf("%d nodes", count)
}

// nodeLink takes a name or a UUID.
func nodeLink(ident string) string { return "/ui/nodes/" + url.PathEscape(ident) }
