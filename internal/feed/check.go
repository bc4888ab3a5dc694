package feed

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"time"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/internal/diag/wording"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/session"
	"github.com/skep/skep/internal/sniff"
)

// Options say what a check requires, and what it writes. Each file name may be empty, or Standard.
type Options struct {
	Expect          []string  // conditions that each file must meet
	RejectIf        []string  // conditions that reject a row
	MaxRejects      Tolerance // in all the files together
	Control         string    // the file whose fields conditions can use
	Rejects, Report string
	Wait            time.Duration // for the inputs and the control file to arrive
	Hints           sniff.Hints
	Target          Target
	Recorder        *Recorder // may be nil in Check
	Stdout          io.Writer
	Terminal        bool // Stdout is a terminal

	isQuery bool // the files are not checked
	// onlyLists leaves it to describe to find the table. One with a tableName is one of several, which share the hints.
	onlyLists bool
	tableName string
}

// checker is one run over the input. It reaches a verdict, which decides whether the outputs are published.
type checker struct {
	pass
	Options
	job        *session.Job
	expect     *expectations
	drafts     *drafts
	report     *commit.Draft // may be nil
	conversion *conversion   // nil if there is no target
}

// Check reads every column of every record. If there is a target, it inserts the valid records there, in one statement
// that commits only if the check passes.
//
// The verdict is nil if the check could not start, or was cancelled. The error is what stopped the check, and is not
// among the verdict's failures.
func (in *Input) Check(ctx context.Context, options Options) (verdict *Verdict, _ error) {
	options.Recorder = cmp.Or(options.Recorder, NewRecorder())
	query, err := parseQuery(in.session, options.Target.Query) // this comes first, since it may change the settings
	if err != nil {
		return nil, err
	}

	verdict, err = in.check(ctx, options, query)
	isSurprised := errors.Is(err, datasource.ErrSurprise)
	if !isSurprised && !errors.Is(err, errMayLackColumns) {
		return verdict, err
	}

	// Nothing has been published, so the run can start again.
	if err = in.session.Do(ctx, func(job *session.Job) error { return in.guess.Survey(job.Env(), isSurprised) }); err != nil {
		return nil, err
	}
	if query != nil {
		query = &conversionQuery{ParsedQuery: query.ParsedQuery}
	}
	return in.check(ctx, options, query)
}

// errMayLackColumns stands for a mistake that may be none once the whole input has given its columns.
var errMayLackColumns = errors.New("the sample may lack a column")

func (in *Input) check(ctx context.Context, options Options, query *conversionQuery) (verdict *Verdict, _ error) {
	err := in.session.Do(ctx, func(job *session.Job) error {
		c := &checker{Options: options, job: job}
		c.verdict = &Verdict{keepsRejects: options.Rejects != ""}
		c.drafts = &drafts{job: job, stdout: options.Stdout}
		defer c.close()
		if err := c.prepare(in, query); err != nil {
			return in.blameSample(err)
		}

		stopErr := panics.Run(c.run)
		if cancelled := context.Cause(ctx); cancelled != nil {
			return cancelled
		}
		if errors.Is(stopErr, datasource.ErrSurprise) {
			return stopErr
		}
		if _, restarts := errors.AsType[*catalog.Restart](stopErr); restarts {
			// The input may have been a pipe, so the job cannot start again by itself.
			stopErr = storage.Unreachable(errors.New("a table that the query reads has just been changed; run this again"))
		}

		if in.guess != nil {
			in.guess.Tell(job.Env())
		}
		verdict = c.verdict
		return c.conclude(stopErr)
	})
	return verdict, err
}

// blameSample returns errMayLackColumns in place of a mistake that a column which the sample lacks could explain.
func (in *Input) blameSample(err error) error {
	_, isMistake := errors.AsType[UsageError](err)
	_, isAboutPlace := errors.AsType[commit.Refusal](err)
	_, restarts := errors.AsType[*catalog.Restart](err)
	if isMistake && !isAboutPlace && !restarts && in.guess != nil && in.guess.MayGrow() {
		return errMayLackColumns
	}
	return err
}

// close removes whatever has not been published.
func (c *checker) close() {
	if c.conversion != nil {
		c.conversion.abort()
	}
	c.drafts.discard()
}

// run checks the files, and sends the rows that it accepts to the conversion.
func (c *checker) run() error {
	if c.conversion == nil {
		return c.checkFiles(c.checkFile)
	}

	to := c.conversion
	defer to.stop()
	c.accept = func(accepted chunk) error {
		if c.doomed() {
			return nil
		}
		return to.rows.send(accepted)
	}

	if to.load != nil {
		if err := to.load.leaveOutLoaded(c.Rejects != ""); err != nil {
			return err
		}
		if to.load.isByFile {
			return c.checkFiles(c.loadFile)
		}
	}

	to.start(0, len(c.entries))
	if err := c.checkFiles(c.checkFile); err != nil || c.failed() {
		return err
	}
	return to.finish(0, len(c.entries))
}

// loadFile checks a file that is a source of its own.
func (c *checker) loadFile(r *fileReader) error {
	c.conversion.start(r.index, r.index+1)
	defer c.conversion.stop()
	if err := c.checkFile(r); err != nil || c.doomed() {
		return err
	}
	return c.conversion.finish(r.index, r.index+1)
}

