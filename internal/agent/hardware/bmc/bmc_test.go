//go:build linux

package bmc_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	ipmi "github.com/bougou/go-ipmi/pkg/client"
	"github.com/bougou/go-ipmi/pkg/command/sensor"
	"github.com/bougou/go-ipmi/pkg/command/storage"
	"github.com/bougou/go-ipmi/pkg/types"
	"github.com/google/go-cmp/cmp"

	"muster/internal/agent/hardware/bmc"
	"muster/internal/hardware/health"
	"muster/internal/testenv/lab"
	"muster/internal/testenv/needs"
)

const simulatorConf = `name "test"
set_working_mc 0x20
startlan 1
  addr 127.0.0.1 %d
  priv_limit admin
  allowed_auths_admin md5
  guid a123456789abcdefa123456789abcdef
endlan
user 2 true "admin" "secret" admin 10 md5
`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// simulate runs ipmi_sim, and connects to it over the network. The commands are the same as over the local device.
func simulate(t *testing.T, commands ...string) *ipmi.Client {
	program := needs.Program(t, "ipmi_sim", "openipmi")
	free, err := net.ListenPacket("udp4", "127.0.0.1:0")
	must(t, err)
	port := free.LocalAddr().(*net.UDPAddr).Port
	free.Close()

	dir := t.TempDir()
	script := "mc_setbmc 0x20\nmc_add 0x20 0 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02\nsel_enable 0x20 1000 0x0a\n" +
		strings.Join(commands, "\n") + "\nmc_enable 0x20\n"
	must(t, os.WriteFile(dir+"/commands", []byte(script), 0o644))
	must(t, os.WriteFile(dir+"/lan.conf", fmt.Appendf(nil, simulatorConf, port), 0o644))
	cmd := exec.Command(program, "-n", "-p", "-c", dir+"/lan.conf", "-f", dir+"/commands", "-s", dir)
	cmd.Stdout, cmd.Stderr = t.Output(), t.Output()
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	lab.Eventually(t, "ipmi_sim listens", func() bool {
		sockets, _ := os.ReadFile("/proc/self/net/udp")
		return strings.Contains(string(sockets), fmt.Sprintf("0100007F:%04X 00000000:0000", port))
	})
	client, err := ipmi.NewClient("127.0.0.1", port, "admin", "secret")
	must(t, err)
	must(t, client.WithInterface(ipmi.InterfaceLan).Connect(t.Context()))
	t.Cleanup(func() { client.Close(context.Background()) })
	return client
}

func command(name string, data ...byte) string {
	for _, b := range data {
		name += fmt.Sprintf(" %#x", b)
	}
	return name
}

func record(fields []byte, name string) string {
	fields[2] = 0x51
	fields[len(fields)-1] = 0xc0 | byte(len(name))
	fields = append(fields, name...)
	fields[4] = byte(len(fields) - 5)
	return command("main_sdr_add 0x20", fields...)
}

func addSensor(number, kind, readingType byte) string {
	const none = "000000000000000 "
	return command("sensor_add 0x20 0", number, kind, readingType) + "\n" +
		fmt.Sprintf("sensor_set_event_support 0x20 0 %d enable scanning per-state %s", number, strings.Repeat(none, 4))
}

// thermometer has upper limits of 80 and 90 degrees.
func thermometer(number byte, name string, degrees int) string {
	return strings.Join([]string{
		record([]byte{3: 1, 5: 0x20, 7: number, 12: 1, 13: 1, 21: 1, 24: 1, 47: 0}, name),
		addSensor(number, 1, 1),
		fmt.Sprintf("sensor_set_threshold 0x20 0 %d settable 011000 0 90 80 0 0 0", number),
		fmt.Sprintf("sensor_set_value 0x20 0 %d %d 0", number, degrees),
	}, "\n")
}

func discrete(number byte, name string, kind, readingType byte, states ...int) string {
	lines := []string{record([]byte{3: 2, 5: 0x20, 7: number, 12: kind, 13: readingType, 20: 0xc0, 31: 0}, name), addSensor(number, kind, readingType)}
	for _, state := range states {
		lines = append(lines, fmt.Sprintf("sensor_set_bit 0x20 0 %d %d 1 0", number, state))
	}
	return strings.Join(lines, "\n")
}

