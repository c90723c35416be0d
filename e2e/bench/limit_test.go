package bench_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	. "muster/e2e/harness"
	"muster/internal/platform/cputime"
)

// The limit is what Temporal alone costs: a workflow of an inspection's shape that does no work.

const (
	limitQueue    = "limit"
	emptyWorkflow = "Empty"
	emptyActivity = "empty"
	reportSignal  = "report"
)

// empty has the regular activities of an inspection (boot and power off), its timer and its signal.
func empty(ctx workflow.Context) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: 10 * time.Minute, HeartbeatTimeout: 10 * time.Second})
	if err := workflow.ExecuteActivity(ctx, emptyActivity).Get(ctx, nil); err != nil {
		return err
	}
	workflow.GetSignalChannel(ctx, reportSignal).ReceiveWithTimeout(ctx, 15*time.Minute, nil)
	return workflow.ExecuteActivity(ctx, emptyActivity).Get(ctx, nil)
}

// measureLimit runs a burst of empty workflows on a Temporal, whose processes are given by name. This process is the worker.
func measureLimit(b *testing.B, address string, count int, servers map[string]int) figures {
	temporal := Temporal(b, address)
	booted := map[string]chan struct{}{} // by workflow ID
	for i := range count {
		booted[fmt.Sprint("empty-", i)] = make(chan struct{}, 2)
	}
	poller := worker.New(temporal, limitQueue, worker.Options{})
	poller.RegisterWorkflowWithOptions(empty, workflow.RegisterOptions{Name: emptyWorkflow})
	poller.RegisterActivityWithOptions(func(ctx context.Context) error {
		booted[activity.GetInfo(ctx).WorkflowExecution.ID] <- struct{}{}
		return nil
	}, activity.RegisterOptions{Name: emptyActivity})
	check(b, poller.Start())
	defer poller.Stop()

	readCPU := func() map[string]float64 {
		seconds := map[string]float64{"worker": cputime.Used().Seconds()}
		for name, pid := range servers {
			seconds[name] = CPUSeconds(b, pid)
		}
		return seconds
	}
	before := readCPU()
	began := time.Now()
	var runs sync.WaitGroup
	for id, hasBooted := range booted {
		runs.Go(func() {
			if err := runEmpty(b.Context(), temporal, id, hasBooted); err != nil {
				b.Error(err)
			}
		})
	}
	runs.Wait()
	f := figures{perSecond: float64(count) / time.Since(began).Seconds(), cpuMSOf: map[string]float64{}}
	for name, seconds := range readCPU() {
		f.addCPU(name, (seconds-before[name])*1000/float64(count))
	}
	f.transitions, f.events = sizeOfWorkflows(b, temporal, emptyWorkflow)
	return f
}

func runEmpty(ctx context.Context, temporal client.Client, id string, hasBooted <-chan struct{}) error {
	started, err := temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: id, TaskQueue: limitQueue}, emptyWorkflow)
	if err != nil {
		return err
	}
	<-hasBooted
	time.Sleep(time.Second) // The burst's driver polls once a second, so the timer is running when the report comes.
	if err := temporal.SignalWorkflow(ctx, id, "", reportSignal, nil); err != nil {
		return err
	}
	return started.Get(ctx, nil)
}

// sizeOfWorkflows returns the mean number of state transitions and of history events, over a sample of the ended workflows of a type.
func sizeOfWorkflows(b *testing.B, temporal client.Client, workflowType string) (transitions, events float64) {
	const sample = 20
	var ids []string
	Eventually(b, "ended workflows to be listed", func() bool {
		ids = Listed(b, temporal, fmt.Sprintf("WorkflowType = '%s' AND ExecutionStatus = 'Completed'", workflowType))
		return len(ids) >= sample
	})
	for _, id := range ids[:sample] {
		described, err := temporal.DescribeWorkflowExecution(b.Context(), id, "")
		check(b, err)
		transitions += float64(described.GetWorkflowExecutionInfo().GetStateTransitionCount()) / sample
		events += float64(described.GetWorkflowExecutionInfo().GetHistoryLength()) / sample
	}
	return transitions, events
}