// checkFiles checks the files in order. A small file cannot keep every thread busy, so the next few are prefetched.
func (c *checker) checkFiles(check func(*fileReader) error) error {
	const smallBytes, maxPrefetch = 1 << 20, 8
	buffersRows := c.format.Traits().BuffersRows
	isSmall := func(i int) bool {
		return !buffersRows && !c.entries[i].Sequential() && c.entries[i].Size > 0 && c.entries[i].Size <= smallBytes
	}
	var started []*fileReader
	defer func() {
		for _, r := range started {
			r.close()
		}
	}()
	files := c.env.Files(c.store, c.entries)
	for next := 0; next < len(files) || len(started) > 0; {
		for ; next < len(files); next++ {
			threads := c.env.Threads
			if isSmall(next) && len(started) <= min(threads, maxPrefetch) {
				threads = min(threads, 2) // if it is compressed, it could still fill the buffers of every thread
			} else if len(started) > 0 {
				break
			}
			started = append(started, c.newFileReader(next, files[next], threads))
		}
		if err := check(started[0]); err != nil {
			return err
		}
		started[0].close()
		started = started[1:]
	}
	return nil
}

// prepare finds every mistake that it can before any record is read.
func (c *checker) prepare(in *Input, query *conversionQuery) (err error) {
	if c.checkedInput, err = newCheckedInput(in, c.job, c.Target.Name() != ""); err != nil {
		return err
	}
	for _, entry := range in.entries {
		c.env.Guard.Use(entry.File())
	}

	// The target's locks may make the job start again, so they come before the control file, which may be a pipe.
	if c.Target.Name() != "" {
		if c.conversion, err = c.newConversion(query); err != nil {
			return err
		}
	}
	if err = c.prepareExpressions(query); err != nil {
		return err
	}

	for _, script := range in.session.Scripts() {
		c.env.Guard.Use(script)
	}
	if c.rejects, err = c.drafts.start(c.Rejects, storage.Private); err != nil {
		return err
	}
	if c.report, err = c.drafts.start(c.Report, ""); err != nil {
		return err
	}
	if c.conversion != nil {
		if err = c.conversion.begin(c.Options); err != nil {
			return err
		}
	}

	if c.report == nil || c.Report == Standard {
		return nil
	}
	// Replace the report of an earlier run now. If the process is killed, it must not be mistaken for this run's.
	location, _ := storage.Resolve(c.Report) // its draft has already resolved it
	return c.reportFailure(c.env.Context, c.store, location, errNotFinished)
}

func (c *checker) prepareExpressions(query *conversionQuery) (err error) {
	if c.Control != "" {
		if c.eval.control, err = c.readControl(); err != nil {
			return err
		}
	}
	c.job.Env().Storing = true // for the catalog's tables that the query reads
	if c.expect, err = newExpectations(c.checkedInput, c.Expect); err != nil {
		return err
	}
	for _, condition := range c.RejectIf {
		if err = c.addRule(condition); err != nil {
			return UsageError{session.Locate(option.RejectIf.String(), condition, err)}
		}
	}
	if query != nil {
		if err = query.bind(c.checkedInput); err != nil {
			return err
		}
	}

	if c.rowsUseTrailer {
		c.store.keep(c.entries...)
	}
	return nil
}

func (c *checker) checkFile(r *fileReader) error {
	c.verdict.Files = append(c.verdict.Files, r.file)
	err := c.expect.evaluate(r)
	if err == nil {
		err = r.drain()
	}
	if err == nil {
		r.checkAfterEnd()
	}
	r.addTally()
	if err == nil && c.isLoaded {
		c.conversion.load.files = append(c.conversion.load.files, r.measure.forLedger())
	}
	return err
}

// doomed reports whether the check will fail, whatever the rest of the input holds.
func (c *checker) doomed() bool {
	return c.verdict.Failures != nil || c.MaxRejects.exceeded(c.verdict.Rejected, math.MaxInt64)
}

// failed reports whether the check fails, once the whole input has been read.
func (c *checker) failed() bool {
	return c.verdict.Failures != nil || c.MaxRejects.exceeded(c.verdict.Rejected, c.verdict.Records)
}

// conclude completes the verdict and publishes the files. The rejects come before the output, which lacks those
// records. The report comes last, because it describes both.
func (c *checker) conclude(stopErr error) error {
	v := c.verdict
	if c.MaxRejects.exceeded(v.Rejected, v.Records) {
		v.fail("%d of %s rejected, and %s is %s",
			v.Rejected, wording.Count(v.Records, "record"), option.MaxRejects, &c.MaxRejects)
	}
	if notice := (&datasource.Tally{Joined: v.Joined, Repaired: v.Repaired}).Notice(); notice != "" {
		c.env.Notice(notice)
	}

	if c.rejects != nil {
		stopErr = cmp.Or(stopErr, c.rejects.Publish())
	}
	if c.conversion != nil && stopErr == nil && !c.failed() {
		stopErr = c.conversion.publish()
	}

	v.Passed = stopErr == nil && !c.failed()
	if stopErr != nil {
		v.stop(stopErr)
	}
	if c.conversion != nil && c.conversion.load != nil {
		c.conversion.load.addUnread()
	}

	v.Run, v.Effects = c.Recorder.Run(), c.Recorder.Take()
	if c.report == nil {
		return stopErr
	}
	return errors.Join(stopErr, publishReport(c.report, v.withEmptyLists()))
}
