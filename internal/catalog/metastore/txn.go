package metastore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/fs/storage"
)

// errReadOnly is the refusal of anything that would change the cluster.
var errReadOnly = catalog.ReadOnly("under %s skep only reads the cluster; "+
	"leave that out, or use a TEMPORARY table or a LOCAL DIRECTORY", option.ReadOnly)

// Traits implements [catalog.Catalog].
func (c *Client) Traits() catalog.Traits {
	traits := catalog.Traits{
		Store: c.store, Hint: "SHOW TABLES lists those in the metastore", Shared: true,
		CheckSetting: checkSetting, Qualify: c.qualify, Admit: c.admit, Spell: c.spellings.of,
	}
	if c.ReadOnly {
		traits.Store = storage.WritesLocally{Store: c.store, Refusal: errReadOnly}
	}
	return traits
}

// txn implements [catalog.Txn]. Another program may ignore its locks, so a commit also checks what it has read.
type txn struct {
	*Client
	ctx    context.Context
	intent catalog.Intent // all that has been asked for
	locks  *lockSet

	known  map[catalog.Name]*known // nil for a table that does not exist
	writes []*write
	dirs   dirs
	edits  []catalog.Edit
	// rowsOnly has the transactional tables whose rows may change under a shared lock.
	rowsOnly map[catalog.Name]bool
	// settled has the commits to Iceberg tables that have been tried.
	settled map[catalog.MetadataCommit]bool

	snapshotting sync.Mutex
	transactions validList
	snapshots    map[catalog.Name]catalog.Snapshot // nil until the first
}

// Begin implements [catalog.Catalog]. It waits in one order, so there is no deadlock: for the leases of transactional
// tables, for the locks, and for the other leases. So a write that waits for another of skep's has opened no transaction,
// which it would only have to abort.
func (c *Client) Begin(ctx context.Context, intent catalog.Intent) (catalog.Txn, error) {
	c.ctx = ctx
	for {
		t := &txn{
			Client: c, ctx: ctx, intent: intent, locks: &lockSet{client: c},
			known: map[catalog.Name]*known{}, rowsOnly: map[catalog.Name]bool{}, settled: map[catalog.MetadataCommit]bool{},
			dirs: dirs{removed: map[string]storage.Disposal{}},
		}
		err := t.takeIntent()
		if err == nil {
			return t, nil
		}
		if closed := t.Close(); closed != nil || !errors.Is(err, commit.ErrLeaseLost) {
			return nil, errors.Join(err, closed)
		}
	}
}

func (t *txn) takeIntent() error {
	if t.ReadOnly && slices.ContainsFunc(t.intent.Locks, func(lock catalog.Lock) bool { return lock.Exclusive }) {
		return errReadOnly
	}

	isTransactional := func(table *catalog.Table) bool {
		return slices.ContainsFunc(t.intent.Rows, func(w catalog.RowWrite) bool { return nameOf(w.Table) == nameOf(table) })
	}
	if err := t.takeLeases(isTransactional); err != nil {
		return err
	}
	if t.intent.Locks != nil || t.intent.Rows != nil {
		ids, err := t.takeLocks()
		if err != nil {
			return err
		}
		for _, rows := range t.intent.Rows {
			w := t.writeOf(rows.Table)
			w.acid = &acidWrite{RowWrite: rows, txn: t.locks.txn, id: ids[w.name]}
			if err = w.tree.Renew(); err != nil { // a TRUNCATE that held the lock may have deleted the lease with the directory
				return err
			}
		}
	}
	return t.takeLeases(func(table *catalog.Table) bool { return !isTransactional(table) })
}

func (t *txn) takeLeases(isWanted func(*catalog.Table) bool) error {
	byRoot := func(a, b *catalog.Table) int { return strings.Compare(a.Root(), b.Root()) }
	for _, table := range slices.SortedFunc(slices.Values(t.intent.Written), byRoot) {
		if !isWanted(table) {
			continue
		}
		if _, err := t.beginWrite(table); err != nil {
			return err
		}
	}
	return nil
}

func (t *txn) restart() error { return &catalog.Restart{Catalog: t.Client, Intent: t.intent} }

func (t *txn) Traits() catalog.Traits {
	traits := t.Client.Traits()
	traits.Settle, traits.Writes = t.settle, t
	return traits
}

func (t *txn) Lock(lock catalog.Lock) error {
	if lock.Exclusive && t.ReadOnly {
		return errReadOnly
	}
	if !lock.OfRows || t.locks.covers(lock) {
		return t.take(lock)
	}

	// The kind of table decides the lock, and is certain only under one.
	shared := catalog.TableLock(lock.Of.Database, lock.Of.Table, false)
	for {
		k, err := t.know(lock.Of)
		switch {
		case err != nil:
			return err
		case k != nil && k.table.Storage.IsIceberg():
			return nil // its commit takes one
		case k == nil || k.table.Storage.Acid() == "":
			return t.take(lock)
		case t.locks.covers(shared):
			t.rowsOnly[lock.Of] = true
			return nil
		}
		if err = t.take(shared); err != nil || t.lacksLocks {
			return err
		}
	}
}

func (t *txn) take(lock catalog.Lock) error {
	if t.locks.covers(lock) {
		return nil
	}

	t.intent.Locks = append(t.intent.Locks, lock)
	delete(t.known, lock.Of)
	if waiting, err := t.locks.request(nil, lock); waiting == 0 {
		return err
	}
	return t.restart() // it may be this transaction's own shared lock that is in the way
}

