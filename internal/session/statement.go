package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skep/skep/internal/catalog/warehouse"
	"github.com/skep/skep/internal/table"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/exec/engine"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/table/hive"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// statement is one attempt to run a statement. If a lock is busy, the attempt is abandoned and a new one starts.
type statement struct {
	*Session
	ctx  context.Context
	each func(*Result) error
	env  *table.Env
	now  time.Time
	guessing
	read []entry // the tables and views that its queries use
	// stored and temporary are its transactions in the session's catalogs of those names.
	stored, temporary catalog.Txn
	home              catalog.Home // of stored
	// settings are the session's, over the defaults of the catalog and the dialect. SET changes the session's own.
	settings settings

	storedFunctions func() (map[string]string, error)
	// startedEngine starts the engine on first use. Any goroutine may call it.
	startedEngine func() (*engine.Engine, error)

	mu                sync.Mutex
	warnings, notices []string
	scratchDirs       []string // removed when it ends
}

// begin starts a statement, which the caller must end.
func (s *Session) begin(
	ctx context.Context, intents map[catalog.Catalog]catalog.Intent, each func(*Result) error,
) (st *statement, err error) {
	if err = context.Cause(ctx); err != nil {
		return nil, err
	}

	st = &statement{Session: s, ctx: ctx, each: each, home: s.stored.Traits().Home}
	if st.stored, err = s.stored.Begin(ctx, intents[s.stored]); err != nil {
		return nil, err
	}
	if st.temporary, err = s.temporary.Begin(commit.WithAudit(ctx, nil), intents[s.temporary]); err != nil {
		return nil, errors.Join(err, st.stored.Close())
	}

	st.now, st.storedFunctions = time.Now(), sync.OnceValues(st.stored.Functions)
	st.startedEngine = sync.OnceValues(s.runningEngine)
	if err = st.makeEnv(); err != nil {
		st.end()
		return nil, err
	}
	return st, nil
}

// newStatement starts a statement that takes no lock and changes nothing, and so need not be ended.
func (s *Session) newStatement(ctx context.Context, each func(*Result) error) (*statement, error) {
	return s.begin(ctx, nil, each)
}

func (st *statement) makeEnv() error {
	settings, err := st.effectiveSettings()
	if err != nil {
		return err
	}
	st.settings = settings

	guard := warehouse.NewGuard(st.ctx, st.stored.Traits().Store)
	guard.Warehouse, guard.Scripts, guard.Owners = string(st.home), st.scripts, st.owners
	guard.Qualify = st.stored.Traits().Qualify

	st.env = &table.Env{
		Context: st.ctx, Settings: settings, Threads: settings.threads(), Zone: settings.zone(), Meter: st.options.Meter,
		Strict: settings.isOn(strictMode), Recursive: settings.isOn(hive.RecursiveSetting),
		AllowsMissing: settings.allowsLoss(),
		Guard:         guard, Log: &table.Log{}, ReadFile: st.readFile, Messages: st.messages(),
		Warn: st.warn, Notice: func(notice string) { st.notice("%s", notice) },
	}
	st.actor.prepare(st.env)
	return st.loadFormats()
}

func (st *statement) owners(near []string) (all []commit.Owner, _ error) {
	for _, txn := range []catalog.Txn{st.stored, st.temporary} {
		owners, err := txn.Owners(near)
		if err != nil {
			return nil, err
		}
		all = append(all, owners...)
	}
	return all, nil
}

// txns returns the statement's transactions, in the order in which a name is looked up.
func (st *statement) txns() []catalog.Txn { return []catalog.Txn{st.temporary, st.stored} }

