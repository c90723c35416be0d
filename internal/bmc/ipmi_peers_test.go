//go:build linux

package bmc_test

import (
	"bytes"
	"encoding/hex"
	"net"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	refbmc "github.com/bougou/go-ipmi/pkg/bmc"
	"github.com/bougou/go-ipmi/pkg/hal/mock"
	refserver "github.com/bougou/go-ipmi/pkg/server"
	"github.com/bougou/go-ipmi/pkg/transport/udp"
	"github.com/bougou/go-ipmi/pkg/types"

	"muster/internal/bmc/protocol"
	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/testenv/lab"
	"muster/internal/testenv/needs"
)

func listenUDP(t *testing.T) (socket *net.UDPConn, port string) {
	t.Helper()
	socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	t.Cleanup(func() { socket.Close() })
	return socket, strconv.Itoa(socket.LocalAddr().(*net.UDPAddr).Port)
}

// startReferenceBMC runs go-ipmi's BMC, which has what ipmi_sim lacks: SHA-256, and a user's limit in version 2.0.
func startReferenceBMC(t *testing.T, limit refbmc.PrivilegeLevel, options ...refbmc.Option) node.Node {
	t.Helper()
	controller := refbmc.New(refbmc.DeviceInfo{IPMIVersion: 0x20}, [16]byte{1}, mock.New(), options...)
	user, err := controller.Users.Add(2, "admin")
	must(t, err)
	user.SetPassword([]byte("reference-secret"))
	user.Enabled = true
	user.ChannelAccess[1] = refbmc.UserChannelAccess{MaxPrivilege: limit, Enabled: true}
	socket, port := listenUDP(t)
	go func() { _ = refserver.NewServer(controller, udp.Wrap(socket)).Serve(t.Context()) }()
	return node.Node{Driver: "ipmi", DriverInfo: jsondoc.Object{
		"ipmi_address": "127.0.0.1", "ipmi_port": port, "ipmi_username": "admin", "ipmi_password": "reference-secret",
	}}
}

// switchOnAndOff is for the reference BMC, which ignores a soft power-off.
func switchOnAndOff(t *testing.T, n node.Node) {
	t.Helper()
	conn, err := connect(t, patient, n)
	must(t, err)
	defer conn.Close()
	must(t, conn.EnsurePower(t.Context(), node.PowerOn))
	must(t, conn.EnsurePower(t.Context(), node.PowerOff))
}

// relay stands between a client and a BMC, and keeps what the client sent.
type relay struct {
	node node.Node // to reach the BMC through the relay

	mu   sync.Mutex
	sent [][]byte
}

// startRelay passes on each datagram as edit returns it, or drops it if that is nil. It serves one client.
func startRelay(t *testing.T, n node.Node, edit func(datagram []byte, isReply bool) []byte) *relay {
	t.Helper()
	socket, port := listenUDP(t)
	bmcAddress, err := net.ResolveUDPAddr("udp", "127.0.0.1:"+protocol.NewDriverInfo(n).Text("ipmi_port"))
	must(t, err)
	r := &relay{node: with(n, jsondoc.Object{"ipmi_port": port})}
	go func() {
		var client *net.UDPAddr
		for {
			datagram := make([]byte, 1024)
			size, from, err := socket.ReadFromUDP(datagram)
			if err != nil {
				return
			}
			datagram = datagram[:size]
			isReply := from.Port == bmcAddress.Port
			to := client
			if !isReply {
				client, to = from, bmcAddress
				r.mu.Lock()
				r.sent = append(r.sent, datagram)
				r.mu.Unlock()
			}
			if edit != nil {
				datagram = edit(datagram, isReply)
			}
			if datagram != nil {
				_, _ = socket.WriteToUDP(datagram, to)
			}
		}
	}()
	return r
}

// payloadAt is where the payload of an IPMI 2.0 datagram begins.
const payloadAt = 16

func hasPayload(datagram []byte, kind types.PayloadType) bool {
	return len(datagram) > payloadAt && datagram[4] == 0x06 && datagram[5]&0x3f == byte(kind)
}

// payloads returns those of one kind that the client has sent.
func (r *relay) payloads(kind types.PayloadType) (payloads [][]byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, datagram := range r.sent {
		if hasPayload(datagram, kind) {
			payloads = append(payloads, slices.Clone(datagram[payloadAt:]))
		}
	}
	return payloads
}

// authenticationAt is where an Open Session request names its authentication algorithm.
const authenticationAt = 12

func TestIPMIPrefersSuite17(t *testing.T) {
	r := startRelay(t, startReferenceBMC(t, refbmc.PrivilegeLevelAdministrator), nil)
	switchOnAndOff(t, r.node)
	opens := r.payloads(types.PayloadTypeRmcpOpenSessionRequest)
	if len(opens) != 1 || types.AuthAlg(opens[0][authenticationAt]) != types.AuthAlg_HMAC_SHA256 {
		t.Errorf("sessions were opened with % x", opens)
	}
}

