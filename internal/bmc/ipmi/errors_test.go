package ipmi

import (
	"errors"
	"strings"
	"testing"
)

func TestS17TheLibrarysTextIsQuoted(t *testing.T) {
	e := endpoint{address: "192.0.2.1:623", password: "hunter2"}
	got := e.explain("log in", errors.New("bad\x00 reply\n\xff hunter2 "+strings.Repeat("x", 5000))).Error()
	if !strings.Contains(got, "bad reply \uFFFD ****** xxx") || len(got) > 500 {
		t.Errorf("got %.600q", got)
	}
}
