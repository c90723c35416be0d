package worker

import (
	"context"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
)

// namespace stands in for a Temporal whose Schedules can be denied, which our own server cannot be made to do.
type namespace struct {
	client.Client
	schedules *scheduleClient
}

func (n namespace) ScheduleClient() client.ScheduleClient { return n.schedules }

type scheduleClient struct {
	client.ScheduleClient
	allowed atomic.Bool
}

func (s *scheduleClient) Create(context.Context, client.ScheduleOptions) (client.ScheduleHandle, error) {
	if s.allowed.Load() {
		return nil, nil
	}
	return nil, serviceerror.NewPermissionDenied("Schedules are not allowed on this namespace.", "")
}

func TestS15AWorkerDoesTheWorkOfAScheduleThatIsDenied(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		var repairs atomic.Int32
		schedules := &scheduleClient{}
		catalog := Scheduled("repair", time.Minute, func(context.Context) (int, error) { return int(repairs.Add(1)), nil })
		w := Worker{Temporal: namespace{schedules: schedules}, Catalog: catalog, Log: slog.New(slog.NewTextHandler(&log, nil))}
		go (&schedule{Worker: w, activity: "repair", period: time.Minute}).keep(t.Context())

		time.Sleep(3*time.Minute + 30*time.Second)
		schedules.allowed.Store(true)
		time.Sleep(10 * time.Minute)
		synctest.Wait()
		if repairs.Load() != 3 || strings.Count(log.String(), "cannot create a Schedule") != 1 || !strings.Contains(log.String(), "there again") {
			t.Errorf("%d repairs, want one for each minute of the denial; the log:\n%s", repairs.Load(), log.String())
		}
	})
}
