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
	// Read checks an event, and returns a function that handles it.
	// That function returns fault.NotFound if the event is about something we do not have.
	Read(event json.RawMessage) (handle func(context.Context) error, err error)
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
	// Every event is checked before any is handled.
	handlers := make([]func(context.Context) error, len(batch.Events))
	for i, event := range batch.Events {
		handle, err := h.read(event)
		if err != nil {
			return fmt.Errorf("events[%d]: %w", i, err)
		}
		handlers[i] = handle
	}
	err := handleAll(c.Request.Context(), handlers)
	return api.Reply(c, http.StatusNoContent, nil, err)
}

func (h Events) read(event json.RawMessage) (func(context.Context) error, error) {
	var head struct {
		Name string `json:"event"`
	}
	err := json.Unmarshal(event, &head)
	hasName := err == nil && head.Name != ""
	if !hasName {
		return nil, fault.Invalid.Errorf("an event is an object with its name under the key event")
	}
	eventType, _, _ := strings.Cut(head.Name, ".")
	if h[eventType] == nil {
		known := strings.Join(slices.Sorted(maps.Keys(h)), ", ")
		return nil, fault.Invalid.Errorf("no handler knows %.64q; the types of event are: %s", head.Name, known)
	}
	return h[eventType].Read(event)
}

// handleAll returns fault.NotFound only if every event does. Neutron's batches mix events about our ports with others.
func handleAll(ctx context.Context, handlers []func(context.Context) error) error {
	var unknown []error
	for _, handle := range handlers {
		err := handle(ctx)
		if errors.Is(err, fault.NotFound) {
			unknown = append(unknown, err)
			continue
		}
		if err != nil {
			return err
		}
	}
	if len(unknown) == len(handlers) {
		return unknown[0]
	}
	return nil
}