func event(kind, number, readingType, offset byte) string {
	return command("sel_add 0x20 0x02", 0, 0, 0, 0, 0x20, 0, 4, kind, number, readingType, offset, 0xff, 0xff)
}

const (
	temperature, lid, supply, memory, bay = 0x01, 0x05, 0x08, 0x0c, 0x0d
	threshold, presence, redundancy       = 0x01, 0x08, 0x0b
	specific, deasserted                  = 0x6f, 0x80
)

// meddler answers some commands in the BMC's place, to show what ipmi_sim cannot.
type meddler struct {
	bmc.Exchanger
	refusal func(types.Request) types.CompletionCode
}

func (m meddler) Exchange(ctx context.Context, request types.Request, response types.Response) error {
	if code := m.refusal(request); code != 0 {
		return types.NewResponseError(code, "refused")
	}
	return m.Exchanger.Exchange(ctx, request, response)
}

func TestSensors(t *testing.T) {
	client := simulate(t,
		thermometer(1, "Inlet Temp", 24), thermometer(2, "CPU1 Temp", 85), thermometer(3, "CPU2 Temp", 95),
		command("main_sdr_add 0x20", 0, 0, 0x51, 0xc0, 4, 1, 2, 3, 4), // a maker's own record
		discrete(4, "Status", supply, specific, 0), discrete(5, "Status", supply, specific, 0, 3),
		discrete(6, "Bay 7", bay, presence, 0), discrete(7, "Intrusion", lid, specific, 0),
		record([]byte{3: 2, 5: 0x20, 7: 8, 12: bay, 13: specific, 31: 0}, "Not fitted"),
		record([]byte{3: 2, 5: 0x2c, 7: 9, 12: bay, 13: specific, 31: 0}, "Elsewhere"),
		record([]byte{3: 2, 5: 0x20, 7: 10, 12: bay, 13: specific, 23: 2, 31: 0}, "Drive"),
		addSensor(10, bay, specific), addSensor(11, bay, specific), "sensor_set_bit 0x20 0 11 1 1 0")
	want := []health.Sensor{
		{Name: "Inlet Temp", Reading: "24 degrees C", Status: health.OK},
		{Name: "CPU1 Temp", Reading: "85 degrees C", Status: health.Warning},
		{Name: "CPU2 Temp", Reading: "95 degrees C", Status: health.Critical},
		{Name: "Status (Power Supply #4)", Reading: "Presence detected", Status: health.OK},
		{Name: "Status (Power Supply #5)", Reading: "Presence detected, Power Supply input lost (AC/DC)", Status: health.Critical},
		{Name: "Bay 7", Reading: "Device Removed / Device Absent", Status: health.OK},
		{Name: "Intrusion", Reading: "General Chassis Intrusion", Status: health.OK},
		{Name: "Drive (Drive Slot / Bay #10)", Reading: "no state asserted", Status: health.OK},
		{Name: "Drive (Drive Slot / Bay #11)", Reading: "Drive Fault", Status: health.Critical},
	}
	// Many BMCs cannot send a whole record over the local interface, and refuse to read a part that is not fitted.
	notFitted := func(request types.Request) types.CompletionCode {
		if r, ok := request.(*sensor.GetSensorReadingRequest); ok && r.SensorNumber == 8 {
			return types.CodeRequestedDataNotPresent
		}
		return 0
	}
	smallBuffer := func(request types.Request) types.CompletionCode {
		if r, ok := request.(*storage.GetSDRRequest); ok && r.ReadBytes > 16 {
			return types.CodeCannotReturnRequestedDataBytes
		}
		return notFitted(request)
	}
	for name, refusal := range map[string]func(types.Request) types.CompletionCode{"whole": notFitted, "in pieces": smallBuffer} {
		connection := meddler{Exchanger: client, refusal: refusal}
		sensors, err := bmc.ListSensors(t.Context(), connection)
		must(t, err)
		got, gaps, err := bmc.ReadSensors(t.Context(), connection, sensors)
		must(t, err)
		if diff := cmp.Diff(want, got); diff != "" || len(gaps) != 1 || gaps[0].Part != "other controllers" {
			t.Errorf("%s: gaps %v, %s", name, gaps, diff)
		}
	}

	sensors, err := bmc.ListSensors(t.Context(), client)
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	failing := meddler{Exchanger: client, refusal: func(request types.Request) types.CompletionCode {
		if request.(*sensor.GetSensorReadingRequest).SensorNumber == 3 {
			cancel()
		}
		return map[uint8]types.CompletionCode{2: 0xc3}[request.(*sensor.GetSensorReadingRequest).SensorNumber]
	}}
	got, gaps, err := bmc.ReadSensors(ctx, failing, sensors)
	if err == nil || len(got) != 1 || len(gaps) != 1 || gaps[0].Part != "CPU1 Temp" {
		t.Errorf("with a sensor that times out, and then no time left: %v, %v, %v", got, gaps, err)
	}

	identity, err := bmc.Identify(t.Context(), client)
	if err != nil || identity.Firmware != "9.08" {
		t.Errorf("%+v, %v", identity, err)
	}
}

