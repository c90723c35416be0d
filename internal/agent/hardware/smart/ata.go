//go:build linux

package smart

import (
	"encoding/binary"
	"errors"
	"slices"
	"unsafe"

	"muster/internal/hardware/health"
)

// The features of ATA's SMART command.
const (
	readData       = 0xd0
	readThresholds = 0xd1
)

// scsiCommand is the kernel's struct sg_io_hdr.
type scsiCommand struct {
	interfaceID   int32
	direction     int32
	commandLength uint8
	_             [3]byte
	dataLength    uint32
	data          *page
	command       *[16]byte
	_             uintptr
	timeoutMS     uint32
	_             [2]uint32
	_             uintptr
	_             [4]uint32
	info          uint32
}

// ReadATA returns the SMART attributes of a SATA drive, such as /dev/sda.
func ReadATA(device string) (*health.ATAHealth, error) {
	data, err := readATAPage(device, readData)
	if err != nil {
		return nil, err
	}
	thresholds, err := readATAPage(device, readThresholds)
	if err != nil {
		thresholds = new(page) // Newer standards have dropped the command.
	}
	return parseATA(data, thresholds)
}

// readATAPage sends a SMART command inside SCSI's ATA PASS-THROUGH (16).
func readATAPage(device string, feature byte) (*page, error) {
	const (
		sgIO       = 0x2285
		fromDevice = -3
		infoFailed = 1
	)
	command := scsiCommand{
		interfaceID:   'S',
		direction:     fromDevice,
		commandLength: 16,
		dataLength:    uint32(len(page{})),
		data:          new(page),
		command: &[16]byte{
			0:  0x85,   // ATA PASS-THROUGH (16)
			1:  4 << 1, // the protocol: PIO data-in
			2:  0x0e,   // from the drive, as many sectors as the count says
			4:  feature,
			6:  1,    // the count
			10: 0x4f, // SMART's signature
			12: 0xc2,
			14: 0xb0, // SMART
		},
		timeoutMS: uint32(commandTimeout.Milliseconds()),
	}
	if _, err := ioctl(device, sgIO, unsafe.Pointer(&command)); err != nil {
		return nil, err
	}
	if command.info&infoFailed != 0 {
		return nil, errors.New("the SMART command was refused: SMART is switched off, or the controller does not pass it on")
	}
	return command.data, nil
}

func parseATA(data, thresholds *page) (*health.ATAHealth, error) {
	if !data.isIntact() {
		return nil, errors.New("the drive's SMART data has a wrong checksum")
	}
	thresholdOf := map[byte]*int64{}
	if thresholds.isIntact() {
		for _, row := range thresholds.rows() {
			thresholdOf[row[0]] = normalised(row[1], 0)
		}
	}
	found := &health.ATAHealth{}
	for _, row := range data.rows() {
		id := row[0]
		found.Attributes = append(found.Attributes, health.ATAAttribute{
			ID:        int(id),
			Value:     normalised(row[3], 1),
			Threshold: thresholdOf[id],
			Raw:       rawCount(id, row[5:11]),
		})
	}
	if len(found.Attributes) == 0 {
		return nil, errors.New("the drive has no SMART attributes")
	}
	return found, nil
}

// isIntact checks the last byte, which makes the sum of all 0.
func (p *page) isIntact() bool {
	var sum byte
	for _, b := range p {
		sum += b
	}
	return sum == 0
}

// rows returns the table's rows that are in use. Each begins with its attribute's ID.
func (p *page) rows() [][]byte {
	const start, count, length = 2, 30, 12
	rows := slices.Collect(slices.Chunk(p[start:start+count*length], length))
	return slices.DeleteFunc(rows, func(row []byte) bool { return row[0] == 0 })
}

// normalised returns a value or a threshold, or nil for the numbers that stand for none.
func normalised(value, lowest byte) *int64 {
	const highest = 253
	if value < lowest || value > highest {
		return nil
	}
	return new(int64(value))
}

// rawCount reads an attribute's six raw bytes. No standard covers them, and makers put other
// numbers above the count. It returns nil where they do not even agree on where the count is.
func rawCount(id byte, raw []byte) *int64 {
	length := len(raw)
	switch id {
	case 1, 7, 195: // error rates
		return nil
	case 190, 194: // temperatures, below their extremes
		length = 1
	case 3, 5, 10, 184, 187, 188, 196, 197, 198, 199: // the spin-up time, and counts of faults
		length = 2
	case 9, 240: // hours, below milliseconds
		length = 3
	}
	var count [8]byte
	copy(count[:], raw[:length])
	return new(int64(binary.LittleEndian.Uint64(count[:])))
}
