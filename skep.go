// Package skep checks, converts and queries Hive's tables and loose files, with no JVM. It can do all that the skep
// command does.
//
// [Open] starts a session on a warehouse, a metastore or a server, and [OpenFiles] one on files in place. [Check],
// [Convert], [Sniff] and [Lint] each do one job, in a session of their own. A file's name may be a path or an sftp://,
// hdfs://, viewfs:// or s3:// URL, except that scripts and warehouses are local.
//
// Package [github.com/skep/skep/format] reads and writes single files, and needs no cgo.
package skep

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	_ "github.com/skep/skep/internal/fileformat/builtin" // registers the file formats
	"github.com/skep/skep/internal/sniff"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/feed"
	"github.com/skep/skep/internal/session"
	"github.com/skep/skep/schema"
)

// Session keeps the effect of USE, SET and temporary tables.
// It runs one statement at a time. To run several at once, open another session, in this process or another.
type Session struct {
	session *session.Session
	tables  feed.Tables
	file    string             // of the script that is running
	report  *feed.ScriptReport // may be nil
}

// Warehouse is another name for [Session].
type Warehouse = Session

// Open starts a session on the warehouse in a directory, where "" is the working directory. The first statement that
// changes the warehouse creates the directory.
//
// With Options.Metastores or Options.Server the tables are the cluster's, and dir only gives its named formats.
func Open(dir string, options Options) (*Session, error) {
	return open(cmp.Or(dir, "."), options, nil)
}

// open starts a session, which has no warehouse if dir is empty. The linter may be nil.
func open(dir string, options Options, linter *session.Linter) (_ *Session, err error) {
	s := &Session{}
	if options.ScriptReport != "" && linter == nil {
		if s.report, err = feed.StartScriptReport(options.ScriptReport, options.Stdout); err != nil {
			return nil, exported(err)
		}
		options.OnWarning = s.report.Noting(options.warn)
	}

	err = s.start(dir, options, linter)
	if s.report != nil {
		s.report.Opened()
	}
	if s.noted(err) != nil {
		return nil, errors.Join(err, s.finishReport())
	}
	return s, nil
}

func (s *Session) start(dir string, options Options, linter *session.Linter) error {
	inner, err := options.forSession(s.inFile)
	if err != nil {
		return err
	}
	inner.Warehouse = dir
	if linter != nil {
		linter.Configure(&inner)
	}
	if s.report != nil {
		inner.OnEnd = func(ran session.Ran) {
			ran.File = cmp.Or(ran.File, s.file)
			s.report.Add(ran)
		}
	}

	s.session, err = session.Open(inner)
	return exported(err)
}

// noted puts an error, which may be nil, in the report.
func (s *Session) noted(err error) error {
	if s.report != nil {
		s.report.Fail(err)
	}
	return err
}

func (s *Session) finishReport() error {
	report := s.report
	if s.report = nil; report == nil {
		return nil
	}
	return exported(report.Finish())
}

// Input is some files, and the table that describes them.
type Input struct {
	// Paths are files, directories, patterns, or "-" for standard input. Under a directory, key=value folders are
	// columns. If there are none, the table's LOCATION is read.
	Paths []string
	// DDL names a file with a CREATE TABLE. Without it the table is named t, and its layout is guessed as by [Sniff].
	// [OpenFiles] then makes each path a table too, named after it.
	DDL string
	// Layout helps that guess.
	Layout Layout
}

// OpenFiles starts a session with no warehouse, in which each input is a table that queries can read in place.
// The session may go on to fetch files under ctx, so do not cancel that before Close.
func OpenFiles(ctx context.Context, inputs []Input, options Options) (*Session, error) {
	if err := options.refuseCluster(); err != nil {
		return nil, err
	}
	s, err := open("", options, nil)
	if err != nil {
		return nil, err
	}

	for _, input := range inputs {
		err := s.tables.Attach(ctx, s.session, input.DDL, input.Paths, sniff.Hints(input.Layout))
		if len(inputs) > 1 && input.DDL != "" && errors.Is(err, feed.ErrNoFiles) {
			err = feed.Usagef("%s has no LOCATION, which each of several DDLs needs", quote.Visible(input.DDL))
		}
		if s.noted(err) != nil {
			return nil, exported(errors.Join(err, s.Close()))
		}
	}
	return s, nil
}

