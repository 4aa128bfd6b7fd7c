// Package worker exchanges lines of text with long-lived child processes: one request on standard
// input, one reply on standard output. No process outlives its pool, even if this program is killed.
package worker

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// A Command describes how to start a worker.
type Command struct {
	Arguments []string      // the program and its arguments
	Directory string        // the working directory
	Timeout   time.Duration // of one exchange, including the start of the process; 0 for none
}

// An Exchange is one request with the handling of its reply.
type Exchange struct {
	// BuildRequest returns the request, without a line terminator. It may write files to
	// scratchDirectory, which belongs to one process and is removed with it.
	BuildRequest func(scratchDirectory string) ([]byte, error)
	// ParseReply receives the reply, without its line terminator.
	ParseReply func(line []byte) error
}

// A Pool starts a process for each concurrent exchange, and reuses it for later ones.
type Pool struct {
	command Command

	mutex sync.Mutex
	idle  []*process
}

// NewPool returns a pool without processes. The caller must Close it.
func NewPool(command Command) *Pool { return &Pool{command: command} }

// RunExchange sends one request. After any failure the process is terminated, and the error
// includes the end of its standard error. It is safe for concurrent use.
func (p *Pool) RunExchange(ctx context.Context, exchange Exchange) error {
	if p.command.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, p.command.Timeout, fmt.Errorf("no reply within the timeout of %v", p.command.Timeout))
		defer cancel()
	}
	if reused := p.takeIdleProcess(); reused != nil {
		// A program that exits successfully after each reply is restarted.
		if err := p.runOnProcess(ctx, reused, exchange); !errors.Is(err, errCleanExit) {
			return err
		}
	}
	started, err := startProcess(p.command)
	if err != nil {
		return err
	}
	return p.runOnProcess(ctx, started, exchange)
}

func (p *Pool) runOnProcess(ctx context.Context, child *process, exchange Exchange) error {
	if err := child.runExchange(ctx, exchange); err != nil {
		child.terminateProcess()
		if stderr := child.stderr.String(); stderr != "" {
			return fmt.Errorf("%w; its standard error:\n%s", err, stderr)
		}
		return err
	}
	child.stderr.Reset()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.idle = append(p.idle, child)
	return nil
}

func (p *Pool) takeIdleProcess() *process {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	last := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return last
}

// Close closes each process's standard input, gives it a second to exit unless ctx is done, and then
// kills it with its descendants. No exchange may be running.
func (p *Pool) Close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, exitTimeout)
	defer cancel()
	var group sync.WaitGroup
	for _, child := range p.idle {
		group.Go(func() {
			_ = child.stdin.Close() // terminate handles a process that ignores it
			select {
			case <-child.exited:
			case <-ctx.Done():
			}
			child.terminateProcess()
		})
	}
	group.Wait()
	p.idle = nil
}
