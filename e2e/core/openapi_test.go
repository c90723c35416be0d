package core_test

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"

	. "muster/e2e/harness"
	"muster/internal/testenv/needs"
)

// TestMain holds every JSON reply that these tests get against the OpenAPI descriptions.
func TestMain(m *testing.M) {
	described := describedBy{next: Client.Transport, routers: map[string]routers.Router{}}
	for header, file := range map[string]string{
		"X-OpenStack-Ironic-Inspector-API-Maximum-Version": "introspection.yaml", "X-OpenStack-Ironic-API-Maximum-Version": "baremetal.yaml",
	} {
		doc, err := openapi3.NewLoader().LoadFromFile(needs.Checkout("docs", "openapi", file))
		if err == nil {
			doc.Servers = nil // the tests use any port
			described.routers[header], err = gorillamux.NewRouter(doc)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	Client.Transport = described
	m.Run()
}

type describedBy struct {
	next    http.RoundTripper
	routers map[string]routers.Router // by a header that only that API sends
}

func (d describedBy) RoundTrip(req *http.Request) (*http.Response, error) {
	reply, err := d.next.RoundTrip(req)
	if err != nil || !strings.Contains(reply.Header.Get("Content-Type"), "json") {
		return reply, err
	}
	for header, router := range d.routers {
		route, _, unrouted := router.FindRoute(req)
		if reply.Header.Get(header) == "" || unrouted != nil {
			continue
		}
		body, err := io.ReadAll(reply.Body)
		reply.Body.Close()
		if reply.Body = io.NopCloser(bytes.NewReader(body)); err == nil {
			err = openapi3filter.ValidateResponse(req.Context(), (&openapi3filter.ResponseValidationInput{
				RequestValidationInput: &openapi3filter.RequestValidationInput{Request: req, Route: route}, Status: reply.StatusCode, Header: reply.Header,
			}).SetBodyBytes(body))
		}
		if err != nil {
			return nil, fmt.Errorf("status %d is not as described: %w", reply.StatusCode, err)
		}
	}
	return reply, nil
}
