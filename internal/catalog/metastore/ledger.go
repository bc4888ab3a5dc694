package metastore

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	api "github.com/beltran/gohive/hive_metastore"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/fs/storage"
)

// A ledger is kept in the parameters of its partition, since those outlive Hive's rewriting of the directory.
const (
	ledgerPrefix = "skep-loads."
	// maxParameter is the length of a partition's parameter that every schema of the metastore can hold.
	maxParameter = 4000
)

func isLedgerKey(key string) bool { return strings.HasPrefix(key, ledgerPrefix) }

func ledgerKey(n int) string { return ledgerPrefix + strconv.Itoa(n) }

func ledgerIn(parameters map[string]string) string {
	var text strings.Builder
	for n := 0; parameters[ledgerKey(n)] != ""; n++ {
		text.WriteString(parameters[ledgerKey(n)])
	}
	return text.String()
}

// setLedger reports whether it has changed the parameters.
func setLedger(parameters map[string]string, text string) bool {
	if ledgerIn(parameters) == text {
		return false
	}

	maps.DeleteFunc(parameters, func(key, _ string) bool { return isLedgerKey(key) })
	for n := 0; text != ""; n++ {
		length := min(len(text), maxParameter)
		parameters[ledgerKey(n)], text = text[:length], text[length:]
	}
	return true
}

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
		return isOwn && setLedger(parameters, planned.Text), err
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
