package agent

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestATestThatHangsIsGivenUpOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		result, err := guarded(t.Context(), time.Hour, func(context.Context, time.Duration) (int, error) {
			<-t.Context().Done()
			return 1, nil
		})
		if result != nil || err == nil || err.Error() != "the test had not ended 45s after its time" || time.Since(began) != time.Hour+maxOverrun {
			t.Errorf("got %v, %v after %s", result, err, time.Since(began))
		}
	})
}
