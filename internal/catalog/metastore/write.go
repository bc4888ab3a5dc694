package metastore

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	api "github.com/beltran/gohive/hive_metastore"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/fs/storage"
)

// write is a change to the files of one table, whose directory is a [commit.Tree]. It is that tree's [commit.Editor].
type write struct {
	client *Client
	name   catalog.Name
	known  func() (*known, error) // the transaction's
	tree   *commit.Tree
	change *commit.Change
	acid   *acidWrite // nil unless the table is transactional
	// isUnfinished is set if the files are committed, and the edits are not.
	isUnfinished bool

	dirs map[string]string // of every partition, by name; nil until they are needed
}

func (w *write) fullName() string { return w.name.Database + "." + w.name.Table }

func (t *txn) writeOf(table *catalog.Table) *write {
	for _, w := range t.writes {
		if w.name == nameOf(table) {
			return w
		}
	}
	return nil
}

// Change waits for the table's lease, unless the transaction has another.
func (t *txn) Change(table *catalog.Table) (*commit.Change, error) {
	if t.ReadOnly {
		return nil, errReadOnly
	}
	if w := t.writeOf(table); w != nil && w.tree.Root == storage.Real(table.Root()) {
		return w.change, nil
	}

	if t.intendToWrite(table); t.writes != nil {
		return nil, t.restart()
	}

	before, err := t.know(nameOf(table))
	if err != nil {
		return nil, err
	}
	w, err := t.beginWrite(table)
	if err != nil {
		return nil, err
	}

	// The lease may have taken long to get, and recovery may have changed the table.
	now, err := t.read(w.name)
	if err != nil {
		return nil, err
	}
	if isCurrent, err := before.isCurrent(now); !isCurrent {
		return nil, cmp.Or(err, t.restart())
	}
	return w.change, nil
}

func (t *txn) intendToWrite(table *catalog.Table) {
	isSame := func(other *catalog.Table) bool { return nameOf(other) == nameOf(table) }
	t.intent.Written = append(slices.DeleteFunc(slices.Clone(t.intent.Written), isSame), table)
}

func (t *txn) beginWrite(table *catalog.Table) (*write, error) {
	for _, other := range t.writes {
		if other.tree.Root == storage.Real(table.Root()) {
			return nil, fmt.Errorf("%s and %s have one location; write them in two statements", other.fullName(), table.FullName())
		}
	}
	if storage.IsPattern(table.Location) {
		return nil, fmt.Errorf("the location of %s is a pattern, so it cannot be written", table.FullName())
	}
	if err := storage.PlainDirs(nil).Check(t.ctx, t.store, table.Location); err != nil {
		return nil, err
	}

	w, err := t.openTree(table)
	if err != nil {
		return nil, err
	}
	w.change, t.writes = w.tree.Begin(t.ctx), append(t.writes, w)
	return w, nil
}

// openTree waits for a table's lease, and recovers any change that was cut off there.
func (t *txn) openTree(table *catalog.Table) (_ *write, err error) {
	name := nameOf(table)
	w := &write{client: t.Client, name: name, known: func() (*known, error) { return t.know(name) }}
	w.tree, err = commit.OpenTable(t.ctx, t.store, table.Root(), t.messages, w)
	w.dirs = nil
	return w, err
}

// settle is [catalog.Traits.Settle]. If the change is only under way, it waits for that to end.
func (t *txn) settle(table *catalog.Table) error {
	if table.View != nil || t.writeOf(table) != nil || table.Storage.Acid() != "" || table.Storage.IsIceberg() {
		return nil
	}
	isBroken := commit.CheckWhole(t.ctx, t.store, table.Root())
	if isBroken == nil || t.ReadOnly || t.writes != nil {
		return isBroken
	}

	w, err := t.openTree(table)
	if errors.Is(err, fs.ErrPermission) {
		return isBroken // this user may only read it
	} else if err != nil {
		return err
	}
	w.tree.Close()
	return t.restart()
}

