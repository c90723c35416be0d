// Package bmc reads a machine's own BMC over IPMI: its address and version, its sensors and its event log. It changes nothing there.
package bmc

import (
	"context"
	"fmt"

	ipmi "github.com/bougou/go-ipmi/pkg/client"
	"github.com/bougou/go-ipmi/pkg/types"
)

// Identity is how a BMC is reached, and what it runs. What it did not tell is empty.
type Identity struct {
	Address  string
	MAC      string
	Firmware string
}

// Identify asks the BMC about itself.
func Identify(ctx context.Context, client *ipmi.Client) (Identity, error) {
	const lastChannel = 11
	var found Identity
	device, err := client.GetDeviceID(ctx)
	if err != nil {
		return found, fmt.Errorf("the BMC does not answer: %w", err)
	}
	found.Firmware = fmt.Sprintf("%d.%02d", device.MajorFirmwareRevision, device.MinorFirmwareRevision)

	// Vendors differ in which channel is the LAN; the others answer with an error.
	for channel := uint8(1); channel <= lastChannel && ctx.Err() == nil; channel++ {
		var ip types.LanConfigParam_IP
		if err := client.GetLanConfigParamFor(ctx, channel, &ip); err != nil {
			continue
		}
		if !ip.IP.IsGlobalUnicast() {
			continue // The channel has no address of its own.
		}
		found.Address = ip.IP.String()
		var mac types.LanConfigParam_MAC
		if client.GetLanConfigParamFor(ctx, channel, &mac) == nil {
			found.MAC = mac.MAC.String()
		}
		return found, nil
	}
	return found, context.Cause(ctx)
}

// Exchanger sends one IPMI command.
type Exchanger interface {
	Exchange(ctx context.Context, request types.Request, response types.Response) error
}

// exchange heeds the context, which the client of the local device does not.
func exchange(ctx context.Context, client Exchanger, request types.Request, response types.Response) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return client.Exchange(ctx, request, response)
}

// The record IDs that stand for the two ends of the BMC's lists.
const (
	firstRecord = 0x0000
	lastRecord  = 0xffff
)

// wholeRecord is the length that asks for all of a record.
const wholeRecord = 0xff
