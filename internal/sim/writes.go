package sim

import (
	"net/http"
	"time"

	"muster/internal/platform/jsondoc"
)

const taskMonitorsPath = "/redfish/v1/TaskService/TaskMonitors"

// writeFunc judges a request to change a server. It returns what the request does, or else nil and the refusal.
type writeFunc func(*Server, *http.Request) (effect func(), refusal Refusal)

// task is a write that was answered with 202.
type task struct {
	ended   bool
	refusal Refusal // if it failed
}

// writing carries out a write now, or later as a task, or not at all.
func writing(judge writeFunc) func(*Server, http.ResponseWriter, *http.Request) {
	return func(s *Server, w http.ResponseWriter, r *http.Request) {
		effect, refusal := judge(s, r)
		switch {
		case s.isBusy():
			s.quirks.Busy.send(w)
		case s.quirks.TaskTime > 0:
			s.startTask(effect, refusal)
			w.Header().Set("Location", taskMonitorsPath+"/"+s.name)
			s.showTask(w, r)
		case effect == nil:
			refusal.send(w)
		default:
			s.apply(effect)
			w.WriteHeader(http.StatusNoContent)
		}
	}
}

func (s *Server) apply(effect func()) {
	effect()
	s.writtenAt = time.Now()
	s.revision++
}

func (s *Server) isBusy() bool { return time.Since(s.writtenAt) < s.quirks.BusyFor }

func (s *Server) startTask(effect func(), refusal Refusal) {
	started := &task{refusal: refusal}
	s.task = started
	time.AfterFunc(s.quirks.TaskTime, func() {
		s.locked(func() {
			started.ended = true
			if effect != nil {
				s.apply(effect)
			}
		})
	})
}

// showTask shows the latest task.
func (s *Server) showTask(w http.ResponseWriter, _ *http.Request) {
	switch t := s.task; {
	case t == nil:
		refuse(w, http.StatusNotFound, "No such task.")
	case !t.ended:
		reply(w, http.StatusAccepted, jsondoc.Object{"TaskState": "Running"})
	case t.refusal.Status != 0:
		message := jsondoc.Object{"MessageId": t.refusal.MessageID, "Message": t.refusal.Message}
		reply(w, http.StatusOK, jsondoc.Object{"TaskState": "Exception", "Messages": []any{message}})
	default:
		reply(w, http.StatusOK, jsondoc.Object{"TaskState": "Completed"})
	}
}
