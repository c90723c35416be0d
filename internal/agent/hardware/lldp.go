//go:build linux

package hardware

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"log/slog"
	"net"
	"os"
	"sync"
	"time"

	"github.com/mdlayher/packet"

	"muster/internal/hardware/inventory"
)

// listenLLDP returns, by NIC name, the LLDP frame in which each NIC's switch describes itself.
// It waits until every NIC with a link has received one, or the time is up.
// NICs without a link listen meanwhile too, as some links are slow to come up.
func listenLLDP(ctx context.Context, nics []inventory.Interface, timeout time.Duration) map[string][]inventory.TLV {
	if timeout <= 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var (
		linked, others sync.WaitGroup
		mu             sync.Mutex
		received       = map[string][]inventory.TLV{}
	)
	for _, nic := range nics {
		group := &others
		if nic.HasCarrier {
			group = &linked
		}
		group.Go(func() {
			frame, err := receiveLLDP(ctx, nic.Name)
			if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) && nic.HasCarrier {
				slog.Warn("cannot listen for LLDP", "interface", nic.Name, "error", err)
			}
			mu.Lock()
			defer mu.Unlock()
			received[nic.Name] = splitTLVs(frame)
		})
	}
	linked.Wait()
	cancel()
	others.Wait()
	return received
}

func receiveLLDP(ctx context.Context, name string) ([]byte, error) {
	const etherTypeLLDP = 0x88cc
	link, err := net.InterfaceByName(name)
	if err != nil {
		return nil, err
	}
	conn, err := packet.Listen(link, packet.Datagram, etherTypeLLDP, nil)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	// NICs drop LLDP's multicast address otherwise. The mode ends with the socket.
	if err := conn.SetPromiscuous(true); err != nil {
		return nil, err
	}
	// The read takes no context, so a deadline interrupts it when ctx ends.
	stop := context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })
	defer stop()
	const largestFrame = 9216
	frame := make([]byte, largestFrame)
	n, _, err := conn.ReadFrom(frame)
	return frame[:max(n, 0)], err
}

// splitTLVs cuts a frame into its type-length-value fields. It stops at the end mark,
// which has type 0, or at a field that is cut short.
func splitTLVs(frame []byte) (fields []inventory.TLV) {
	for len(frame) >= 2 {
		// The two-byte header holds seven bits of type and nine of length.
		header := int(binary.BigEndian.Uint16(frame))
		kind := header >> 9
		length := header & 0x1ff
		end := 2 + length
		if kind == 0 || end > len(frame) {
			break
		}
		fields = append(fields, inventory.TLV{Type: kind, Value: hex.EncodeToString(frame[2:end])})
		frame = frame[end:]
	}
	return fields
}
