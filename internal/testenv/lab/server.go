//go:build linux

package lab

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/testenv/needs"
)

//go:embed chassis.sh
var chassisScript string

//go:embed lanconfig.sh
var lanScript string

// ipmiSimConf takes the directory, the IPMI port, the port that QEMU's BMC device connects to,
// and more lines for the LAN.
const ipmiSimConf = `name "lab"
set_working_mc 0x20
startlan 1
  addr :: %[2]d
  priv_limit admin
  allowed_auths_admin md5
  allowed_auths_operator md5
  allowed_auths_user md5
  guid a123456789abcdefa123456789abcdef
  lan_config_program "%[1]s/lanconfig %[1]s"
  %[4]s
endlan
chassis_control "%[1]s/chassis %[1]s"
serial 15 127.0.0.1 %[3]d codec VM
user 2 true "admin" "lab-secret" admin 10 md5
user 3 true "viewer" "lab-secret" user 10 md5
user 4 true "operator" "lab-secret" operator 10 md5
set_working_mc 0x82
chassis_control "%[1]s/chassis %[1]s/blade"
`

const ipmiSimCommands = `mc_setbmc 0x20
mc_add 0x20 0 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02
mc_enable 0x20
mc_add 0x82 1 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02
mc_enable 0x82
`

// Server is an ipmi_sim BMC and the machine that it powers.
type Server struct {
	Node node.Node // to enrol
	// What the machine is made of.
	MAC        string
	Serial     string
	DiskSerial string
	BMCAddress string

	t         testing.TB
	dir       string
	simulator *exec.Cmd
	images    map[string][sha256.Size]byte // the digest that each disk image began with, by its path
}

// StartBMC starts a BMC with nothing but a power switch behind it. Each needs another number, from 1 to 9.
// lanLines go into its configuration. A blade with a switch of its own is on channel 0, at the address 0x82.
func StartBMC(t testing.TB, number int, lanLines ...string) *Server {
	t.Helper()
	needIsolation(t)
	program := needs.Program(t, "ipmi_sim", "openipmi")
	port := 6230 + number
	s := &Server{
		Node: node.Node{Name: fmt.Sprintf("vm-%d", number), Driver: "ipmi", DriverInfo: jsondoc.Object{
			"ipmi_address":  "127.0.0.1",
			"ipmi_port":     jsondoc.Int(port),
			"ipmi_username": "admin",
			"ipmi_password": "lab-secret",
		}},
		MAC:        fmt.Sprintf("52:54:00:00:01:%02x", number),
		Serial:     fmt.Sprintf("VM%d", number),
		DiskSerial: fmt.Sprintf("DISK%d", number),
		BMCAddress: fmt.Sprintf("203.0.113.%d", number),
		t:          t,
		dir:        t.TempDir(),
	}
	must(t, os.Mkdir(s.dir+"/blade", 0o755))
	for name, content := range map[string]string{
		"lan.conf":      fmt.Sprintf(ipmiSimConf, s.dir, port, serialPort(number), strings.Join(lanLines, "\n")),
		"blade/machine": "exec sleep 600",
		"commands":      ipmiSimCommands,
		"chassis":       chassisScript,
		"lanconfig":     lanScript,
		"bmc-address":   s.BMCAddress,
		"machine":       "exec sleep 600",
	} {
		s.write(name, content)
	}
	s.simulator = exec.Command(program, "-n", "-c", s.dir+"/lan.conf", "-f", s.dir+"/commands", "-s", s.dir)
	start(t, s.simulator, s.dir+"/ipmi_sim.log")
	t.Cleanup(func() {
		s.chassis("set power 0") // The machine would outlive its BMC.
		s.chassisIn(s.dir+"/blade", "set power 0")
		showOnFailure(t, s.dir+"/machine.log")
	})
	Eventually(t, "ipmi_sim listens", func() bool {
		sockets, _ := os.ReadFile("/proc/self/net/udp6")
		return strings.Contains(string(sockets), fmt.Sprintf(":%04X ", port))
	})
	return s
}

