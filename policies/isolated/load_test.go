package isolated

import (
	"errors"
	"strings"
	"syscall"
	"testing"
	"time"

	"muster/internal/platform/fault"
	"muster/policies"
)

// counting is a policy that counts to a number, and then warns.
func counting(t *testing.T, to string, timeout time.Duration) *Set {
	t.Helper()
	text := `package muster.p
warn contains strings.render_template("{{range ` + to + `}}{{end}}done", {})`
	set, err := Check(t.Context(), Source{Files: policies.Files{"p.rego": text}}, Options{Timeout: timeout})
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// signaller returns a function that signals the evaluator which gets the next task.
func signaller() func(syscall.Signal) {
	next := quickPool.takeIdle()
	quickPool.putBack(next)
	return func(signal syscall.Signal) { _ = next.cmd.Process.Signal(signal) } // fails only if it has ended
}

func wantDone(t *testing.T, set *Set) {
	t.Helper()
	judgement, err := set.Judge(t.Context(), policies.Input{})
	if err != nil {
		t.Fatal(err)
	}
	if strings.Join(judgement.Warnings, "") != "policy muster.p: done" {
		t.Errorf("got %+v", judgement)
	}
}

func TestS22TimeWithoutACoreDoesNotCount(t *testing.T) {
	const timeout = 400 * time.Millisecond
	set := counting(t, "200000", timeout)
	signal := signaller()
	time.AfterFunc(3*time.Millisecond, func() {
		signal(syscall.SIGSTOP)
		time.Sleep(2 * timeout)
		signal(syscall.SIGCONT)
	})
	wantDone(t, set)
}

func TestS22WaitingForATurnDoesNotCount(t *testing.T) {
	const timeout = 100 * time.Millisecond
	set := counting(t, "1", timeout)
	for range cap(quickPool.turns) {
		quickPool.turns <- struct{}{}
		time.AfterFunc(2*timeout, func() { <-quickPool.turns })
	}
	wantDone(t, set)
}

func TestS22AKilledEvaluatorIsReplaced(t *testing.T) {
	set := counting(t, "1", time.Second)
	signaller()(syscall.SIGKILL)
	wantDone(t, set)
}

func TestS22TooManySlowEvaluationsAreOurTrouble(t *testing.T) {
	set := counting(t, "999999999999", time.Minute)
	if !slowTasks.TryAcquire(maxSlowTasks) {
		t.Fatal("an earlier task kept its place")
	}
	defer slowTasks.Release(maxSlowTasks)
	if _, err := set.Judge(t.Context(), policies.Input{}); !errors.Is(err, fault.ErrOurs) {
		t.Errorf("got %v", err)
	}
}

func TestS25SlowEvaluationsDoNotHoldUpOthers(t *testing.T) {
	for range cap(slowPool.turns) {
		slowPool.turns <- struct{}{}
		defer func() { <-slowPool.turns }()
	}
	wantDone(t, counting(t, "1", time.Minute))
}
