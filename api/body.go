package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/gin-gonic/gin"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

// The limits on request bodies.
const (
	MaxBody   = 1 << 20
	MaxReport = 16 << 20
	MaxDepth  = 64
)

// ReadBody returns a body of ordinary size, whatever its Content-Type.
func ReadBody(c *gin.Context) ([]byte, error) {
	body, err := guard(c, MaxBody)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(body)
}

// ReadJSON decodes a body of ordinary size. Numbers in free-form values stay exact,
// and a key that a struct has no field for is an error.
func ReadJSON(c *gin.Context, into any) error {
	body, err := ReadBody(c)
	if err != nil {
		return err
	}
	return DecodeJSON(body, into)
}

// DecodeJSON is ReadJSON for a body that has been read.
func DecodeJSON(body []byte, into any) error {
	var whole json.RawMessage
	if err := jsondoc.Decode(body, &whole); err != nil || string(whole) == "null" {
		return fault.Invalid.Errorf("the body is missing, or is not valid JSON")
	}
	dec := json.NewDecoder(bytes.NewReader(whole))
	dec.UseNumber()
	dec.DisallowUnknownFields()
	var mismatch *json.UnmarshalTypeError
	switch err := dec.Decode(into); {
	case errors.As(err, &mismatch) && mismatch.Field != "":
		return fault.Invalid.Errorf("%s cannot be a JSON %.40s", mismatch.Field, mismatch.Value)
	case mismatch != nil:
		return fault.Invalid.Errorf("the body cannot be a JSON %.40s", mismatch.Value)
	case err != nil:
		return fault.Invalid.Errorf("the body is not as expected: %.200s", err)
	}
	return nil
}

func guard(c *gin.Context, limit int64) (io.Reader, error) {
	if c.Request.ContentLength > limit {
		return nil, tooLarge(limit)
	}
	return &guarded{from: c.Request.Body, limit: limit}, nil
}

func tooLarge(limit int64) error {
	return unreadBody{fault.TooLarge.Errorf("the body is larger than %d MiB", limit>>20)}
}

// unreadBody is the refusal of a body that has not been read to its end.
type unreadBody struct{ error }

func (u unreadBody) Unwrap() error { return u.error }

// guarded fails as soon as a body is too long or nests too deeply, before the rest is read.
type guarded struct {
	from              io.Reader
	limit, size       int64
	depth             int
	inString, escaped bool
}

func (g *guarded) Read(p []byte) (int, error) {
	n, err := g.from.Read(p[:min(len(p), 32<<10)]) // a chunked body blocks until the buffer is full
	if g.size += int64(n); g.size > g.limit {
		return 0, tooLarge(g.limit)
	}
	if !g.follow(p[:n]) {
		return 0, unreadBody{fault.Invalid.Errorf("the body nests deeper than %d levels", MaxDepth)}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return n, fault.Invalid.Errorf("the body could not be read: %w", err)
	}
	return n, err
}

// follow tracks the nesting through a piece of the body, and reports whether it stays within the limit.
func (g *guarded) follow(piece []byte) bool {
	// Most of a large report is one string of logs.
	if g.inString && !g.escaped && bytes.IndexByte(piece, '"') < 0 && bytes.IndexByte(piece, '\\') < 0 {
		return true
	}
	for _, b := range piece {
		switch {
		case g.escaped:
			g.escaped = false
		case b == '"':
			g.inString = !g.inString
		case g.inString:
			g.escaped = b == '\\'
		case b == ']' || b == '}':
			g.depth = max(0, g.depth-1)
		case b == '[' || b == '{':
			if g.depth++; g.depth > MaxDepth {
				return false
			}
		}
	}
	return true
}
