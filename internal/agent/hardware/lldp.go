//go:build linux

package hardware

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"net"
	"time"

	"github.com/mdlayher/packet"
	"golang.org/x/sys/unix"

	"muster/internal/hardware/inventory"
)

// listenLLDP passes on each LLDP frame that a NIC receives, until the context ends.
func listenLLDP(ctx context.Context, name string, receive func([]inventory.TLV)) error {
	const etherTypeLLDP, largestFrame = 0x88cc, 9216
	link, err := net.InterfaceByName(name)
	if err != nil {
		return err
	}
	conn, err := packet.Listen(link, packet.Datagram, etherTypeLLDP, nil)
	if err != nil {
		return err
	}
	defer conn.Close()
	// NICs drop LLDP's multicast address otherwise. The mode ends with the socket.
	if err := conn.SetPromiscuous(true); err != nil {
		return err
	}
	// The read takes no context, so a deadline interrupts it when ctx ends.
	stop := context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })
	defer stop()
	frame := make([]byte, largestFrame)
	for {
		n, _, err := conn.ReadFrom(frame)
		if errors.Is(err, unix.ENETDOWN) {
			continue // The kernel says so once. The NIC may yet be brought up.
		}
		if err != nil {
			return err
		}
		if fields := splitTLVs(frame[:n]); len(fields) > 0 {
			receive(fields)
		}
	}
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
