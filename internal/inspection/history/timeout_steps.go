package history

import (
	"slices"

	"muster/internal/run"
)

// bootStep is a step of a boot, and what it means if it is the last.
type bootStep struct {
	step    string
	stopped string
	// causes are the steps of warnings that would explain it. Without one, guess does.
	causes []string
	guess  string
}

var unsignedLoader = bootStep{
	step: run.StepUnsignedLoader, stopped: "fetched iPXE, never started it",
	guess: "Secure Boot has probably refused it, as it is not signed. Serve the signed loader with netboot.uefi_loader=grub, or turn Secure Boot off",
}

// bootSteps has the latest first. No machine takes them all.
var bootSteps = []bootStep{
	{
		step: run.StepFetchMedia, stopped: "its BMC read the ISO, never reported",
		guess: "check on the console that it booted the virtual CD, and then the ramdisk's address and its route to the callback URL",
	},
	{
		step: run.StepInsertMedia, stopped: "its BMC took the ISO, never read it",
		guess: "check that the BMC can reach boot.media_url, and that the machine booted the virtual CD",
	},
	{
		step: run.StepRamdisk, stopped: "fetched the ramdisk, never reported",
		guess: "check the console, the ramdisk's NIC drivers and its route to the callback URL",
	},
	{
		step: run.StepKernel, stopped: "fetched the kernel, never the ramdisk", causes: []string{run.StepTFTPFailed},
		guess: "check the console and the machine's memory. Secure Boot refuses a kernel that is not the distribution's signed one",
	},
	{
		step: run.StepBootScript, stopped: "fetched the boot script, never the kernel", causes: []string{run.StepTFTPFailed},
		guess: "check the console and the URLs in the script",
	},
	{
		step: run.StepBootImage, stopped: "fetched the boot image, never reported",
		guess: "check the console: the firmware may be unable to start an ISO, or Secure Boot may not trust Microsoft's third-party UEFI CA",
	},
	{
		step: run.StepIPXE, stopped: "started iPXE, never fetched the boot script", causes: []string{run.StepOtherDHCP},
		guess: "check that this host's firewall lets in netboot.http_port",
	},
	unsignedLoader,
	{
		step: run.StepBootLoader, stopped: "fetched the boot loader, never its script",
		guess: "check the console. Shim refuses a GRUB that is unsigned or revoked, and behind a proxy GRUB needs the site's DHCP server to name this host as next-server",
	},
	{
		step: run.StepShim, stopped: "fetched shim, never GRUB", causes: []string{run.StepTFTPFailed},
		guess: "Secure Boot has probably refused shim. Let the firmware trust Microsoft's third-party UEFI CA, or build the boot files again with a newer shim",
	},
	{
		step: run.StepDHCPLease, stopped: "took an address, never fetched the boot loader",
		causes: []string{run.StepNoLoader, run.StepTFTPFailed, run.StepDHCPDeclined},
		guess:  "check that this host's firewall lets in TFTP and netboot.http_port, and that the machine booted from the network and not from its disk",
	},
	{
		step: run.StepProxyOffer, stopped: "was told what to boot, never took an address", causes: []string{run.StepDHCPUnsent},
		guess: "check that the site's DHCP server answers it. Some firmware cannot boot through a proxy",
	},
	{
		step: run.StepDHCPOffer, stopped: "was offered an address, never took it", causes: []string{run.StepOtherDHCP, run.StepDHCPUnsent},
		guess: "the offer may not have arrived: check the switch's DHCP snooping, and this host's route to the relay",
	},
	{
		step: run.StepDHCPRequest, stopped: "sent a DHCP request, got no offer", causes: []string{run.StepNoAddress, run.StepNoLoader},
		guess: "check the log of muster netboot",
	},
}

// lastBootStep names the last step that the machine took, and the likely reason that it was the last.
func lastBootStep(events []run.Event) (text string, began bool) {
	took := func(step string) bool {
		return slices.ContainsFunc(events, func(e run.Event) bool { return e.Step == step })
	}
	for _, boot := range bootSteps {
		if !took(boot.step) {
			continue
		}
		if i := slices.IndexFunc(events, func(e run.Event) bool { return slices.Contains(boot.causes, e.Step) }); i >= 0 {
			return boot.stopped + ": " + events[i].Message, true
		}
		text = boot.stopped + "; " + boot.guess
		// Firmware goes on to HTTP boot when it has refused the loader that it got by PXE.
		if boot.step == run.StepBootImage && took(unsignedLoader.step) && !took(run.StepIPXE) {
			text += ". Before that it " + unsignedLoader.stopped + "; " + unsignedLoader.guess
		}
		return text, true
	}
	return "", false
}