func serialPort(number int) int { return 9000 + number }

func (s *Server) write(name, content string) {
	must(s.t, os.WriteFile(s.dir+"/"+name, []byte(content), 0o755))
}

func (s *Server) chassis(request string) string { return s.chassisIn(s.dir, request) }

func (s *Server) chassisIn(dir, request string) string {
	output, err := exec.Command("sh", append([]string{s.dir + "/chassis", dir}, strings.Fields(request)...)...).Output()
	must(s.t, err)
	return string(output)
}

// IsOn asks the machine, and not its BMC.
func (s *Server) IsOn() bool { return s.chassis("get power") == "power:1\n" }

// Resets counts the hard resets that the BMC was asked for. They do not restart the machine.
func (s *Server) Resets() int {
	log, _ := os.ReadFile(s.dir + "/resets") // There is no file before the first.
	return strings.Count(string(log), "\n")
}

// BladeIsOn is IsOn for the blade behind the BMC.
func (s *Server) BladeIsOn() bool { return s.chassisIn(s.dir+"/blade", "get power") == "power:1\n" }

// BootFromNetwork does what a person at the machine would, without the BMC.
func (s *Server) BootFromNetwork() {
	s.chassis("set boot pxe")
	s.chassis("set power 1")
}

// Silence freezes the BMC.
func (s *Server) Silence() { must(s.t, s.simulator.Process.Signal(syscall.SIGSTOP)) }

