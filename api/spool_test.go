package api_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/platform/fault"
)

func posted(ctx context.Context, body string) *gin.Context {
	return &gin.Context{Request: httptest.NewRequestWithContext(ctx, http.MethodPost, "/", strings.NewReader(body))}
}

func TestABodyThatHasArrivedOutlivesItsSender(t *testing.T) {
	gone, hangUp := context.WithCancel(t.Context())
	hangUp()
	for _, size := range []int{10, 1 << 20} {
		c, got := posted(gone, strings.Repeat(" ", size)), 0
		err := api.NewSpool(t.TempDir()).WithBody(c, func(body []byte) error {
			got = len(body)
			return c.Request.Context().Err()
		})
		if err != nil || got != size {
			t.Errorf("got %d bytes of %d: %v", got, size, err)
		}
		if c.Request.Context().Err() == nil {
			t.Error("what follows the body, such as a plan, would outlive its sender too")
		}
	}
}

func TestNestingIsCountedOnlyOutsideStrings(t *testing.T) {
	long, deep := strings.Repeat("[", 100_000), strings.Repeat("[", api.MaxDepth+1)
	for i, c := range []struct {
		body    string
		tooDeep bool
	}{
		{`"` + long + `"`, false},
		{`"` + long + `\"` + long + `"`, false},
		{`"` + long + `"` + deep, true},
		{`"` + long + `\\"` + deep, true},
	} {
		if _, err := api.ReadBody(posted(t.Context(), c.body)); errors.Is(err, fault.Invalid) != c.tooDeep {
			t.Errorf("body %d: got %v", i, err)
		}
	}
}
