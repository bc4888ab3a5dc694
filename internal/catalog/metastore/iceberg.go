package metastore

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	api "github.com/beltran/gohive/hive_metastore"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/ledger"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/fs/storage"
)

func isIceberg(stored *api.Table) bool {
	return stored.Sd != nil && tabledef.StorageDescriptor{TableProperties: stored.Parameters}.IsIceberg()
}

// defineIceberg leaves the columns to the table's own metadata, if the metastore's copy of them cannot be read.
func defineIceberg(t *catalog.Table, stored *api.Table) (err error) {
	t.Columns, _ = columnsOf(stored.Sd.Cols)
	t.Storage = tabledef.StorageDescriptor{StoredAs: "parquet", TableProperties: withoutSecrets(stored.Parameters)}
	delete(t.Storage.TableProperties, "comment")
	ledger.Remove(t.Storage.TableProperties)
	t.Location, err = locationOf(stored.Sd)
	return err
}

// putMetadata commits as Iceberg's Hive catalog does: under an exclusive lock on the table, and only if that still
// points at the metadata that the change was made from.
func (t *txn) putMetadata(e catalog.PutMetadata) error {
	const maxAttempts = 10

	if t.known[nameOf(e.Table)] == nil {
		return t.settleFiles(e, t.createIceberg(e))
	}
	// The statement has read all that it will. Its own lock on the table could be in the way.
	if err := t.locks.releaseAll(); err != nil {
		return t.settleFiles(e, err)
	}

	for attempt, compares := 1, true; ; attempt++ {
		t.locks = &lockSet{client: t.Client}
		err := t.swapMetadata(e, compares)
		if released := t.locks.releaseAll(); released != nil {
			t.messages.Warn(released.Error())
		}
		// The database of such a metastore, as Derby, cannot compare a property. It has only writers that lock.
		if compares && err != nil && strings.Contains(err.Error(), `update "TABLE_PARAMS"`) {
			compares, err = false, errOvertaken
		}
		if !errors.Is(err, errOvertaken) || attempt == maxAttempts {
			return t.settleFiles(e, err)
		}
	}
}

var errOvertaken = errors.New("other programs keep committing to the table without its lock, so skep has changed nothing; run this again")

// errInDoubt matches the failure of a commit that may have been made.
var errInDoubt = errors.New("look at the table's snapshots before you run this again")

// settleFiles takes the outcome of a commit.
func (t *txn) settleFiles(e catalog.PutMetadata, outcome error) error {
	if t.settled[e.Commit] = true; outcome == nil {
		e.Commit.Confirm()
	} else if !errors.Is(outcome, errInDoubt) {
		e.Commit.Discard()
	}
	return outcome
}

func (t *txn) swapMetadata(e catalog.PutMetadata, compares bool) error {
	uncancelled := t.Client.ctx
	t.Client.ctx = t.ctx // a wait can still be cancelled
	waiting, err := t.locks.request(nil, catalog.TableLock(e.Table.Database, e.Table.Name, true))
	if waiting != 0 {
		err = t.locks.await(waiting)
	}
	if t.Client.ctx = uncancelled; err != nil {
		return err
	}

	stored, err := t.table(e.Table.Database, e.Table.Name)
	if errors.Is(err, errNoSuchObject) || (err == nil && !isIceberg(stored)) {
		return commit.ChangedMeanwhile(e.Table.Describe())
	} else if err != nil {
		return err
	}
	current := stored.Parameters[tabledef.MetadataLocation]
	properties, err := e.Commit.Next(current)
	if err != nil {
		return err
	}
	if err = t.locks.renew(t.link); err != nil {
		return err
	}

	options := keepStatisticsOut
	if compares { // a metastore that knows these makes the swap atomic, for the writers that take no lock
		options = tabledef.Merge(options, map[string]string{"expected_parameter_key": tabledef.MetadataLocation, "expected_parameter_value": current})
	}
	wasSent := false
	err = t.alterTable(e.Table, options, func(stored *api.Table) (bool, error) {
		if stored.Parameters[tabledef.MetadataLocation] != current {
			return false, errOvertaken
		}
		dropStatistics(stored.Parameters)
		delete(stored.Parameters, lastChange)
		maps.Copy(stored.Parameters, properties)
		stored.Parameters["previous_metadata_location"], wasSent = current, true
		return true, nil
	})
	if err == nil || !wasSent {
		return err
	}
	return t.judgeSwap(e.Table, properties[tabledef.MetadataLocation], err)
}

// judgeSwap finds out what a failed request has done.
func (t *txn) judgeSwap(table *catalog.Table, wanted string, failure error) error {
	now, err := t.table(table.Database, table.Name)
	switch {
	case err == nil && (now.Parameters[tabledef.MetadataLocation] == wanted || now.Parameters["previous_metadata_location"] == wanted):
		return nil // only the answer was lost
	case errors.Is(failure, storage.ErrUnreachable):
		return fmt.Errorf("%w; %w", failure, errInDoubt)
	case strings.Contains(failure.Error(), "The table has been modified"):
		return errOvertaken
	}
	return failure
}

func (t *txn) createIceberg(e catalog.PutMetadata) error {
	const classes = "org.apache.iceberg.mr.hive.HiveIceberg"

	properties, err := e.Commit.Next("")
	if err != nil {
		return err
	}
	table := *e.Table
	table.Constraints, table.Storage = nil, tabledef.StorageDescriptor{
		Serde: classes + "SerDe", InputFormat: classes + "InputFormat", OutputFormat: classes + "OutputFormat",
		TableProperties: tabledef.Merge(e.Table.Storage.TableProperties, properties,
			map[string]string{tabledef.TableType: "ICEBERG", "storage_handler": tabledef.IcebergHandler}),
	}
	if err = t.createTable(&table); err != nil {
		return t.judgeSwap(&table, properties[tabledef.MetadataLocation], err)
	}
	return nil
}

// purge removes the files of a dropped table that owns them, as Hive's handler does. Only Hive 4's metastore does so itself.
func (t *txn) purge(table *catalog.Table) error {
	ctx, dir := t.Client.ctx, table.Location
	disposal, isDoomed := t.dirs.removed[dir]
	if exists, err := storage.Exists(ctx, t.store, dir); !isDoomed || !exists {
		return err
	}

	if disposal != storage.Delete {
		if err := t.store.Trash(ctx, dir, dir, disposal); !errors.Is(err, storage.ErrNoTrash) {
			return err
		}
	}
	return t.store.RemoveAll(ctx, dir)
}
