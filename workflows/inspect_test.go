package workflows_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	sdk "go.temporal.io/sdk/worker"

	"muster/activities"
	"muster/internal/config"
	"muster/internal/inspection"
	"muster/internal/node"
	"muster/internal/node/plan"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/registry/builtin"
	"muster/internal/run"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
	"muster/worker"
	"muster/workflows"
)

// These run the real workflow and activities on a real store, with time skipped. Only the machine is a stand-in.

// world notes each effect, and can make one fail.
type world struct {
	*builtin.Registry
	db                *store.Store
	mu                sync.Mutex
	effects           []string
	upgradeIncomplete bool
	faults            map[string]func() error
}

func (w *world) do(effect string) error {
	w.mu.Lock()
	w.effects = append(w.effects, effect)
	w.mu.Unlock()
	if failure := w.faults[effect]; failure != nil {
		return failure()
	}
	return nil
}

func (w *world) PrepareBoot(context.Context, node.Node) error { return w.do("prepare") }
func (w *world) Boot(context.Context, node.Node) error        { return w.do("on") }
func (w *world) PowerOff(context.Context, node.Node) error    { return w.do("off") }
func (w *world) SendRun(string)                               {}
func (w *world) SendBoot(string)                              {}

func (w *world) Process(context.Context, run.Run, plan.Machine) (store.Result, []string, error) {
	changes := plan.Plan{Node: []plan.Change{{Path: "/extra/seen", Value: true}, {Path: "/name", Value: "wanted"}}}
	changes.FromHooks = changes.Node[:1]
	changes.Node = append(changes.Node, plan.Change{Path: "/properties/cpus", Value: 4})
	return store.Result{Plan: changes, PluginData: jsondoc.Object{}}, nil, w.do("judge")
}

// upgradingStore can show an upgrade as incomplete.
type upgradingStore struct {
	*store.Store
	world *world
}

func (s upgradingStore) UpgradeComplete(context.Context) (bool, error) {
	return !s.world.upgradeIncomplete, nil
}

type rig struct {
	*world
	t       *testing.T
	env     *testsuite.TestWorkflowEnvironment
	service *inspection.Service
	runs    *activities.Runs
	run     run.Run
}

// twice runs every step two times, as a crash just after it would.
type twice struct {
	interceptor.WorkerInterceptorBase
}

func (*twice) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &repeated{interceptor.ActivityInboundInterceptorBase{Next: next}}
}

type repeated struct {
	interceptor.ActivityInboundInterceptorBase
}

func (r *repeated) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (any, error) {
	_, _ = r.Next.ExecuteActivity(ctx, in)
	return r.Next.ExecuteActivity(ctx, in)
}

const mac = "52:54:00:00:00:01"

func newRig(t *testing.T, filter bool, more ...interceptor.WorkerInterceptor) *rig {
	r := newIdleRig(t, filter, more...)
	var err error
	r.run, err = r.service.Start(t.Context(), inspection.Start{Node: "n1", ManageBoot: true})
	r.ok(err)
	return r
}

// newIdleRig has a node, and no run yet.
func newIdleRig(t *testing.T, filter bool, more ...interceptor.WorkerInterceptor) *rig {
	db, quiet, settings := storetest.SQLite(t), slog.New(slog.DiscardHandler), config.Default()
	if filter {
		settings.PXEFilter.Driver = "iptables"
	}
	w := &world{db: db, Registry: &builtin.Registry{Store: db}, faults: map[string]func() error{}}
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(quiet))
	r := &rig{world: w, t: t, env: suite.NewTestWorkflowEnvironment()}
	r.service = &inspection.Service{Store: db, Registry: w, Outbox: w, Config: settings, Log: quiet}
	r.env.SetTestTimeout(time.Minute)
	r.env.SetWorkerOptions(sdk.Options{Interceptors: append(more, &activities.Interceptor{Store: db, Log: quiet})})
	reports := &activities.Reports{Store: db, Nodes: w, Processor: w, Config: settings}
	r.runs = &activities.Runs{Store: upgradingStore{Store: db, world: w}, Registry: w, Config: settings, Log: quiet}
	steps := worker.Inspections(
		r.runs,
		&activities.Power{Store: db, Machines: w, Config: settings.Inspection},
		reports,
	).With(worker.OutOfBand(&activities.OutOfBand{Store: db, Nodes: w, Reader: w, Process: reports.Process})).Activities
	for _, name := range []string{activities.OpenFilter, activities.CloseFilter} {
		steps[name] = func(context.Context, run.Request) error { return w.do(name) }
	}
	for name, step := range steps {
		r.env.RegisterActivityWithOptions(step, activity.RegisterOptions{Name: name})
	}
	n := node.Node{Name: "n1", Driver: "fake-hardware", DriverInfo: jsondoc.Object{"redfish_address": "https://192.0.2.1"}}
	_, err := w.CreateMachine(t.Context(), n, []node.Port{{Address: mac}})
	r.ok(err)
	return r
}

