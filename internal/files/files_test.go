package files_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/w2lab/w2lab/internal/files"
)

func TestFailedWriteChangesNoFile(t *testing.T) {
	directory := t.TempDir()
	first := filepath.Join(directory, "a")
	if err := files.Replace(map[string][]byte{first: []byte("old")}); err != nil {
		t.Fatal(err)
	}
	err := files.Replace(map[string][]byte{first: []byte("new"), filepath.Join(first, "child of a file"): nil})
	content, _ := os.ReadFile(first)
	entries, _ := os.ReadDir(directory)
	if err == nil || !strings.Contains(err.Error(), "cannot write") || string(content) != "old" || len(entries) != 1 {
		t.Errorf("error %v, content %q, directory entries %v", err, content, entries)
	}
}

func TestGuardRejectsProtectedFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{"own": "\ufeffa,b\r\n1,2\r\n", "foreign": "x\n", "input": "a,b\n", "stream": "a,b\n", "locked": "a,b\n"} {
		if err := os.WriteFile(name, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	stream, err := os.Open("stream")
	if err := errors.Join(err, os.Chmod("locked", 0o444), os.Link("input", "link"), os.Mkdir("directory", 0o777)); err != nil {
		t.Fatal(err)
	}
	defer stream.Close() //nolint:errcheck // read-only
	var guard files.Guard
	guard.AddInputs("input", "absent")
	guard.AddInputStream(stream)
	for _, test := range []struct{ path, expected, expectedWithForce string }{
		{"absent", "", ""},
		{"own", "", ""},
		{"foreign", "not an earlier output", ""},
		{"locked", "read-only", ""},
		{"input", "is an input", "is an input"},
		{"link", "is an input", "is an input"},
		{"stream", "is an input", "is an input"},
		{"directory", "is a directory", "is a directory"},
	} {
		for force, expected := range map[bool]string{false: test.expected, true: test.expectedWithForce} {
			guard.Force = force
			err := guard.Check(test.path, func(prefix []byte) bool { return files.GetHeaderLine(prefix) == "a,b" })
			if (err == nil) != (expected == "") || err != nil && (!strings.Contains(err.Error(), expected) || !strings.Contains(err.Error(), "--force")) {
				t.Errorf("%s with Force = %t: error %v, expected %q", test.path, force, err, expected)
			}
		}
	}
}