// Hang stops the machine dead, and leaves its power on.
func (s *Server) Hang() {
	text, err := os.ReadFile(s.dir + "/pid")
	must(s.t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	must(s.t, err)
	must(s.t, syscall.Kill(pid, syscall.SIGSTOP))
}

// Firmware is what a virtual machine starts with.
type Firmware int

// The kinds of firmware.
const (
	BIOS Firmware = iota // with iPXE in the NIC's ROM, a virtio NIC and a SATA disk
	UEFI                 // which fetches iPXE by TFTP, with a virtio NIC and an NVMe disk
)

// StartVM starts a BMC with a QEMU machine behind it, powered off and plugged into the network.
func (n *Network) StartVM(number int, firmware Firmware) *Server {
	n.t.Helper()
	return n.StartVMWith(number, firmware, Parts{})
}

// StartVMWith is StartVM for a machine with more or faulty parts.
func (n *Network) StartVMWith(number int, firmware Firmware, parts Parts) *Server {
	n.t.Helper()
	return n.StartMachine(number, Machine{Firmware: firmware, Parts: parts})
}

// Machine is a kind of virtual machine. SecureBoot, HTTPBoot, ARM64 and CD each need UEFI.
type Machine struct {
	Firmware   Firmware
	SecureBoot bool // on, with Microsoft's keys
	HTTPBoot   bool // in place of PXE
	ARM64      bool // with 1 GiB of memory, the console ttyAMA0, and no way to reach its BMC from inside
	CD         bool // has a drive for BootFromCD
	Parts      Parts
}

// StartMachine is StartVM for any kind of machine.
func (n *Network) StartMachine(number int, m Machine) *Server {
	t := n.t
	t.Helper()
	qemu := m.qemu(t)
	tap := fmt.Sprintf("tap%d", number)
	n.self.Run("ip tuntap add %s mode tap", tap)
	t.Cleanup(func() { n.self.Run("ip link delete %s", tap) })
	n.self.Run("ip link set %s master switch up", tap)

	s := StartBMC(t, number)
	disk := "ide-hd,bus=ide.0"
	var nic string // more options for the NIC
	if m.Firmware == UEFI {
		disk = "nvme"
		nic = ",romfile="
	}
	if m.Parts.HalfDuplex {
		nic += ",speed=100,duplex=half"
	}
	command := []string{
		`case $(cat boot 2>/dev/null) in pxe) network=,bootindex=1;; cdrom) cd=,bootindex=1;; *) disk=,bootindex=1;; esac;`,
		`[ -s cd ] && image=,file=$(cat cd);`,
		"exec", qemu, "-accel tcg -nodefaults -display none -serial stdio -boot strict=on",
		"-smbios type=1,manufacturer=Lab,product=VM,serial=" + s.Serial,
		"-netdev tap,id=nic,script=no,downscript=no,ifname=" + tap,
		"-device virtio-net-pci,netdev=nic,mac=" + s.MAC + nic + "$network",
		"-blockdev null-co,node-name=disk,size=21474836480,read-zeroes=on",
		"-device " + disk + ",drive=disk,serial=" + s.DiskSerial + "$disk",
		s.addParts(m.Parts),
	}
	if m.CD {
		command = append(command, "-drive if=none,id=cd,media=cdrom,readonly=on$image -device virtio-scsi-pci -device scsi-cd,drive=cd$cd")
	}
	if !m.ARM64 {
		command = append(command,
			fmt.Sprintf("-chardev socket,id=bmc,host=127.0.0.1,port=%d,reconnect=1", serialPort(number)),
			"-device ipmi-bmc-extern,id=bmc,chardev=bmc -device isa-ipmi-kcs,bmc=bmc")
	}
	s.write("machine", strings.Join(command, " "))
	return s
}

// qemu returns the program, with the options for the board and its firmware.
func (m Machine) qemu(t testing.TB) string {
	t.Helper()
	if m.Firmware != UEFI && (m.SecureBoot || m.HTTPBoot || m.ARM64 || m.CD) {
		t.Fatalf("%+v needs the firmware UEFI", m)
	}
	var command, code, firmwarePackage string
	if m.ARM64 {
		command = needs.Program(t, "qemu-system-aarch64", "qemu-system-arm") + " -M virt -cpu cortex-a57 -m 1024"
		code, firmwarePackage = "/usr/share/AAVMF/AAVMF_CODE.fd", "qemu-efi-aarch64"
	} else {
		command = needs.Program(t, "qemu-system-x86_64", "qemu-system-x86") + " -M q35 -m 512"
		code, firmwarePackage = "/usr/share/OVMF/OVMF_CODE_4M.fd", "ovmf"
	}
	for file, debianPackage := range map[string]string{code: firmwarePackage, "/usr/lib/ipxe/snponly.efi": "ipxe", "/usr/lib/ipxe/qemu": "ipxe-qemu"} {
		if _, err := os.Stat(file); err != nil {
			needs.Missing(t, "%s, from the package %s (make deps-boot)", file, debianPackage)
		}
	}
	if m.Firmware == BIOS {
		return command
	}
	if m.SecureBoot {
		code = strings.TrimSuffix(code, ".fd") + ".ms.fd"
	}
	if m.SecureBoot && !m.ARM64 {
		command += " -M smm=on -global driver=cfi.pflash01,property=secure,value=on"
	}
	if m.HTTPBoot {
		command += " -fw_cfg name=opt/org.tianocore/IPv4PXESupport,string=n -fw_cfg name=opt/org.tianocore/IPv6PXESupport,string=n"
	}
	return command + " -drive if=pflash,format=raw,readonly=on,file=" + code +
		" -drive if=pflash,format=raw,snapshot=on,file=" + strings.Replace(code, "CODE", "VARS", 1)
}

// BootFromCD starts a machine that has a drive. The image is a path, or an http URL, which QEMU reads by ranges.
func (s *Server) BootFromCD(image string) {
	s.write("cd", image)
	s.chassis("set boot cdrom")
	s.chassis("set power 1")
}

// PowerOff does what a person at the machine would, without the BMC.
func (s *Server) PowerOff() { s.chassis("set power 0") }

// Console is what the machine has written to its serial port.
func (s *Server) Console() string {
	text, _ := os.ReadFile(s.dir + "/machine.log") // There is none before the first power-on.
	return string(text)
}
