package baremetal

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/registry/builtin"
	"muster/internal/store"
)

// collection is what nodes and ports have in common.
type collection struct {
	name       string
	fields     map[string]node.Field
	linkFields []string // made for each reply
	short      []string // what a plain list shows
}

var pageParameters = []string{"limit", "marker", "sort_key", "sort_dir", "fields", "detail"}

// onlyParameters refuses a request that has a query parameter which is in none of the lists.
func onlyParameters(c *gin.Context, allowed ...[]string) error {
	known := slices.Concat(allowed...)
	for name := range c.Request.URL.Query() {
		if !slices.Contains(known, name) {
			return fault.Invalid.Errorf("unknown query parameter %.64q", name)
		}
	}
	return nil
}

// chosenFields returns what ?fields= asks for, or nil.
func (col collection) chosenFields(c *gin.Context) ([]string, error) {
	var chosen []string
	for _, name := range api.QueryList(c, "fields") {
		name = strings.TrimSpace(name)
		if name == "" {
			continue
		}
		_, known := col.fields[name]
		if !known && !slices.Contains(col.linkFields, name) {
			return nil, fault.Invalid.Errorf("%s have no field %.64q", col.name, name)
		}
		if err := col.checkOffered(c, name); err != nil {
			return nil, err
		}
		chosen = append(chosen, name)
	}
	return chosen, nil
}

// checkOffered refuses a field that is newer than the requested version.
func (col collection) checkOffered(c *gin.Context, name string) error {
	if since := col.fields[name].Since; api.Minor(c) < since {
		return fault.Unsupported.Errorf("the field %s of %s needs API version 1.%d or later", name, col.name, since)
	}
	return nil
}

// hideNewer removes the fields that are newer than the requested version.
func (col collection) hideNewer(c *gin.Context, doc jsondoc.Object) jsondoc.Object {
	minor := api.Minor(c)
	maps.DeleteFunc(doc, func(name string, _ any) bool { return minor < col.fields[name].Since })
	return doc
}

// keepFields keeps the chosen fields and the links. Nil keeps all.
func keepFields(doc jsondoc.Object, chosen []string) jsondoc.Object {
	if chosen != nil {
		maps.DeleteFunc(doc, func(name string, _ any) bool { return name != "links" && !slices.Contains(chosen, name) })
	}
	return doc
}

func (col collection) show(c *gin.Context, doc jsondoc.Object) error {
	if err := onlyParameters(c, []string{"fields"}); err != nil {
		return err
	}
	chosen, err := col.chosenFields(c)
	return api.Reply(c, http.StatusOK, keepFields(doc, chosen), err)
}

// list answers with the page that read returns.
func (col collection) list(c *gin.Context, read func(store.Page) ([]jsondoc.Object, error)) error {
	page, err := readPage(c)
	if err != nil {
		return err
	}
	chosen, err := col.listedFields(c)
	if err != nil {
		return err
	}
	docs, err := read(page)
	if err != nil {
		return err
	}
	reply := gin.H{col.name: docs}
	if len(docs) == page.Limit {
		query := c.Request.URL.Query() // The next page has the same filters.
		query.Set("limit", strconv.Itoa(page.Limit))
		query.Set("marker", docs[len(docs)-1]["uuid"].(string))
		next := api.BaseURL(c) + c.Request.URL.Path + "?" + query.Encode()
		reply["next"] = next
		// gophercloud looks for the next page only here.
		reply[col.name+"_links"] = []api.Link{{Href: next, Rel: "next"}}
	}
	for _, doc := range docs {
		keepFields(doc, chosen)
	}
	return api.Reply(c, http.StatusOK, reply, nil)
}

// listedFields returns the fields that a list shows. Nil means all.
func (col collection) listedFields(c *gin.Context) ([]string, error) {
	detail, err := api.QueryBool(c, "detail", strings.HasSuffix(c.FullPath(), "/detail"))
	if err != nil {
		return nil, err
	}
	chosen, err := col.chosenFields(c)
	if err != nil {
		return nil, err
	}
	if detail && chosen != nil {
		return nil, fault.Invalid.Errorf("ask for detail or for fields, not both")
	}
	if !detail && chosen == nil {
		return col.short, nil
	}
	return chosen, nil
}

func readPage(c *gin.Context) (store.Page, error) {
	limit, err := strconv.Atoi(cmp.Or(c.Query("limit"), strconv.Itoa(api.MaxPage)))
	valid := err == nil && limit > 0
	if !valid {
		return store.Page{}, fault.Invalid.Errorf("limit must be a positive number")
	}
	marker, ok := node.ParseUUID(c.Query("marker"))
	if !ok && c.Query("marker") != "" {
		return store.Page{}, fault.Invalid.Errorf("marker must be the UUID of the last item seen")
	}
	direction := cmp.Or(c.Query("sort_dir"), "asc")
	if direction != "asc" && direction != "desc" {
		return store.Page{}, fault.Invalid.Errorf("sort_dir must be asc or desc")
	}
	return store.Page{Limit: min(limit, api.MaxPage), Marker: marker, SortKey: c.Query("sort_key"), Descending: direction == "desc"}, nil
}

// readNew reads the body that creates an item. It may set the UUID, the writable fields, and those named in also.
func (col collection) readNew(c *gin.Context, also ...string) (jsondoc.Object, error) {
	var doc jsondoc.Object
	if err := api.ReadJSON(c, &doc); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(doc)) {
		if err := col.checkOffered(c, name); err != nil {
			return nil, err
		}
		field, known := col.fields[name]
		if field.Writable || name == "uuid" || slices.Contains(also, name) {
			continue
		}
		if known {
			return nil, fault.Invalid.Errorf("%s is read-only", name)
		}
		return nil, fault.Invalid.Errorf("%s have no field %.64q", col.name, name)
	}
	return doc, nil
}

func created(c *gin.Context, doc jsondoc.Object) error {
	c.Header("Location", doc["links"].([]api.Link)[0].Href)
	return api.Reply(c, http.StatusCreated, doc, nil)
}

var patchPath = regexp.MustCompile(`^(/[\w-]+){1,32}$`)

func (col collection) readPatch(c *gin.Context) (builtin.Patch, error) {
	var steps []patchStep
	if err := api.ReadJSON(c, &steps); err != nil {
		return nil, err
	}
	patch := make(builtin.Patch, len(steps))
	for i, step := range steps {
		op, err := step.parse()
		if err != nil {
			return nil, err
		}
		if err := col.checkOffered(c, jsondoc.ParsePointer(op.Path)[0]); err != nil {
			return nil, err
		}
		patch[i] = op
	}
	return patch, nil
}

// patchStep is one operation of a JSON Patch, as it is sent.
type patchStep struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value"`
}

func (step patchStep) parse() (builtin.PatchOp, error) {
	op := builtin.PatchOp{Op: step.Op, Path: step.Path}
	if !patchPath.MatchString(step.Path) {
		return op, fault.Invalid.Errorf("path %.255q is not valid: write /field or /field/key, in letters, digits, _ and -", step.Path)
	}
	switch step.Op {
	case "remove":
		return op, nil
	case "add", "replace":
		if err := jsondoc.Decode(step.Value, &op.Value); err != nil {
			return op, fault.Invalid.Errorf("%s of %s needs a value", step.Op, step.Path)
		}
		return op, nil
	default:
		return op, fault.Invalid.Errorf("op %.40q is not add, replace or remove", step.Op)
	}
}
