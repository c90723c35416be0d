package baremetal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/auth"
	"muster/internal/platform/fault"
)

const eventsSince = 54

// EventHandler knows the events of one type.
type EventHandler interface {
	// Read checks an event, and returns what acts on it. That gives fault.NotFound if the event is about nothing we know.
	Read(event json.RawMessage) (act func(context.Context) error, err error)
}

// Events takes other services' events. Each goes to the handler of its type, which is its name up to the dot.
type Events map[string]EventHandler

// Routes returns the routes.
func (h Events) Routes() []api.Route {
	return []api.Route{api.Post("/v1/events", auth.Admin, h.post)}
}

func (h Events) post(c *gin.Context) error {
	if api.Minor(c) < eventsSince {
		return fault.NotFound.Errorf("events need API version 1.%d or later; ask for it with the header %s", eventsSince, versionHeader)
	}
	var batch struct {
		Events []json.RawMessage `json:"events"`
	}
	if err := api.ReadJSON(c, &batch); err != nil {
		return err
	}
	if len(batch.Events) == 0 {
		return fault.Invalid.Errorf("events must be a list of one or more events")
	}
	acts := make([]func(context.Context) error, len(batch.Events))
	for i, event := range batch.Events {
		var err error
		if acts[i], err = h.read(event); err != nil {
			return fmt.Errorf("events[%d]: %w", i, err)
		}
	}
	return api.Reply(c, http.StatusNoContent, nil, actOnAll(c.Request.Context(), acts))
}

func (h Events) read(event json.RawMessage) (func(context.Context) error, error) {
	var head struct {
		Name string `json:"event"`
	}
	if json.Unmarshal(event, &head) != nil || head.Name == "" {
		return nil, fault.Invalid.Errorf("an event is an object with its name under the key event")
	}
	eventType, _, _ := strings.Cut(head.Name, ".")
	if h[eventType] == nil {
		return nil, fault.Invalid.Errorf("no handler knows %.64q; the types of event are: %s", head.Name, strings.Join(slices.Sorted(maps.Keys(h)), ", "))
	}
	return h[eventType].Read(event)
}

// actOnAll lets a batch mix events that are ours with events that are not, as Neutron's do.
func actOnAll(ctx context.Context, acts []func(context.Context) error) error {
	var unknown []error
	for _, act := range acts {
		if err := act(ctx); errors.Is(err, fault.NotFound) {
			unknown = append(unknown, err)
		} else if err != nil {
			return err
		}
	}
	if len(unknown) == len(acts) {
		return unknown[0]
	}
	return nil
}
