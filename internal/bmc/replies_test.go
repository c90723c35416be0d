package bmc_test

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

// readPowerFrom reads the power from a BMC whose system resource is served by reply.
func readPowerFrom(t *testing.T, info jsondoc.Object, reply http.HandlerFunc) error {
	t.Helper()
	n, _ := quirky(t, func(w http.ResponseWriter, r *http.Request) bool {
		isSystem := strings.Contains(r.URL.Path, "/Systems/")
		if isSystem {
			reply(w, r)
		}
		return isSystem
	})
	return readPower(t, patient, with(n, info))
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func writeForever(w io.Writer) {
	for {
		if _, err := io.WriteString(w, strings.Repeat(" ", 32<<10)); err != nil {
			return
		}
	}
}

func TestS17WhatABMCSaysBecomesOneShortValidLine(t *testing.T) {
	long := strings.Repeat("é", 20_000)
	for want, reply := range map[string]http.HandlerFunc{
		"HTTP 400: Ung\uFFFDltige Anfrage": answer(400, "Ung\xfcltige Anfrage"),
		"HTTP 400: Ger\uFFFDt gesperrt":    answer(400, "{\"error\": {\"message\": \"Ger\xe4t gesperrt\"}}"),
		"HTTP 400: a[2Jb c":                answer(400, "a\x00\x1b[2Jb\r\n\x07c"),
		"HTTP 400: ééé":                    answer(400, long),
		"unknown power state":              answer(200, `{"PowerState": "\u0000`+long+`"}`),
		"redirects to": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "http://"+strings.Repeat("a", 20_000)+".invalid", http.StatusFound)
		},
	} {
		text := fmt.Sprint(readPowerFrom(t, nil, reply))
		isClean := utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl) && len(text) < 1000
		if !isClean || !strings.Contains(text, want) {
			t.Errorf("got %.300q (%d bytes), want a short line with %q", text, len(text), want)
		}
	}
}

func TestS24AReplyBeyondALimitIsRefusedForGood(t *testing.T) {
	for name, c := range map[string]struct {
		reply http.HandlerFunc
		limit string
	}{
		"endless": {limit: "1 MiB", reply: func(w http.ResponseWriter, _ *http.Request) { writeForever(w) }},
		"endless error": {limit: "1 MiB", reply: func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusServiceUnavailable)
			writeForever(w)
		}},
		"gzip bomb": {limit: "1 MiB", reply: func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			writeForever(gzip.NewWriter(w))
		}},
		"huge headers": {limit: "64 KiB", reply: func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Note", strings.Repeat("x", 100<<10))
		}},
		"tiny values": {limit: "20000 values", reply: answer(200, `{"TrustedModules": [`+strings.Repeat("{},", 30_000)+`{}]}`)},
		"redirect loop": {limit: "10 times", reply: func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, r.URL.Path, http.StatusFound)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			wantFault(t, readPowerFrom(t, nil, c.reply), fault.Invalid, "the limit of "+c.limit)
		})
	}
}

func TestS24LargeRepliesGiveTheirRoomBack(t *testing.T) {
	padding := strings.Repeat(" ", 200<<10)
	replies := []http.HandlerFunc{answer(200, `{"PowerState": "On"}`+padding), answer(400, padding), answer(200, "null"+padding)}
	for i, reply := range replies {
		n, _ := quirky(t, func(w http.ResponseWriter, r *http.Request) bool {
			isSystem := strings.Contains(r.URL.Path, "/Systems/")
			if isSystem {
				reply(w, r)
			}
			return isSystem
		})
		conn, err := connect(t, patient, n)
		must(t, err)
		for range 20 { // more than there is room for at once
			_, err := conn.Power(t.Context())
			if i == 0 {
				must(t, err)
			} else {
				wantFault(t, err, fault.Invalid, "")
			}
		}
	}
}

func TestS27AReplyOfTheWrongTypeIsNotRedfish(t *testing.T) {
	for _, body := range []string{"null", " null\n", "[]", `"On"`, "7", "", `{"PowerState": "Of`} {
		wantFault(t, readPowerFrom(t, nil, answer(200, body)), fault.Invalid, "is not Redfish")
	}
}

func TestAFieldOfTheWrongTypeIsUnknown(t *testing.T) {
	must(t, readPowerFrom(t, nil, answer(200, `{"Boot": [], "Model": 7, "Oem": "", "Actions": {"#ComputerSystem.Reset": 1}, "PowerState": "On"}`)))
	wantFault(t, readPowerFrom(t, nil, answer(200, `{"PowerState": 7}`)), fault.Unavailable, "unknown power state")
}

func TestS29WhatABMCEchoesIsMasked(t *testing.T) {
	const password = `se/cret <ä"&+ 42`
	asJSON, _ := json.Marshal(password)
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	basic := jsondoc.Object{"redfish_auth_type": "basic", "redfish_username": "root", "redfish_password": password}
	for _, echo := range []string{
		password, encode("root:" + password), encode("root:" + password)[:20], encode(password),
		url.QueryEscape(password), url.PathEscape(password), html.EscapeString(password), strings.Trim(string(asJSON), `"`),
		strings.ReplaceAll(password, "ä", "\xe4"),
	} {
		wantFault(t, readPowerFrom(t, basic, answer(400, "you sent "+echo+" to me")), fault.Invalid, "you sent ****** to me")
	}

	for name, echo := range map[string]func(w http.ResponseWriter, token string){
		"in an error": func(w http.ResponseWriter, token string) { http.Error(w, token, http.StatusInternalServerError) },
		"in a value":  func(w http.ResponseWriter, token string) { fmt.Fprintf(w, `{"PowerState": %q}`, token) },
		"in a header": func(w http.ResponseWriter, token string) {
			w.Header().Set("Location", "http://"+token+".invalid")
			w.WriteHeader(http.StatusFound)
		},
	} {
		err := readPowerFrom(t, nil, func(w http.ResponseWriter, r *http.Request) { echo(w, r.Header.Get("X-Auth-Token")) })
		if !strings.Contains(fmt.Sprint(err), "******") {
			t.Errorf("the token %s is not masked: %v", name, err)
		}
	}
}
