package document

import (
	"strings"
	"testing"
)

func TestDeepNestingIsRejected(t *testing.T) {
	const depth = 20_000
	for name, text := range map[string]string{
		"dotted key":    strings.Repeat("a.", depth) + "a = 1",
		"quoted key":    strings.Repeat(`"a" . `, depth) + "a = 1",
		"table header":  "[" + strings.Repeat("a.", depth) + "a]",
		"inline tables": "a = " + strings.Repeat("{a=", depth) + "1" + strings.Repeat("}", depth),
		"lists":         "a = " + strings.Repeat("[\n", 3) + strings.Repeat("[", depth),
		"after strings": `a = ["\"", '\', """x"""", '''y''''', ` + strings.Repeat("[", depth),
	} {
		_, err := ParseTOML("a.toml", "# a comment's [\n"+text)
		if err == nil || !strings.Contains(err.Error(), "at most 16 levels") || strings.HasPrefix(err.Error(), "a.toml:1:") {
			t.Errorf("%s: got the error %v", name, err)
		}
	}
	root, _ := ParseTOML("a.toml", "")
	for _, argument := range []string{strings.Repeat("a.", depth) + "a=1", "a=" + strings.Repeat("[", depth)} {
		if root.ApplyOverride(argument, nil) == nil {
			t.Errorf("--set %.20s was accepted", argument)
		}
	}
}

func TestOversizedKeysAreRejected(t *testing.T) {
	long := strings.Repeat("x", MaxKeyLength+1)
	for text, expected := range map[string]string{
		"[" + long + "]": "the limit is 200", "[['" + long + "']]": "the limit is 200", "a = { " + long + " = 1 }": "the limit is 200",
		strings.Repeat("[[a.b]]\n", MaxKeyCount/2+1): "a.toml:100001: a spec may have at most 200000 keys",
	} {
		if _, err := ParseTOML("a.toml", text); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.20s: got the error %v, expected %q", text, err, expected)
		}
	}
}

const locatedText = `# [[[[[[[[[[[[[[[[[[[[ ....................
title = """
[sweep]
n = "[[[[[[[[[[[[[[[[[[[[ ...................."
"""
list = [ # it's a list
  1.5, 2.5, 3.5, 1.5, 2.5, 3.5, 1.5, 2.5, 3.5, 1.5, 2.5, 3.5, 1.5, 2.5, 3.5, 1.5, 2.5,
]

[[sweep]]
n = 1
[[sweep]]
  "n" = 2
  measures.beta = 3`

func TestErrorsNameTheLineOfTheKey(t *testing.T) {
	root, err := ParseTOML("a.toml", locatedText)
	if err != nil {
		t.Fatal(err)
	}
	if err := root.ApplyOverride("sweep.1.m=4", []string{"sweep"}); err != nil {
		t.Fatal(err)
	}
	for key, expected := range map[string]string{
		"title": "a.toml:2", "list.3": "a.toml:6", "sweep": "a.toml:10", "sweep.0.n": "a.toml:11", "sweep.1.n": "a.toml:13",
		"sweep.1.measures.beta": "a.toml:14", "sweep.1.absent": "a.toml:12", "absent": "a.toml", "sweep.0.m": "--set sweep.1.m=4",
	} {
		if actual := root.GetDescendant(key).getLocation(); actual != expected {
			t.Errorf("%s is at %s, expected %s", key, actual, expected)
		}
	}
}

// The scanner must agree with the TOML library on where the statements of a valid text end.
func FuzzScanStatements(f *testing.F) {
	f.Add(locatedText)
	f.Add("a = { b = '''x'''', c = \"\\\\\" }\r\n[d.'e]']\nf = 1979-05-27T07:32:00.5")
	f.Fuzz(func(t *testing.T, text string) {
		root, err := ParseTOML("a.toml", text)
		if err != nil {
			return
		}
		for _, offset := range root.source.statementOffsets {
			if _, err := decodeTOML(text[:offset]); err != nil {
				t.Errorf("offset %d of %q is inside a statement: %v", offset, text, err)
			}
		}
	})
}
