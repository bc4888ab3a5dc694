package metastore

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	api "github.com/beltran/gohive/hive_metastore"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/fs/storage"
)

// Hive takes all the locks of a transaction that writes in one request, so that none waits while it holds another.
// So a statement's first such write makes it start again, with that in its intent.

// openTransaction opens one of the metastore's own, unless the set has one. Later locks belong to it.
func (s *lockSet) openTransaction() error {
	if s.txn != 0 {
		return nil
	}
	request := api.NewOpenTxnRequest()
	request.NumTxns, request.User, request.Hostname, request.AgentInfo = 1, s.client.user, hostname(), s.sign()

	var result api.ThriftHiveMetastoreOpenTxnsResult
	if err := s.client.change("open_txns", &api.ThriftHiveMetastoreOpenTxnsArgs{Rqst: request}, &result); err != nil {
		return fmt.Errorf("cannot open a transaction: %w", err)
	}
	s.keep(func() { s.txn = result.Success.TxnIds[0] })
	return nil
}

// commitTransaction is a write's point of no return. If its error matches [storage.ErrUnreachable], it may have passed that.
func (s *lockSet) commitTransaction() error {
	if s.isCommitted {
		return nil
	}
	request := api.NewCommitTxnRequest()
	request.Txnid = s.txn

	var result api.ThriftHiveMetastoreCommitTxnResult
	err := s.client.change("commit_txn", &api.ThriftHiveMetastoreCommitTxnArgs{Rqst: request}, &result)
	switch {
	case err == nil:
		s.isCommitted = true
	case errors.Is(err, storage.ErrUnreachable):
		return fmt.Errorf("%w; look at the table before you run this again", err)
	default:
		return fmt.Errorf("transaction %d is aborted, so skep has changed nothing; run this again: %w", s.txn, err)
	}
	return nil
}

// endTransaction aborts one that was to write and has not committed. One that has only read is committed, as in Hive.
func (s *lockSet) endTransaction() error {
	if s.writes == nil || s.isCommitted {
		return s.commitTransaction()
	}
	return s.client.abort(s.txn)
}

// abort does nothing to a transaction that has ended.
func (c *Client) abort(id int64) error {
	var result api.ThriftHiveMetastoreAbortTxnResult
	err := c.call("abort_txn", &api.ThriftHiveMetastoreAbortTxnArgs{Rqst: &api.AbortTxnRequest{Txnid: id}}, &result)
	if result.O1 != nil {
		return nil
	}
	return err
}

var operations = map[catalog.RowChange]api.DataOperationType{
	catalog.Inserts: api.DataOperationType_INSERT, catalog.Deletes: api.DataOperationType_DELETE,
	catalog.Updates: api.DataOperationType_UPDATE, catalog.Overwrites: api.DataOperationType_UPDATE,
}

// writeComponent returns Hive's own lock for a write, but on the whole table. Hive 4's insert takes the stronger of its two,
// which also keeps out an overwrite where hive.txn.xlock.write is off.
func (c *Client) writeComponent(w catalog.RowWrite) *api.LockComponent {
	component := componentOf(catalog.TableLock(w.Table.Database, w.Table.Name, w.Change == catalog.Overwrites))
	component.OperationType, component.IsTransactional = operations[w.Change], true
	component.IsDynamicPartitionWrite = w.Table.PartitionKeys != nil

	switch inserts, isHive4 := w.Change == catalog.Inserts, c.is(tabledef.Hive4); {
	case w.Change == catalog.Overwrites, inserts && !isHive4:
	case inserts, !isHive4:
		component.Type = api.LockType_SHARED_WRITE
	default:
		component.Type = api.LockType_EXCL_WRITE
	}
	return component
}

// BeginWrite implements [catalog.WriteLog].
func (t *txn) BeginWrite(table *catalog.Table, change catalog.RowChange) (int64, *commit.Change, error) {
	if t.ReadOnly {
		return 0, nil, errReadOnly
	}

	isSame := func(w catalog.RowWrite) bool { return nameOf(w.Table) == nameOf(table) }
	at, w := slices.IndexFunc(t.intent.Rows, isSame), t.writeOf(table)
	if at >= 0 && t.intent.Rows[at].Change >= change && w.tree.Root == storage.Real(table.Root()) &&
		(t.intent.Rows[at].Table.PartitionKeys == nil) == (table.PartitionKeys == nil) {
		return w.acid.id, w.change, nil
	}

	t.intent.Rows = append(slices.DeleteFunc(slices.Clone(t.intent.Rows), isSame), catalog.RowWrite{Table: table, Change: change})
	t.intendToWrite(table)
	return 0, nil, t.restart()
}

// takeLocks takes those of the intent. It starts its transaction again for as long as another overtakes that.
func (t *txn) takeLocks() (ids map[catalog.Name]int64, err error) {
	for {
		if ids, err = t.allocateWrites(); err != nil {
			return nil, err
		}
		if isOvertaken, err := t.awaitLocks(ids); !isOvertaken || err != nil {
			return ids, err
		}
		if err = t.locks.releaseAll(); err != nil {
			return nil, err
		}
		t.locks = &lockSet{client: t.Client}
	}
}

// allocateWrites comes before the locks, since those tell the compactor of each write by its id.
func (t *txn) allocateWrites() (map[catalog.Name]int64, error) {
	ids := map[catalog.Name]int64{}
	for _, w := range t.intent.Rows {
		if err := t.locks.openTransaction(); err != nil {
			return nil, err
		}
		t.locks.writes = t.intent.Rows

		request := &api.AllocateTableWriteIdsRequest{DbName: w.Table.Database, TableName: w.Table.Name, TxnIds: []int64{t.locks.txn}}
		var result api.ThriftHiveMetastoreAllocateTableWriteIdsResult
		if err := t.call("allocate_table_write_ids", &api.ThriftHiveMetastoreAllocateTableWriteIdsArgs{Rqst: request}, &result); err != nil {
			return nil, err
		}
		ids[nameOf(w.Table)] = result.Success.TxnToWriteIds[0].WriteId
	}
	return ids, nil
}

// awaitLocks reports whether a write has been overtaken meanwhile. A later id that is already committed could be a base,
// which would hide it. And Hive aborts a change to old rows if another was committed since its transaction began.
func (t *txn) awaitLocks(ids map[catalog.Name]int64) (isOvertaken bool, _ error) {
	var components []*api.LockComponent
	for _, w := range t.intent.Rows {
		components = append(components, t.writeComponent(w))
	}
	waiting, err := t.locks.request(components, t.intent.Locks...)
	if err != nil {
		return false, err
	}

	before := make([]*validList, len(t.intent.Rows))
	for i, w := range t.intent.Rows {
		if waiting != 0 && w.Change != catalog.Inserts {
			valid, err := t.validWritesNow(w.Table)
			if before[i] = &valid; err != nil {
				return false, err
			}
		}
	}
	if waiting != 0 {
		if err = t.locks.await(waiting); err != nil {
			return false, err
		}
	}

	for i, w := range t.intent.Rows {
		now, err := t.validWritesNow(w.Table)
		if err != nil {
			return false, err
		}
		hasLater := now.Count(ids[nameOf(w.Table)], now.Highest) > 0
		if hasLater || now.Count(1, now.Highest) > cmp.Or(before[i], &now).Count(1, now.Highest) {
			return true, nil
		}
	}
	return false, nil
}
