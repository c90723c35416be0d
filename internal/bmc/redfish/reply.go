package redfish

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/sync/semaphore"

	"muster/internal/platform/fault"
)

// The limits of a reply. A server's description has some 10 KiB and some hundred values.
const (
	maxHeaderBytes = 64 << 10
	maxReplyBytes  = 1 << 20 // after decompression
	maxReplyValues = 20_000
	maxRedirects   = 10
)

// smallReplyBytes is the size from which a reply counts as large.
const smallReplyBytes = 128 << 10

// largeReplies bounds how many large replies the process reads at once. Small ones never wait.
var largeReplies = semaphore.NewWeighted(16)

// reply is a BMC's answer, read to its end.
type reply struct {
	status int
	header http.Header
	body   []byte
}

// readReply reads the answer of the BMC at host, within the limits.
func readReply(ctx context.Context, host string, response *http.Response) (reply, error) {
	body, err := readBody(ctx, response)
	switch {
	case err != nil:
		return reply{}, err
	case len(body) > maxReplyBytes:
		return reply{}, fault.Invalid.Errorf("the reply of the BMC at %s is larger than the limit of %d MiB", host, maxReplyBytes>>20)
	case countValues(body) > maxReplyValues:
		return reply{}, fault.Invalid.Errorf("the reply of the BMC at %s has more than the limit of %d values", host, maxReplyValues)
	}
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	return reply{status: response.StatusCode, header: response.Header, body: body}, nil
}

// readBody stops one byte past the limit.
func readBody(ctx context.Context, response *http.Response) ([]byte, error) {
	var body io.Reader = response.Body
	// A BMC may compress without being asked to.
	if strings.EqualFold(response.Header.Get("Content-Encoding"), "gzip") && response.ContentLength != 0 {
		unzipped, err := gzip.NewReader(body)
		if err != nil {
			return nil, err
		}
		body = unzipped
	}
	data, err := io.ReadAll(io.LimitReader(body, smallReplyBytes))
	if err != nil || len(data) < smallReplyBytes {
		return data, err
	}
	if err := largeReplies.Acquire(ctx, 1); err != nil {
		return nil, fault.Ours(fault.Unavailable.Errorf("too many BMCs are sending large replies at once: %w", err))
	}
	defer largeReplies.Release(1)
	return io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(data), body), maxReplyBytes+1))
}

// countValues returns how many values JSON holds at most, without decoding it.
func countValues(data []byte) int {
	return bytes.Count(data, []byte(",")) + bytes.Count(data, []byte("{")) + bytes.Count(data, []byte("["))
}

// decode fills a struct from JSON. A field of the wrong type is left empty, and so is unknown.
func decode(data []byte, into any) error {
	err := json.Unmarshal(data, into)
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); wrongType {
		return nil
	}
	return err
}

// fieldsOf is decode for a body that need not be JSON at all.
func fieldsOf[T any](body []byte) (fields T) {
	_ = decode(body, &fields) // What cannot be read stays empty.
	return fields
}

// link is a reference to a resource.
type link struct {
	Path string `json:"@odata.id"`
}

func (r reply) isObject() bool { return bytes.HasPrefix(r.body, []byte("{")) && json.Valid(r.body) }

// isResource reports whether the body says which resource it is.
func (r reply) isResource() bool { return fieldsOf[link](r.body).Path != "" }

func (r reply) isRedirect() bool {
	switch r.status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return r.header.Get("Location") != ""
	}
	return false
}

// etag returns the ETag of the header, or else that of the body.
func (r reply) etag() string {
	if etag := r.header.Get("ETag"); etag != "" {
		return etag
	}
	type tagged struct {
		ETag string `json:"@odata.etag"`
	}
	return fieldsOf[tagged](r.body).ETag
}

// location returns the path in the Location header, or "". The host is left out,
// since a BMC behind a proxy or NAT names one by which we do not know it.
func (r reply) location() string {
	location, err := url.Parse(r.header.Get("Location"))
	if err != nil || location.Path == "" {
		return ""
	}
	return location.RequestURI()
}