// commit clears the statistics of what will change, moves the files, and journals the edits with the mark that it is
// done. It then makes them.
func (w *write) commit(edits []catalog.Edit) error {
	k, err := w.known()
	if err != nil {
		return err
	}
	p, table := w.plan(k, edits)
	if table == nil {
		return w.change.Commit(w.tree.Seal)
	}

	var changed []string
	if k != nil {
		if changed, err = w.prepare(k, &p); err != nil {
			return err
		}
	}
	if p.Creates || p.Edits != nil || p.Ledgers != nil {
		err = w.commitWith(p, table)
	} else {
		err = w.change.Commit(w.tree.Seal)
	}
	if err != nil {
		return err
	}

	defer w.client.uncancelled()()
	if err = w.announce(table, append(changed, p.foundAdded()...)); err != nil {
		w.client.messages.Warn("the rows are committed, but the metastore was not told of them: " + err.Error())
	}
	return nil
}

// plan returns what must follow the files, and the table. That is nil if it neither exists nor is created.
func (w *write) plan(k *known, edits []catalog.Edit) (p pending, table *catalog.Table) {
	if k != nil {
		p.Created, table = k.stored.CreateTime, k.table
	}

	p.Ledgers = w.planLedgers(k, edits)

	byName := map[string]*pendingEdit{}
	for _, edit := range edits {
		switch put := edit.(type) {
		case catalog.PutPartition:
			byName[put.Partition.Name] = &pendingEdit{To: put.Partition}
		case catalog.PutTable:
			if k == nil {
				p.Creates, table = true, put.Table
			} else {
				byName[""] = &pendingEdit{To: catalog.Partition{Location: put.Table.Location}}
			}
		}
	}
	if p.Creates && table.PartitionKeys == nil {
		byName[""] = &pendingEdit{}
	}

	for _, name := range slices.Sorted(maps.Keys(byName)) {
		edit := byName[name]
		if was, exists := k.partition(name); exists {
			edit.Definition = was.digest
			if old := table.Dir(was.Partition); old != table.Dir(edit.To) {
				edit.Old, edit.OldFiles = old, w.change.Watched(old)
			}
		}
		p.Edits = append(p.Edits, edit)
	}
	return p, table
}

// partition returns one that has been remembered, or the table itself for the one with no name.
func (k *known) partition(name string) (part knownPartition, exists bool) {
	switch {
	case k == nil:
		return part, false
	case name == "":
		return knownPartition{digest: digestOfTable(k.stored), created: k.stored.CreateTime}, true
	}
	part, exists = k.parts[name]
	return part, exists
}

// prepare fails if another program has changed a definition that the write depends on. It clears the statistics of
// what exists and will change, and returns the names of that.
func (w *write) prepare(k *known, p *pending) (changed []string, _ error) {
	touched := w.change.Touched()
	if !touched[k.table.Location] && p.Edits == nil && !k.anyUnder(touched) {
		return nil, nil
	}

	err := w.client.alterTable(k.table, keepStatisticsOut, func(stored *api.Table) (bool, error) {
		if digestOfTable(stored) != digestOfTable(k.stored) {
			return false, commit.ChangedMeanwhile(k.table.Describe())
		}
		return dropStatistics(stored.Parameters), nil
	})
	if errors.Is(err, errNoSuchObject) {
		return nil, commit.ChangedMeanwhile(k.table.Describe())
	} else if err != nil || k.table.PartitionKeys == nil {
		return []string{""}, err
	}

	wanted := map[string]*pendingEdit{}
	for name, part := range k.parts {
		if touched[k.table.Dir(part.Partition)] {
			wanted[name] = nil
		}
	}
	for _, edit := range p.Edits {
		wanted[edit.To.Name] = edit
	}

	err = w.client.alterPartitions(k.table, slices.Sorted(maps.Keys(wanted)), func(name string, stored *api.Partition) (bool, error) {
		was, existed := k.parts[name]
		if (existed && was.digest != digestOf(stored)) || (!existed && !wanted[name].isMadeIn(k.table, stored)) {
			return false, changedPartition(k.table, name)
		}
		changed = append(changed, name)
		return dropStatistics(stored.Parameters), nil
	})
	if err != nil {
		return nil, err
	}

	slices.Sort(changed)
	for name := range wanted {
		if _, exists := slices.BinarySearch(changed, name); !exists && k.parts[name].digest != "" {
			return nil, changedPartition(k.table, name)
		}
	}
	return changed, nil
}

func (k *known) anyUnder(dirs map[string]bool) bool {
	for _, part := range k.parts {
		if dirs[k.table.Dir(part.Partition)] {
			return true
		}
	}
	return false
}

