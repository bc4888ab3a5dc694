// Package files is the catalog of loose files: tables that are read in place, and a directory of partitions that is
// written. It stores no definitions. What is in the directory is all that there is to know.
package files

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fs/storage"
)

var errNoWarehouse = catalog.ReadOnly(
	"this command has no warehouse to change; use a TEMPORARY table, %s, or %s", option.Convert, option.Open)

// Catalog implements [catalog.Catalog].
type Catalog struct {
	store    storage.Store
	messages commit.Messages
	tables   []*catalog.Table
}

// New returns a catalog with no tables.
func New(store storage.Store, messages commit.Messages) *Catalog {
	return &Catalog{store: store, messages: messages}
}

// Attach adds a table whose files are listed in its definition. It takes the place of one that is only a name.
func (c *Catalog) Attach(t *catalog.Table) error {
	switch i := slices.IndexFunc(c.tables, func(other *catalog.Table) bool { return other.Name == t.Name }); {
	case i < 0:
		c.tables = append(c.tables, t)
	case c.tables[i].Listed.Define != nil && t.Listed.Define == nil:
		c.tables[i] = t
	default:
		return fmt.Errorf("two tables are named %s; rename one in its DDL", quote.Visible(t.Name))
	}
	return nil
}

// Detach removes a table.
func (c *Catalog) Detach(name string) {
	c.tables = slices.DeleteFunc(c.tables, func(t *catalog.Table) bool { return t.Name == name })
}

func (c *Catalog) names() (names []string) {
	for _, t := range c.tables {
		names = append(names, t.Name)
	}
	return names
}

// Traits implements [catalog.Catalog].
func (c *Catalog) Traits() catalog.Traits {
	const maxListed = 20

	hint := "SHOW TABLES lists them"
	if len(c.tables) == 1 {
		hint = "the files are the table " + c.tables[0].Name
	} else if len(c.tables) <= maxListed {
		hint = "the tables are " + quote.Visible(strings.Join(slices.Sorted(slices.Values(c.names())), ", "))
	}
	return catalog.Traits{Store: c.store, Hint: hint}
}

// Begin implements [catalog.Catalog]. Only a transaction with a tree can change anything.
func (c *Catalog) Begin(ctx context.Context, intent catalog.Intent) (catalog.Txn, error) {
	if intent.Tree == "" {
		return &txn{Catalog: c}, nil
	}

	tree, err := commit.OpenTree(ctx, c.store, intent.Tree, c.messages)
	if err != nil {
		return nil, err
	}
	return &txn{Catalog: c, tree: tree, change: tree.Begin(ctx)}, nil
}

// Close implements [catalog.Catalog].
func (*Catalog) Close() error { return nil }

// txn implements [catalog.Txn].
type txn struct {
	*Catalog
	tree   *commit.Tree // nil if it only reads
	change *commit.Change
}

func (t *txn) Databases() ([]catalog.Database, error) {
	return []catalog.Database{{Name: catalog.DefaultDatabase}}, nil
}

func (t *txn) Database(name string) (*catalog.Database, error) {
	if name != catalog.DefaultDatabase {
		return nil, nil
	}
	return &catalog.Database{Name: name}, nil
}

// Tables finds each table in the database that its DDL names, and in the default one.
func (t *txn) Tables(database string) ([]*catalog.Table, error) {
	found := slices.DeleteFunc(slices.Clone(t.tables), func(table *catalog.Table) bool {
		return !slices.Contains([]string{"", catalog.DefaultDatabase, table.Database}, database)
	})
	slices.SortFunc(found, func(a, b *catalog.Table) int { return strings.Compare(a.Name, b.Name) })
	return found, nil
}

func (t *txn) Table(database, name string) (*catalog.Table, error) {
	tables, err := t.Tables(database)
	if i := slices.IndexFunc(tables, func(table *catalog.Table) bool { return table.Name == name }); i >= 0 {
		return tables[i], nil
	}
	return nil, err
}

func (t *txn) PartitionNames(table *catalog.Table) ([]string, error) {
	if table.Listed == nil || table.PartitionKeys == nil {
		return nil, nil
	}
	return slices.Sorted(maps.Keys(table.Listed.Files)), nil
}

func (t *txn) Partitions(table *catalog.Table) ([]catalog.Partition, error) {
	names, err := t.PartitionNames(table)
	if err != nil {
		return nil, err
	}
	return t.PartitionsByName(table, names)
}

func (t *txn) PartitionsByName(table *catalog.Table, names []string) (found []catalog.Partition, _ error) {
	for _, name := range names {
		if table.Listed != nil && table.Listed.Files[name] != nil {
			found = append(found, catalog.Partition{Name: name})
		}
	}
	return found, nil
}

// Files have no place to keep any of these.

func (*txn) RelocatedPartitions(*catalog.Table) ([]catalog.Partition, error) { return nil, nil }
func (*txn) Functions() (map[string]string, error)                           { return nil, nil }
func (*txn) Formats() ([]tabledef.NamedFormat, error)                        { return nil, nil }
func (*txn) Settings() (map[string]string, error)                            { return nil, nil }

// Lock has only to refuse a change, since no other process knows these tables by name.
func (t *txn) Lock(lock catalog.Lock) error {
	if !lock.Exclusive {
		return nil
	}
	for _, table := range t.tables {
		if lock == catalog.TableLock(table.Database, table.Name, true) ||
			lock == catalog.TableLock(catalog.DefaultDatabase, table.Name, true) {
			return catalog.ReadOnly("%s is read in place, and cannot be changed; %s writes a new file",
				table.Name, option.Convert)
		}
	}
	return errNoWarehouse
}

func (*txn) CheckPath(_ string, use catalog.PathUse, _ string) error {
	if use == catalog.Exported || use == catalog.ExportedLocally {
		return errNoWarehouse
	}
	return nil
}

func (*txn) Owners([]string) ([]commit.Owner, error) { return nil, nil }

func (*txn) Dirs() (catalog.Dirs, error) { return nil, errNoWarehouse }

func (t *txn) Change(*catalog.Table) (*commit.Change, error) {
	if t.tree == nil {
		return nil, errNoWarehouse
	}
	return t.change, nil
}

// Apply has nothing to store: a partition is there once its directory is.
func (*txn) Apply(...catalog.Edit) {}

func (t *txn) Commit() error {
	if t.tree == nil {
		return nil
	}
	return t.change.Commit(t.tree.Seal)
}

func (t *txn) Close() error {
	if t.tree == nil {
		return nil
	}
	defer t.tree.Close()
	return t.change.End()
}
