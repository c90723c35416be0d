package builtin

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"time"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/secret"
)

// ironic-python-agent looks its node up and sends heartbeats when it is given the Bare
// Metal API's URL. Neither advances an inspection, but the agent exits if they fail.

// Keys of driver_internal_info. A token is good for one run, and only its hash is kept.
const (
	tokenHashKey = "agent_secret_token"
	tokenRunKey  = "agent_run"
)

// ErrNoAgentNode is all that an anonymous caller learns of a failed lookup.
var ErrNoAgentNode = fault.NotFound.Errorf("no node is being inspected under these addresses")

// FindForAgent returns the one node being inspected that has this UUID, or else these MACs.
func (r *Registry) FindForAgent(ctx context.Context, nodeUUID string, macs []string) (string, error) {
	candidates := map[string]bool{nodeUUID: true}
	if nodeUUID == "" {
		ports, err := r.Store.PortsByAddress(ctx, macs)
		if err != nil {
			return "", err
		}
		clear(candidates)
		for _, port := range ports {
			candidates[port.NodeUUID] = true
		}
	}
	var found []string
	for uuid := range candidates {
		run, err := r.Store.LatestRun(ctx, uuid)
		if err != nil && !errors.Is(err, fault.NotFound) {
			return "", err
		}
		if err == nil && run.Open() {
			found = append(found, uuid)
		}
	}
	if len(found) != 1 {
		return "", ErrNoAgentNode
	}
	return found[0], nil
}

// IssueAgentToken returns the node with a new token, or with a masked one if its current run has had one.
func (r *Registry) IssueAgentToken(ctx context.Context, nodeUUID string) (n node.Node, token string, err error) {
	run, err := r.Store.LatestRun(ctx, nodeUUID)
	if err != nil {
		return n, "", err
	}
	n, err = r.Store.UpdateNode(ctx, nodeUUID, func(n *node.Node) error {
		if n.DriverInternalInfo[tokenRunKey] == run.ID {
			token = secret.Masked
			return nil
		}
		random := make([]byte, 32)
		rand.Read(random)
		token = base64.RawURLEncoding.EncodeToString(random)
		n.DriverInternalInfo[tokenRunKey] = run.ID
		n.DriverInternalInfo[tokenHashKey] = hashToken(token)
		delete(n.DriverInternalInfo, "agent_url")
		return nil
	})
	return n, token, err
}

func hashToken(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// Heartbeat is an agent's sign of life.
type Heartbeat struct{ CallbackURL, Version, Token string }

// Heartbeat notes that a node's agent is alive.
func (r *Registry) Heartbeat(ctx context.Context, ident string, beat Heartbeat) error {
	n, err := r.Store.Node(ctx, ident)
	if err != nil {
		return err
	}
	run, err := r.Store.LatestRun(ctx, n.UUID)
	if err != nil && !errors.Is(err, fault.NotFound) {
		return err
	}
	_, err = r.Store.UpdateNode(ctx, n.UUID, func(n *node.Node) error {
		info := n.DriverInternalInfo
		hash, _ := info[tokenHashKey].(string)
		if info[tokenRunKey] != run.ID || subtle.ConstantTimeCompare([]byte(hash), []byte(hashToken(beat.Token))) != 1 {
			return fault.Invalid.Errorf("agent_token is missing or wrong")
		}
		if known, ok := info["agent_url"]; ok && known != beat.CallbackURL {
			return fault.Invalid.Errorf("callback_url has changed")
		}
		info["agent_url"] = beat.CallbackURL
		info["agent_version"] = beat.Version
		info["agent_last_heartbeat"] = time.Now().UTC().Format(time.RFC3339)
		return nil
	})
	return err
}
