package redfish

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"muster/internal/bmc/protocol"
	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/platform/fault"
)

// wholeBMC is a valid service root, list of systems and system at once.
const wholeBMC = `{"@odata.id": "/s", "Links": {"Sessions": {"@odata.id": "/login"}}, "Members": [{"@odata.id": "/s"}],
	"PowerState": "On", "Boot": {"BootSourceOverrideTarget": "Pxe"},
	"Actions": {"#ComputerSystem.Reset": {"target": "/reset", "ResetType@Redfish.AllowableValues": ["On", "ForceOff"]}}}`

// scriptedBMC answers some requests well, and all later ones with the fuzzer's reply.
type scriptedBMC struct {
	goodReplies int
	status      int
	location    string
	body        string
}

func (*scriptedBMC) CloseIdleConnections() {}

func (b *scriptedBMC) RoundTrip(req *http.Request) (*http.Response, error) {
	reply := &http.Response{Request: req, StatusCode: b.status, Header: http.Header{"X-Auth-Token": {"t0ken"}, "Location": {b.location}}}
	body := b.body
	if b.goodReplies > 0 {
		b.goodReplies--
		reply.StatusCode = http.StatusOK
		body = wholeBMC
	}
	reply.Body = io.NopCloser(strings.NewReader(body))
	return reply, nil
}

func FuzzReplies(f *testing.F) {
	const password = "hunter2-hunter2"
	for goodReplies := range uint8(9) {
		f.Add(goodReplies, uint16(200), "/session", wholeBMC)
		f.Add(goodReplies, uint16(200), "", "null")
		f.Add(goodReplies, uint16(307), "/"+password+"%", "")
		f.Add(goodReplies, uint16(400), "", `{"error": {"message": "no", "@Message.ExtendedInfo": [{"Message": "`+password+`"}]}}`)
	}
	settings := config.Default().BMC
	bmc := endpoint{root: url.URL{Scheme: "https", Host: "bmc.invalid"}, username: "root", password: password, authType: "auto"}
	f.Fuzz(func(t *testing.T, goodReplies uint8, status uint16, location, body string) {
		check := func(err error) {
			if err == nil {
				return
			}
			text := err.Error()
			isClean := utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl) && len(text) < 1500
			if !isClean || strings.Contains(text, password) || fault.KindOf(err) == fault.Internal {
				t.Fatalf("bad error of kind %s: %q", fault.KindOf(err), text)
			}
		}
		script := &scriptedBMC{goodReplies: int(goodReplies % 9), status: int(status % 1000), location: location, body: body}
		session, err := bmc.connectOver(t.Context(), settings, script)
		check(err)
		if err != nil {
			return
		}
		defer session.Logout(t.Context())
		_, err = session.Power(t.Context())
		check(err)
		check(session.RequestPower(t.Context(), node.PowerOn))
		check(session.SetBootDevice(t.Context(), protocol.PXE, false))
		_, _, err = session.BootDevice(t.Context())
		check(err)
	})
}
