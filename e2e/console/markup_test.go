package console_test

import (
	"encoding/hex"
	"net/http"
	"net/url"
	"reflect"
	"strings"

	"muster/e2e/harness"
	"muster/internal/hardware/inventory"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
	"muster/internal/sim"
)

// markup would leave an attribute, a title or an SVG, and add an element.
const markup = `'"></title></svg><img class=injected src=x>`

// markUp appends markup to every text of a value, but for those that the machine is recognised by.
func markUp(value reflect.Value, suffix string) {
	switch value.Kind() {
	case reflect.String:
		value.SetString(value.String() + suffix)
	case reflect.Slice:
		for i := range value.Len() {
			markUp(value.Index(i), suffix)
		}
	case reflect.Struct:
		for field, part := range value.Fields() {
			if !strings.Contains("MACAddress PXEInterface BMCAddress LLDP", field.Name) {
				markUp(part, suffix)
			}
		}
	default:
	}
}

func (s *site) markupStaysText() {
	const name = "sim-005"
	server := s.servers[4]
	server.EditHardware(func(h *sim.Hardware) {
		h.Memory.Modules = []inventory.MemoryModule{{SizeMB: h.Memory.PhysicalMB}}
		markUp(reflect.ValueOf(&h.Inventory).Elem(), markup)
		for i := range h.Interfaces {
			text := hex.EncodeToString([]byte(markup))
			h.Interfaces[i].LLDP = []inventory.TLV{{Type: 1, Value: "07" + text}, {Type: 2, Value: "05" + text}, {Type: 5, Value: text}}
		}
	})
	s.dev.CLI("node", "set", name, "--extra", "rack="+markup, "--extra", "serial=SIM00005").OK(s.t)
	s.dev.Begin(name)
	s.dev.Await(name, run.Finished)
	server.SetRamdiskError(markup)
	batch := s.dev.StartBatch(name)
	harness.Eventually(s.t, "the batch to end", func() bool { return s.dev.Batch(batch).FinishedAt != nil })
	s.dev.CLI("accept", name, "--finding", "hooks", "--reason", markup).OK(s.t)
	s.dev.CLI("node", "maintenance", "on", name, "--reason", markup).OK(s.t)
	stranger := jsondoc.Object{"system_vendor": jsondoc.Object{"serial_number": markup}, "interfaces": []any{jsondoc.Object{"mac_address": "52:54:00:ff:ff:01"}}}
	s.dev.API(http.StatusNotFound, http.MethodPost, "/v1/continue", jsondoc.Object{"inventory": stranger})

	node := "/ui/nodes/" + name
	for _, path := range []string{
		node, "/ui/", "/ui/nodes", node + "/history", node + "/policies", node + "/logs", "/ui/find?text=" + url.QueryEscape("SIM00005"+markup),
		"/ui/report", "/ui/report?rma=true", "/ui/batches/" + batch, "/ui/audit", "/ui/act?do=accept&node=" + name, "/ui/refused",
	} {
		s.open(path)
		s.await("main", markup)
		if evaluate[bool](s.browser, `document.querySelector(".injected") !== null`) {
			s.t.Errorf("%s has the machine's element", path)
		}
	}
	s.check("refused")
	s.open(node)
	s.check("markup")
}
