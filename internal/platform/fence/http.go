package fence

import (
	"context"
	"io"
	"net/http"
)

// Send sends a request that changes something, under the fence of its context. Connecting
// can take long, so the fence is checked once more when the body is about to go out. A
// server never acts on a request whose body has not come.
func Send(next http.RoundTripper, req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	if err := Check(ctx); err != nil {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, err
	}
	if req.Body == nil || req.Body == http.NoBody {
		return next.RoundTrip(req)
	}
	fenced := req.Clone(ctx)
	fenced.Body = &body{ReadCloser: req.Body, ctx: ctx}
	if req.GetBody != nil { // With this, net/http repeats a request whose idle connection had been closed.
		fenced.GetBody = func() (io.ReadCloser, error) {
			again, err := req.GetBody()
			return &body{ReadCloser: again, ctx: ctx}, err
		}
	}
	return next.RoundTrip(fenced)
}

type body struct {
	io.ReadCloser
	ctx     context.Context
	checked bool
}

func (b *body) Read(p []byte) (int, error) {
	if !b.checked {
		if err := Recheck(b.ctx); err != nil {
			return 0, err
		}
		b.checked = true
	}
	return b.ReadCloser.Read(p)
}
