package search_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"muster/internal/inspection/search"
	"muster/internal/node"
	"muster/internal/node/selection"
	"muster/internal/node/summary"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
)

// Some of these differ only in case, in spaces, or beyond the length of a term.
var (
	long   = strings.Repeat("x", 70)
	values = []string{"R1", "r1", "R10", "r 1", " R1 ", "İstanbul", "istanbul", "ΟΔΟΣ", "οδος", "K1", "k1", "a/b", "a,b", `a\b`, long + "1", long + "2"}
	keys   = []string{"rack", "Rack", "row", "model", "ſide", "side", long}
)

func eachIndexed(t *testing.T, test func(r rig)) {
	each(t, func(r rig) {
		if r.Index != nil {
			test(r)
		}
	})
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func (r rig) editAtRandom(random *rand.Rand, name string) {
	_, err := r.db.UpdateNode(r.t.Context(), name, func(n *node.Node) error {
		delete(n.Extra, pick(random, keys...))
		n.Extra[pick(random, keys...)] = pick[any](random, pick(random, values...), []any{pick(random, values...), jsondoc.Int(7)})
		n.Traits = pick(random, nil, []string{"CUSTOM_A"}, []string{"CUSTOM_A", "CUSTOM_B"})
		n.Maintenance = random.IntN(3) == 0
		n.ProvisionState = pick(random, node.Enroll, node.Manageable, node.InspectFailed, node.Active, node.DeleteWait)
		return nil
	})
	r.ok(err)
	if random.IntN(2) == 0 {
		r.inspect(name, run.Inspection, fmt.Sprintf(`"system_vendor": {"manufacturer": "Acme, Inc.", "product_name": %q, "serial_number": %q}`,
			pick(random, values...), "SN"+pick(random, values...)))
	}
}

func randomRequest(random *rand.Rand, names []string) (request selection.Request) {
	for range pick(random, 0, 0, 0, 1, 2) {
		request.Nodes = append(request.Nodes, pick(random, pick(random, names...), "Web-*", "web-1?", "*-2", "w[a-e]b-3", `web\-*`, "gone"))
	}
	for range random.IntN(3) {
		value := pick(random, values...)
		value = pick(random, value, value, value+",r10", string([]rune(value)[:1])+"*", "*1", "*", "7")
		test := pick(random,
			pick(random, keys...)+"="+value, "extra."+pick(random, keys...)+"="+value, "rakc="+value, "serial=sn"+value, "model=acme, inc. "+value,
			"name=WEB-1*", "trait=custom_b", "state=none", "state=f*", "verdict=pass", "maintenance=yes", "provision_state=inspect failed,delete*",
		)
		request.Where = append(request.Where, strings.Replace(test, "=", pick(random, "=", "=", "!="), 1))
	}
	return request
}

func TestTheIndexChangesNoAnswer(t *testing.T) {
	eachIndexed(t, func(r rig) {
		ctx := r.t.Context()
		random := rand.New(rand.NewPCG(1, 2))
		var names []string
		for i := range 16 {
			name := fmt.Sprint(pick(random, "web-", "Web-", long), i)
			_, err := r.nodes.CreateMachine(ctx, node.Node{Name: name, Driver: "fake-hardware"}, nil)
			r.ok(err)
			names = append(names, name)
		}
		for range 48 {
			r.editAtRandom(random, pick(random, names...))
		}
		deleted, err := r.db.Node(ctx, names[0])
		r.ok(err)
		r.ok(r.db.DeleteNode(ctx, deleted.UUID))
		left, err := r.db.NodesWith(ctx, selection.Lookup{Prefixes: []selection.Term{""}}, 1e6)
		r.ok(err)
		r.same("a deleted node has terms", strings.Contains(strings.Join(left, " "), deleted.UUID), false)

		unindexed := r.Service
		unindexed.Index = nil
		withNodes := 0
		for range 600 {
			request := randomRequest(random, names)
			got, err := r.Select(ctx, request)
			want, wantErr := unindexed.Select(ctx, request)
			r.same(request.String(), fmt.Sprint(got, err), fmt.Sprint(want, wantErr))
			withNodes += min(len(want), 1)
		}
		r.same("a good part of the selections have nodes", withNodes > 150, true)
		for range 200 {
			letters := []rune(pick(random, pick(random, names...), "SN"+pick(random, values...)))
			text := pick(random, strings.ToUpper, strings.ToLower)(string(letters[random.IntN(3) : len(letters)-random.IntN(2)]))
			got, err := r.Find(ctx, text)
			want, wantErr := unindexed.Find(ctx, text)
			r.same("find "+text, fmt.Sprint(got, err), fmt.Sprint(want, wantErr))
		}
	})
}

// noListing fails a test that reads every node's row.
type noListing struct {
	search.Registry
	t *testing.T
}

func (n noListing) Summaries(context.Context, []string) ([]summary.Row, error) {
	n.t.Error("every row was read")
	return nil, nil
}

func TestANarrowQuestionReadsNoOtherRows(t *testing.T) {
	eachIndexed(t, func(r rig) {
		r.inspect("a", run.Inspection, `"system_vendor": {"serial_number": "7XK29Q3"}`)
		r.Registry = noListing{Registry: r.Registry, t: r.t}
		r.same("a rack", r.selected("rack=R1"), "ab")
		r.same("an empty rack", r.selected("rack=R2"), "")
		r.same("a state", r.selected("state!=finished", "rack!=R2"), "b")
		r.same("a verdict", r.selected("verdict=pass"), "a")
		r.same("a BMC", r.find("bmc-b.example"), "b bmc_address")
		r.same("part of a serial", r.find("k29q"), "a serial")
		r.same("nothing", r.find("nothing"), "")
	})
}

// inPages reads a whole selection through SelectPage.
func (r rig) inPages(where []string, limit int) (uuids []string, err error) {
	for marker := ""; ; marker = uuids[len(uuids)-1] {
		page, err := r.SelectPage(r.t.Context(), where, marker, limit)
		r.same("the page is within its limit", len(page) <= limit, true)
		uuids = append(uuids, page...)
		if err != nil || len(page) < limit {
			return uuids, err
		}
	}
}

func TestPagesAddUpToTheSelection(t *testing.T) {
	each(t, func(r rig) {
		ctx := r.t.Context()
		random := rand.New(rand.NewPCG(3, 4))
		var idents []string
		for i := range 48 {
			name := pick(random, "", fmt.Sprintf(pick(random, "web-%d", "Web-%d", "web-%03d", "%dweb", "r1u%d"), i))
			n, err := r.nodes.CreateMachine(ctx, node.Node{Name: name, Driver: "fake-hardware"}, nil)
			r.ok(err)
			idents = append(idents, n.UUID)
		}
		for i := range 48 {
			r.editAtRandom(random, pick(random, idents...))
			_, err := r.db.UpdateNode(ctx, pick(random, idents[:12]...), func(n *node.Node) error {
				n.Name = fmt.Sprint("renamed-", i)
				return nil
			})
			r.ok(err)
		}
		r.ok(r.db.DeleteNode(ctx, idents[0]))
		for range 60 {
			where := randomRequest(random, idents).Where
			want, wantErr := r.Select(ctx, selection.Request{Where: where})
			got, err := r.inPages(where, pick(random, 5, 12, 100))
			r.same(fmt.Sprint(where), fmt.Sprint(got, err), fmt.Sprint(want, wantErr))
		}
	})
}

func TestAPageOfABroadSelectionReadsNoMoreThanItNeeds(t *testing.T) {
	eachIndexed(t, func(r rig) {
		ctx := r.t.Context()
		uuidOf := map[string]string{}
		for i := 1; i <= 40; i++ {
			n := node.Node{Name: fmt.Sprint("n", i), Driver: "fake-hardware", Extra: jsondoc.Object{"row": jsondoc.Int(i / 40)}}
			n, err := r.nodes.CreateMachine(ctx, n, nil)
			r.ok(err)
			uuidOf[n.Name] = n.UUID
		}
		page, err := r.SelectPage(ctx, []string{"rack!=R1", "row!=0"}, "", 1)
		r.ok(err)
		r.same("a match that is too far for a walk", page, []string{uuidOf["n40"]})
		_, err = r.SelectPage(ctx, []string{"row!=0"}, uuidOf["n8"], 1)
		r.same("a marker that is not selected", errors.Is(err, fault.NotFound), true)

		r.Registry = noListing{Registry: r.Registry, t: r.t}
		page, err = r.SelectPage(ctx, []string{"rack!=R1"}, "", 2)
		r.ok(err)
		r.same("the first page", page, []string{uuidOf["n1"], uuidOf["n2"]})
		page, err = r.SelectPage(ctx, []string{"rack!=R1"}, uuidOf["n8"], 2)
		r.ok(err)
		r.same("a later page", page, []string{uuidOf["n9"], uuidOf["n10"]})
		page, err = r.SelectPage(ctx, []string{"rack!=R1"}, uuidOf["n39"], 2)
		r.ok(err)
		r.same("the last page", page, []string{uuidOf["n40"]})
	})
}
