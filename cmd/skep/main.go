// Command skep reads, writes, checks and queries Hive text tables from HiveQL.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/skep/skep"
	_ "github.com/skep/skep/cmd/skep/heap"
	_ "github.com/skep/skep/cmd/skep/slim"
	"github.com/skep/skep/console"
)

// The exit statuses. After a signal the status is 128 plus the signal's number, as in a shell.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitUnreachable = 3
	exitSignalled   = 128
)

type signalError struct{ syscall.Signal }

func (signalError) Error() string { return "interrupted" }

func main() {
	// A closed pipe must make Write return an error, and not kill the process halfway through a script.
	// To ignore the signal would do that too, but the programs that a script starts would inherit it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	skep.RenameOptions(flagNames)
	command := newCommand()
	command.SetArgs(withTwoDashes(os.Args[1:]))
	os.Exit(report(os.Stderr, command.ExecuteContext(untilSignalled())))
}

// onInterrupt, if set, is called on Ctrl-C instead of cancelling the whole command.
var onInterrupt atomic.Pointer[context.CancelCauseFunc]

// untilSignalled returns a context that the first signal cancels, so that a statement can clean up.
// A second signal kills the process.
func untilSignalled() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if s != syscall.SIGHUP || !signal.Ignored(s) { // an ignored SIGHUP stays ignored, as nohup expects
			signal.Notify(signals, s)
		}
	}
	go func() {
		for s := range signals {
			cause := signalError{s.(syscall.Signal)}
			stop := onInterrupt.Swap(nil)
			if stop != nil && s == syscall.SIGINT {
				(*stop)(cause)
				continue
			}
			signal.Stop(signals)
			cancel(cause)
			return
		}
	}()
	return ctx
}

// untilInterrupted returns a context that Ctrl-C cancels without cancelling its parent.
func untilInterrupted(parent context.Context) (ctx context.Context, done func()) {
	ctx, cancel := context.WithCancelCause(parent)
	onInterrupt.Store(&cancel)
	return ctx, func() {
		onInterrupt.Store(nil)
		cancel(nil)
	}
}

// usageError is a mistake in the command line.
type usageError struct{ error }

func (usageError) Is(target error) bool { return target == skep.ErrUsage }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// report prints err, if any, and returns the exit status.
func report(w io.Writer, err error) int {
	if err == nil {
		return 0
	}
	if errors.Is(err, skep.ErrFailed) {
		return exitFailed // the command has printed why
	}

	message, status := console.Describe(err), exitFailed
	switch signalled, isSignal := errors.AsType[signalError](err); {
	case isSignal:
		message, status = signalled.Error(), exitSignalled+int(signalled.Signal)
	case errors.Is(err, skep.ErrUsage):
		message, status = message+"\nRun 'skep --help' for usage.", exitUsage
	case errors.Is(err, skep.ErrUnreachable):
		status = exitUnreachable
	}
	_, _ = fmt.Fprintln(w, "error:", message) // a failed write to stderr cannot be reported
	return status
}

// withTwoDashes rewrites Hive's one-dash long flags, such as -hivevar, to have two dashes.
func withTwoDashes(args []string) []string {
	for i, arg := range args {
		switch name, _, _ := strings.Cut(arg, "="); name {
		case "-hivevar", "-hiveconf", "-define", "-database", "-silent", "-verbose", "-help", "-version":
			if i == 0 || args[i-1] != "-e" {
				args[i] = "-" + arg
			}
		}
	}
	return args
}
