package store_test

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// relay is the network between a store and PostgreSQL.
type relay struct {
	address string
	// port is where new connections lead.
	port atomic.Int64
	// silent drops all that the store sends.
	silent atomic.Bool
	// atCommit is called once, in place of passing a COMMIT on. The connection is then cut.
	atCommit atomic.Pointer[func(deliver func())]
	// acting is held while that runs.
	acting sync.Mutex
}

func startRelay(t *testing.T, port int) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ok(t, err)
	t.Cleanup(func() { listener.Close() })
	r := &relay{address: listener.Addr().String()}
	r.port.Store(int64(port))
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(client)
		}
	}()
	return r
}

func (r *relay) serve(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", r.port.Load()))
	if err != nil {
		return
	}
	defer server.Close()
	replies := &replyGate{client: client, dropped: make(chan struct{}, 1)}
	go func() {
		_, _ = io.Copy(replies, server)
		client.Close()
	}()
	buffer := make([]byte, 1<<16)
	for {
		count, err := client.Read(buffer)
		if err != nil {
			return
		}
		message := buffer[:count]
		if r.silent.Load() {
			continue
		}
		if act := r.takeAction(message); act != nil {
			r.acting.Lock()
			defer r.acting.Unlock()
			replies.shut.Store(true)
			(*act)(func() {
				_, _ = server.Write(message)
				<-replies.dropped
			})
			return
		}
		_, _ = server.Write(message) // If that fails, so does the copying of replies.
	}
}

// awaitAction waits until a call of atCommit that has begun has ended. A restarted server answers sooner than that.
func (r *relay) awaitAction() {
	r.acting.Lock()
	defer r.acting.Unlock()
}

func (r *relay) takeAction(message []byte) *func(deliver func()) {
	if !bytes.Contains(message, []byte("COMMIT")) {
		return nil
	}
	return r.atCommit.Swap(nil)
}

// replyGate passes replies on until it is shut.
type replyGate struct {
	client  net.Conn
	shut    atomic.Bool
	dropped chan struct{}
}

func (g *replyGate) Write(data []byte) (int, error) {
	if !g.shut.Load() {
		return g.client.Write(data)
	}
	select {
	case g.dropped <- struct{}{}:
	default:
	}
	return len(data), nil
}
