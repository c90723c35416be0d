//go:build linux

package lab

import (
	"os"
	"strings"
)

// UseIPXEROM gives a UEFI machine's NIC the iPXE ROM that QEMU has by default, in place of the firmware's own PXE.
func (s *Server) UseIPXEROM() {
	s.write("machine", strings.Replace(s.machineScript(), ",romfile=", "", 1))
}

// ChainTo has a BIOS machine start the program at a URL, whatever DHCP names. It stands in for
// a ROM that has only TFTP, as all of QEMU's are iPXE.
func (s *Server) ChainTo(url string) {
	s.write("chain.ipxe", "#!ipxe\ndhcp && chain "+url+"\n")
	s.write("machine", strings.Replace(s.machineScript(), "$network", "", 1)+" -kernel /usr/lib/ipxe/ipxe.lkrn -initrd chain.ipxe")
}

func (s *Server) machineScript() string {
	text, err := os.ReadFile(s.dir + "/machine")
	must(s.t, err)
	return string(text)
}
