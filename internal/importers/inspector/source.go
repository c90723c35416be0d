package inspector

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"muster/internal/config"
	"muster/internal/openstack"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

// Status is a node's last inspection, as ironic-inspector shows it.
type Status struct {
	UUID       string `json:"uuid"`
	State      string `json:"state"`
	Error      string `json:"error"`
	StartedAt  string `json:"started_at"`
	FinishedAt string `json:"finished_at"`
}

// Ended reports whether the inspection is over. finished_at alone does not tell,
// since a node that is being processed again keeps its old one.
func (s Status) Ended() bool {
	return s.FinishedAt != "" && (s.State == "finished" || s.State == "error")
}

// Record is all that ironic-inspector holds of one node.
type Record struct {
	Status      Status          `json:"status"`
	Data        json.RawMessage `json:"data,omitempty"`
	Unprocessed json.RawMessage `json:"unprocessed,omitempty"`
}

// ErrUnderWay is the error for an inspection that has yet to end.
var ErrUnderWay = errors.New("its inspection is under way; import again when it has ended")

// Source reads from a running ironic-inspector. It changes nothing there.
type Source struct{ service *gophercloud.ServiceClient }

// NewSource returns the service at a URL. Cloud names the entry of clouds.yaml to log in with, if a login is needed.
func NewSource(address, cloud string) (Source, error) {
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.User != nil {
		return Source{}, errors.New("give ironic-inspector's URL like http://192.0.2.1:5050, and its login in clouds.yaml")
	}
	service, err := openstack.NewClient(openstack.Service{URL: address, Version: "v1"}, config.OpenStack{Cloud: cloud, RequestTimeout: 2 * time.Minute})
	return Source{service: service}, err
}

func (s Source) get(ctx context.Context, path string, into any) error {
	_, err := s.service.Get(ctx, s.service.Endpoint+path, into, nil)
	return openstack.Explain("ironic-inspector", err)
}

// Rules returns every rule, oldest first, as /v1/rules takes it.
func (s Source) Rules(ctx context.Context) ([]jsondoc.Object, error) {
	var list struct{ Rules []struct{ UUID string } }
	if err := s.get(ctx, "rules", &list); err != nil {
		return nil, err
	}
	rules := make([]jsondoc.Object, len(list.Rules))
	for i, summary := range list.Rules {
		rules[i] = jsondoc.Object{"uuid": summary.UUID, "revert": false} // ironic-inspector never undid a rule's effects
		if err := s.get(ctx, "rules/"+url.PathEscape(summary.UUID), &rules[i]); err != nil {
			return nil, err
		}
		delete(rules[i], "links")
	}
	return rules, nil
}

// Statuses returns the status of every node. The list has no next link, so it is read until a page is empty.
func (s Source) Statuses(ctx context.Context) (all []Status, err error) {
	seen := map[string]bool{}
	query := ""
	for {
		var page struct{ Introspection []Status }
		if err := s.get(ctx, "introspection"+query, &page); err != nil {
			return nil, err
		}
		before := len(all)
		for _, status := range page.Introspection {
			if !seen[status.UUID] {
				seen[status.UUID] = true
				all = append(all, status)
			}
		}
		if len(all) == before {
			return all, nil
		}
		last := all[len(all)-1]
		query = "?marker=" + url.QueryEscape(last.UUID)
	}
}

// Record returns the data that goes with a status.
func (s Source) Record(ctx context.Context, status Status) (Record, error) {
	record := Record{Status: status}
	if !status.Ended() {
		return record, ErrUnderWay
	}
	path := "introspection/" + url.PathEscape(status.UUID)

	// Either kind of data may never have been stored.
	err := s.get(ctx, path+"/data", &record.Data)
	if err != nil && !errors.Is(err, fault.NotFound) {
		return record, fmt.Errorf("reading /data: %w", err)
	}
	err = s.get(ctx, path+"/data/unprocessed", &record.Unprocessed)
	// Older releases take only POST on this route, and answer 405, which is fault.Invalid.
	absent := errors.Is(err, fault.NotFound) || errors.Is(err, fault.Invalid)
	if err != nil && !absent {
		return record, fmt.Errorf("reading /data/unprocessed: %w", err)
	}

	// If an inspection has started meanwhile, the data that we read may be that one's.
	var current Status
	if err := s.get(ctx, path, &current); err != nil {
		return record, err
	}
	if current != status {
		return record, ErrUnderWay
	}
	return record, nil
}
