package sim

import (
	"net/http"
	"slices"
	"time"
)

// Write is a request by which a client changed a server, or tried to.
type Write struct {
	At   time.Time // when it arrived
	What string    // a reset type; "boot " and a boot target; or "insert " or "eject " and a slot
}

// Writes returns every write that the server's BMC has taken, oldest first.
func (s *Server) Writes() (writes []Write) {
	s.locked(func() { writes = slices.Clone(s.writes) })
	return writes
}

// logWrite needs s.mu.
func (s *Server) logWrite(what string) {
	s.writes = append(s.writes, Write{At: time.Now(), What: what})
}

// SetLatency makes the BMC wait this long between acting on a request and answering it.
func (s *Server) SetLatency(latency time.Duration) { s.locked(func() { s.latency = latency }) }

// SetNonsense makes the BMC answer nonsense, as one does while it restarts. It still acts on each request.
func (s *Server) SetNonsense(nonsense bool) { s.locked(func() { s.nonsense = nonsense }) }

// StartWorkload boots the machine from its disk, as its tenant would, unless it is on.
func (s *Server) StartWorkload() {
	s.locked(func() {
		s.override = noOverride
		s.switchPower(true)
	})
}

// nonsenseReplies are given in turn.
var nonsenseReplies = []struct {
	status int
	body   string
}{
	{status: http.StatusOK, body: "null"},
	{status: http.StatusOK, body: "<html>Please wait</html>"},
	{status: http.StatusInternalServerError, body: "r\xe9essayez\x00"},
	{status: http.StatusOK, body: `{"PowerState": 7, "Boot": []}`},
	{status: http.StatusOK, body: `{"PowerState": "Of`},
}

// answerNonsense needs s.mu.
func (s *Server) answerNonsense(w http.ResponseWriter) {
	s.nonsenseGiven++
	reply := nonsenseReplies[(s.number+s.nonsenseGiven)%len(nonsenseReplies)]
	w.WriteHeader(reply.status)
	_, _ = w.Write([]byte(reply.body)) // Only a client that has left can make this fail.
}

// StopRamdisk makes the machine hang, with its power on.
func (s *Server) StopRamdisk() {
	s.locked(func() {
		if s.stopRamdisk != nil {
			s.stopRamdisk()
		}
	})
}
