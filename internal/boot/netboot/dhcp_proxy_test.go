package netboot

import (
	"fmt"
	"testing"

	"github.com/insomniacslk/dhcp/dhcpv4"
)

func TestAProxyNamesAFileAndNoAddress(t *testing.T) {
	h := newHostOn(t, &memoryStore{}, "netboot.mode=proxy")
	describe := func(replies []sentReply) string {
		if len(replies) == 0 {
			return "silence"
		}
		r := replies[0]
		return fmt.Sprintf("%s to %s: %s from %s, option 43 %v", r.summary(), r.to, r.ClassIdentifier(), r.ServerIPAddr, r.Options.Has(dhcpv4.OptionVendorSpecificInformation))
	}
	for name, c := range map[string]struct {
		port   int
		packet []byte
		want   string
	}{
		"BIOS":       {67, message(t, discover, macA, booting(pxeClass, 0)), "OFFER 0.0.0.0 to 255.255.255.255:68: PXEClient from 192.0.2.1, option 43 true"},
		"UEFI":       {67, message(t, discover, macA, booting(pxeClass, 7)), "OFFER 0.0.0.0 to 255.255.255.255:68: PXEClient from 192.0.2.1, option 43 false"},
		"UEFI again": {4011, message(t, requestMessage, macA, booting(pxeClass, 7)), "ACK 0.0.0.0 to 192.0.2.77:4011: PXEClient from 192.0.2.1, option 43 false"},
		"relayed HTTP boot": {
			67, message(t, discover, macA, booting(httpClass, 16), through("198.51.100.1")),
			"OFFER 0.0.0.0 to 198.51.100.1:67: HTTPClient from 192.0.2.1, option 43 false",
		},
		"the ramdisk":                   {67, message(t, discover, macA), "silence"},
		"a request to the other server": {67, message(t, requestMessage, macA, booting(pxeClass, 7), wanting("192.0.2.77")), "silence"},
	} {
		expect(t, name, describe(h.deliver(c.port, c.packet)), c.want)
	}
	expectText(t, h.steps(), "proxy-offer: offered x86_64/", "took 192.0.2.77 from the site's DHCP server")
}
