package version_test

import (
	"testing"

	"muster/internal/hardware/acceptance/version"
)

func wantReaches(t *testing.T, found, least string, want, wantOK bool) {
	t.Helper()
	if reaches, ok := version.Parse(found).Reaches(version.Parse(least)); reaches != want || ok != wantOK {
		t.Errorf("%q reaches %q: %v, comparable: %v", found, least, reaches, ok)
	}
}

func TestEarlierAndLater(t *testing.T) {
	for earlier, later := range map[string]string{
		"2.9.3":                         "2.10.2",
		"2.4":                           "2.4.1",
		"6.00.30.00":                    "6.10",
		"U46 v2.72 (12/20/2023)":        "U46 v2.80 (04/20/2023)",
		"A42 v2.60 (08/11/2022)":        "2.80",
		"iLO 5 v2.72":                   "3.01 Jan 23 2024",
		"TGBT42S 2.83 2023-07-05":       "TGBT36N 4.10 2024-01-01",
		"BIOS Date: 05/04/2023 Ver 1.3": "1.4",
		"1.0":                           "1.0b",
		"1.4a":                          "1.10",
		"96.00.59.00.01":                "96.00.5F.00.01",
		"BF-24.10-9":                    "BF-24.10-10",
		"HGX-22.10-1-rc34":              "HGX-22.10-1-rc57",
		"2.0-rc1":                       "2.0",
		"11.2.0 Build 9":                "11.2.0 Build 44",
		"ex425.bios-1.6.3":              "ex425.bios-1.10.0",
		"9":                             "10",
		"C9":                            "C27",
		"U8E122J":                       "U8E126F",
		"GDC5602Q":                      "GDC5A02Q",
	} {
		wantReaches(t, later, earlier, true, true)
		wantReaches(t, earlier, later, false, true)
		wantReaches(t, earlier, earlier, true, true)
	}
}

func TestTheSameVersion(t *testing.T) {
	for a, b := range map[string]string{"01.01.03": "v1.1.3", "2.80": "U46 v2.80 (04/20/2023)", "3.50 0x800016DC": "3.50", "1.14.00 May 28 2025": "1.14"} {
		wantReaches(t, a, b, true, true)
		wantReaches(t, b, a, true, true)
	}
}

func TestUnlikeVersionsAreNotCompared(t *testing.T) {
	for a, b := range map[string]string{"U46": "U46 v2.80", "U32 v2.90": "U46 v2.80", "iLO 6 v1.50": "iLO 5 v2.72", "HPD2": "HPG0", "C27": "1.2", "E2MU200": "GDC5602Q"} {
		wantReaches(t, a, b, false, false)
		wantReaches(t, b, a, false, false)
	}
}
