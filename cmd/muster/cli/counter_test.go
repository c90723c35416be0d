package cli

import (
	"os"
	"path/filepath"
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

func TestATerminalsCountIsRedrawnAndThenErased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		screen, err := os.Create(filepath.Join(t.TempDir(), "screen"))
		if err != nil {
			t.Fatal(err)
		}
		defer screen.Close()
		c := newCounter(screen, "Searched")
		c.terminal = screen
		for done := 1; done <= 5; done++ {
			time.Sleep(100 * time.Millisecond)
			c.count(done, 5)
		}
		c.erase()
		const erased = "\n\x1b[A\x1b[2K"
		got, err := os.ReadFile(screen.Name())
		if want := "Searched 2 of 5 nodes in 0s" + erased + "Searched 4 of 5 nodes in 0s" + erased; string(got) != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	})
}
