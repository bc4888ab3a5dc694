package session

import (
	"context"
	"strings"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/sql/bind"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/table/hive"
	"github.com/skep/skep/schema"
)

// Job is a statement that is put together by a program, as convert is, and not parsed from a script.
// Its warnings and notices are passed on at once.
type Job struct {
	st   *statement
	tree catalog.Txn // may be nil
}

// Do runs a job, and undoes whatever that has not committed. It starts the job again for as long as Find or Target
// fails with a [catalog.Restart], so the job must call those before it reads anything that can be read only once.
func (s *Session) Do(ctx context.Context, run func(*Job) error) error {
	return s.transact(ctx, nil, func(st *statement) error {
		job := &Job{st: st}
		defer job.closeTree()
		job.speakAtOnce()
		return run(job)
	})
}

func (j *Job) speakAtOnce() { j.st.env.Warn, j.st.env.Notice = j.st.options.Warn, j.st.options.Notice }

func (j *Job) closeTree() {
	if j.tree == nil {
		return
	}
	if err := j.tree.Close(); err != nil {
		j.st.options.Warn(err.Error())
	}
}

// Env returns what the job's tables share.
func (j *Job) Env() *table.Env { return j.st.env }

// Store holds the files that are no table's.
func (j *Job) Store() storage.Store { return j.st.options.Store }

// Refresh gives Env the settings and the formats that have been declared since the job began.
func (j *Job) Refresh() error {
	guard := j.st.env.Guard
	if err := j.st.makeEnv(); err != nil {
		return err
	}
	j.st.env.Guard = guard
	j.speakAtOnce()
	return nil
}

// Binder returns a binder with the session's settings. Its Lookup finds the catalog's tables, and can fail with a
// [catalog.Restart].
func (j *Job) Binder() *bind.Binder {
	binder := j.st.binder()
	binder.Program = nil
	return binder
}

// Run runs a query. Several goroutines may call it.
func (j *Job) Run(ctx context.Context, q *plan.Query, each func(*schema.Batch) error) error {
	return j.st.runIn(ctx, q, each)
}

// Find returns the table that a user names as DB.TABLE.
func (j *Job) Find(name string) (*catalog.Table, error) {
	t, err := j.st.findDescribed(tableName(name))
	if err != nil {
		return nil, err
	}
	return t.Definition(), nil
}

func tableName(text string) hiveql.TableName {
	name := hiveql.TableName{Name: strings.ToLower(strings.ReplaceAll(text, "`", ""))}
	if database, table, isQualified := strings.Cut(name.Name, "."); isQualified {
		name.Database, name.Name = database, table
	}
	return name
}

// Target is like Find, and takes all the locks that a load into the table needs.
func (j *Job) Target(name string, staticKeys []string, op table.Operation) (table.Loadable, error) {
	if err := j.st.checkSettings(&hiveql.Insert{}); err != nil {
		return nil, err
	}
	_, t, err := findToWrite[table.Loadable](j.st, tableName(name), staticKeys, "is of a kind that keeps no ledger of loads")
	if err != nil {
		return nil, err
	}
	return t, t.Reserve(op)
}

// Loose returns a table that is in no catalog. If it has a location, that is a tree of partitions, whose lease this
// waits for. A job can have one tree.
func (j *Job) Loose(definition *catalog.Table) (_ *hive.Table, err error) {
	if j.tree, err = j.st.loose.Begin(j.st.ctx, catalog.Intent{Tree: definition.Location}); err != nil {
		return nil, err
	}
	return hive.Open(definition, j.tree, j.st.env), nil
}

// Insert begins a write. The caller must abort it.
func (j *Job) Insert(to table.Writable, m *table.Mapping) (*table.Inserter, error) {
	return table.NewInserter(to, m, writing{j.st})
}

// Commit publishes the writes that have finished, unless the job has been cancelled.
func (j *Job) Commit() error {
	if err := j.st.commit(); err != nil || j.tree == nil {
		return err
	}
	return j.tree.Commit()
}
