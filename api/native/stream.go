package native

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/api/client"
	"muster/internal/platform/secret"
	"muster/internal/processing/dryrun"
)

// stream writes a client.FleetResult node by node, so that memory does not grow with the fleet.
// A failure before the first node is an ordinary error reply.
func stream[Node, Totals any](c *gin.Context, query func(each func(Node) error) (Totals, error)) error {
	return streamTo(&resultWriter{c: c}, query)
}

// streamDryRun is stream that also writes the fleet's progress, if the request asks for it.
func streamDryRun[Node, Totals any](c *gin.Context, fleet dryrun.Fleet, query func(fleet dryrun.Fleet, each func(Node) error) (Totals, error)) error {
	wantsProgress, err := api.QueryBool(c, "progress", false)
	if err != nil {
		return err
	}
	w := &resultWriter{c: c}
	if wantsProgress {
		fleet.OnProgress = w.writeProgress
	}
	return streamTo(w, func(each func(Node) error) (Totals, error) { return query(fleet, each) })
}

func streamTo[Node, Totals any](w *resultWriter, query func(each func(Node) error) (Totals, error)) error {
	totals, err := query(func(n Node) error { return w.writeNode(n) })
	if err == nil {
		return w.finish("totals", totals)
	}
	if w.c.Writer.Written() {
		// The status has been sent, so the error goes in the body. That fails if the caller has disconnected.
		_ = w.finish("error", secret.MaskText(err.Error()))
	}
	return err
}

const resultOpening = `{"nodes":[`

// resultWriter writes the JSON of a client.FleetResult in pieces, one on each line.
type resultWriter struct {
	c        *gin.Context
	hasNodes bool
	// progressAt is when progress was last written.
	progressAt time.Time
}

const progressPeriod = 500 * time.Millisecond

// writeProgress puts an entry among the nodes now and then, and sends it at once.
func (w *resultWriter) writeProgress(progress dryrun.Progress) error {
	if time.Since(w.progressAt) < progressPeriod {
		return nil
	}
	w.progressAt = time.Now()
	if err := w.writeNode(client.ProgressEntry{Progress: &progress}); err != nil {
		return err
	}
	w.c.Writer.Flush()
	return nil
}

func (w *resultWriter) writeNode(n any) error {
	prefix := resultOpening
	if w.hasNodes {
		prefix = ","
	}
	w.hasNodes = true
	return w.writeLine(prefix, n, "")
}

// finish closes the list of nodes, and ends the object with one more field.
func (w *resultWriter) finish(field string, value any) error {
	prefix := fmt.Sprintf("],%q:", field)
	if !w.hasNodes {
		prefix = resultOpening + prefix
	}
	return w.writeLine(prefix, value, "}")
}

func (w *resultWriter) writeLine(prefix string, value any, suffix string) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	w.c.Header("Content-Type", "application/json; charset=utf-8")
	_, err = fmt.Fprintf(w.c.Writer, "%s%s%s\n", prefix, text, suffix)
	return err
}