func TestIPMIWithSHAAndAKgKey(t *testing.T) {
	key := []byte("kg\x00secret")
	suites := []types.CipherSuiteID{3, 15, 16, 17}
	n := startReferenceBMC(t, refbmc.PrivilegeLevelOperator, refbmc.WithKG(key), refbmc.WithCipherSuites(suites))
	n = with(n, jsondoc.Object{"ipmi_hex_kg_key": "0x" + hex.EncodeToString(key)})
	for _, suite := range suites {
		switchOnAndOff(t, with(n, jsondoc.Object{"ipmi_priv_level": "OPERATOR", "ipmi_cipher_suite": jsondoc.Int(int(suite))}))
	}
	wantFault(t, readPower(t, patient, with(n, jsondoc.Object{"ipmi_cipher_suite": "17"})), fault.Unauthorized, "refused the privilege level")
	wantFault(t, readPower(t, patient, n), fault.Unauthorized, "refused the privilege level")
}

func TestIPMITriesAWrongPasswordOnlyOnce(t *testing.T) {
	r := startRelay(t, startReferenceBMC(t, refbmc.PrivilegeLevelAdministrator), nil)
	wantFault(t, readPower(t, patient, with(r.node, jsondoc.Object{"ipmi_password": "wrong-secret"})), fault.Unauthorized, "password")
	if logins := len(r.payloads(types.PayloadTypeRAKPMessage1)); logins != 1 {
		t.Errorf("%d logins", logins)
	}
}

var brisk = config.BMC{Timeout: 2 * time.Second, PowerTimeout: time.Minute}

func TestIPMIFallsBackFromASuiteThatIsNotAnswered(t *testing.T) {
	r := startRelay(t, lab.StartBMC(t, 1).Node, func(datagram []byte, _ bool) []byte {
		isOpen := hasPayload(datagram, types.PayloadTypeRmcpOpenSessionRequest)
		if isOpen && types.AuthAlg(datagram[payloadAt+authenticationAt]) == types.AuthAlg_HMAC_SHA256 {
			return nil
		}
		return datagram
	})
	must(t, readPower(t, brisk, r.node))
}

func TestIPMISendsAgainAfterADamagedReply(t *testing.T) {
	replies := 0
	r := startRelay(t, lab.StartBMC(t, 1).Node, func(datagram []byte, isReply bool) []byte {
		if !isReply || !hasPayload(datagram, types.PayloadTypeIPMI) {
			return datagram
		}
		replies++
		if replies == 2 { // the power state: off becomes on
			const stateAt = 7
			datagram[payloadAt+stateAt] |= 1
		}
		return datagram
	})
	conn, err := connect(t, brisk, with(r.node, jsondoc.Object{"ipmi_cipher_suite": "2"}))
	must(t, err)
	if power, err := conn.Power(t.Context()); power != node.PowerOff {
		t.Errorf("got %q, %v", power, err)
	}
}

// ipmi_sim bridges only once, so this compares what is sent.
func TestIPMIDualBridgingSendsWhatIpmitoolSends(t *testing.T) {
	ipmitool := needs.Program(t, "ipmitool", "ipmitool")
	n := with(lab.StartBMC(t, 1).Node, jsondoc.Object{
		"ipmi_cipher_suite": "1", "ipmi_bridging": "dual", "ipmi_local_address": "0x22",
		"ipmi_transit_channel": "0", "ipmi_transit_address": "0x82", "ipmi_target_channel": "7", "ipmi_target_address": "0x72",
	})
	ours := startRelay(t, n, nil)
	wantFault(t, readPower(t, patient, ours.node), fault.Unavailable, "could not pass on")
	theirs := startRelay(t, n, nil)
	port := protocol.NewDriverInfo(theirs.node).Text("ipmi_port")
	output, _ := exec.Command(ipmitool, "-I", "lanplus", "-H", "127.0.0.1", "-p", port, "-U", "admin", "-P", "lab-secret", "-C", "1",
		"-m", "0x22", "-B", "0", "-T", "0x82", "-b", "7", "-t", "0x72", "power", "status").CombinedOutput() // It fails as we do.

	got := lastBridged(ours)
	want := lastBridged(theirs)
	if got == nil || !bytes.Equal(got, want) {
		t.Errorf("we sent % x, and ipmitool % x: %s", got, want, output)
	}
}

// lastBridged returns the last request through two bridges, without its sequence numbers, which are the sender's choice.
// The checksums that cover them become sums, which are zero if they were right.
func lastBridged(r *relay) (last []byte) {
	const size, layerBytes, sequenceAt = 23, 7, 4
	for _, message := range r.payloads(types.PayloadTypeIPMI) {
		if len(message) != size {
			continue
		}
		last = slices.Clone(message)
		for layer := range 3 {
			start, end := layer*layerBytes, size-layer
			last[start+sequenceAt] = 0
			last[end-1] = 0
			for _, b := range message[start+3 : end] {
				last[end-1] += b
			}
		}
	}
	return last
}
