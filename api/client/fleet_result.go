package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"muster/internal/node/selection"
	"muster/internal/platform/jsondoc"
	"muster/internal/processing/dryrun"
	"muster/internal/run"
)

// FleetResult is the answer to a question about every node. The server sends it node by
// node, so a late failure cannot change the HTTP status: it sets Error in place of Totals.
type FleetResult[Node, Totals any] struct {
	Nodes  []Node  `json:"nodes"`
	Totals *Totals `json:"totals,omitempty"`
	Error  string  `json:"error,omitempty"`
}

// ProgressEntry stands among the nodes of a FleetResult, if the request has ?progress=true.
type ProgressEntry struct {
	Progress *dryrun.Progress `json:"progress"`
}

// FleetQuery is what all questions about every node have in common.
type FleetQuery struct {
	Source run.Source
	Among  selection.Request
	// OnProgress is called while the service works, unless it is nil.
	OnProgress func(dryrun.Progress)
}

// queryFleet posts a question about every node. Unless it fails, the result has its Totals.
func queryFleet[Node, Totals any](ctx context.Context, c *Client, path string, query FleetQuery, request any) (result FleetResult[Node, Totals], err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return result, err
	}
	parameters := map[string]string{"source": string(query.Source), "progress": strconv.FormatBool(query.OnProgress != nil)}
	reply, err := c.open(ctx, http.MethodPost, withQuery(path, parameters), body)
	if err != nil {
		return result, err
	}
	defer reply.Close()
	result.Nodes = []Node{}
	totals, err := readFleetResult[Totals](reply, "the service gave up part of the way", func(text json.RawMessage) error {
		var entry ProgressEntry
		if query.OnProgress != nil && json.Unmarshal(text, &entry) == nil && entry.Progress != nil {
			query.OnProgress(*entry.Progress)
			return nil
		}
		var n Node
		err := jsondoc.Decode(text, &n)
		result.Nodes = append(result.Nodes, n)
		return err
	})
	if ctx.Err() != nil {
		return result, ErrInterrupted
	}
	result.Totals = &totals
	return result, err
}

// readFleetResult calls each with every entry of a FleetResult's nodes as it arrives. The error
// for a result that ends early begins with cutShort.
func readFleetResult[Totals any](reply io.Reader, cutShort string, each func(entry json.RawMessage) error) (totals Totals, err error) {
	in := json.NewDecoder(reply)
	in.UseNumber()
	if err := skipTokens(in, json.Delim('{'), "nodes", json.Delim('[')); err != nil {
		return totals, fmt.Errorf("%s: %w", cutShort, err)
	}
	for in.More() {
		var entry json.RawMessage
		if err := in.Decode(&entry); err != nil {
			return totals, fmt.Errorf("%s: %w", cutShort, err)
		}
		if err := each(entry); err != nil {
			return totals, err
		}
	}
	if err := readEnding(in, &totals); err != nil {
		return totals, fmt.Errorf("%s: %w", cutShort, err)
	}
	return totals, nil
}

// readEnding reads the totals, or returns the error that stands in their place.
func readEnding(in *json.Decoder, totals any) error {
	if err := skipTokens(in, json.Delim(']')); err != nil {
		return err
	}
	key, err := in.Token()
	if err != nil {
		return err
	}
	if key == "totals" {
		return in.Decode(totals)
	}
	var reason string
	if err := in.Decode(&reason); err != nil {
		return err
	}
	return errors.New(reason)
}

func skipTokens(in *json.Decoder, expected ...json.Token) error {
	for _, want := range expected {
		got, err := in.Token()
		if err != nil {
			return err
		}
		if got != want {
			return fmt.Errorf("the answer has %v in place of %v", got, want)
		}
	}
	return nil
}
