package workflows

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"muster/activities"
	"muster/activities/call"
)

// maxOutageRounds bounds how often a step starts afresh after our own trouble used up its attempts.
const maxOutageRounds = 10

// outlast runs a step, again and again while it fails because of our own trouble.
func (in *inspection) outlast(step func() error) (err error) {
	for range maxOutageRounds {
		err = step()
		if !in.isOutage(err) {
			break
		}
	}
	return err
}

// errOutage ends the workflow and leaves the run open, so that our trouble does not become
// the node's result. The repair pass then gives the run a new workflow.
var errOutage = errors.New("Muster's database or its workers were in trouble for too long; the repair pass will take this run up again") //nolint:staticcheck // it begins with a name

// isOutage reports whether a step's last attempt said that Muster itself was at fault. A step that
// ended its worker each time says nothing, and does fail the run: the node's data may be the cause.
func (in *inspection) isOutage(err error) bool {
	failure, ok := errors.AsType[*temporal.ApplicationError](err)
	return in.steps.OutlastOutages && ok && failure.Type() == activities.Interrupted
}

// outageMargin is more than a step in our database takes while nothing is wrong.
const outageMargin = 5 * time.Second

// filterMissedOutage reports whether the time that the PXE filter was given had an outage in it.
// No filter host serves while the database is down, and none gets its task while Temporal is.
func (in *inspection) filterMissedOutage(began time.Time, failure error) (bool, error) {
	if !in.steps.OutlastOutages {
		return false, nil
	}
	// This returns only once the database answers.
	if err := in.updateStatus(call.Check(in.ctx, in.req)); err != nil {
		return false, err
	}
	took := workflow.Now(in.ctx).Sub(began)
	return in.isOutage(failure) || took > call.OpenFilterLimit+outageMargin, nil
}
