package metastore

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/apache/thrift/lib/go/thrift"
	api "github.com/beltran/gohive/hive_metastore"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
)

// validList is a set of committed ids, and its text for the metastore.
type validList struct {
	catalog.Committed
	text string
}

// newValidList takes the ids that are not committed, and a bit for each that says if it is aborted.
func newValidList(highest int64, except []int64, abortedBits []byte) validList {
	list := validList{Committed: catalog.Committed{Highest: highest, LeastOpen: math.MaxInt64}}
	var open, aborted []string
	for i, id := range except {
		switch {
		case id > highest:
			continue
		case i/8 < len(abortedBits) && abortedBits[i/8]>>(i%8)&1 == 1:
			aborted = append(aborted, fmt.Sprint(id))
		default:
			open, list.LeastOpen = append(open, fmt.Sprint(id)), min(list.LeastOpen, id)
		}
		list.Except = append(list.Except, id)
	}

	slices.Sort(list.Except)
	list.text = fmt.Sprintf("%d:%d:%s:%s", highest, list.LeastOpen, strings.Join(open, ","), strings.Join(aborted, ","))
	return list
}

func (c *Client) validTransactions() (validList, error) {
	var result api.ThriftHiveMetastoreGetOpenTxnsResult
	if err := c.call("get_open_txns", &api.ThriftHiveMetastoreGetOpenTxnsArgs{}, &result); err != nil {
		return validList{}, err
	}
	return newValidList(result.Success.TxnHighWaterMark, result.Success.OpenTxns, result.Success.AbortedBits), nil
}

func (c *Client) validWrites(table *catalog.Table, transactions validList) (validList, error) {
	request := &api.GetValidWriteIdsRequest{FullTableNames: []string{table.FullName()}, ValidTxnList: &transactions.text}
	var result api.ThriftHiveMetastoreGetValidWriteIdsResult
	if err := c.call("get_valid_write_ids", &api.ThriftHiveMetastoreGetValidWriteIdsArgs{Rqst: request}, &result); err != nil {
		return validList{}, err
	}
	if len(result.Success.TblValidWriteIds) != 1 {
		return validList{}, fmt.Errorf("the metastore gives no list of the valid writes of %s", table.FullName())
	}

	ids := result.Success.TblValidWriteIds[0]
	list := newValidList(ids.WriteIdHighWaterMark, ids.InvalidWriteIds, ids.AbortedBits)
	list.text = table.FullName() + ":" + list.text
	return list, nil
}

func (c *Client) validWritesNow(table *catalog.Table) (validList, error) {
	transactions, err := c.validTransactions()
	if err != nil {
		return validList{}, err
	}
	return c.validWrites(table, transactions)
}

// Snapshot implements [catalog.WriteLog]. Hive 3's cleaner waits for the table's lock, and Hive 4's for the transaction.
func (t *txn) Snapshot(table *catalog.Table) (_ catalog.Snapshot, err error) {
	t.snapshotting.Lock()
	defer t.snapshotting.Unlock()

	if snapshot, isTaken := t.snapshots[nameOf(table)]; isTaken {
		return snapshot, nil
	}
	if t.snapshots == nil {
		if err = t.locks.openTransaction(); err != nil {
			return catalog.Snapshot{}, err
		}
		if t.transactions, err = t.validTransactions(); err != nil {
			return catalog.Snapshot{}, err
		}
		t.snapshots = map[catalog.Name]catalog.Snapshot{}
	}

	writes, err := t.validWrites(table, t.transactions)
	if err == nil && t.is(tabledef.Hive4) {
		err = t.holdHistory(table, min(writes.LeastOpen, writes.Highest+1))
	}
	if err != nil {
		return catalog.Snapshot{}, err
	}
	t.snapshots[nameOf(table)] = catalog.Snapshot{Writes: writes.Committed, Transactions: t.transactions.Committed}
	return t.snapshots[nameOf(table)], nil
}

// holdHistory is for a cleaner that goes by the tables that each transaction reads, as Hive 4's can be set to.
func (t *txn) holdHistory(table *catalog.Table, leastOpen int64) error {
	var result api.ThriftHiveMetastoreSetMetaConfResult // it has the same form
	err := t.change("add_write_ids_to_min_history", &historyArgs{txn: t.locks.txn, table: table.FullName(), leastOpen: leastOpen}, &result)
	if errors.Is(err, errUnknownMethod) {
		return nil
	}
	return err
}

// historyArgs are those of a call that the library lacks.
type historyArgs struct {
	thrift.TStruct // it is never read
	txn, leastOpen int64
	table          string
}

func (a *historyArgs) Write(ctx context.Context, p thrift.TProtocol) error {
	return errors.Join(
		p.WriteStructBegin(ctx, "args"),
		p.WriteFieldBegin(ctx, "txnId", thrift.I64, 1), p.WriteI64(ctx, a.txn), p.WriteFieldEnd(ctx),
		p.WriteFieldBegin(ctx, "writeIds", thrift.MAP, 2), p.WriteMapBegin(ctx, thrift.STRING, thrift.I64, 1),
		p.WriteString(ctx, a.table), p.WriteI64(ctx, a.leastOpen), p.WriteMapEnd(ctx), p.WriteFieldEnd(ctx),
		p.WriteFieldStop(ctx), p.WriteStructEnd(ctx),
	)
}
