package roothint_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/processing/roothint"
)

var disk = inventory.Disk{
	Name: "/dev/sda", Size: 100 * inventory.GiB, Model: " Samsung SSD 870 ", Serial: "1234", WWN: "0x5A",
	WWNWithExtension: "0x5a01", WWNVendorExtension: "0x01", HCTL: "0:0:1:0", ByPath: "/dev/disk/by-path/pci-0",
}

func parse(t *testing.T, text string) (roothint.Hints, error) {
	var value any
	if err := jsondoc.Decode([]byte("{"+text+"}"), &value); err != nil {
		t.Fatal(err)
	}
	return roothint.Parse(value)
}

func TestMatch(t *testing.T) {
	for want, list := range map[bool][]string{
		true: {
			`"size": 100`, `"size": "100"`, `"size": "== 100"`, `"size": ">=100"`, `"size": "= 50"`, `"size": "!= 1"`, `"size": "< 101"`,
			`"size": "<or> 50 <or> 100"`, `"size": "<range-in> [ 100 200 )"`, `"size": "<range-in> (0 100]"`,
			`"rotational": false`, `"rotational": "No"`, `"name": "/dev/SDA"`, `"model": "samsung ssd 870"`, `"model": "<in> SSD 8"`,
			`"model": "<or> Intel X <or> Samsung SSD 870"`, `"model": "s!= x"`, `"model": "s>= sam"`, `"model": "s<t"`,
			`"serial": 1234`, `"serial": "> 999"`, `"wwn": "s== 0x5a", "hctl": "0:0:1:0"`, `"by_path": "<in> pci-0"`,
			`"wwn_with_extension": "0x5a01", "wwn_vendor_extension": "0x01"`,
		},
		false: {
			`"size": 99`, `"size": "= 101"`, `"size": "> 100"`, `"size": "<= 99"`, `"size": "<range-in> ( 100 200 ]"`, `"size": "<range-in> [ 1 100 )"`,
			`"rotational": true`, `"name": "sda"`, `"model": "samsung"`, `"model": "<in> 20"`, `"model": "!= 5"`, `"serial": "s> 999"`,
			`"vendor": "s!= x"`, `"vendor": "none"`, `"size": 100, "serial": "other"`,
		},
	} {
		for _, text := range list {
			if hints, err := parse(t, text); err != nil || hints.Match(disk) != want {
				t.Errorf("%s: want %v; error %v", text, want, err)
			}
		}
	}
}

func TestInvalidHintsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		`"wnn": "x"`: "did you mean wwn?", `"size": 0`: "above 0", `"size": "100 GB"`: "whole number", `"size": 1.5`: "whole number",
		`"size": "nan"`: "whole number", `"size": "<in> 1"`: "does not apply", `"size": "<range-in> [ 2 1 ]"`: "smaller size first",
		`"size": "<range-in> 1 2"`: "write a range", `"rotational": "== true"`: "true or false", `"serial": " "`: "missing",
		`"serial": null`: "must be text", `"serial": "== abc"`: "use s==", `"serial": "a <or> b"`: "begin with <or>",
		`"serial": "<or> a <or>"`: "missing", `"model": "<all-in> a b"`: "does not apply", `"name": "<range-in> [ 1 2 ]"`: "does not apply",
	} {
		if _, err := parse(t, text); !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestSizesCompareAsIntegersDo(t *testing.T) {
	random := rand.New(rand.NewPCG(17, 1))
	for range 2000 {
		n := 1 + random.Int64N(20_000)
		bound := n * inventory.GiB
		size := bound + random.Int64N(3) - 1
		for expression, want := range map[string]bool{
			"%d": size == bound, "!= %d": size != bound, "<%d": size < bound, "<= %d": size <= bound, "> %d": size > bound,
			">=%d": size >= bound, "= %d": size >= bound, "<or> 99999 <or> %d": size == bound, "<range-in> ( 0 %d ]": size <= bound,
		} {
			hints, err := roothint.Parse(jsondoc.Object{"size": fmt.Sprintf(expression, n)})
			if err != nil || hints.Match(inventory.Disk{Size: size}) != want {
				t.Fatalf("%d bytes against "+expression+": want %v; error %v", size, n, want, err)
			}
		}
	}
}

func TestAnyExpressionIsReadOrRefused(t *testing.T) {
	words := []string{"<or>", "<in>", "<range-in>", "<all-in>", "s==", "S<", "=", ">", "[", ")", "1", "200", "a", "é", " ", " "}
	random := rand.New(rand.NewPCG(17, 2))
	for range 5000 {
		var expression string
		for range random.IntN(8) {
			expression += words[random.IntN(len(words))]
		}
		checkExpression(t, expression)
	}
}

func FuzzParse(f *testing.F) {
	for _, expression := range []string{"<range-in> [ 1 200 )", "<or> 1 <or> 2", "s<= a", ">= 100", "<in> x", "true"} {
		f.Add(expression)
	}
	f.Fuzz(checkExpression)
}

func checkExpression(t *testing.T, expression string) {
	for _, key := range []string{"size", "rotational", "serial"} {
		hints, err := roothint.Parse(jsondoc.Object{key: expression})
		if err != nil && !errors.Is(err, fault.Invalid) {
			t.Fatalf("%s %q: %v", key, expression, err)
		}
		if err == nil && hints.Match(disk) != hints.Match(inventory.Disk{Size: disk.Size, Serial: " 1234 "}) {
			t.Fatalf("%s %q looks at other fields", key, expression)
		}
		if err == nil && key != "rotational" && hints.Match(inventory.Disk{}) {
			t.Fatalf("%s %q matches an unknown value", key, expression)
		}
	}
	if strings.TrimSpace(expression) == "" {
		return
	}
	hints, err := roothint.Parse(jsondoc.Object{"serial": roothint.Exactly(expression)})
	if err != nil || !hints.Match(inventory.Disk{Serial: expression}) || hints.Match(inventory.Disk{Serial: expression + "x"}) {
		t.Fatalf("the exact hint for %q is wrong; error %v", expression, err)
	}
}
