package hive

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/ledger"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fs/storage"
)

// book is a partition's ledger, beside the files that the partition has now.
type book struct {
	*ledger.Ledger
	table *Table
	part  catalog.Partition

	files  []storage.Entry
	byStem map[string][]storage.Entry // those that a load has written
	known  map[string]bool            // the stems that entries have
	// shortfall is set once it is known whether the other files have fewer rows than were merged into them.
	shortfall *bool
	merged    int64 // the rows of the entries whose files are not as they were written
}

// openBook leaves the ledger empty if the partition has no rows.
func (t *Table) openBook(part catalog.Partition) (*book, error) {
	b, err := t.listBook(part)
	if err != nil {
		return nil, err
	}
	entries, err := ledger.Decode(t.LoadsOf(part))
	if err != nil {
		return nil, b.wrap(err)
	}

	if entries != nil && !slices.ContainsFunc(entries, b.isIntact) {
		if hasRows, err := t.hasRows(part, b.files, 1); !hasRows {
			return b, err
		}
	}
	for _, e := range entries {
		b.record(e)
		if !b.isIntact(e) {
			b.merged += e.Rows
		}
	}
	return b, nil
}

// listBook returns a book with no entries.
func (t *Table) listBook(part catalog.Partition) (*book, error) {
	if t.Versions != nil {
		splits, err := t.Versions.Splits(part)
		b := t.emptyBook(part)
		b.files = filesOf(splits)
		return b, t.wrap(err)
	}

	listing := storage.Listing{Recursive: true, WholeArchives: true, Plain: t.plain}
	files, err := storage.DataFiles(t.env.Context, t.Store, t.Dir(part), listing)
	if storage.IgnoreMissing(err) != nil {
		return nil, t.wrap(err)
	}

	b := t.emptyBook(part)
	b.files = files
	for _, file := range files {
		if stem := ledger.StemOf(file.Name()); stem != "" {
			b.byStem[stem] = append(b.byStem[stem], file)
		}
	}
	return b, nil
}

func (t *Table) emptyBook(part catalog.Partition) *book {
	return &book{Ledger: ledger.New(), table: t, part: part, byStem: map[string][]storage.Entry{}, known: map[string]bool{}}
}

func (b *book) record(e ledger.Entry) {
	b.Add(e)
	b.known[e.Stem] = true
}

func (b *book) wrap(err error) error {
	if err == nil || b.part.Name == "" {
		return b.table.wrap(err)
	}
	return fmt.Errorf("partition %s of %w", quote.Visible(b.part.Name), b.table.wrap(err))
}

// isIntact reports whether an entry's rows are still in the files that were written for them.
func (b *book) isIntact(e ledger.Entry) bool {
	return e.Bytes > 0 && StatisticsOf(b.byStem[e.Stem], 0).Bytes == e.Bytes
}

// mayLack is a [ledger.Lacks].
func (b *book) mayLack(e ledger.Entry) (bool, error) {
	if e.Time.IsZero() || b.isIntact(e) {
		return false, nil // one with no time is of this load
	}
	if b.shortfall != nil {
		return *b.shortfall, nil
	}

	intact := map[string]bool{}
	for _, other := range b.Entries() {
		intact[other.Stem] = b.isIntact(other)
	}
	others := slices.DeleteFunc(slices.Clone(b.files), func(file storage.Entry) bool { return intact[ledger.StemOf(file.Name())] })
	hasEnough, err := b.table.hasRows(b.part, others, b.merged)
	b.shortfall = new(!hasEnough)
	return *b.shortfall, err
}

// Loads returns the entries of a partition's ledger, the oldest first.
func (t *Table) Loads(part catalog.Partition) ([]ledger.Entry, error) {
	if t.LoadsOf(part) == "" {
		return nil, nil
	}
	b, err := t.openBook(part)
	if err != nil {
		return nil, err
	}
	return b.Entries(), nil
}

// clearVoidLedger keeps rows that are added by other means from bringing the ledger of an empty partition back to life.
func (t *Table) clearVoidLedger(part catalog.Partition) {
	if t.LoadsOf(part) == "" {
		return
	}
	// A ledger that cannot be read stays, and stops the next load.
	if entries, err := t.Loads(part); err == nil && entries == nil {
		t.Txn.Apply(catalog.PutLoads{Table: t.Table, Name: part.Name})
	}
}

// namesUnder returns the names of the partitions that have some static keys, in order.
func (t *Table) namesUnder(static []string) ([]string, error) {
	if !slices.Contains(static, "") {
		return []string{strings.Join(static, "/")}, nil
	}

	names, err := t.PartitionNames()
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		levels := strings.Split(CanonicalName(t.PartitionKeys, name), "/")
		return !slices.EqualFunc(static, levels, func(wanted, level string) bool { return wanted == "" || wanted == level })
	}), err
}

// ledgersBatch is how many partitions' ledgers are fetched at once.
const ledgersBatch = 300

func (t *Table) partsNamed(names []string) ([]catalog.Partition, error) {
	if t.PartitionKeys == nil {
		return t.Parts()
	}
	return t.Txn.PartitionsByName(t.Table, names)
}

// CanRemove implements [table.Loadable].
func (t *Table) CanRemove() bool { return t.Shared || storage.AbilitiesAt(t.Location).AtomicRename }

// Loaded implements [table.Loadable]. Each result has an outcome for every partition that it feeds.
//
// It looks from the last partition back, and only while it finds any, so it may miss some.
func (t *Table) Loaded(static []string, mode ledger.Mode, isWanted func(ledger.Entry) bool) ([][]ledger.Outcome, error) {
	names, err := t.namesUnder(static)
	if err != nil {
		return nil, err
	}

	var found []ledger.Outcome
	for more := true; more && len(names) > 0; {
		from := max(len(names)-ledgersBatch, 0)
		parts, err := t.partsNamed(names[from:])
		if err != nil {
			return nil, err
		}

		names, more = names[:from], false
		for _, part := range parts {
			skipped, err := t.skippedIn(part, mode, isWanted)
			if err != nil {
				return nil, err
			}
			for _, e := range skipped {
				more, found = true, append(found, ledger.Outcome{Partition: part.Name, Entry: e, Action: ledger.Skipped})
			}
		}
	}

	whole, _ := t.wholeDeliveries(found)
	return whole, nil
}

func (t *Table) wholeDeliveries(outcomes []ledger.Outcome) (whole [][]ledger.Outcome, all int) {
	return ledger.WholeDeliveries(outcomes, func(name string) string { return CanonicalName(t.PartitionKeys, name) })
}

func (t *Table) skippedIn(part catalog.Partition, mode ledger.Mode, isWanted func(ledger.Entry) bool) ([]ledger.Entry, error) {
	if entries, _ := ledger.Decode(t.LoadsOf(part)); !slices.ContainsFunc(entries, isWanted) {
		return nil, nil // a damaged one stops only a load into that partition
	}
	b, err := t.openBook(part)
	if err != nil {
		return nil, err
	}
	return b.Skipped(mode, isWanted, b.mayLack)
}
