// Package iceberg is an Iceberg table of format version 1 or 2.
//
// A file of metadata has the table's schemas, its partitionings and its snapshots. A snapshot lists manifests, and those list
// the files of rows and of deletes. A write adds files of all these kinds, and then the catalog is pointed at the new metadata.
// The library reads and writes the manifests, and computes partitions; the rows go through skep's own formats.
package iceberg

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/apache/iceberg-go"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/value/cast"
)

// Table is one state of a table.
type Table struct {
	*files
	definition *catalog.Table
	keyed      *catalog.Table // with any static keys; nil until WithStaticKeys
	txn        catalog.Txn    // nil if it is in no catalog

	metadata *metadata
	schema   *iceberg.Schema
	snapshot *snapshot // may be nil
}

// Open reads the metadata that a definition points at. The table's own definition has the columns that this gives.
func Open(stored *catalog.Table, txn catalog.Txn, env *table.Env) (*Table, error) {
	f := &files{env: env}
	if stored.Listed != nil {
		f.store = stored.Listed.Store
	} else {
		f.store = txn.Traits().Store
	}

	t := &Table{files: f, definition: stored, txn: txn}
	m, err := f.readMetadata(stored.Storage.TableProperties[tabledef.MetadataLocation])
	if err != nil {
		return nil, t.wrap(err)
	}
	if stored.Listed != nil {
		f.findRoot(m)
	}

	t.metadata = m
	return t.at(m.current(), m.schema(m.SchemaID))
}

// at returns the table in another state.
func (t *Table) at(s *snapshot, columns *iceberg.Schema) (*Table, error) {
	plain, err := columnsOf(columns.Fields())
	if err != nil {
		return nil, t.wrap(err)
	}

	state, definition := *t, *t.definition
	state.snapshot, state.schema, state.definition, state.keyed = s, columns, &definition, nil
	definition.Columns, definition.PartitionKeys, definition.Constraints = nil, nil, nil
	for i, field := range columns.Fields() {
		if definition.Columns = append(definition.Columns, catalog.Column{Column: plain[i], Comment: field.Doc}); field.Required {
			definition.Constraints = append(definition.Constraints, tabledef.Constraint{
				Name: plain[i].Name + "_required", Kind: tabledef.NotNull, Columns: []string{plain[i].Name}, Enabled: true,
			})
		}
	}
	return &state, nil
}

// Definition implements [table.Table].
func (t *Table) Definition() *catalog.Table { return cmp.Or(t.keyed, t.definition) }

// Describe implements [table.Writable].
func (t *Table) Describe() string { return t.definition.Describe() }

func (t *Table) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", t.Describe(), err)
}

// AsOf implements [table.Historic]. An earlier state has the columns that it had then.
func (t *Table) AsOf(when plan.AsOf) (_ table.Table, err error) {
	var s *snapshot
	isBranch := false
	if when.Time != nil {
		s, err = t.metadata.snapshotAt(cast.Instant(*when.Time, t.env.Zone))
	} else {
		s, isBranch, err = t.metadata.snapshotNamed(when.Version)
	}
	if err != nil {
		return nil, t.wrap(err)
	}

	columns := t.schema
	if s.SchemaID != nil && !isBranch {
		columns = cmp.Or(t.metadata.schema(*s.SchemaID), columns)
	}
	return t.at(s, columns)
}

// Scan implements [table.Table].
func (t *Table) Scan(request plan.Request) (plan.Source, error) {
	if t.env.Strict {
		request.Predicate = nil // it must find every problem
	}
	p, err := t.plan(request.Predicate)
	if err != nil {
		return nil, t.wrap(err)
	}
	t.env.Log.NoteRead(t.definition, "", slices.Collect(p.Files))
	return t.env.NewSource(t.definition, p), nil
}
