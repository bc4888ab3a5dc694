package hive

import (
	"fmt"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/schema"
)

// Level implements [table.Writable].
func (*Table) Level(key schema.Column, value string) (string, error) { return Level(key, value) }

// BeginWrite implements [table.Writable].
func (t *Table) BeginWrite(spec table.WriteSpec) (table.Writer, error) {
	if earlier, continues := spec.Continues.(*sink); continues {
		earlier.retarget(spec)
		return earlier, nil
	}

	change, err := t.changeFor(spec.Operation)
	if err != nil {
		return nil, err
	}
	if spec.Operation == table.Update || spec.Operation == table.Delete {
		return t.newRewrite(change, spec.Updated)
	}
	return t.newSink(change, spec)
}

// Reserve implements [table.Writable].
func (t *Table) Reserve(op table.Operation) error {
	_, err := t.changeFor(op)
	return err
}

func (t *Table) changeFor(op table.Operation) (*commit.Change, error) {
	if t.Versions == nil || t.Unwritable != "" {
		return t.Change()
	}
	return t.Versions.Change(op)
}

// Change returns the change to the table's files. It refuses a table in which a plain file has no place.
func (t *Table) Change() (*commit.Change, error) {
	if t.Unwritable != "" {
		return nil, catalog.Unsupported(fmt.Errorf("%s is %s; write a plain table, and INSERT from that with %s",
			t.FullName(), t.Unwritable, option.Server))
	}
	if t.Versions != nil {
		return nil, t.RefuseVersions("this statement")
	}
	return t.Txn.Change(t.Table)
}

// RefuseVersions refuses some work on a cluster's transactional table.
func (t *Table) RefuseVersions(work string) error {
	if !t.Shared || t.Storage.Acid() == "" {
		return nil
	}
	return catalog.Unsupported(fmt.Errorf("%s is transactional, and on such a table skep does not support %s; use %s",
		t.FullName(), work, option.Server))
}
