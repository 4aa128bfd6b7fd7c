package main

import (
	"os"
	"os/exec"
	"regexp"
	"syscall"
	"testing"

	"github.com/dustin/go-humanize"
)

func TestDryRunBoundsTheMemoryOfKeptSamples(t *testing.T) {
	if testing.Short() {
		t.Skip("starts processes")
	}
	t.Chdir(t.TempDir())
	// The tables need several times the memory of the trials and of the program itself.
	text := "realizations = 200\nmeasures.dimension = 1\n[[sweep]]\nn = 1000\nestimators = 'plugin'\nkeep = 'samples'\n"
	if err := os.WriteFile("s.toml", []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	plan, err := exec.Command("w2lab", "run", "s.toml", "--jobs=2", "--dry-run").Output()
	match := regexp.MustCompile(`up to (.*?) in all`).FindSubmatch(plan)
	if err != nil || match == nil {
		t.Fatalf("output %q, error %v", plan, err)
	}
	bound, _ := humanize.ParseBytes(string(match[1]))
	cmd := exec.Command("w2lab", "run", "s.toml", "--jobs=2")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("output %q, error %v", output, err)
	}
	if peak := uint64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) << 10; peak > bound {
		t.Errorf("the run used %s, and --dry-run reported %s", humanize.IBytes(peak), match[1])
	}
}
