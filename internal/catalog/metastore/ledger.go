package metastore

import (
	"maps"
	"slices"

	api "github.com/beltran/gohive/hive_metastore"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/ledger"
	"github.com/skep/skep/internal/fs/storage"
)

// pendingLedger is a partition's ledger, as the journal keeps it. The partition with no name is the table.
type pendingLedger struct {
	Text string `json:"text"`
	// Created tells the partition from a later one of its name. If the write adds it, Witness is one of its new files.
	Created int32  `json:"created,omitempty"`
	Witness string `json:"witness,omitempty"`
	// IsAdded stands in for Witness in a transactional table, whose files do not outlive a compaction.
	IsAdded bool `json:"added,omitempty"`
}

// planLedgers returns those of some edits by the name of their partition, or nil.
func (w *write) planLedgers(k *known, edits []catalog.Edit) (ledgers map[string]pendingLedger) {
	witnesses := map[string]string{}
	for _, file := range w.change.Added() {
		witnesses[storage.Dir(file)] = file
	}

	for _, edit := range edits {
		put, isLedger := edit.(catalog.PutLoads)
		if !isLedger {
			continue
		}

		planned := pendingLedger{Text: put.Loads}
		if was, exists := k.partition(put.Name); exists {
			planned.Created = was.created
		} else if planned.IsAdded = w.acid != nil; !planned.IsAdded {
			planned.Witness = witnesses[put.Table.Dir(catalog.Partition{Name: put.Name})]
		}
		if ledgers == nil {
			ledgers = map[string]pendingLedger{}
		}
		ledgers[put.Name] = planned
	}
	return ledgers
}

// putLedgers stores those that are still of their partitions. It does so whatever another program has done to the files
// since, for the rows were committed, and may only have been merged. The next load counts them.
func (w *write) putLedgers(t *catalog.Table, ledgers map[string]pendingLedger) error {
	if len(ledgers) == 0 {
		return nil
	}

	put := func(name string, created int32, parameters map[string]string) (isAltered bool, err error) {
		planned := ledgers[name]
		isOwn := planned.Created == created || planned.IsAdded
		if planned.Witness != "" {
			isOwn, err = storage.Exists(w.client.ctx, w.client.store, planned.Witness)
		}
		return isOwn && ledger.Put(parameters, planned.Text), err
	}
	if t.PartitionKeys == nil {
		return w.client.alterTable(t, keepStatisticsOut, func(stored *api.Table) (bool, error) {
			return put("", stored.CreateTime, stored.Parameters)
		})
	}
	return w.client.alterPartitions(t, slices.Sorted(maps.Keys(ledgers)), func(name string, stored *api.Partition) (bool, error) {
		return put(name, stored.CreateTime, stored.Parameters)
	})
}
