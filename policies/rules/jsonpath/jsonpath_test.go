package jsonpath_test

import (
	"encoding/json"
	"strings"
	"testing"

	"muster/internal/platform/jsondoc"
	"muster/policies/rules/jsonpath"
)

func TestFind(t *testing.T) {
	var doc any
	if err := jsondoc.Decode([]byte(`{"a": {"k-1": 1, "@x": 2, "x.y": 3, "1": 4, "x": 5}, "list": [10, 11, 12], "text": "éa",
		"null": null, "float": 1.5, "empty": {}, "disks": [{"x": 6, "ssd": true}, {"x": 7}]}`), &doc); err != nil {
		t.Fatal(err)
	}
	const fails = "an error"
	for text, want := range map[string]string{
		"a.x": "[5]", "$.a.x": "[5]", "a.k-1": "[1]", "a.@x": "[2]", "a.'x.y'": "[3]", `a."1"`: "[4]", "a['x']": "[5]", "a[x]": "[5]",
		"a.absent": "[]", "null": "[null]", "null.x": "[]", "list.x": "[]", "text.x": "[]",
		"a.*": "[4,2,1,5,3]", "list.*": "[10,11,12]", "disks.*.x": "[6,7]", "disks[*].x": "[6,7]", "disks.[*].x": "[6,7]",
		"text[*]": `["éa"]`, "a.x[*]": "[5]", "empty[*]": "[{}]", "null[*]": fails, "float[*]": fails,
		"text[0]": `["é"]`, "empty[0]": "[]", "null[0]": fails, "a[0]": fails, "a.x[0]": fails,
		"list[9]": "[]", "list[-1]": "[12]", "list[-4]": fails, "list[1:3]": "[11,12]", "list[-2:]": "[11,12]", "list[:1]": "[10]", "list[2:1]": "[]",
		"a.x,k-1": "[5,1]", "a[x,k-1]": "[5,1]", "$..x": "[5,6,7]", "disks..x": "[6,7]",
		"(a.x)|(list[0])": "[5,10]", "a.x|k-1": "[5,1]", "(disks[*] where ssd).x": "[6]", "a.`this`.x": "[5]", "a.x.`parent`.k-1": "[1]",
		"a" + strings.Repeat(".(`this`|`this`)", 40) + ".absent": fails,
	} {
		path, err := jsonpath.Parse(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		values, err := path.Find(doc)
		got, _ := json.Marshal(values)
		if err != nil {
			got = []byte(fails)
		}
		if string(got) != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, text := range []string{"", "a.1", "a[0,1]", "a[0:4:2]", "a[?(@.x)]", "..x", "a.", "a[", "a[]", "(a", "a b", "a.where", "a&b", "a.'x", "a.`other`", strings.Repeat("(", 2000)} {
		if _, err := jsonpath.Parse(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
