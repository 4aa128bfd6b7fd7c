package main

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

func TestKilledRunsResumeToIdenticalTables(t *testing.T) {
	if testing.Short() {
		t.Skip("starts processes")
	}
	plain, killed, rng := t.TempDir(), t.TempDir(), rand.New(rand.NewPCG(1, 1))
	newRunProcess := func(outputDirectory string) *exec.Cmd {
		return exec.Command("w2lab", "run", "figure6", "--set", "sweep.n=[50,500,1500]", "--out", outputDirectory) // on the PATH through TestMain
	}
	for range 8 {
		cmd := newRunProcess(killed)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Duration(rng.IntN(120)) * time.Millisecond)
		_ = cmd.Process.Kill() // it may have ended by itself
		_ = cmd.Wait()
	}
	var tables [2][]byte
	for k, outputDirectory := range []string{plain, killed} {
		if text, err := newRunProcess(outputDirectory).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, text)
		}
		paths, _ := filepath.Glob(filepath.Join(outputDirectory, "results/*/[ts][ru]*.csv"))
		for _, path := range paths {
			text, _ := os.ReadFile(path)
			tables[k] = append(tables[k], text...)
		}
	}
	if len(tables[0]) == 0 || !bytes.Equal(tables[0], tables[1]) {
		t.Error("the trials or the summary differ")
	}
}
