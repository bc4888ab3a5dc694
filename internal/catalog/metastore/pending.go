package metastore

import (
	"cmp"
	"encoding/json"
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

// pending is a write's edits, as the journal keeps them from when the files are in place until the metastore has them.
type pending struct {
	// Created tells the table from a later one of its name. Creates is set instead if the write makes the table.
	Created int32          `json:"created,omitempty"`
	Creates bool           `json:"creates,omitempty"`
	Edits   []*pendingEdit `json:"edits,omitempty"`
	// Ledgers are by the name of their partition.
	Ledgers map[string]pendingLedger `json:"ledgers,omitempty"`
	// Write is set for a transactional table.
	Write *pendingWrite `json:"write,omitempty"`
}

// pendingEdit is to add or to alter a partition. The one with no name stands for a table that has no keys.
type pendingEdit struct {
	To catalog.Partition `json:"to"`
	// Files is the fingerprint of what the write left in its directory.
	Files string `json:"files"`
	// Definition is the digest of what is to be altered.
	Definition string `json:"definition,omitempty"`
	// Old is the directory that it leaves, if any, and OldFiles the fingerprint of that.
	Old      string `json:"old,omitempty"`
	OldFiles string `json:"oldFiles,omitempty"`
	// Sent is set if the metastore may have added it. If it is missing even so, it may have been dropped on purpose.
	Sent bool `json:"sent,omitempty"`

	wasThere bool // another program added it first
}

func (e *pendingEdit) isAdd() bool { return e.Definition == "" }

// isMadeIn reports whether a stored partition is as the edit would leave it.
func (e *pendingEdit) isMadeIn(t *catalog.Table, stored *api.Partition) bool {
	part, err := partitionOf(t, e.To.Name, stored)
	return err == nil && storage.Real(t.Dir(part)) == storage.Real(t.Dir(e.To)) &&
		(part.Storage == nil) == (e.To.Storage == nil) && catalog.SameColumns(part.Columns, e.To.Columns)
}

func (p pending) foundAdded() []string {
	return namesOf(slices.DeleteFunc(slices.Clone(p.Edits), func(e *pendingEdit) bool { return !e.wasThere }))
}

func namesOf(edits []*pendingEdit) (names []string) {
	for _, edit := range edits {
		names = append(names, edit.To.Name)
	}
	return names
}

func partitionsOf(edits []*pendingEdit) (parts []catalog.Partition) {
	for _, edit := range edits {
		parts = append(parts, edit.To)
	}
	return parts
}

// storedByName returns those of the partitions of some edits that the metastore has.
func (w *write) storedByName(t *catalog.Table, edits []*pendingEdit) (map[string]*api.Partition, error) {
	found := map[string]*api.Partition{}
	if t.PartitionKeys == nil {
		return found, nil
	}
	return found, w.client.eachPartition(t, namesOf(edits), func(name string, stored *api.Partition) error {
		found[name] = stored
		return nil
	})
}

func (w *write) withEdits(done commit.Entry, p pending) commit.Entry {
	data, _ := json.Marshal(p) // plain data
	done.Edits = &commit.Edits{Table: w.fullName(), Data: data}
	return done
}

// send makes the edits of a done entry, whose table exists. After an error, the journal still has those that remain.
func (w *write) send(tree *commit.Tree, done commit.Entry, p pending) error {
	k, err := w.client.read(w.name)
	if k == nil {
		return cmp.Or(err, fmt.Errorf("%s has been dropped", w.fullName()))
	}

	var adds []*pendingEdit
	var altered []catalog.Partition
	for _, edit := range p.Edits {
		if !edit.isAdd() {
			altered = append(altered, edit.To)
		} else if edit.To.Name != "" {
			adds = append(adds, edit)
		}
	}

	if err = w.alter(k, altered); err != nil {
		return err
	}
	for _, edit := range adds {
		edit.To.Loads = p.Ledgers[edit.To.Name].Text
	}
	for batch := range slices.Chunk(adds, batchSize) {
		if err = w.add(k, batch, func() error { return tree.Put(w.withEdits(done, p)) }); err != nil {
			return err
		}
	}

	unsent := maps.Clone(p.Ledgers)
	for _, edit := range adds {
		if !edit.wasThere {
			delete(unsent, edit.To.Name)
		}
	}
	if err = w.putLedgers(k.table, unsent); err != nil {
		return err
	}
	return w.clearOld(tree, p.Edits)
}

func (w *write) alter(k *known, parts []catalog.Partition) error {
	if k.table.PartitionKeys != nil || parts == nil {
		return w.client.putPartitions(k, parts)
	}
	return w.client.alterTable(k.table, keepStatisticsOut, func(stored *api.Table) (bool, error) {
		stored.Sd.Location = w.client.spellings.of(parts[0].Location)
		if serde := stored.Sd.SerdeInfo; serde != nil && serde.Parameters["path"] != "" {
			serde.Parameters["path"] = stored.Sd.Location // which Spark goes by
		}
		dropStatistics(stored.Parameters)
		return true, nil
	})
}

// add journals that it is about to add some partitions, unless their files would be proof that they were never dropped.
func (w *write) add(k *known, batch []*pendingEdit, journal func() error) error {
	markSent := func(sent bool) error {
		if !k.table.External || (k.table.Purges() && w.client.is(tabledef.Hive4)) {
			return nil
		}
		for _, edit := range batch {
			edit.Sent = sent
		}
		return journal()
	}
	if err := markSent(true); err != nil {
		return errors.Join(err, markSent(false))
	}

	added, err := w.client.addPartitions(k, partitionsOf(batch))
	if err != nil {
		if found, unknown := w.storedByName(k.table, batch); unknown == nil && len(found) == 0 {
			return errors.Join(err, markSent(false))
		}
		return err
	}

	for _, edit := range batch {
		edit.wasThere = !added[fmt.Sprintf("%q", valuesOf(edit.To.Name))]
	}
	return nil
}

// clearOld deletes the files in the directories that some edits have left.
func (w *write) clearOld(tree *commit.Tree, edits []*pendingEdit) error {
	var kept []string
	for _, edit := range edits {
		if edit.Old == "" {
			continue
		}
		if err := tree.Clear(edit.Old, edit.OldFiles); err != nil {
			return err
		}
		if storage.HoldsData(w.client.ctx, w.client.store, edit.Old) {
			kept = append(kept, edit.Old)
		}
	}

	if kept != nil {
		w.client.messages.Warn(fmt.Sprintf("%s no longer reads %s, and skep leaves the files there, "+
			"since they may be another program's", w.fullName(), commit.Listed(kept)))
	}
	return nil
}

// clearNew deletes the files of a table that was never created.
func (w *write) clearNew(tree *commit.Tree, p pending) error {
	table := &catalog.Table{Location: tree.Root}
	for _, edit := range p.Edits {
		if err := tree.Clear(table.Dir(edit.To), edit.Files); err != nil {
			return err
		}
	}
	return nil
}

// Finish implements [commit.Editor].
func (w *write) Finish(tree *commit.Tree, done commit.Entry) error {
	defer w.client.uncancelled()()
	if done.Edits.Table != w.fullName() {
		return tree.Unfinished(done.Edits)
	}
	var p pending
	if err := json.Unmarshal(done.Edits.Data, &p); err != nil || slices.Contains(p.Edits, nil) {
		return errors.Join(err, tree.Unfinished(done.Edits))
	}

	k, err := w.client.read(w.name)
	switch {
	case err != nil:
		return err
	case k != nil && p.Write != nil:
		if isCommitted, err := w.isCommitted(k.table, *p.Write); !isCommitted {
			return err
		}
		return w.finishIn(k, tree, done, p)
	case k != nil:
		return w.finishIn(k, tree, done, p)
	case p.Creates:
		w.client.messages.Warn("an earlier statement never created " + w.fullName() + ", so its files are removed")
		return w.clearNew(tree, p)
	}
	return nil // it has been dropped since
}

func (w *write) finishIn(k *known, tree *commit.Tree, done commit.Entry, p pending) error {
	stored, err := w.storedByName(k.table, p.Edits)
	if err != nil {
		return err
	}

	byFate := map[fate][]*pendingEdit{}
	for _, edit := range p.Edits {
		fate := changedSince
		if p.Creates || p.Created == k.stored.CreateTime {
			if fate, err = judge(k, tree, edit, stored[edit.To.Name]); err != nil {
				return err
			}
		}
		byFate[fate] = append(byFate[fate], edit)
	}

	if changed := namesOf(byFate[changedSince]); changed != nil {
		w.client.messages.Warn(fmt.Sprintf("another program has since changed %s of %s, which an earlier write had yet to "+
			"register, so skep leaves that as it is; check the rows there", cmp.Or(commit.Listed(changed), "the files"), w.fullName()))
	}
	if doubtful := namesOf(byFate[perhapsDropped]); doubtful != nil {
		w.client.messages.Warn(fmt.Sprintf("an earlier write left the files of %s in %s, and either never added that to %s, or "+
			"it has been dropped since; to have the rows, run that write again, or use ALTER TABLE ADD PARTITION",
			commit.Listed(doubtful), quote.Visible(tree.Root), w.fullName()))
	}

	for _, edit := range byFate[changedSince] {
		if edit.Old != "" {
			delete(p.Ledgers, edit.To.Name) // its rows are in a directory that will never be read
		}
	}
	if p.Created != k.stored.CreateTime {
		p.Ledgers = nil
	}

	if err = w.clearOld(tree, byFate[alreadyMade]); err != nil {
		return err
	}
	p.Edits = byFate[stillOwn]
	if err = w.send(tree, done, p); err != nil {
		return err
	}
	if p.Write != nil {
		return nil // the transaction has cleared the statistics
	}
	return w.client.clearStatistics(k.table, p.foundAdded())
}

// fate is what has become of a pending edit.
type fate int

const (
	stillOwn fate = iota
	alreadyMade
	changedSince
	perhapsDropped
)

// judge takes the edit's partition as the metastore has it now, or nil.
func judge(k *known, tree *commit.Tree, edit *pendingEdit, stored *api.Partition) (fate, error) {
	if fate, err := judgeDefinition(k, edit, stored); err != nil || fate != stillOwn {
		return fate, err
	}

	if isOwn, err := tree.Holds(k.table.Dir(edit.To), edit.Files); !isOwn {
		return changedSince, err
	}
	if edit.Old != "" {
		if isAsSeen, err := tree.Holds(edit.Old, edit.OldFiles); !isAsSeen {
			return changedSince, err
		}
	}
	if edit.Sent {
		return perhapsDropped, nil
	}
	return stillOwn, nil
}

func judgeDefinition(k *known, edit *pendingEdit, stored *api.Partition) (fate, error) {
	isTable := edit.To.Name == ""
	switch {
	case isTable && k.table.Dir(edit.To) == k.table.Location, stored != nil && edit.isMadeIn(k.table, stored):
		return alreadyMade, nil
	case isTable && digestOfTable(k.stored) == edit.Definition, stored != nil && digestOf(stored) == edit.Definition:
		return stillOwn, nil
	case isTable, stored != nil, !edit.isAdd():
		return changedSince, nil
	}

	all, err := k.names()
	if k.spellingsOf(edit.To.Name, all) != nil {
		return changedSince, err
	}
	return stillOwn, err
}
