package netboot

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"sync"
	"time"

	"github.com/pin/tftp/v3"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"muster/internal/run"
)

const (
	// maxTransfers bounds the TFTP transfers at once. Each holds a socket, a file and some buffers.
	maxTransfers = 2048
	// maxTransfersEach leaves room for those that a machine has abandoned without a word.
	maxTransfersEach = 16
	// A block is sent again after blockTimeout, up to blockRetries times.
	blockTimeout = 2 * time.Second
	blockRetries = 10
	// TransferTimeout bounds the sending of one file, by TFTP or HTTP.
	TransferTimeout = 10 * time.Minute
)

var tftpRequests = promauto.NewCounterVec(prometheus.CounterOpts{
	Name: "muster_netboot_tftp_requests_total",
	Help: "TFTP requests to read a file, by what became of them.",
}, []string{"result"})

var errBusy = errors.New("too many transfers")

// tftpService sends boot files. It takes no uploads.
type tftpService struct {
	files    files
	recorder *recorder
	warnings *warnings

	mu        sync.Mutex
	total     int
	byAddress map[netip.Addr]int
}

// serve answers until ctx ends, and then closes conn. Transfers end at their next block.
func (s *tftpService) serve(ctx context.Context, conn *net.UDPConn, blockSize int) {
	server := tftp.NewServer(func(name string, transfer io.ReaderFrom) error {
		result, err := s.send(ctx, name, transfer)
		tftpRequests.WithLabelValues(result).Inc()
		return err
	}, nil)
	server.SetBlockSizeNegotiation(false) // It would look the MTU up for each request, and forgets TFTP's own header.
	server.SetBlockSize(blockSize)
	server.SetTimeout(blockTimeout)
	server.SetRetries(blockRetries)
	server.SetBackoff(func(int) time.Duration { return 0 }) // A pause would only miss the reply.
	// Shutdown goes on to wait for silent clients, which nothing else need do.
	defer context.AfterFunc(ctx, server.Shutdown)()
	defer conn.Close()
	if err := server.Serve(conn); err != nil {
		s.warnings.log("TFTP is not served", "error", err)
	}
}

// send returns the label to count the request under, and an error for the client.
func (s *tftpService) send(ctx context.Context, name string, transfer io.ReaderFrom) (result string, err error) {
	outgoing := transfer.(tftp.OutgoingTransfer) // The library promises this.
	client := addressOf(outgoing.RemoteAddr().IP)
	if !s.begin(client) {
		return "busy", errBusy
	}
	defer s.end(client)
	file, err := s.files.open(name)
	if err != nil {
		// Loaders look for many files that they can do without.
		if !errors.Is(err, errNoSuchFile) {
			s.warnings.log("a boot file cannot be sent", "error", err)
		}
		return "not_found", errNoSuchFile
	}
	defer file.close()

	ctx, cancel := context.WithTimeout(ctx, TransferTimeout)
	defer cancel()
	outgoing.SetSize(file.size)
	sent, err := transfer.ReadFrom(readerUntil{ctx: ctx, reader: bufio.NewReaderSize(file, 16<<10)})
	timedOut := errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, context.DeadlineExceeded)
	switch {
	case sent == file.size: // Some ROMs do not acknowledge the last block.
		s.recorder.addStep(file.mac, file.fetched("TFTP"))
		return "sent", nil
	case timedOut:
		s.recorder.addStep(file.mac, run.Event{At: run.Now(), Level: run.Warning, Step: run.StepTFTPFailed, Message: fmt.Sprintf(
			"the TFTP transfer of %s stalled after %d of %d bytes; check the firewalls on the way, or lower netboot.tftp_block_size", file.what, sent, file.size)})
		return "stalled", nil
	}
	return "cancelled", nil // UEFI asks once for the size alone.
}

func (s *tftpService) begin(client netip.Addr) (admitted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.total >= maxTransfers || s.byAddress[client] >= maxTransfersEach {
		return false
	}
	s.total++
	s.byAddress[client]++
	return true
}

func (s *tftpService) end(client netip.Addr) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.total--
	s.byAddress[client]--
	if s.byAddress[client] == 0 {
		delete(s.byAddress, client)
	}
}

// readerUntil fails once its context has ended. It is the only way to stop one of the library's transfers.
type readerUntil struct {
	ctx    context.Context
	reader io.Reader
}

func (r readerUntil) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.reader.Read(p)
}
