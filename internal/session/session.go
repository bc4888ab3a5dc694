// Package session runs scripts against a warehouse. It ties the parser, the binder, the catalog and the engine
// together, with one method for each statement.
package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/internal/exec/engine"
	"github.com/skep/skep/internal/fs/remote"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/hadoop/hiveserver"
	"github.com/skep/skep/internal/hadoop/rpc"
	"github.com/skep/skep/internal/sql/hiveql"
)

// Options configure a session.
type Options struct {
	// Warehouse is a directory. If it is empty, the session has only the files that are attached, and temporary tables.
	Warehouse string
	// WarehouseIsDefault is set if the user has not chosen it. It is then not created beside a cluster.
	WarehouseIsDefault bool
	// Server, if set, runs the statements, or with Metastores those that skep cannot. Only the named formats of the
	// warehouse are then used.
	Server *hiveserver.Address
	// Metastores, if set, hold the tables in place of the warehouse, of which again only the named formats are used.
	Metastores []rpc.Endpoint
	// ReadOnly refuses every change to them.
	ReadOnly bool
	Store    storage.Store  // nil for local and remote files
	Meter    *storage.Meter // may be nil
	// Settings are the initial settings, named as in SET. A variable's name starts with "hivevar:".
	Settings map[string]string
	// Warn is called with warnings about data that did not fit, and Notice with informational messages.
	Warn, Notice func(string)
	// OnError is called with the error of a statement after which the script goes on. If it is nil, that is a warning.
	OnError func(error)
	// OnStatement, if set, is called with the text of each statement before it runs.
	OnStatement func(string)
	// OnEnd, if set, is called after each statement.
	OnEnd func(Ran)

	// RunPrograms allows all that calls checkTrusted.
	RunPrograms bool
	// Stdout takes the output of ! and DFS, and Stderr the messages of !. Without them, those are rows.
	Stdout, Stderr io.Writer

	linter *Linter // see its Configure
}

// Ran is a statement that has ended.
type Ran struct {
	File    string
	Line    int
	Text    string // with no secret that a variable gave
	Started time.Time
	Err     error
}

// Session is the state that statements share. It is not safe for concurrent use.
type Session struct {
	options Options
	remote  *remote.Store
	catalogs
	actor     actor
	scratch   *scratch
	scripts   []string // the files of HiveQL that have been read, which no statement may delete
	database  string
	settings  settings
	defaults  settings // the catalog's; nil until a statement needs them
	secrets   *secrets
	running   bool
	hasQuit   bool
	functions userFunctions
	added     []string // the locations of ADD FILE

	guesses map[string]Guess // of attached tables, by name

	// declared are the named formats that no catalog keeps.
	declared []tabledef.NamedFormat
	server   *hiveserver.Connection // nil until a statement needs it
	router   router

	engine        *engine.Engine // nil until a query needs it
	engineOptions engine.Options
}

// Result is the rows of one statement, from skep or from a server.
type Result = hiveserver.Rows

