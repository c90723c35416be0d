package cli

import (
	"fmt"
	"io"
	"time"

	"muster/api/client"
	"muster/internal/node/selection"
	"muster/internal/processing/dryrun"
)

// Pauses between two counts. Without a terminal each count is a line, and a short job prints none.
const (
	redrawPause = 200 * time.Millisecond
	linePause   = 10 * time.Second
)

// counter shows on standard error how many nodes a long command has done.
type counter struct {
	*progress
	verb    string
	shownAt time.Time
}

func newCounter(stderr io.Writer, verb string) *counter {
	return &counter{progress: newProgress(output{out: stderr}), verb: verb, shownAt: time.Now()}
}

func (c *counter) count(done, total int) {
	pause := linePause
	if c.terminal != nil {
		pause = redrawPause
	}
	if time.Since(c.shownAt) < pause {
		return
	}
	c.shownAt = time.Now()
	text := fmt.Sprintf("%s %d of %d nodes in %s", c.verb, done, total, time.Since(c.began).Round(time.Second))
	if c.terminal != nil {
		c.draw([]string{text})
		return
	}
	c.line("%s", text)
}

// fleetQuery returns a query that shows its progress, until erase is called.
func (s session) fleetQuery(verb string, among selection.Request) (query client.FleetQuery, erase func()) {
	c := newCounter(s.cmd.ErrOrStderr(), verb)
	show := func(p dryrun.Progress) { c.count(p.Done, p.Total) }
	return client.FleetQuery{Source: s.source, Among: among, OnProgress: show}, c.erase
}