func (r *rig) ok(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) storeReport() error {
	_, err := r.service.Report(r.t.Context(), inspection.Callback{Body: []byte(`{"inventory": {"interfaces": [{"name": "e", "mac_address": "` + mac + `"}]}}`)})
	return err
}

func (r *rig) report() {
	r.ok(r.storeReport())
	r.env.SignalWorkflow(run.SignalContinue, nil)
}

func (r *rig) adopt() { r.setState(node.Active) }

func (r *rig) setState(state node.ProvisionState) {
	_, err := r.db.UpdateNode(r.t.Context(), r.run.NodeUUID, func(n *node.Node) error { n.ProvisionState = state; return nil })
	r.ok(err)
}

// whileWaiting does something five minutes into the run.
func (r *rig) whileWaiting(do func()) { r.env.RegisterDelayedCallback(do, 5*time.Minute) }

// failing makes an effect fail so many times.
func (r *rig) failing(effect string, times int, kind fault.Kind) {
	r.faults[effect] = func() error {
		if times--; times < 0 {
			return nil
		}
		return kind.Errorf("%s broke", effect)
	}
}

// ends runs the workflow, and checks what it did to the world and what the status then says.
func (r *rig) ends(effects, failure string) {
	r.t.Helper()
	r.env.ExecuteWorkflow(workflows.Inspect, run.Request{Run: r.run.ID, Node: r.run.NodeUUID})
	current, err := r.db.Run(r.t.Context(), r.run.ID)
	r.ok(err)
	if got := strings.Join(r.effects, " "); got != effects {
		r.t.Errorf("effects: %q, want %q", got, effects)
	}
	if current.Open() || (current.Error == "") != (failure == "") || !strings.Contains(current.Error, failure) || (r.env.GetWorkflowError() == nil) != (failure == "") {
		r.t.Errorf("the run is %s with error %q, want %q; the workflow: %v", current.State, current.Error, failure, r.env.GetWorkflowError())
	}
}

func TestFilterOpensBeforePowerOnAndTheEndShowsLast(t *testing.T) {
	r := newRig(t, true)
	r.whileWaiting(r.report)
	r.faults["off"] = func() error {
		if current, err := r.db.Run(t.Context(), r.run.ID); err != nil || current.State != run.Processing || !current.Accepted {
			t.Errorf("at power-off the data must be stored and the end not shown: %+v, %v", current, err)
		}
		return nil
	}
	r.ends("open-filter prepare on judge close-filter off", "")
}

func TestEveryStepMayRunTwice(t *testing.T) {
	r := newRig(t, false, &twice{})
	r.whileWaiting(r.report)
	r.ends("prepare on judge off off", "")
}

func TestTimeoutClosesAndPowersOff(t *testing.T) {
	r := newRig(t, true)
	began := r.env.Now()
	r.ends("open-filter prepare on close-filter off", "Introspection timeout after 15m")
	if waited := r.env.Now().Sub(began); waited < 15*time.Minute {
		t.Errorf("timed out after %s", waited)
	}
}

func TestAReportWhoseSignalIsLostStillWins(t *testing.T) {
	r := newRig(t, false)
	r.whileWaiting(func() { r.ok(r.storeReport()) })
	r.ends("prepare on judge off", "")
}

func TestASignalAloneIsNoReport(t *testing.T) {
	r := newRig(t, false)
	r.whileWaiting(func() { r.env.SignalWorkflow(run.SignalContinue, nil) })
	r.ends("prepare on off", "Introspection timeout")
}

func TestAbortSignalSentByHand(t *testing.T) {
	r := newRig(t, false)
	r.whileWaiting(func() { r.env.SignalWorkflow(run.SignalAbort, nil) })
	r.ends("prepare on off", "Canceled by operator")
}

func TestARetryPastTheMarkerOnlyEnsuresOn(t *testing.T) {
	r := newRig(t, false)
	r.failing("on", 2, fault.Unavailable)
	r.whileWaiting(r.report)
	r.ends("prepare on on on judge off", "")
}