// Open starts a session. It creates nothing.
func Open(options Options) (*Session, error) {
	hidden := &secrets{}
	options.Warn, options.Notice = hidden.hiding(options.Warn), hidden.hiding(options.Notice)
	options.OnStatement = hidden.hiding(options.OnStatement)
	s := &Session{
		options: options, database: catalog.DefaultDatabase, settings: settings{}, secrets: hidden,
		scratch: newScratch(), remote: remote.NewStore(options.Meter), actor: performer{},
		guesses: map[string]Guess{}, router: router{onServer: map[catalog.Name]bool{}},
	}
	if options.Server != nil {
		s.database = options.Server.Database
	}

	if err := s.openCatalogs(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	for _, key := range slices.Sorted(maps.Keys(options.Settings)) {
		if err := s.setInitial(key, options.Settings[key]); err != nil {
			return nil, errors.Join(fmt.Errorf("%w: %w", ErrBadSetting, err), s.Close())
		}
	}
	return s, nil
}

func (s *Session) setInitial(key, value string) error {
	if err := s.checkFixed(key, value); err != nil {
		return err
	}
	return s.settings.set(key, value)
}

// ErrBadSetting matches an error of Open that is caused by Options.Settings.
var ErrBadSetting = errors.New("bad option")

// Close ends the session, and removes its temporary tables and files.
func (s *Session) Close() error {
	s.stopEngine()
	s.remote.Close()
	if s.server != nil {
		s.server.Close()
	}
	return errors.Join(s.closeCatalogs(), s.scratch.remove())
}

// ReadScript reads a local file of HiveQL, and keeps the session's statements from deleting it.
func (s *Session) ReadScript(file string) (string, error) {
	if location, err := filepath.Abs(file); err == nil {
		s.scripts = append(s.scripts, location)
	}
	return storage.ReadFile(file)
}

// Scripts returns the files of HiveQL that the session has read.
func (s *Session) Scripts() []string { return s.scripts }

// checkTrusted refuses what reaches the machine other than as a table's files, unless Options.RunPrograms allows it.
func (s *Session) checkTrusted(what string) error {
	if s.options.RunPrograms {
		return nil
	}
	return fmt.Errorf("the Go API allows %s only with Options.RunPrograms", what)
}

// Setting returns the value of a setting, or "" if it is not set.
func (s *Session) Setting(name string) string { return s.settings[name] }

// Run parses a whole script, so that a syntax error changes nothing, and then runs its statements in order.
// It calls each for every statement that returns rows. If a statement fails, the error is an *Error.
func (s *Session) Run(ctx context.Context, script string, each func(*Result) error) error {
	if s.running {
		return errors.New("a statement is already running; finish reading its rows first")
	}
	s.running = true
	defer func() { s.running = false }()
	reader := s.newScriptReader()
	if s.options.Server != nil {
		reader.checkValues = func(p *parsed) error { return s.checkValuesOnServer(ctx, p) }
	}
	if err := reader.read("", script, 0); err != nil {
		return err
	}

	switch {
	case s.options.Server != nil && s.options.Metastores != nil:
		return s.runRouted(ctx, reader.statements, each)
	case s.options.Server != nil:
		return s.runOnServer(ctx, reader.statements, each)
	}
	return s.runEach(ctx, reader.statements, func(i int) error { return s.execute(ctx, reader.statements[i].Statement, each) })
}

// runEach stops at the first statement that fails, unless errors are ignored. Then, as in Hive, only the last one's is returned.
func (s *Session) runEach(ctx context.Context, statements []*parsed, run func(i int) error) error {
	for i, p := range statements {
		if s.options.OnStatement != nil {
			s.options.OnStatement(p.source.Text)
		}
		err, started := p.err, time.Now()
		if err == nil {
			err = run(i)
		}
		s.tellEnd(p, started, err)

		switch {
		case err == nil:
		case ctx.Err() != nil || i == len(statements)-1 || !s.actor.goesOn(s.settings):
			return p.locate(err)
		case s.options.OnError != nil:
			s.options.OnError(p.locate(err))
		default:
			s.options.Warn(p.locate(err).Error())
		}
	}
	return nil
}

func (s *Session) tellEnd(p *parsed, started time.Time, err error) {
	if s.options.OnEnd == nil {
		return
	}

	ran := Ran{File: p.file, Text: s.secrets.hide(p.source.Text), Started: started}
	if ran.Line, _, _ = p.source.Locate(0); err != nil {
		ran.Err = p.locate(err)
	}
	s.options.OnEnd(ran)
}

// HasQuit reports whether a script has said QUIT or EXIT.
func (s *Session) HasQuit() bool { return s.hasQuit }

func (s *Session) execute(ctx context.Context, tree hiveql.Statement, each func(*Result) error) error {
	if q, isQuery := tree.(*hiveql.Query); isQuery && likelyNeedsDuckDB(q) {
		s.currentEngine().Start() // it starts while the catalog is read and the charset's table is built
	}
	return s.transact(ctx, each, func(st *statement) error { return st.dispatch(tree) })
}

// transact runs a statement, and runs it again for as long as a catalog asks for that.
func (s *Session) transact(ctx context.Context, each func(*Result) error, run func(*statement) error) error {
	intents := map[catalog.Catalog]catalog.Intent{}
	for {
		st, err := s.begin(ctx, intents, each)
		if err != nil {
			return err
		}
		err = panics.Run(func() error { return run(st) })
		st.end()

		isSurveyed, err := st.settleGuesses(err)
		if isSurveyed {
			continue
		}
		restart, restarts := errors.AsType[*catalog.Restart](err)
		if !restarts {
			return s.actor.conclude(st, err)
		}
		intents[restart.Catalog] = restart.Intent
	}
}

// likelyNeedsDuckDB reports whether a query does more than pick some columns and rows of one table.
func likelyNeedsDuckDB(q *hiveql.Query) bool {
	if q.Select == nil || q.OrderBy != nil {
		return true
	}
	_, oneTable := q.Select.From.(*hiveql.TableRef)
	return !oneTable || slices.ContainsFunc(q.Select.Items, func(item hiveql.SelectItem) bool {
		_, isCall := item.Expr.(*hiveql.Call)
		return isCall
	})
}

// StartEngine starts DuckDB in the background, for a caller that has other work to do before its first query.
func (s *Session) StartEngine() { s.currentEngine().Start() }

// currentEngine returns an engine with the current settings.
func (s *Session) currentEngine() *engine.Engine {
	options := engine.Options{Threads: s.settings.threads(), MemoryLimit: s.settings.memoryLimit(), SpillDir: s.scratch.path("spill")}
	if s.engine != nil && s.engineOptions == options {
		return s.engine
	}
	s.stopEngine()
	s.engine = engine.New(options)
	s.engineOptions = options
	return s.engine
}

func (s *Session) runningEngine() (*engine.Engine, error) {
	return s.currentEngine(), s.scratch.make()
}

// stopEngine closes the engine in the background. It need not wait: the engine is idle and has no files,
// and a process that is exiting need not free its memory.
func (s *Session) stopEngine() {
	if s.engine != nil {
		go s.engine.Close()
		s.engine = nil
	}
}
