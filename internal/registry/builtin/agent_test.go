package builtin_test

import (
	"fmt"
	"strings"
	"testing"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/secret"
	"muster/internal/registry/builtin"
	"muster/internal/testenv/storetest"
)

func TestFindForAgent(t *testing.T) {
	const idleMAC, finishedMAC = "52:54:00:00:00:03", "52:54:00:00:00:04"
	f := newFixture(t, storetest.SQLite(t))
	first := f.addNode(t, node.Node{}, mac1).UUID
	f.addRun(t, first)
	f.addRun(t, f.addNode(t, node.Node{}, mac2).UUID)
	f.addNode(t, node.Node{}, idleMAC)
	finished := f.addRun(t, f.addNode(t, node.Node{}, finishedMAC).UUID)
	_, _, err := f.store.Finish(t.Context(), finished, "")
	must(t, err)

	tests := map[string]struct {
		uuid     string
		macs     []string
		want     string
		wantKind fault.Kind
	}{
		"by MAC":                    {macs: []string{mac1}, want: first},
		"the UUID comes first":      {uuid: first, macs: []string{mac2}, want: first},
		"an idle node is ignored":   {macs: []string{mac1, idleMAC}, want: first},
		"two nodes being inspected": {macs: []string{mac1, mac2}, wantKind: fault.NotFound},
		"never inspected":           {macs: []string{idleMAC}, wantKind: fault.NotFound},
		"inspection finished":       {macs: []string{finishedMAC}, wantKind: fault.NotFound},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			got, err := f.registry.FindForAgent(t.Context(), test.uuid, test.macs)
			wantKind(t, err, test.wantKind)
			equal(t, "node", got, test.want)
		})
	}
}

func (f *fixture) issueToken(t *testing.T, nodeUUID string) string {
	t.Helper()
	_, token, err := f.registry.IssueAgentToken(t.Context(), nodeUUID)
	must(t, err)
	return token
}

func TestAnAgentTokenIsShownOnceAndNotStored(t *testing.T) {
	f := newFixture(t, storetest.SQLite(t))
	id := f.addNode(t, node.Node{}).UUID
	f.addRun(t, id)
	token := f.issueToken(t, id)
	equal(t, "second token", f.issueToken(t, id), secret.Masked)
	if strings.Contains(fmt.Sprint(f.node(t, id).Document()), token) {
		t.Error("the node holds the token in the clear")
	}
}

func TestHeartbeat(t *testing.T) {
	const firstURL, secondURL = "http://192.0.2.1:9999", "http://192.0.2.2:9999"
	f := newFixture(t, storetest.SQLite(t))
	id := f.addNode(t, node.Node{}).UUID
	beat := func(token, url string) error {
		return f.registry.Heartbeat(t.Context(), id, builtin.Heartbeat{Token: token, CallbackURL: url, Version: "9.1"})
	}
	wantKind(t, beat("", firstURL), fault.Invalid)

	f.addRun(t, id)
	token := f.issueToken(t, id)
	wantKind(t, beat("wrong", firstURL), fault.Invalid)
	must(t, beat(token, firstURL))
	wantKind(t, beat(token, secondURL), fault.Invalid)
	info := f.node(t, id).DriverInternalInfo
	equal[any](t, "agent_url", info["agent_url"], firstURL)
	equal[any](t, "agent_version", info["agent_version"], "9.1")

	// A new run ends the old token, and its agent may have another address.
	f.addRun(t, id)
	wantKind(t, beat(token, firstURL), fault.Invalid)
	must(t, beat(f.issueToken(t, id), secondURL))
}
