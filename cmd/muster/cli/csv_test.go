package cli

import (
	"strings"
	"testing"
)

func TestCSVHoldsNoFormulas(t *testing.T) {
	for cell, want := range map[string]string{
		"Ethernet1/3": "Ethernet1/3", "tor-a1": "tor-a1", "a + b": "a + b",
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "＝1": "'＝1",
		"\t=1": `" '=1"`, "\r=1": `\u000d=1`, "a\n=1": "a =1", "a;=1": "a;'=1", `a,"=1`: `"a,""'=1"`, "\x1b[2J": `\u001b[2J`,
	} {
		var text strings.Builder
		if err := (output{&text, "csv"}).sheet([]string{"PORT"}, [][]string{{cell}}); err != nil || text.String() != "port\n"+want+"\n" {
			t.Errorf("%q became %q, want %q; error %v", cell, text.String(), want, err)
		}
	}
}
