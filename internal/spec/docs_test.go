package spec_test

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/plan"
	"github.com/w2lab/w2lab/internal/spec"
)

// listKeys returns the keys of a struct, or of a pointer to one.
func listKeys(value any) (keys []string) {
	for _, field := range reflect.VisibleFields(reflect.Indirect(reflect.ValueOf(value)).Type()) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" && key != "derived" {
			keys = append(keys, key)
		}
	}
	return keys
}

func TestEveryKeyIsDocumented(t *testing.T) {
	keysByPages := map[string][]string{}
	addKeys := func(pages string, keys ...string) { keysByPages[pages] = append(keysByPages[pages], keys...) }
	addKeys("specs sweeps", listKeys(spec.Spec{})...)
	addKeys("specs", listKeys(plan.Sweep{})...)
	addKeys("specs sweeps", listKeys(experiments.Command{})...)
	for _, kind := range experiments.GetKinds() {
		for _, key := range kind.GetKeys() {
			addKeys("specs", key.Name)
		}
	}
	addKeys("figures", listKeys(spec.Panel{})...)
	addKeys("figures", listKeys(spec.Figure{})...)
	for _, claimType := range spec.GetClaimTypes() {
		addKeys("checking", listKeys(claimType.New())...)
	}
	for pages, keys := range keysByPages {
		var text []byte
		for page := range strings.FieldsSeq(pages) {
			content, err := os.ReadFile("../../docs/" + page + ".md")
			if err != nil {
				t.Fatal(err)
			}
			text = append(text, content...)
		}
		for _, key := range keys {
			if !regexp.MustCompile("(?m)(`\\[*|^\\[*)" + key + "(\\]*`| =|\\])").Match(text) {
				t.Errorf("the key %s is not in the pages: %s", key, pages)
			}
		}
	}
}