// Close ends the session, and removes its temporary tables.
func (s *Session) Close() error {
	s.tables.Close()
	return cmp.Or(s.noted(s.session.Close()), s.finishReport())
}

// Setting returns the value of a setting, or "" if it is not set. A boolean that skep knows is "true" or "false".
func (s *Session) Setting(name string) string { return s.session.Setting(name) }

// Database returns the name of the current database.
func (s *Session) Database() string { return s.session.Database() }

// HasQuit reports whether a script has said QUIT or EXIT.
func (s *Session) HasQuit() bool { return s.session.HasQuit() }

// Tables returns the column names of each table and view, by database.name. Those of the current database are also
// listed by name alone. It does not ask Options.Server.
func (s *Session) Tables() (map[string][]string, error) {
	tables, err := s.session.Tables()
	return tables, exported(err)
}

// Run runs the statements of a script in order. It stops at the first that fails, and returns an *Error. It parses the
// whole script first, so a syntax error changes nothing. It calls each for every statement that returns rows, and an
// error from each fails that statement. If each is nil, queries run and their rows are discarded.
func (s *Session) Run(ctx context.Context, script string, each func(*Result) error) error {
	if s.report != nil {
		ctx = s.report.Begin(ctx)
	}
	err := s.session.Run(ctx, script, func(inner *session.Result) error {
		if each == nil {
			return inner.Stream(func(*schema.Batch) error { return nil })
		}
		result := &Result{Columns: inner.Columns, Labels: inner.Labels, inner: inner, spelled: inner.Spelled}
		defer func() { result.inner = nil }()
		if err := each(result); err != nil {
			return err
		}
		return result.err
	})
	return s.noted(s.inFile(err))
}

// inFile names the running script in an error that has no other file.
func (s *Session) inFile(err error) error {
	if failed, ok := errors.AsType[*session.Error](err); ok {
		failed.File = cmp.Or(failed.File, s.file)
		return (*Error)(failed)
	}
	return exported(err)
}

// Script is HiveQL, in a local file or in memory.
type Script struct {
	File string // is read if Text is empty, and otherwise only names the script in errors
	Text string
}

// RunScripts runs each script as Run does, until one fails or says QUIT. It reads all their files first, and no
// statement of the session can then delete one of those.
func (s *Session) RunScripts(ctx context.Context, scripts []Script, each func(*Result) error) error {
	scripts, err := s.read(scripts)
	if err != nil {
		return s.noted(err)
	}

	for _, script := range scripts {
		if err := s.runScript(ctx, script, each); err != nil || s.HasQuit() {
			return err
		}
	}
	return nil
}

// read returns the scripts with their text.
func (s *Session) read(scripts []Script) (_ []Script, err error) {
	scripts = slices.Clone(scripts)
	for i, script := range scripts {
		if script.Text != "" || script.File == "" {
			continue
		}
		if scripts[i].Text, err = s.session.ReadScript(script.File); err != nil {
			return nil, err
		}
	}
	return scripts, nil
}

func (s *Session) runScript(ctx context.Context, script Script, each func(*Result) error) error {
	s.file = script.File
	defer func() { s.file = "" }()
	return s.Run(ctx, script.Text, each)
}

// Query is like Run, but yields the rows of all statements as one stream. It yields nothing after an error.
// A batch is valid until the next one. Leaving the loop stops the script.
func (s *Session) Query(ctx context.Context, script string) iter.Seq2[*schema.Batch, error] {
	return func(yield func(*schema.Batch, error) bool) {
		stopped := false
		err := s.Run(ctx, script, func(result *Result) error {
			for batch := range result.Batches() {
				stopped = !yield(batch, nil)
				if stopped {
					return errStopped
				}
			}
			return nil
		})
		if err != nil && !stopped {
			yield(nil, err)
		}
	}
}
