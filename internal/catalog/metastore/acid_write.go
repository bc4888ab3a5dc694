package metastore

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	api "github.com/beltran/gohive/hive_metastore"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fs/storage"
)

// acidWrite is what a write to a transactional table adds. Its files count once the metastore's transaction commits, so
// they go into place before that. Its journal then has only what must follow: a new table, and ledgers.
type acidWrite struct {
	catalog.RowWrite
	txn, id int64

	// These are set once the files are in place.
	pending pending
	done    commit.Entry
}

// pendingWrite is the write that a journal's edits depend on.
type pendingWrite struct {
	Txn int64 `json:"txn"`
	ID  int64 `json:"id"`
}

// stage does all that comes before the commit of the transaction. After an error, that must be aborted.
func (w *write) stage(edits []catalog.Edit) error {
	k, err := w.known()
	if err != nil {
		return err
	}
	p, _ := w.plan(k, edits)
	a, added := w.acid, p.Edits
	if p.Write = (&pendingWrite{a.txn, a.id}); !p.Creates {
		p.Edits = nil
	}

	// The compactor must know where to look before any file is there, or it would take an aborted write for an empty one.
	changed := w.touchedPartitions(k)
	if err = w.registerPartitions(slices.Concat(changed, namesOf(added))); err != nil {
		return err
	}
	if a.done, err = w.seal(p, a.Table); err != nil {
		return err
	}
	if a.pending = p; p.Creates {
		return nil
	}

	defer w.client.uncancelled()()
	for batch := range slices.Chunk(added, batchSize) {
		if _, err = w.client.addPartitions(k, partitionsOf(batch)); err != nil {
			return err
		}
	}
	return w.clearStatistics(k.table, slices.Concat(changed, namesOf(added)))
}

func (w *write) touchedPartitions(k *known) (names []string) {
	if k == nil {
		return nil
	}
	touched := w.change.Touched()
	for _, name := range slices.Sorted(maps.Keys(k.parts)) {
		if touched[k.table.Dir(k.parts[name].Partition)] {
			names = append(names, name)
		}
	}
	return names
}

// registerPartitions tells the metastore which ones the write changes. It finds conflicts by them, and what to compact.
func (w *write) registerPartitions(names []string) error {
	a := w.acid
	if a.Table.PartitionKeys == nil || len(names) == 0 {
		return nil
	}
	request := &api.AddDynamicPartitions{
		Txnid: a.txn, Writeid: a.id, Dbname: w.name.Database, Tablename: w.name.Table,
		Partitionnames: slices.Compact(slices.Sorted(slices.Values(names))), OperationType: operations[a.Change],
	}
	args := &api.ThriftHiveMetastoreAddDynamicPartitionsArgs{Rqst: request}
	return w.client.change("add_dynamic_partitions", args, &api.ThriftHiveMetastoreAddDynamicPartitionsResult{})
}

// clearStatistics does so in the write's name, since Hive 4 trusts those of the latest write that a query can see.
func (w *write) clearStatistics(t *catalog.Table, names []string) error {
	if len(w.change.Added()) == 0 {
		return nil
	}
	var in *alteration
	if w.client.is(tabledef.Hive4) {
		valid, err := w.client.validWritesNow(t)
		if err != nil {
			return err
		}
		in = &alteration{w.acid.id, valid.text}
	}

	touch := func(parameters map[string]string) (bool, error) {
		dropStatistics(parameters)
		delete(parameters, lastChange)
		return true, nil
	}
	if t.PartitionKeys == nil {
		return w.client.alterTableIn(in, t, keepStatisticsOut, func(stored *api.Table) (bool, error) { return touch(stored.Parameters) })
	}
	return w.client.alterPartitionsIn(in, t, names, func(_ string, stored *api.Partition) (bool, error) { return touch(stored.Parameters) })
}

// discard takes the failure of a transaction's commit. Hive's cleaner removes the files of one that is aborted.
func (w *write) discard(failure error) error {
	switch p := w.acid.pending; {
	case errors.Is(failure, storage.ErrUnreachable):
		w.isUnfinished = p.Write != nil // the next write finds out
	case p.Creates:
		return w.clearNew(w.tree, p)
	}
	return nil
}

// isCommitted reports whether the write of a dead run was committed. It aborts one that is still open.
func (w *write) isCommitted(table *catalog.Table, write pendingWrite) (bool, error) {
	if err := w.client.abort(write.Txn); err != nil {
		return false, err
	}
	valid, err := w.client.validWritesNow(table)
	if err != nil {
		return false, err
	}
	if !valid.Has(write.ID) {
		w.client.messages.Warn(fmt.Sprintf("an earlier write to %s was cut off, and its transaction, %d, is aborted", w.fullName(), write.Txn))
	}
	return valid.Has(write.ID), nil
}

func (c *Client) compact(e catalog.Compact) error {
	request := &api.CompactionRequest{Dbname: e.Table.Database, Tablename: e.Table.Name, Type: api.CompactionType_MINOR}
	if e.IsMajor {
		request.Type = api.CompactionType_MAJOR
	}
	if e.Partition != "" {
		request.Partitionname = &e.Partition
	}

	var result api.ThriftHiveMetastoreCompact2Result
	if err := c.change("compact2", &api.ThriftHiveMetastoreCompact2Args{Rqst: request}, &result); err != nil {
		return err
	}
	if answer := result.Success; !answer.Accepted && answer.ID <= 0 {
		return fmt.Errorf("the metastore has refused the compaction of %s: %s", e.Table.FullName(), quote.Visible(answer.State))
	}
	return nil
}
