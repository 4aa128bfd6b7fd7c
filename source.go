// Package w2lab embeds the parts of the source tree that the binary needs at run time.
package w2lab

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"io/fs"
	"path"
	"runtime/debug"
	"strings"
)

// Numerical is the source of all code that a trial's numbers depend on. That includes the formulas of
// densities and the reader of data files.
//
//go:embed go.sum experiments pkg internal/formula internal/pointfile
var Numerical embed.FS

// Configs holds the shipped specs, as configs/NAME.toml, and the files that they name.
//
//go:embed configs
var Configs embed.FS

// ComputeFingerprint returns a hash of the source files in a tree, without its tests.
func ComputeFingerprint(tree fs.FS) string {
	hash := sha256.New()
	_ = fs.WalkDir(tree, ".", func(name string, _ fs.DirEntry, _ error) error { // an embedded tree cannot fail
		if ext := path.Ext(name); (ext == ".go" || ext == ".s" || ext == ".sum") && !strings.HasSuffix(name, "_test.go") {
			text, _ := fs.ReadFile(tree, name)
			fmt.Fprintf(hash, "%s %d\n%s", name, len(text), text)
		}
		return nil
	})
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// GetVersion returns the version that the Go tool gave this binary.
func GetVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