func changedPartition(t *catalog.Table, name string) error {
	return commit.ChangedMeanwhile(t.Owner(catalog.Partition{Name: name}).Name)
}

func (w *write) commitWith(p pending, table *catalog.Table) error {
	entry, err := w.seal(p, table)
	if err != nil {
		return err
	}
	return w.follow(p, table, entry)
}

// seal moves the files, and journals the edits with the mark that this is done.
func (w *write) seal(p pending, table *catalog.Table) (entry commit.Entry, _ error) {
	if err := w.change.StageUnder(w.tree.Root); err != nil { // so that it has an entry, even if no file moves
		return entry, err
	}

	err := w.change.Commit(func(done *commit.Entry) error {
		if err := w.fingerprint(p, table); err != nil {
			return err
		}
		entry = w.withEdits(*done, p)
		return w.tree.Seal(&entry)
	})
	return entry, err
}

// follow makes the edits of a sealed entry.
func (w *write) follow(p pending, table *catalog.Table, entry commit.Entry) (err error) {
	defer w.client.uncancelled()()
	if p.Creates {
		if err = w.create(p, table); err != nil {
			return err
		}
	}
	if err = w.send(w.tree, entry, p); err != nil {
		return w.unfinished(err)
	}
	return nil
}

func (w *write) unfinished(cause error) error {
	w.isUnfinished = true
	return fmt.Errorf("the files are in place, but the metastore lacks some of the change, so %w: %w", catalog.ErrUnfinished, cause)
}

// fingerprint fills in what each edit's directory holds.
func (w *write) fingerprint(p pending, table *catalog.Table) error {
	dirs := make([]string, len(p.Edits))
	for i, edit := range p.Edits {
		dirs[i] = table.Dir(edit.To)
	}

	prints, err := w.change.Fingerprints(dirs)
	for i, files := range prints {
		p.Edits[i].Files = files
	}
	return err
}

// create stores a table whose files are in place. If the metastore will not have it, they are removed.
func (w *write) create(p pending, table *catalog.Table) error {
	failure := w.client.createTable(table)
	if failure == nil {
		return nil
	}

	switch now, err := w.client.read(w.name); {
	case err != nil:
		w.isUnfinished = true
		return fmt.Errorf("%w; if %s does not exist, run this again", failure, table.Describe())
	case now != nil && now.table.Location == table.Location && errors.Is(failure, storage.ErrUnreachable):
		return nil // only the answer was lost
	}

	if err := w.clearNew(w.tree, p); err != nil {
		w.isUnfinished = true
		return errors.Join(failure, err)
	}
	return failure
}

// partitionDirs returns the real path of each partition that skep can reach, by name.
func (w *write) partitionDirs() (map[string]string, error) {
	if w.dirs != nil {
		return w.dirs, nil
	}
	k, err := w.client.read(w.name)
	if k == nil {
		return nil, err
	}
	names, err := k.names()
	if err != nil {
		return nil, err
	}

	dirs := map[string]string{}
	err = w.client.eachPartition(k.table, names, func(name string, stored *api.Partition) error {
		if location, err := locationOf(stored.Sd); err == nil {
			dirs[name] = storage.Real(location)
		}
		return nil
	})
	if err == nil {
		w.dirs = dirs
	}
	return dirs, err
}

// PartitionDirs implements [commit.Editor].
func (w *write) PartitionDirs() ([]string, error) {
	dirs, err := w.partitionDirs()
	return slices.Sorted(maps.Values(dirs)), err
}

// Invalidate implements [commit.Editor]. Hive may have counted the rows while the files were half moved.
func (w *write) Invalidate(touched map[string]bool) error {
	if len(touched) == 0 {
		return nil
	}
	k, err := w.client.read(w.name)
	if k == nil || k.table.Storage.Acid() != "" { // Hive has counted no row of a transaction that was never committed
		return err
	}
	dirs, err := w.partitionDirs()
	if err != nil {
		return err
	}

	names := slices.DeleteFunc(slices.Sorted(maps.Keys(dirs)), func(name string) bool { return !touched[dirs[name]] })
	return w.client.clearStatistics(k.table, names)
}

func (w *write) close() error {
	defer w.tree.Close()
	if w.isUnfinished {
		return nil // the journal keeps it, and Commit has said so
	}
	return w.change.End()
}
