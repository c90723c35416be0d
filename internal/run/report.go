package run

import "time"

// MaxReport is the size of the largest report, in bytes.
const MaxReport = 16 << 20

// Report is what a ramdisk sent, or what was read from a BMC and put in that shape.
type Report struct {
	Digest string // of the whole request, by which a ramdisk's repeat is recognised
	Body   []byte // as received, without the logs
	Logs   []byte // a tar.gz, or nil
}

// Refusal is a report that no run took. Only the operator sees it.
type Refusal struct {
	At           time.Time `json:"at"`
	Reason       string    `json:"reason"`
	From         string    `json:"from"` // the caller's address
	MACs         []string  `json:"macs"`
	BMCAddresses []string  `json:"bmc_addresses"`
	Serial       string    `json:"serial"`
	Nodes        []string  `json:"nodes"` // the UUIDs of those it came close to
}
