package run

// The timeline steps that muster netboot adds, in the order in which a machine reaches them. StepBootScript follows.
const (
	StepDHCPRequest = "dhcp-request"
	StepDHCPOffer   = "dhcp-offer"
	StepProxyOffer  = "proxy-offer" // what to boot, without an address
	StepDHCPLease   = "dhcp-lease"
	// StepShim is the signed program that UEFI firmware starts first, and that fetches GRUB.
	StepShim       = "shim"
	StepBootLoader = "boot-loader"
	// StepUnsignedLoader is a boot loader for UEFI that Secure Boot would refuse.
	StepUnsignedLoader = "unsigned-loader"
	// StepIPXE says that iPXE runs, whether from the NIC's ROM or from us.
	StepIPXE = "ipxe"
	// StepBootImage is an ISO that holds the boot loader, the kernel and the ramdisk.
	StepBootImage = "boot-image"
)

// The timeline steps for what keeps a machine from booting. Their messages say what to do about it.
const (
	StepNoAddress    = "no-address"
	StepNoLoader     = "no-loader"
	StepOtherDHCP    = "other-dhcp"
	StepDHCPDeclined = "dhcp-declined"
	StepDHCPUnsent   = "dhcp-unsent"
	StepTFTPFailed   = "tftp-failed"
)

// UnansweredRequest is a request to boot from a MAC that no node has as a port.
type UnansweredRequest struct {
	MAC     string `db:"mac"`
	Relay   string `db:"relay"` // describes the relay and the switch port; empty on our own subnet
	HeardAt Time   `db:"heard_at"`
}
