package w2lab_test

import (
	"io/fs"
	"os"
	"testing"
	"testing/fstest"

	"github.com/w2lab/w2lab"
)

func TestFingerprintFollowsTheNumericalCode(t *testing.T) {
	tree := fstest.MapFS{}
	for _, name := range []string{"go.sum", "experiments/trial.go", "pkg/ot/solve.go", "pkg/ot/internal/kernel/kernel_amd64.s"} {
		embedded, err := fs.ReadFile(w2lab.Numerical, name)
		if onDisk, _ := os.ReadFile(name); err != nil || string(embedded) != string(onDisk) {
			t.Errorf("%s differs from its embedded copy: %v", name, err)
		}
		tree[name] = &fstest.MapFile{Data: []byte("a")}
		before := w2lab.ComputeFingerprint(tree)
		tree[name].Data[0]++
		if w2lab.ComputeFingerprint(tree) == before {
			t.Errorf("an edit to %s keeps the fingerprint", name)
		}
	}
}
