package console

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/inspection/report"
	"muster/internal/node/selection"
	"muster/internal/platform/fault"
)

// filter is the parameters of a URL that select nodes, without the empty ones.
type filter struct{ values url.Values }

// Each of these is a key of a selection. The other parameters are node, where and cause.
var filterKeys = []string{"name", "verdict", "rack", "model"}

func filterOf(parameters url.Values) filter {
	f := filter{values: url.Values{}}
	for _, name := range append([]string{"node", "where", "cause"}, filterKeys...) {
		for _, value := range parameters[name] {
			if value = strings.TrimSpace(value); value != "" {
				f.values.Add(name, value)
			}
		}
	}
	return f
}

func queryFilter(c *gin.Context) filter { return filterOf(c.Request.URL.Query()) }

func (f filter) request() report.Request {
	req := report.Request{Request: selection.Request{Nodes: f.values["node"], Where: slices.Clone(f.values["where"])}, Cause: f.Get("cause")}
	for _, key := range filterKeys {
		value := f.Get(key)
		if key == "name" && value != "" && !selection.IsGlob(value) && !strings.Contains(value, ",") {
			value = "*" + value + "*" // People type a part of a name.
		}
		if value != "" {
			req.Where = append(req.Where, key+"="+value)
		}
	}
	return req
}

// Get returns a parameter, or "".
func (f filter) Get(name string) string { return f.values.Get(name) }

// Values returns every parameter.
func (f filter) Values() url.Values { return f.values }

// Empty reports whether the filter selects every node.
func (f filter) Empty() bool { return len(f.values) == 0 }

// Link returns a page's URL with the filter. Pairs of a name and a value replace or add parameters.
func (f filter) Link(path string, pairs ...string) string {
	values := url.Values{}
	for name, list := range f.values {
		values[name] = list
	}
	for pair := range slices.Chunk(pairs, 2) {
		values.Del(pair[0])
		if pair[1] != "" {
			values.Set(pair[0], pair[1])
		}
	}
	if len(values) == 0 {
		return path
	}
	return path + "?" + values.Encode()
}

// command returns the muster command that begins with these words and has the same selection.
func (f filter) command(words ...string) string {
	req := f.request()
	words = append(words, req.Nodes...)
	for _, test := range req.Where {
		words = append(words, "--where", test)
	}
	if req.Cause != "" {
		words = append(words, "--cause", req.Cause)
	}
	return command(words...)
}

var plainWord = regexp.MustCompile(`^[\w=,./:+@-]+$`)

// command writes a muster command that is safe to paste into a shell.
func command(words ...string) string {
	quoted := []string{"muster"}
	for _, word := range words {
		if !plainWord.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		quoted = append(quoted, word)
	}
	return strings.Join(quoted, " ")
}

var selectionSyntax = regexp.MustCompile(`[=,*?\[\]\\]`)

// literal returns a value of a selection that matches a text, whatever signs that has.
func literal(text string) string { return selectionSyntax.ReplaceAllString(text, "?") }

// readForm reads the body of a POST, within the API's limit.
func readForm(c *gin.Context) (url.Values, error) {
	body, err := api.ReadBody(c)
	if err != nil {
		return nil, err
	}
	form, err := url.ParseQuery(string(body))
	return form, fault.Invalid.Wrap(err)
}

// pager is one page of a list.
type pager struct {
	First, Last, Total int // counted from 1
	Previous, Next     string
}

// pageOf returns the items of the page that the request asks for. A page past the end is the last, as the list may have shrunk.
func pageOf[T any](c *gin.Context, items []T, size int) ([]T, pager) {
	pages := max(1, (len(items)+size-1)/size)
	number, _ := strconv.Atoi(c.Query("page")) // Anything else is the first.
	number = min(max(number, 1), pages)
	p := pager{First: (number-1)*size + 1, Last: min(number*size, len(items)), Total: len(items)}
	if number > 1 {
		p.Previous = sameView(c, "page", strconv.Itoa(number-1))
	}
	if number < pages {
		p.Next = sameView(c, "page", strconv.Itoa(number+1))
	}
	return items[p.First-1 : p.Last], p
}

// sameView returns the request's URL with some parameters changed.
func sameView(c *gin.Context, pairs ...string) string {
	return filter{values: c.Request.URL.Query()}.Link(c.Request.URL.EscapedPath(), append(pairs, "done", "")...)
}
