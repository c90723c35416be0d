package cli

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestALogGetsACountEveryTenSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		c := newCounter(&log, "Searched")
		for done := 1; done <= 25; done++ {
			time.Sleep(time.Second)
			c.count(done, 25)
		}
		c.erase()
		if want := "Searched 10 of 25 nodes in 10s\nSearched 20 of 25 nodes in 20s\n"; log.String() != want {
			t.Errorf("got %q, want %q", log.String(), want)
		}
	})
}
