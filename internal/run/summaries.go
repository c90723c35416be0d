package run

import (
	"cmp"
	"strings"
)

// The Temporal UI shows a workflow's summary and details as Markdown.

// Temporal refuses a summary of over 400 bytes. These limits leave room for our own words.
const (
	maxQuotedInSummary = 200
	maxQuotedInDetails = 2000
)

var kindSummaries = map[Kind]string{
	Inspection:  "Inspect",
	Discovery:   "Enrol the discovered machine",
	Reapply:     "Process a stored report again for",
	InService:   "Take a report, without a boot, from",
	OutOfBand:   "Read the BMC of",
	Followed:    "Take in Ironic's own inspection of",
	FollowedBMC: "Take in what Ironic read from the BMC of",
}

// Summary says in a line what the run's workflow is for.
func (r Run) Summary() string {
	return kindSummaries[r.Kind] + " " + quote(r.Label(), maxQuotedInSummary)
}

// Summary says in a line what the operation's workflow is for. The label is that of its node.
func (op Operation) Summary(label string) string {
	node := quote(label, maxQuotedInSummary)
	switch op.Workflow {
	case VerifyWorkflow:
		return "Verify the BMC of " + node
	case PowerWorkflow:
		return "Switch " + node + ": " + op.Argument
	}
	return "Change the networks of " + node + ": " + strings.ReplaceAll(op.Argument, "_", " ")
}

// Summary says in a line what the batch's workflow is for.
func (b Batch) Summary() string {
	action := "Inspect a batch: "
	if b.Method == FromBMC {
		action = "Read the BMCs of a batch: "
	}
	return action + quote(cmp.Or(b.Selection, b.ID), maxQuotedInSummary)
}

// Quote makes text from a machine or a peer fit for a workflow's details, where it must not become a link, an image or HTML.
func Quote(text string) string { return quote(text, maxQuotedInDetails) }

// quote returns a code span, which only a backtick or a new paragraph can end.
func quote(text string, limit int) string {
	line := strings.Join(strings.Fields(strings.ReplaceAll(text, "`", "'")), " ")
	return "`" + Shorten(line, limit) + "`"
}

// Shorten keeps at most limit bytes of text, and only whole characters.
func Shorten(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}
