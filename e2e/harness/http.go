package harness

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"muster/internal/platform/jsondoc"
)

// Reply is an HTTP reply.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Client makes every request. It keeps no connections open, as tests kill the servers.
var Client = &http.Client{Timeout: Patience, Transport: &http.Transport{DisableKeepAlives: true}}

// Try sends a request with no Content-Type. A body of []byte or string goes as it is, and
// any other as JSON. Headers are "Name: value".
func Try(method, url string, body any, headers ...string) (Reply, error) {
	payload, err := encodeBody(body)
	if err != nil {
		return Reply{}, err
	}
	req, err := http.NewRequest(method, url, bytes.NewReader(payload))
	if err != nil {
		return Reply{}, err
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ":")
		req.Header.Set(name, strings.TrimSpace(value))
	}
	response, err := Client.Do(req)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return Reply{Status: response.StatusCode, Header: response.Header, Body: data}, err
}

func encodeBody(body any) ([]byte, error) {
	switch body := body.(type) {
	case nil:
		return nil, nil
	case []byte:
		return body, nil
	case string:
		return []byte(body), nil
	default:
		return json.Marshal(body)
	}
}

// Expect is Try for a request that must get a certain status.
func Expect(t testing.TB, status int, method, url string, body any, headers ...string) Reply {
	t.Helper()
	reply, err := Try(method, url, body, headers...)
	if err != nil {
		t.Fatalf("%s %s: %v", method, url, err)
	}
	if reply.Status != status {
		t.Fatalf("%s %s: status %d, want %d: %.2000s", method, url, reply.Status, status, reply.Body)
	}
	return reply
}

// Decode reads JSON, with numbers as json.Number.
func Decode[T any, Text string | []byte](t testing.TB, text Text) (value T) {
	t.Helper()
	if err := jsondoc.Decode([]byte(text), &value); err != nil {
		t.Fatalf("%v in %.2000s", err, text)
	}
	return value
}

// exactStatus sends the typed client's requests, and fails any whose reply has another status.
// The typed client alone would accept every 2xx.
type exactStatus int

// Do implements client.Doer.
func (want exactStatus) Do(req *http.Request) (*http.Response, error) {
	req.Header.Del("Content-Type") // As in Try: the service must not depend on it.
	response, err := Client.Do(req)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == int(want) {
		return response, nil
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body) // It only adds detail to the error.
	return nil, fmt.Errorf("%s %s: status %d, want %d: %.2000s", req.Method, req.URL, response.StatusCode, want, body)
}
