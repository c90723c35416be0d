package console

import (
	"context"
	"net/http"
	"slices"
	"strconv"

	"github.com/gin-gonic/gin"

	"muster/internal/inspection/batch"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

const mostBatches = 25

func (ui *Console) batches(c *gin.Context) (page, error) {
	batches, err := ui.Batches.List(c.Request.Context(), mostBatches)
	return page{template: "batches", Title: "Batches", Section: "batches", Command: command("batch", "list"), Refresh: slowly, Data: batches}, err
}

type batchData struct {
	batch.Details
	States  []run.MemberState
	Shown   run.MemberState // all if empty
	Members []batch.Member
	Next    string
}

func (ui *Console) batch(c *gin.Context) (page, error) {
	ctx := c.Request.Context()
	id := c.Param("batch")
	details, err := ui.Batches.Show(ctx, id)
	if err != nil {
		return page{}, err
	}
	details.Failures = details.Failures[:min(len(details.Failures), mostGroups)]
	details.Skips = details.Skips[:min(len(details.Skips), mostGroups)]
	d := batchData{Details: details, States: run.MemberStates}
	if state := run.MemberState(c.Query("state")); slices.Contains(run.MemberStates, state) {
		d.Shown = state
	}
	after, _ := strconv.ParseUint(c.Query("after"), 10, 31) // Anything else is the start.
	d.Members, err = ui.Batches.Members(ctx, id, d.Shown, int(after), nodesOnAPage+1)
	if len(d.Members) > nodesOnAPage {
		d.Members = d.Members[:nodesOnAPage]
		d.Next = sameView(c, "after", strconv.Itoa(d.Members[nodesOnAPage-1].Position))
	}
	p := page{template: "batch", Title: "Batch " + id, Section: "batches", Command: command("batch", "show", id), Data: d}
	if details.FinishedAt == nil {
		p.Refresh = quickly
	}
	return p, err
}

// steering is a verb of a batch, with the nodes that it would touch.
type steering struct {
	ID, Verb, Title, Effect string
	Touched                 groups
	LeftOut                 groups
	Digest                  string
	Changed                 bool

	confirmed []string // the UUIDs that a retry may inspect
}

func (ui *Console) steeringOf(ctx context.Context, id, verb string) (s steering, err error) {
	s = steering{ID: id, Verb: verb}
	add := func(state run.MemberState, fate string) error {
		members, err := ui.Batches.Members(ctx, id, state, 0, 0)
		for _, m := range members {
			s.Touched.add(fate, m.Node)
		}
		return err
	}
	switch verb {
	case "pause":
		s.Title = "Pause"
		s.Effect = "It starts no more inspections. Those under way go on."
		return s, add(run.MemberPending, "will wait")
	case "resume":
		s.Title = "Resume"
		s.Effect = "It starts inspections again, at its pace."
		return s, add(run.MemberPending, "will be inspected")
	case "abort":
		s.Title = "Abort"
		s.Effect = "The machines that it has booted are switched off. This cannot be undone."
		if err := add(run.MemberRunning, "will be aborted"); err != nil {
			return s, err
		}
		return s, add(run.MemberPending, "will be skipped")
	case "retry":
		s.Title = "Retry"
		s.Effect = "A new batch like it inspects the nodes that failed."
		return s, ui.previewRetry(ctx, &s)
	}
	return s, fault.NotFound.Errorf("a batch has no verb %.40q", verb)
}

func (ui *Console) previewRetry(ctx context.Context, s *steering) error {
	preview, err := ui.Batches.Retry(ctx, s.ID, batch.Guard{DryRun: true})
	s.confirmed = []string{}
	for _, m := range preview.Members {
		if m.State == run.MemberSkipped {
			s.LeftOut.add(m.Reason, m.Node)
			continue
		}
		s.Touched.add("will be inspected", m.Node)
		s.confirmed = append(s.confirmed, m.UUID)
	}
	s.Digest = digestOf(s.confirmed)
	return err
}

func (s steering) page() page {
	return page{template: "steer", Title: s.Title + " batch " + s.ID, Section: "batches", Command: command("batch", s.Verb, s.ID), Data: s}
}

func (ui *Console) previewSteering(c *gin.Context) (page, error) {
	s, err := ui.steeringOf(c.Request.Context(), c.Param("batch"), c.Param("verb"))
	return s.page(), err
}

func (ui *Console) steer(c *gin.Context) (page, error) {
	ctx := c.Request.Context()
	id := c.Param("batch")
	var err error
	switch c.Param("verb") {
	case "pause":
		_, err = ui.Batches.Pause(ctx, id)
	case "resume":
		_, err = ui.Batches.Resume(ctx, id)
	case "abort":
		_, err = ui.Batches.Abort(ctx, id)
	default:
		return ui.retry(c)
	}
	return page{redirect: "/ui/batches/" + id}, err
}

func (ui *Console) retry(c *gin.Context) (page, error) {
	ctx := c.Request.Context()
	form, err := readForm(c)
	if err != nil {
		return page{}, err
	}
	s, err := ui.steeringOf(ctx, c.Param("batch"), c.Param("verb"))
	if err != nil {
		return page{}, err
	}
	if form.Get("digest") != s.Digest {
		s.Changed = true
		p := s.page()
		p.status = http.StatusConflict
		return p, nil
	}
	started, err := ui.Batches.Retry(ctx, s.ID, batch.Guard{Confirmed: s.confirmed})
	return page{redirect: "/ui/batches/" + started.ID}, err
}
