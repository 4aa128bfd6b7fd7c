// Command w2lab runs, draws and checks experiments on estimators of the squared Wasserstein
// distance, and applies those estimators to data files.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/w2lab/w2lab"
	"github.com/w2lab/w2lab/internal/files"
	"github.com/w2lab/w2lab/runner"
)

// Exit statuses.
const (
	statusFailed   = 1 // the computation, a write or a claim failed
	statusBadInput = 2 // the command line or an input is invalid
)

// shutdownTimeout bounds the wait after a signal, since a few steps, such as the factorization of a
// large covariance, cannot be cancelled. No file depends on a clean exit.
const shutdownTimeout = 800 * time.Millisecond

// subcommands holds the constructors that each subcommand's file registers.
var subcommands []func() *cobra.Command

// registerSubcommand is called from the init function of a subcommand's file.
func registerSubcommand(newCommand func() *cobra.Command) {
	subcommands = append(subcommands, newCommand)
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a closed pipe is then a failed write like any other
	context.AfterFunc(ctx, func() {
		stop() // a second Ctrl-C terminates the process immediately
		time.Sleep(shutdownTimeout)
		fmt.Fprintln(os.Stderr, "w2lab: stopped; finished trials are cached, so run the same command again to resume")
		os.Exit(statusFailed)
	})
	os.Exit(executeCommandLine(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// executeCommandLine runs one command line and returns its exit status.
func executeCommandLine(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "w2lab",
		Short:         "Estimate squared Wasserstein distances, and reproduce the experiments of Chizat et al. (2020)",
		Version:       w2lab.GetVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	isParsed := false
	root.PersistentPreRun = func(*cobra.Command, []string) { isParsed = true }
	for _, newCommand := range subcommands {
		root.AddCommand(newCommand())
	}
	output := &stickyWriter{writer: stdout}
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(output)
	root.SetErr(stderr)

	cmd, err := root.ExecuteContextC(ctx)
	if errors.Is(err, context.Canceled) {
		err = errors.New("stopped")
	}
	if err != nil && !errors.Is(err, output.err) {
		fmt.Fprintln(stderr, "w2lab:", err)
	}
	switch {
	case errors.Is(output.err, syscall.EPIPE): // the reader, such as head, has what it needs
		return statusFailed
	case output.err != nil:
		fmt.Fprintln(stderr, "w2lab: cannot write to standard output:", output.err)
		return statusFailed
	case err == nil:
		return 0
	case !isParsed:
		fmt.Fprintf(stderr, "Usage: %s (see --help)\n", cmd.UseLine())
		return statusBadInput
	case isInputError(err):
		return statusBadInput
	}
	return statusFailed
}

// A stickyWriter records the first failed write and rejects all later ones, so that subcommands
// print without checking errors.
type stickyWriter struct {
	writer io.Writer
	err    error
}

func (w *stickyWriter) Write(data []byte) (count int, err error) {
	if w.err == nil {
		count, w.err = w.writer.Write(data)
	}
	return count, w.err
}

type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

// wrapInputError attributes an error to the command line or an input, for exit status 2. It returns nil for nil.
func wrapInputError(err error) error {
	if err == nil {
		return nil
	}
	return inputError{err}
}

func isInputError(err error) bool {
	_, isInput := errors.AsType[inputError](err)
	_, isOverwrite := errors.AsType[*files.OverwriteError](err)
	_, isCommand := errors.AsType[*runner.CommandError](err)
	return isInput || isOverwrite || isCommand || errors.Is(err, runner.ErrInsufficientMemory)
}
