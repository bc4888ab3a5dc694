package session

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/fileformat"
	_ "github.com/skep/skep/internal/fileformat/builtin"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/table/hive"
	"github.com/skep/skep/schema"
)

// listedTable is a whole kind of table. A property lists its files, and it reads no others. So a write commits by
// changing that property.
type listedTable struct {
	definition *catalog.Table
	txn        catalog.Txn
	env        *table.Env
}

const listProperty = "listed.files"

var listedKind = kind{
	claims: func(t *entry) bool { return t.Storage.TableProperties["table_type"] == "listed" },
	open: func(t *catalog.Table, _ []string, txn catalog.Txn, env *table.Env) (table.Table, error) {
		return listedTable{t, txn, env}, nil
	},
}

func (t listedTable) Definition() *catalog.Table { return t.definition }
func (t listedTable) Describe() string           { return t.definition.Describe() }

func (listedTable) Level(key schema.Column, value string) (string, error) {
	return hive.Level(key, value)
}

func (t listedTable) format(use fileformat.Use) (*table.Format, error) {
	return t.env.Format(catalog.Plain(t.definition.Columns), t.definition.Storage, use)
}

func (t listedTable) Scan(plan.Request) (plan.Source, error) {
	format, err := t.format(fileformat.Reading)
	if err != nil {
		return nil, err
	}

	p := table.Plan{Store: t.txn.Traits().Store}
	for name := range strings.FieldsSeq(t.definition.Storage.TableProperties[listProperty]) {
		file, err := p.Store.Stat(t.env.Context, storage.Join(t.definition.Location, name))
		if err != nil {
			return nil, err
		}
		p.Splits = append(p.Splits, table.Split{File: file, Format: format})
	}
	return t.env.NewSource(t.definition, p), nil
}

func (t listedTable) Reserve(table.Operation) error {
	_, err := t.txn.Change(t.definition)
	return err
}

func (t listedTable) BeginWrite(spec table.WriteSpec) (table.Writer, error) {
	if spec.Operation != table.Append && spec.Operation != table.Overwrite {
		return nil, errors.New("it takes only new rows")
	}
	format, err := t.format(fileformat.Writing)
	if err != nil {
		return nil, err
	}
	change, err := t.txn.Change(t.Definition())
	if err != nil {
		return nil, err
	}

	name := rand.Text()
	w := &listedWriter{table: t, list: name}
	if spec.Operation == table.Append {
		w.list = t.definition.Storage.TableProperties[listProperty] + " " + name
	}
	if w.file, err = change.Create(storage.Join(t.definition.Location, name), ""); err != nil {
		return nil, err
	}
	w.Writer, err = format.NewWriter(w.file, spec.File)
	return w, err
}

type listedWriter struct {
	datasource.Writer
	table listedTable
	file  io.WriteCloser
	list  string
}

func (w *listedWriter) Finish() (table.Pending, error) {
	altered := *w.table.definition
	setProperties(&altered.Storage, map[string]string{listProperty: w.list}, nil)
	w.table.txn.Apply(catalog.PutTable{Table: &altered})
	return table.Pending{}, errors.Join(w.Close(), w.file.Close())
}

func (w *listedWriter) Abort() { _ = w.file.Close() }

func TestAnotherKindOfTableGetsQueriesCastsConstraintsAndCommits(t *testing.T) {
	defer func(before []kind) { kinds = before }(kinds)
	kinds = append(slices.Clip(kinds), listedKind)

	dir := t.TempDir()
	s, err := Open(Options{Warehouse: dir, Warn: func(warning string) { t.Error(warning) }, Notice: func(string) {}})
	check(t, err)
	defer func() { check(t, s.Close()) }()

	for _, step := range []struct{ statement, want string }{
		{"CREATE TABLE t (n INT NOT NULL, s STRING DEFAULT 'x') TBLPROPERTIES ('table_type'='listed')", ""},
		{"INSERT INTO t VALUES ('1', 'a')", ""},
		{"INSERT INTO t (n) SELECT n + 1 FROM t", ""},
		{"INSERT INTO t VALUES (3, 'c'), (NULL, 'd')", "breaks constraint"},
		{"SELECT concat(n, s) FROM t", "1a2x"},
		{"INSERT OVERWRITE TABLE t SELECT sum(n), max(s) FROM t", ""},
		{"SELECT concat(n, s) FROM t", "3x"},
		{"DELETE FROM t", "only new rows"},
		{"TRUNCATE TABLE t", "not a table of plain files"},
	} {
		var got string
		err := s.Run(t.Context(), step.statement, func(r *Result) error {
			return r.Stream(func(batch *schema.Batch) error {
				for row := range batch.Len {
					got += batch.Vectors[0].Text(row)
				}
				return nil
			})
		})
		if failed := err != nil && step.want != "" && strings.Contains(err.Error(), step.want); !failed && (err != nil || got != step.want) {
			t.Errorf("%s: got %q and %v, want %q", step.statement, got, err, step.want)
		}
	}

	if files, err := os.ReadDir(dir + "/t"); len(files) != 3 {
		t.Errorf("the three writes that committed left %v, %v", files, err)
	}
}
