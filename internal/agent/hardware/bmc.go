//go:build linux

package hardware

import (
	"context"
	"time"

	ipmi "github.com/bougou/go-ipmi/pkg/client"
	"github.com/bougou/go-ipmi/pkg/types"

	"muster/internal/hardware/inventory"
)

// addBMC asks the BMC for its address through the kernel's IPMI device, if there is one.
func addBMC(ctx context.Context, found *inventory.Inventory) error {
	const lastChannel = 11
	if !tree("/dev").has("ipmi0") {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	client, err := ipmi.NewOpenClient()
	if err != nil {
		return err
	}
	if err := client.Connect(ctx); err != nil {
		return err
	}
	defer client.Close(ctx)

	// Vendors differ in which channel is the LAN; the others answer with an error.
	for channel := uint8(1); channel <= lastChannel && ctx.Err() == nil; channel++ {
		var ip types.LanConfigParam_IP
		if err := client.GetLanConfigParamFor(ctx, channel, &ip); err != nil {
			continue
		}
		if !ip.IP.IsGlobalUnicast() {
			continue // The channel has no address of its own.
		}
		found.BMCAddress = ip.IP.String()
		var mac types.LanConfigParam_MAC
		if client.GetLanConfigParamFor(ctx, channel, &mac) == nil {
			found.BMCMAC = mac.MAC.String()
		}
		return nil
	}
	return ctx.Err()
}