func TestARetryNeverRebootsAMachineThatHasReported(t *testing.T) {
	r := newRig(t, false)
	r.faults["on"] = func() error { return errors.Join(r.storeReport(), errors.New("the reply was lost")) }
	r.ends("prepare on judge off", "")
}

func TestRetriesAreBounded(t *testing.T) {
	r := newRig(t, false)
	r.failing("prepare", 1000, fault.Unavailable)
	r.ends(strings.TrimSpace(strings.Repeat("prepare ", 6)), "could not boot the node: prepare broke")
}

func TestOurOwnOutageDoesNotUseUpTheAttempts(t *testing.T) {
	r := newRig(t, false)
	outage := 8
	r.faults["off"] = func() error {
		if outage--; outage < 0 {
			return nil
		}
		return store.ErrDown
	}
	r.whileWaiting(r.report)
	r.ends("prepare on judge"+strings.Repeat(" off", 9), "")
}

func TestAFilterThatCannotOpenKeepsTheMachineOff(t *testing.T) {
	r := newRig(t, true)
	r.failing(activities.OpenFilter, 1, fault.Invalid)
	r.ends("open-filter close-filter", "could not open the PXE filter")
}

func TestAFailedPowerOffFailsASuccessButHidesNoOtherError(t *testing.T) {
	r := newRig(t, false)
	r.failing("off", 1, fault.Unauthorized)
	r.whileWaiting(r.report)
	r.ends("prepare on judge off", "could not power the node off: off broke")

	r = newRig(t, false)
	r.failing("off", 1, fault.Unauthorized)
	r.ends("prepare on off", "Introspection timeout")
}

func TestASupersededRunLeavesTheMachineToItsSuccessor(t *testing.T) {
	r := newRig(t, false)
	r.whileWaiting(func() {
		_, err := r.service.Abort(t.Context(), "n1")
		r.ok(err)
		_, err = r.service.Start(t.Context(), inspection.Start{Node: "n1", ManageBoot: true})
		r.ok(err)
		r.env.SignalWorkflow(run.SignalAbort, nil)
	})
	r.ends("prepare on", "Canceled by operator")
}

// replaceRun aborts the run, which has yet to settle, and makes a new one the rig's.
func (r *rig) replaceRun() (earlier run.Run) {
	earlier, err := r.service.Abort(r.t.Context(), "n1")
	r.ok(err)
	r.run, err = r.service.Start(r.t.Context(), inspection.Start{Node: "n1", ManageBoot: true})
	r.ok(err)
	return earlier
}

func (r *rig) endWhileWaiting(earlier run.Run) {
	r.whileWaiting(func() {
		_, _, err := r.db.Finish(r.t.Context(), earlier.ID, "")
		r.ok(errors.Join(err, r.do("earlier-ends")))
	})
}

func TestASuccessorBootsOnlyOnceTheEarlierRunHasEnded(t *testing.T) {
	r := newRig(t, false)
	r.endWhileWaiting(r.replaceRun())
	r.ends("earlier-ends prepare on off", "Introspection timeout")
}

func TestAMachineInServiceIsNeverTouched(t *testing.T) {
	r := newRig(t, false)
	r.adopt()
	r.ends("", `"active"`)

	r = newRig(t, false)
	r.faults["prepare"] = func() error { r.adopt(); return nil }
	r.ends("prepare", `"active"`)

	r = newRig(t, false)
	r.whileWaiting(func() { r.ok(r.storeReport()); r.adopt() })
	r.ends("prepare on", `"active"`)
}

func TestWhatTheHooksFoundIsKeptWhenTheRegistryRefusesAPolicy(t *testing.T) {
	r := newRig(t, false)
	_, err := r.CreateNode(t.Context(), node.Node{Name: "wanted", Driver: "fake-hardware"})
	r.ok(err)
	r.whileWaiting(r.report)
	r.ends("prepare on judge off", "a node named wanted already exists")
	if n, err := r.Node(t.Context(), "n1"); err != nil || n.Extra["seen"] != true {
		t.Errorf("%+v, %v", n, err)
	}
}

// The earlier run's power-on may still be on its way, and that run will not power off.
func TestAnAbortedSuccessorPowersOffOnlyOnceTheEarlierRunHasEnded(t *testing.T) {
	r := newRig(t, false)
	_, err := r.db.MarkBooted(t.Context(), r.run.ID)
	r.ok(err)
	earlier := r.replaceRun()
	r.env.RegisterDelayedCallback(func() { r.env.SignalWorkflow(run.SignalAbort, nil) }, time.Minute)
	r.endWhileWaiting(earlier)
	r.ends("earlier-ends off", "Canceled by operator")
}
