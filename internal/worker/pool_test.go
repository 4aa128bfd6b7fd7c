//go:build unix

package worker_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/w2lab/w2lab/internal/worker"
)

func newShellPool(t *testing.T, directory, script string, timeout time.Duration) *worker.Pool {
	t.Helper()
	pool := worker.NewPool(worker.Command{Arguments: []string{"sh", "-c", script}, Directory: directory, Timeout: timeout})
	t.Cleanup(func() { pool.Close(t.Context()) })
	return pool
}

// sendScratchDirectory uses the process's scratch directory as the request, and returns the reply.
func sendScratchDirectory(ctx context.Context, pool *worker.Pool) (reply string, err error) {
	err = pool.RunExchange(ctx, worker.Exchange{
		BuildRequest: func(scratchDirectory string) ([]byte, error) { return []byte(scratchDirectory), nil },
		ParseReply:   func(line []byte) error { reply = string(line); return nil },
	})
	return reply, err
}

// spawnDescendant is shell code that starts a child which holds the named pipe "alive" open.
const spawnDescendant = "exec 3>alive; sleep 600 & "

// watchDescendants creates the named pipe of spawnDescendant. The returned function waits until
// every process that opened it has ended.
func watchDescendants(t *testing.T, directory string) (waitUntilEnded func()) {
	t.Helper()
	path := filepath.Join(directory, "alive")
	if err := syscall.Mkfifo(path, 0o666); err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		if pipe, err := os.Open(path); err == nil {
			_, _ = io.Copy(io.Discard, pipe)
			_ = pipe.Close()
			close(ended)
		}
	}()
	return func() {
		select {
		case <-ended:
		case <-time.After(time.Minute):
			t.Error("a descendant of the command is still running")
		}
	}
}

func TestPoolReusesOneProcessPerCaller(t *testing.T) {
	pool := newShellPool(t, "", `while read -r line; do echo; echo "$line"; done`, 0)
	var directories sync.Map
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			for range 20 {
				reply, err := sendScratchDirectory(t.Context(), pool)
				if err != nil {
					t.Error(err)
				}
				directories.Store(reply, true)
			}
		})
	}
	group.Wait()
	pool.Close(t.Context())
	processCount := 0
	for directory := range directories.Range {
		processCount++
		if _, err := os.Stat(directory.(string)); err == nil {
			t.Errorf("%s exists after Close", directory)
		}
	}
	if processCount < 1 || processCount > 3 {
		t.Errorf("%d processes served 3 callers", processCount)
	}
}

func TestCommandThatExitsAfterEachReplyIsRestarted(t *testing.T) {
	pool := newShellPool(t, "", "read -r line; echo reply", 0)
	for range 3 {
		if reply, err := sendScratchDirectory(t.Context(), pool); reply != "reply" || err != nil {
			t.Errorf("reply %q, error %v", reply, err)
		}
	}
}

func TestFailuresReportStderrAndKillDescendants(t *testing.T) {
	for _, test := range []struct {
		script, expected string
		timeout          time.Duration
	}{
		{"exit 3", "exit status 3", 0},
		{"exit 0", "status 0 without a reply", 0},
		{"kill -9 $$", "killed", 0},
		{"trap '' TERM; sleep 600", "timeout of 2s", 2 * time.Second},
	} {
		t.Run(test.script, func(t *testing.T) {
			t.Parallel()
			directory := t.TempDir()
			waitUntilEnded := watchDescendants(t, directory)
			_, err := sendScratchDirectory(t.Context(), newShellPool(t, directory, spawnDescendant+"echo diagnostic >&2; "+test.script, test.timeout))
			if err == nil || !strings.Contains(err.Error(), test.expected) || !strings.Contains(err.Error(), "diagnostic") {
				t.Errorf("error is %v, expected %q and the standard error", err, test.expected)
			}
			waitUntilEnded()
		})
	}
}

func TestExtraLineIsNotTakenForTheNextReply(t *testing.T) {
	pool := newShellPool(t, "", `while read -r line; do printf 'first\nsecond\n'; done`, 0)
	_, err := sendScratchDirectory(t.Context(), pool)
	if err == nil {
		time.Sleep(200 * time.Millisecond)
		_, err = sendScratchDirectory(t.Context(), pool)
	}
	if err == nil || !strings.Contains(err.Error(), `extra line "second"`) {
		t.Errorf("error is %v", err)
	}
}

func TestKilledParentLeavesNoProcess(t *testing.T) {
	const variable = "W2LAB_TEST_PARENT_DIRECTORY"
	if directory := os.Getenv(variable); directory != "" {
		reply, _ := sendScratchDirectory(t.Context(), newShellPool(t, directory, spawnDescendant+`read -r line; echo "$line"; sleep 600`, 0))
		_, _ = os.Stdout.WriteString(reply + "\n")
		time.Sleep(time.Minute)
		return
	}
	directory := t.TempDir()
	waitUntilEnded := watchDescendants(t, directory)
	parent := exec.Command(os.Args[0], "-test.run=^TestKilledParentLeavesNoProcess$")
	parent.Env = append(os.Environ(), variable+"="+directory)
	stdout, _ := parent.StdoutPipe()
	if err := parent.Start(); err != nil {
		t.Skip("cannot execute the test binary, as under an emulator:", err)
	}
	scratchDirectory, err := bufio.NewReader(stdout).ReadString('\n')
	_ = parent.Process.Kill()
	_ = parent.Wait()
	waitUntilEnded()
	if _, statError := os.Stat(strings.TrimSpace(scratchDirectory)); err != nil || statError == nil {
		t.Errorf("the scratch directory %q remains (read error %v)", scratchDirectory, err)
	}
}
