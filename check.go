package skep

import (
	"cmp"
	"context"
	"io"
	"os"
	"time"

	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/feed"
	"github.com/skep/skep/internal/sniff"
	"github.com/skep/skep/report"
)

// CheckOptions say what [Check] and [Convert] require of the data, beyond that it fits its table.
// The zero value allows no rejected record. Conditions are HiveQL.
type CheckOptions struct {
	Options

	// Expect has conditions that each file must meet, such as "count(*) = trailer[1]". They can use aggregates of its
	// rows, the arrays header, trailer and control, and file_name, file_size, file_md5 and file_sha256.
	Expect []string
	// Control names the file whose fields are the array control.
	Control string
	// Wait is how long to wait for the files and the control file to be there, and to stop changing. After that the
	// error matches [ErrUnreachable].
	Wait time.Duration
	// RejectIf has conditions on a row. One that meets any of them is rejected.
	RejectIf []string
	// MaxRejects is how many records may be rejected, in all the files together.
	MaxRejects Tolerance

	// Rejects names a file for each problem and its record, as JSON Lines that only their owner may read.
	Rejects string
	// Report names a file for the verdict, as JSON. A run that cannot start, or is killed, also replaces it.
	Report string

	recorder *feed.Recorder // nil until a run starts
}

// Tolerance is a count of records such as "10", or a share of them such as "0.1%". The zero value is none.
// A pointer to one is a [flag.Value].
type Tolerance string

// Set checks some text, and makes it the tolerance.
func (t *Tolerance) Set(text string) error {
	if _, err := feed.ParseTolerance(text); err != nil {
		return err
	}
	*t = Tolerance(text)
	return nil
}

// String returns the count or the share.
func (t Tolerance) String() string { return cmp.Or(string(t), "0") }

// Check reads every column of every record, and gives a verdict.
//
// The error is nil only if the data passed. If the data did not, it is [ErrFailed]. Any other error stopped the run,
// and the verdict is then nil if the run had not started, or was cancelled.
func Check(ctx context.Context, in Input, options CheckOptions) (*report.Verdict, error) {
	return options.run(ctx, in, Target{}, options.refuseCluster())
}

// ReportFailure records the failure of a run that the caller could not even start, so that the report of an earlier
// one is not mistaken for this run's. Check and Convert do so themselves. It never replaces a file that holds no
// report, or that the arguments name for another purpose.
func (o CheckOptions) ReportFailure(ctx context.Context, in Input, to Target, failure error) error {
	return exported(o.forFeed(to).ReportUnfinished(context.WithoutCancel(ctx), in.Paths, in.DDL, failure))
}

// run leaves a report whatever happens. A refusal is a mistake that has been found in the arguments, or nil.
func (o CheckOptions) run(ctx context.Context, in Input, to Target, refusal error) (*report.Verdict, error) {
	o.recorder, o.ScriptReport = feed.NewRecorder(), ""
	o.OnWarning = o.recorder.Noting(o.warn)
	if o.Report != "" {
		ctx = o.recorder.Watch(ctx)
	}
	o.forFeed(to).RetireReport(ctx, in.Paths, in.DDL)

	var verdict *report.Verdict
	err := refusal
	if err == nil {
		verdict, err = o.check(ctx, in, to)
	}

	switch {
	case verdict == nil:
		if failure := o.ReportFailure(ctx, in, to, err); failure != nil {
			o.warn(failure.Error())
		}
	case err == nil && !verdict.Passed:
		return verdict, ErrFailed
	}
	return verdict, exported(err)
}

func (o CheckOptions) check(ctx context.Context, in Input, to Target) (_ *report.Verdict, err error) {
	options := o.forFeed(to)
	options.Hints = sniff.Hints(in.Layout)
	if options.MaxRejects, err = feed.ParseTolerance(o.MaxRejects.String()); err != nil {
		return nil, usagef("%s: %w", option.MaxRejects, err)
	}

	s, err := open(to.Warehouse, o.Options, nil)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, s.Close()) }()

	input, err := options.Open(ctx, s.session, in.DDL, in.Paths)
	if err != nil {
		return nil, err
	}
	defer input.Close()

	verdict, err := input.Check(ctx, options)
	if verdict == nil {
		return nil, err
	}
	verdict.RejectsFile = o.Rejects
	return &verdict.Verdict, err
}

func (o CheckOptions) forFeed(to Target) feed.Options {
	return feed.Options{
		Expect: o.Expect, Control: o.Control, RejectIf: o.RejectIf, Rejects: o.Rejects, Report: o.Report,
		Wait: o.Wait, Recorder: cmp.Or(o.recorder, feed.NewRecorder()),
		Target: to.forFeed(), Stdout: cmp.Or[io.Writer](o.Stdout, os.Stdout), Terminal: to.Terminal,
	}
}
