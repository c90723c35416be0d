package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"

	"github.com/gin-gonic/gin"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
)

// The limits on request bodies.
const (
	MaxBody   = 1 << 20
	MaxReport = run.MaxReport
	MaxDepth  = 64
)

// ordinaryBodies uses the disk only while senders that are slow have filled its memory.
var ordinaryBodies = NewSpool("")

// ReadBody returns a body of ordinary size, whatever its Content-Type.
func ReadBody(c *gin.Context) (body []byte, err error) {
	err = ordinaryBodies.withBody(c, MaxBody, func(whole []byte) error {
		body = whole
		return nil
	})
	return body, err
}

// ReadJSON decodes a body of ordinary size. Numbers in free-form values stay exact,
// and a key that a struct has no field for is an error.
func ReadJSON(c *gin.Context, into any) error {
	return ordinaryBodies.withBody(c, MaxBody, func(body []byte) error {
		return DecodeJSON(body, into)
	})
}

// DecodeJSON is ReadJSON for a body that has been read.
func DecodeJSON(body []byte, into any) error {
	var whole json.RawMessage
	err := jsondoc.Decode(body, &whole)
	hasValue := err == nil && string(whole) != "null"
	if !hasValue {
		return fault.Invalid.Errorf("the body is missing, or is not valid JSON")
	}
	dec := json.NewDecoder(bytes.NewReader(whole))
	dec.UseNumber()
	dec.DisallowUnknownFields()
	err = dec.Decode(into)
	var mismatch *json.UnmarshalTypeError
	if errors.As(err, &mismatch) {
		where := cmp.Or(mismatch.Field, "the body")
		return fault.Invalid.Errorf("%s cannot be a JSON %.40s", where, mismatch.Value)
	}
	if err != nil {
		return fault.Invalid.Errorf("the body is not as expected: %.200s", err)
	}
	return nil
}

func limitBody(c *gin.Context, limit int64) (io.Reader, error) {
	if c.Request.ContentLength > limit {
		return nil, tooLarge(limit)
	}
	return &limitedBody{from: c.Request.Body, limit: limit}, nil
}

func tooLarge(limit int64) error {
	return unreadBody{error: fault.TooLarge.Errorf("the body is larger than %d MiB", limit>>20)}
}

// unreadBody is the refusal of a body that has not been read to its end.
type unreadBody struct{ error }

func (u unreadBody) Unwrap() error { return u.error }

// limitedBody fails as soon as a body is too long or nests too deeply, before the rest is read.
type limitedBody struct {
	from     io.Reader
	limit    int64
	size     int64 // bytes read so far
	depth    int   // JSON objects and arrays that are open
	inString bool
	escaped  bool // the last byte was a backslash inside a string
}

func (l *limitedBody) Read(p []byte) (int, error) {
	n, err := l.from.Read(p)
	l.size += int64(n)
	if l.size > l.limit {
		return 0, tooLarge(l.limit)
	}
	if !l.trackDepth(p[:n]) {
		return 0, unreadBody{error: fault.Invalid.Errorf("the body nests deeper than %d levels", MaxDepth)}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return n, fault.Invalid.Errorf("the body could not be read: %w", err)
	}
	return n, err
}

// trackDepth follows the nesting through a piece of the body, and reports whether it stays within the limit.
func (l *limitedBody) trackDepth(piece []byte) bool {
	// A shortcut for a piece that lies wholly inside a string. Most of a large report is one string of logs.
	if l.inString && !l.escaped && bytes.IndexByte(piece, '"') < 0 && bytes.IndexByte(piece, '\\') < 0 {
		return true
	}
	for _, b := range piece {
		switch {
		case l.escaped:
			l.escaped = false
		case b == '"':
			l.inString = !l.inString
		case l.inString:
			l.escaped = b == '\\'
		case b == ']' || b == '}':
			l.depth = max(0, l.depth-1)
		case b == '[' || b == '{':
			l.depth++
			if l.depth > MaxDepth {
				return false
			}
		}
	}
	return true
}
