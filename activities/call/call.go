// Package call is how a workflow runs an activity: one function for each, whose arguments
// and result the compiler checks, and which knows the activity's timeouts and retries.
// Each waits for the result. Package activities says what each one does.
package call

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"muster/activities"
	"muster/internal/network"
	"muster/internal/run"
)

// Begin reads where a run stands, and which steps it takes.
func Begin(ctx workflow.Context, req run.Request) (activities.Begun, error) {
	return result[activities.Begun](ctx, local(ctx, activities.Begin, req))
}

// Check reads a run's status.
func Check(ctx workflow.Context, req run.Request) (activities.Status, error) {
	return result[activities.Status](ctx, local(ctx, activities.Check, req))
}

// Decide ends a run's wait, and returns the outcome that won.
func Decide(ctx workflow.Context, req run.Request, outcome run.Outcome, reason string) (activities.Status, error) {
	return result[activities.Status](ctx, local(ctx, activities.Decide, req, outcome, reason))
}

// TimeOut is Decide for a run whose deadline has passed.
func TimeOut(ctx workflow.Context, req run.Request) (activities.Status, error) {
	return result[activities.Status](ctx, local(ctx, activities.TimeOut, req))
}

// TimeOutTests is TimeOut for a run with tests, whose deadline may have moved.
func TimeOutTests(ctx workflow.Context, req run.Request, deadline time.Time) (activities.Status, error) {
	return result[activities.Status](ctx, local(ctx, activities.TimeOutTests, req, deadline))
}

// CheckClear reports whether the runs that this one replaced have all ended.
func CheckClear(ctx workflow.Context, req run.Request) (bool, error) {
	return result[bool](ctx, local(ctx, activities.CheckClear, req))
}

// TakeTurn returns how long to sleep before trying to power on.
func TakeTurn(ctx workflow.Context, req run.Request) (time.Duration, error) {
	return result[time.Duration](ctx, local(ctx, activities.TakeTurn, req))
}

// MarkWaiting ends the start of a run whose caller boots the machine.
func MarkWaiting(ctx workflow.Context, req run.Request) (activities.Status, error) {
	return result[activities.Status](ctx, local(ctx, activities.MarkWaiting, req))
}

// Warn adds a warning to a run's timeline.
func Warn(ctx workflow.Context, req run.Request, step, message string) error {
	return local(ctx, activities.Warn, req, step, message).Get(ctx, nil)
}

// Finish shows a run's end. Failure is "" for a success.
func Finish(ctx workflow.Context, req run.Request, failure string) (activities.Status, error) {
	return result[activities.Status](ctx, local(ctx, activities.Finish, req, failure))
}

// Boot network-boots a run's machine.
func Boot(ctx workflow.Context, req run.Request) (activities.Status, error) {
	return result[activities.Status](ctx, onBMC(ctx, bmcOptions, activities.Boot, req))
}

// ReadBMC reads the hardware of a run's machine from its BMC, and stores that as the report.
func ReadBMC(ctx workflow.Context, req run.Request) (activities.Status, error) {
	return result[activities.Status](ctx, onBMC(ctx, readBMCOptions, activities.ReadBMC, req))
}

// PowerOff switches off a machine that the run booted.
func PowerOff(ctx workflow.Context, req run.Request) error {
	return onBMC(ctx, bmcOptions, activities.PowerOff, req).Get(ctx, nil)
}

// EjectMedia takes the ISO out of the BMC of a run's machine.
func EjectMedia(ctx workflow.Context, req run.Request) error {
	return onBMC(ctx, bmcOptions, activities.EjectMedia, req).Get(ctx, nil)
}

// Enroll adds the node of a discovered machine.
func Enroll(ctx workflow.Context, req run.Request) error {
	return regular(ctx, registryOptions, activities.Enroll, req).Get(ctx, nil)
}

// TryProcess is a quick first attempt at Process. It reports whether that succeeded.
func TryProcess(ctx workflow.Context, req run.Request) (bool, error) {
	return result[bool](ctx, localWith(ctx, tryOptions, activities.TryProcess, req))
}

// Process runs the hooks and policies on a run's report, and updates the node.
func Process(ctx workflow.Context, req run.Request) error {
	return regular(ctx, registryOptions, activities.Process, req).Get(ctx, nil)
}

// OpenFilter lets a run's machine get a DHCP lease.
func OpenFilter(ctx workflow.Context, req run.Request) error {
	return regular(ctx, filterOptions(OpenFilterLimit), activities.OpenFilter, req).Get(ctx, nil)
}

// CloseFilter blocks the machine again.
func CloseFilter(ctx workflow.Context, req run.Request) error {
	return regular(ctx, filterOptions(closeFilterLimit), activities.CloseFilter, req).Get(ctx, nil)
}

// Operate changes a node's power, or verifies its BMC.
func Operate(ctx workflow.Context, op run.Operation) error {
	return onBMC(ctx, bmcOptions, activities.Operate, op).Get(ctx, nil)
}

// EndOperation unlocks the node, and shows the operation's result.
func EndOperation(ctx workflow.Context, op run.Operation, failure string) error {
	return local(ctx, activities.EndOperation, op, failure).Get(ctx, nil)
}

// BeginNetwork commits a run's attach or detach. It returns the zero Operation if there is nothing to do.
func BeginNetwork(ctx workflow.Context, req run.Request, action string) (run.Operation, error) {
	return result[run.Operation](ctx, local(ctx, activities.BeginNetwork, req, action))
}

// AdvanceNetwork asks Neutron for what a change still lacks.
func AdvanceNetwork(ctx workflow.Context, op run.Operation) (network.Progress, error) {
	return result[network.Progress](ctx, regular(ctx, advanceNetworkOptions, activities.AdvanceNetwork, op))
}

// UndoNetwork removes the ports of a change that has failed.
func UndoNetwork(ctx workflow.Context, op run.Operation) error {
	return regular(ctx, undoNetworkOptions, activities.UndoNetwork, op).Get(ctx, nil)
}

// EndNetwork unlocks the node, and shows the change's result.
func EndNetwork(ctx workflow.Context, op run.Operation, failure string) error {
	return local(ctx, activities.EndNetwork, op, failure).Get(ctx, nil)
}

// AdvanceBatch notes a batch's runs that have ended, and starts those that there is room for.
func AdvanceBatch(ctx workflow.Context, id string) (activities.BatchProgress, error) {
	return result[activities.BatchProgress](ctx, regular(ctx, registryOptions, activities.AdvanceBatch, id))
}

// AbortBatch aborts a batch, unless it has ended.
func AbortBatch(ctx workflow.Context, id string) error {
	return regular(ctx, registryOptions, activities.AbortBatch, id).Get(ctx, nil)
}

// StartScheduled starts the batch of a schedule that is due, and returns its ID.
func StartScheduled(ctx workflow.Context, name, due string) (string, error) {
	return result[string](ctx, regular(ctx, registryOptions, activities.StartScheduled, name, due))
}

// Scheduled runs the activity that a Schedule names. Each of those takes nothing, and
// returns how many things it dealt with.
func Scheduled(ctx workflow.Context, activity string) (int, error) {
	return result[int](ctx, regular(ctx, scheduledOptions, activity))
}
