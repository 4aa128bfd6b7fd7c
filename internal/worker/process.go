package worker

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

const (
	// maxReplyBytes admits ten million numbers of 25 characters.
	maxReplyBytes = 256 << 20
	// stderrBytes is the length of the tail of standard error that is kept: a Python traceback fits.
	stderrBytes = 4 << 10
	// exitTimeout bounds the wait for a process to exit, and for its pipes to close afterwards.
	exitTimeout = time.Second
)

var errCleanExit = errors.New("the command exited with status 0 without a reply")

// A process is a running command with its descendants.
type process struct {
	cmd              *exec.Cmd
	group            *processGroup
	scratchDirectory string
	stdin            io.WriteCloser
	stderr           tailBuffer

	lines     chan []byte // the non-empty lines of standard output; closed at its end
	readError error       // valid once lines is closed
	exited    chan struct{}
}

func startProcess(command Command) (_ *process, err error) {
	p := &process{lines: make(chan []byte, 1), exited: make(chan struct{})}
	if p.scratchDirectory, err = os.MkdirTemp("", "w2lab-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(p.scratchDirectory)
		}
	}()
	p.cmd = exec.Command(command.Arguments[0], command.Arguments[1:]...)
	p.cmd.Dir = command.Directory
	p.cmd.Env = append(p.cmd.Environ(), "PYTHONUNBUFFERED=1") // a reply left in Python's buffer would block forever
	stdoutReader, stdoutWriter := io.Pipe()
	p.cmd.Stdout = stdoutWriter
	p.cmd.Stderr = &p.stderr
	p.cmd.WaitDelay = exitTimeout // a descendant may keep the pipes open
	if p.stdin, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if p.group, err = startInGroup(p.cmd, p.scratchDirectory); err != nil {
		return nil, fmt.Errorf("cannot start the command: %w", err)
	}
	go p.readLines(stdoutReader)
	go func() {
		_ = p.cmd.Wait() // ProcessState has the outcome
		close(p.exited)
		_ = stdoutWriter.Close()
	}()
	return p, nil
}

func (p *process) readLines(stdout *io.PipeReader) {
	scanner := bufio.NewScanner(stdout)
	scanner.Buffer(nil, maxReplyBytes)
	for scanner.Scan() {
		if line := bytes.TrimSpace(scanner.Bytes()); len(line) > 0 {
			p.lines <- bytes.Clone(line)
		}
	}
	p.readError = scanner.Err()
	_ = stdout.Close()
	close(p.lines)
}

func (p *process) runExchange(ctx context.Context, exchange Exchange) error {
	request, err := exchange.BuildRequest(p.scratchDirectory)
	if err != nil {
		return err
	}
	if err := p.checkNoPendingLine(); err != nil {
		return err
	}
	// A process that does not read may block the write. One that has exited is reported below.
	go func() { _, _ = p.stdin.Write(append(request, '\n')) }()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case line, isOpen := <-p.lines:
		if !isOpen {
			return p.describeEndOfOutput()
		}
		if err := exchange.ParseReply(line); err != nil {
			return err
		}
		return p.checkNoPendingLine()
	}
}

// checkNoPendingLine rejects output that would be taken for the reply to the next request.
func (p *process) checkNoPendingLine() error {
	select {
	case line, isOpen := <-p.lines:
		if isOpen {
			return fmt.Errorf("the command wrote the extra line %.80q; write one line per request, and log to standard error", line)
		}
	default:
	}
	return nil
}

func (p *process) describeEndOfOutput() error {
	switch {
	case p.readError != nil:
		return fmt.Errorf("the reply exceeds %d MiB", maxReplyBytes>>20)
	case p.cmd.ProcessState.Success():
		return errCleanExit
	}
	return fmt.Errorf("the command ended without a reply (%v)", p.cmd.ProcessState)
}

// terminateProcess kills the process and its descendants, waits for it, and removes its scratch directory.
func (p *process) terminateProcess() {
	p.group.killAll()
	_ = p.cmd.Process.Kill() // it may have left its group
	for range p.lines {      //nolint:revive // unblocks readLines, which ends after the process
	}
	<-p.exited
	_ = os.RemoveAll(p.scratchDirectory)
}

// A tailBuffer keeps the last stderrBytes written to it. It is safe for concurrent use.
type tailBuffer struct {
	mutex sync.Mutex
	tail  []byte
}

func (b *tailBuffer) Write(data []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.tail = append(b.tail, data...)
	b.tail = b.tail[max(len(b.tail)-stderrBytes, 0):]
	return len(data), nil
}

func (b *tailBuffer) Reset() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.tail = nil
}

func (b *tailBuffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(b.tail), ""))
}