func TestEventLog(t *testing.T) {
	client := simulate(t, thermometer(1, "CPU1 Temp", 40),
		event(temperature, 1, threshold, 9), event(lid, 7, specific, 0), event(memory, 0x30, specific, 1),
		event(temperature, 1, threshold|deasserted, 9), event(temperature, 1, threshold, 7),
		event(supply, 9, redundancy, 1), event(supply, 9, redundancy, 0),
		command("sel_add 0x20 0xe0", make([]byte, 13)...))
	sensors, err := bmc.ListSensors(t.Context(), client)
	must(t, err)
	got, err := bmc.ReadEventLog(t.Context(), client, sensors)
	must(t, err)
	want := &health.EventLog{Entries: 8, Events: []health.Event{
		{ID: 1, Sensor: "CPU1 Temp", Text: "Upper Critical - going high", Severity: health.Critical, Cleared: true},
		{ID: 3, Sensor: "Memory #48", Text: "Uncorrectable ECC / other uncorrectable memory error", Severity: health.Critical},
		{ID: 5, Sensor: "CPU1 Temp", Text: "Upper Non-critical - going high", Severity: health.Warning},
		{ID: 6, Sensor: "Power Supply #9", Text: "Redundancy Lost", Severity: health.Warning, Cleared: true},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}

	broken := meddler{Exchanger: client, refusal: func(request types.Request) types.CompletionCode {
		if r, ok := request.(*storage.GetSELEntryRequest); ok && r.RecordID == 4 {
			return 0xc3
		}
		return 0
	}}
	if got, err := bmc.ReadEventLog(t.Context(), broken, sensors); err == nil {
		t.Errorf("half a log was taken for the whole: %+v", got)
	}
}

func TestOnlyTheEndOfALongLogIsRead(t *testing.T) {
	client := simulate(t, strings.Repeat(event(memory, 1, specific, 0)+"\n", 900))
	commands := 0
	counting := meddler{Exchanger: client, refusal: func(types.Request) types.CompletionCode {
		commands++
		return 0
	}}
	got, err := bmc.ReadEventLog(t.Context(), counting, nil)
	must(t, err)
	if got.Entries != 900 || len(got.Events) != 100 || got.Events[99].ID != 900 || commands > 520 {
		t.Errorf("%d of %d entries, by %d commands", len(got.Events), got.Entries, commands)
	}
}

func TestABMCWithNothingToTell(t *testing.T) {
	client := simulate(t)
	sensors, err := bmc.ListSensors(t.Context(), client)
	must(t, err)
	log, err := bmc.ReadEventLog(t.Context(), client, sensors)
	must(t, err)
	if len(sensors) > 0 || log.Entries != 0 {
		t.Errorf("%v and %+v", sensors, log)
	}
}