func (st *statement) dispatch(tree hiveql.Statement) error {
	if err := st.checkSettings(tree); err != nil {
		return err
	}
	st.canRestart = canRestart(tree)
	switch tree.(type) {
	case *hiveql.Insert, *hiveql.Merge, *hiveql.Modify, *hiveql.CreateTable, *hiveql.Analyze:
		st.env.Storing = true
	}

	switch tree := tree.(type) {
	case *hiveql.Query:
		return runQuery(st, tree)
	case *hiveql.Summarize:
		return runSummarize(st, tree)
	case *hiveql.Explain:
		return runExplain(st, tree)
	case *hiveql.Insert:
		return runInsert(st, tree)
	case *hiveql.Load:
		return runLoad(st, tree)
	case *hiveql.Modify:
		return runModify(st, tree)
	case *hiveql.Alter:
		return alterTable(st, tree)
	case *hiveql.AddPartitions:
		return addPartitions(st, tree)
	case *hiveql.DropPartitions:
		return dropPartitions(st, tree)
	case *hiveql.Exchange:
		return exchangePartitions(st, tree)
	case *hiveql.Export:
		return runExport(st, tree)
	case *hiveql.Import:
		return runImport(st, tree)
	case *hiveql.Repair:
		return runRepair(st, tree)
	case *hiveql.Truncate:
		return runTruncate(st, tree)
	case *hiveql.CreateTable:
		return createTable(st, tree)
	case *hiveql.CreateView:
		return createView(st, tree)
	case *hiveql.Drop:
		return dropTable(st, tree)
	case *hiveql.CreateDatabase:
		return createDatabase(st, tree)
	case *hiveql.DropDatabase:
		return dropDatabase(st, tree)
	case *hiveql.Use:
		return useDatabase(st, tree)
	case *hiveql.CreateFormat:
		return createFormat(st, tree)
	case *hiveql.DropFormat:
		return dropFormat(st, tree)
	case *hiveql.Show:
		return runShow(st, tree)
	case *hiveql.Describe:
		return runDescribe(st, tree)
	case *hiveql.Set:
		return runSet(st, tree)
	case *hiveql.Reset:
		st.Session.settings.reset(st.options.Settings, tree.Keys)
		return nil
	case *hiveql.Merge:
		return runMerge(st, tree)
	case *hiveql.Analyze:
		return runAnalyze(st, tree)
	case *hiveql.AlterDatabase:
		return alterDatabase(st, tree)
	case *hiveql.CreateFunction:
		return createFunction(st, tree)
	case *hiveql.DropFunction:
		return dropFunction(st, tree)
	case *hiveql.Resource:
		return runResource(st, tree)
	case *hiveql.Command:
		return runCommand(st, tree)
	case *hiveql.Ignored:
		return acceptIgnored(st, tree)
	case *hiveql.Quit:
		st.hasQuit = true
		return nil
	}
	return fmt.Errorf("internal error: no way to run %T", tree)
}

// warn records a warning. It drops duplicates, which occur when a table is read twice.
func (st *statement) warn(warning string) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if !slices.Contains(st.warnings, warning) {
		st.warnings = append(st.warnings, warning)
	}
}

func (st *statement) notice(format string, args ...any) {
	notice := fmt.Sprintf(format, args...)
	st.mu.Lock()
	defer st.mu.Unlock()
	if last := len(st.notices) - 1; last < 0 || st.notices[last] != notice {
		st.notices = append(st.notices, notice)
	}
}

func (st *statement) report() {
	for _, notice := range st.notices {
		st.options.Notice(notice)
	}
	for _, warning := range st.warnings {
		st.options.Warn(warning)
	}
}

// commit commits the statement's transactions, unless it has been cancelled.
func (st *statement) commit() error {
	if err := context.Cause(st.ctx); err != nil {
		return err
	}
	if err := st.stored.Commit(); err != nil {
		return err
	}
	return st.temporary.Commit()
}

// apply calls build to say what becomes of some directories, and then commits.
func (st *statement) apply(txn catalog.Txn, build func(catalog.Dirs) error) error {
	dirs, err := txn.Dirs()
	if err != nil {
		return err
	}
	if err = build(dirs); err != nil {
		return err
	}
	return st.commit()
}

// write calls build to add to the change of a table's files, and then commits.
func (st *statement) write(t *hive.Table, build func(*commit.Change) error) error {
	change, err := t.Change()
	if err != nil {
		return err
	}
	if err = build(change); err != nil {
		return err
	}
	return st.commit()
}

// edit commits edits that touch no file.
func (st *statement) edit(txn catalog.Txn, edits ...catalog.Edit) error {
	return st.apply(txn, func(catalog.Dirs) error {
		txn.Apply(edits...)
		return nil
	})
}

func (st *statement) end() {
	st.mu.Lock()
	defer st.mu.Unlock()
	for _, dir := range st.scratchDirs {
		_ = os.RemoveAll(dir) // it goes with the session at the latest
	}
	for _, txn := range st.txns() {
		if err := txn.Close(); err != nil {
			st.options.Warn(err.Error())
		}
	}
}

// lines emits a result with string columns. A short row is padded with empty cells.
func (st *statement) lines(names []string, rows [][]string) error {
	columns := make([]schema.Column, len(names))
	for i, name := range names {
		columns[i] = schema.Column{Name: name, Type: schema.Type{Kind: schema.String}}
	}
	batch := schema.NewBatch(columns)
	for _, row := range rows {
		row = append(row, make([]string, len(names)-len(row))...)
		for i, v := range batch.Vectors {
			vec.AppendBytes(v, strings.ToValidUTF8(row[i], "\uFFFD"))
		}
		batch.Len++
	}
	return st.each(&Result{Columns: columns, Labels: names, Stream: func(each func(*schema.Batch) error) error {
		if batch.Len == 0 {
			return nil
		}
		return each(batch)
	}})
}

// list emits a result with one column.
func (st *statement) list(name string, items []string) error {
	return st.lines([]string{name}, slices.Collect(slices.Chunk(items, 1)))
}