func nameOf(t *catalog.Table) catalog.Name { return catalog.Name{Database: t.Database, Table: t.Name} }

func (t *txn) mayChange(name catalog.Name) bool {
	return t.rowsOnly[name] || t.locks.covers(catalog.TableLock(name.Database, name.Table, true))
}

// Table gives constraints only to a table that may be changed, since they take five more calls.
func (t *txn) Table(database, name string) (*catalog.Table, error) {
	key := catalog.Name{Database: database, Table: name}
	k, err := t.know(key)
	if k == nil {
		return nil, err
	}

	// A snapshot of an Iceberg table needs no lock, and a shared one would hold up every writer's commit.
	if k.table.Storage.IsIceberg() {
		return new(*k.table), t.locks.releaseShared(key)
	}

	if t.mayChange(key) && !k.hasConstraints {
		if k.table.Constraints, err = t.constraints(k.table); err != nil {
			return nil, err
		}
		k.hasConstraints = true
	}
	return new(*k.table), nil
}

func (t *txn) know(name catalog.Name) (*known, error) {
	k, isKnown := t.known[name]
	if isKnown {
		return k, nil
	}

	k, err := t.read(name)
	if err == nil {
		t.known[name] = k
	}
	return k, err
}

func (t *txn) PartitionNames(table *catalog.Table) ([]string, error) {
	k, err := t.know(nameOf(table))
	if k == nil {
		return nil, err // the statement is creating it
	}
	return k.names()
}

func (t *txn) Partitions(table *catalog.Table) ([]catalog.Partition, error) {
	names, err := t.PartitionNames(table)
	if err != nil {
		return nil, err
	}
	return t.PartitionsByName(table, names)
}

func (t *txn) PartitionsByName(table *catalog.Table, names []string) ([]catalog.Partition, error) {
	k, err := t.know(nameOf(table))
	if k == nil {
		return nil, err
	}

	if names, err = k.asStored(names, t.writeOf(table) != nil); err != nil {
		return nil, err
	}
	if t.mayChange(nameOf(table)) {
		return k.remember(names)
	}
	return t.Client.PartitionsByName(k.table, names)
}

// Formats finds none, since Hive has no such thing.
func (*txn) Formats() ([]tabledef.NamedFormat, error) { return nil, nil }

func (t *txn) Dirs() (catalog.Dirs, error) {
	if t.ReadOnly {
		return nil, errReadOnly
	}
	return &t.dirs, nil
}

func (t *txn) Apply(edits ...catalog.Edit) { t.edits = append(t.edits, edits...) }

// Commit commits the transactional tables together, and each other one on its own, as Hive does.
func (t *txn) Commit() error {
	if t.writes == nil && t.edits == nil {
		return nil
	}
	t.Client.ctx = t.ctx
	if err := t.locks.renew(t.link); err != nil {
		return err
	}

	done, err := t.commitRows()
	if err != nil {
		return err
	}
	for _, w := range t.writes {
		if w.acid != nil {
			continue
		}
		if err := w.commit(t.takeEdits(w.name)); err != nil && done != nil {
			return fmt.Errorf("the rows for %s are committed, but then: %w", strings.Join(done, " and "), err)
		} else if err != nil {
			return err
		}
		done = append(done, w.fullName())
		defer t.uncancelled()()
	}

	defer t.uncancelled()()
	if err := t.define(t.edits); err != nil {
		return err
	}
	for _, dir := range slices.Sorted(maps.Keys(t.dirs.removed)) {
		commit.AuditOf(t.ctx).NoteRemovedDir(dir)
	}
	return nil
}

// commitRows commits the writes to transactional tables, and returns their names.
func (t *txn) commitRows() (names []string, err error) {
	writes := slices.DeleteFunc(slices.Clone(t.writes), func(w *write) bool { return w.acid == nil })
	if len(writes) == 0 {
		return nil, nil
	}

	for i := 0; i < len(writes) && err == nil; i++ {
		if err = writes[i].stage(t.takeEdits(writes[i].name)); errors.Is(err, storage.ErrUnreachable) {
			err = fmt.Errorf("%w; skep has committed nothing", err)
		}
	}
	defer t.uncancelled()()
	if err == nil {
		err = t.locks.commitTransaction()
	}

	failure := err
	for _, w := range writes {
		if a := w.acid; failure != nil {
			err = errors.Join(err, w.discard(failure))
		} else if a.pending.Creates || a.pending.Ledgers != nil {
			err = errors.Join(err, w.follow(a.pending, a.Table, a.done))
		}
		names = append(names, w.fullName())
	}
	return names, err
}

// takeEdits removes and returns those that go with the files of a table.
func (t *txn) takeEdits(name catalog.Name) (taken []catalog.Edit) {
	t.edits = slices.DeleteFunc(t.edits, func(edit catalog.Edit) bool {
		var table *catalog.Table
		switch put := edit.(type) {
		case catalog.PutTable:
			table = put.Table
		case catalog.PutPartition:
			table = put.Table
		case catalog.PutLoads:
			table = put.Table
		}

		if table == nil || nameOf(table) != name {
			return false
		}
		taken = append(taken, edit)
		return true
	})
	return taken
}

func (t *txn) Close() (err error) {
	defer t.uncancelled()()
	for _, edit := range t.edits {
		if put, ok := edit.(catalog.PutMetadata); ok && !t.settled[put.Commit] {
			put.Commit.Discard()
		}
	}
	for _, w := range t.writes {
		err = errors.Join(err, w.close())
	}
	return errors.Join(err, t.locks.releaseAll())
}
