package redfish

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"

	"golang.org/x/sync/semaphore"

	"muster/internal/bmc/protocol"
	"muster/internal/platform/fault"
)

// The limits of a reply. A server's description has some 10 KiB and some hundred values.
const (
	maxHeaderBytes = 64 << 10
	maxReplyBytes  = 1 << 20 // after decompression
	maxReplyValues = 20_000
	maxRedirects   = 10
)

// A reply beyond either of these is large. It takes many times its size while it is decoded.
const (
	smallReplyBytes  = 128 << 10
	smallReplyValues = 2000
)

// largeReplies bounds how many large replies the process holds at once. Small ones never wait.
var largeReplies = semaphore.NewWeighted(16)

// bufferedBody is a reply's body in memory. Closing it makes room for another large reply.
type bufferedBody struct {
	bytes.Reader
	release func() // nil for a small reply
}

func (b *bufferedBody) Close() error {
	if b.release != nil {
		b.release()
	}
	return nil
}

// markLarge waits until there is room for this body among the large replies.
func (b *bufferedBody) markLarge(ctx context.Context) error {
	if b.release != nil {
		return nil
	}
	if err := largeReplies.Acquire(ctx, 1); err != nil {
		return fault.Ours(fault.Unavailable.Errorf("too many BMCs are sending large replies at once: %w", err))
	}
	b.release = sync.OnceFunc(func() { largeReplies.Release(1) })
	return nil
}

// fill reads the body of a reply from the BMC at host, within the limits.
func (b *bufferedBody) fill(ctx context.Context, host string, reply *http.Response) error {
	data, err := io.ReadAll(io.LimitReader(reply.Body, smallReplyBytes))
	if err != nil {
		return err
	}
	if len(data) == smallReplyBytes {
		if err := b.markLarge(ctx); err != nil {
			return err
		}
		data, err = io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(data), reply.Body), maxReplyBytes+1))
		if err != nil {
			return err
		}
	}
	if len(data) > maxReplyBytes {
		return fault.Invalid.Errorf("the reply of the BMC at %s is larger than the limit of %d MiB", host, maxReplyBytes>>20)
	}
	values := countValues(data)
	if values > maxReplyValues {
		return fault.Invalid.Errorf("the reply of the BMC at %s has more than the limit of %d values", host, maxReplyValues)
	}
	if values > smallReplyValues {
		if err := b.markLarge(ctx); err != nil {
			return err
		}
	}
	b.Reset(data)
	return checkObject(host, reply, data)
}

// countValues returns how many values JSON holds at most, without decoding it.
func countValues(data []byte) int {
	return bytes.Count(data, []byte(",")) + bytes.Count(data, []byte("{")) + bytes.Count(data, []byte("["))
}

// checkObject refuses a resource that is not a JSON object. gofish would panic on null.
func checkObject(host string, reply *http.Response, data []byte) error {
	isResource := reply.Request.Method == http.MethodGet && reply.StatusCode/100 == 2
	if isResource && !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return protocol.Nonsense("the reply of %s is not Redfish (it is not a JSON object); check driver_info.redfish_address", host)
	}
	return nil
}
