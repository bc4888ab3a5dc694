package hive

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/ledger"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/table"
)

// A load writes each source's rows to files of their own. A source is known only once it has been read, so its files are
// named, or dropped, when the load finishes.

// delivery is a source, and the files that have its rows.
type delivery struct {
	ledger.Source
	portions map[*output]*portion
	outputs  []*output // those that it feeds, in order of name
	spread   string    // as in a ledger
}

func newDelivery(source ledger.Source, portions map[*output]*portion) delivery {
	outputs := slices.SortedFunc(maps.Keys(portions), func(a, b *output) int { return cmp.Compare(a.name, b.name) })
	names := make([]string, len(outputs))
	for i, out := range outputs {
		names[i] = out.name
	}
	return delivery{source, portions, outputs, ledger.Spread(names)}
}

// checkLoadable refuses a partition in which a file with the table's layout and a name of its own has no place.
func (s *sink) checkLoadable(out *output) error {
	switch {
	case out.isFile:
		return s.wrap(fmt.Errorf("its location %s is one file; give it a directory", quote.Visible(out.dir)))
	case out.part.HasOwnLayout():
		return fmt.Errorf("partition %s has another format or other columns than its table; "+
			"ALTER it to match, or replace it with %s", quote.Visible(out.part.Name), option.Overwrite)
	}
	return nil
}

// EndSource implements [table.Loader]. A source feeds a static partition even if it has no rows.
func (s *sink) EndSource(source ledger.Source) error {
	if err := s.writeAll(); err != nil {
		return err
	}
	if !slices.Contains(s.spec.Static, "") {
		out, err := s.outputFor(nil, 0)
		if err != nil {
			return err
		}
		s.portions[out] = cmp.Or(s.portions[out], &portion{})
	}

	s.deliveries = append(s.deliveries, newDelivery(source, s.portions))
	s.portions = map[*output]*portion{}
	return nil
}

// load is the judging of a sink's deliveries.
type load struct {
	*sink
	pages    map[string]*page  // by the partition's stored name
	names    map[string]string // the final location of each new file, or "" if it is dropped
	sizes    map[string]int64  // by provisional location
	oldStems func() (map[string][]ledger.File, error)
	pending  table.Pending
}

// page is a book that a load changes.
type page struct {
	*book
	to      *target
	doomed  []storage.Entry
	resent  []ledger.Entry // in place of doomed, in a table that has Versions
	added   []string       // the provisional locations of the files that it keeps
	claimed map[string]bool
}

// finishLoad judges each source in each partition that it feeds. After an error, the change must not be committed.
func (s *sink) finishLoad() (table.Pending, error) {
	l := &load{sink: s, pages: map[string]*page{}, names: map[string]string{}, sizes: s.change.Sizes()}
	l.oldStems = sync.OnceValues(s.spec.Load.OldStems)
	for _, name := range slices.Sorted(maps.Keys(s.outputs)) {
		if err := l.open(s.outputs[name]); err != nil {
			return l.pending, err
		}
	}

	if s.spec.Load.Mode == ledger.Replace {
		if err := l.removeResent(); err != nil {
			return l.pending, err
		}
	}
	for _, d := range s.deliveries {
		if err := l.judge(d); err != nil {
			return l.pending, err
		}
	}

	for _, name := range slices.Sorted(maps.Keys(l.pages)) {
		if err := l.close(l.pages[name]); err != nil {
			return l.pending, err
		}
	}
	s.change.Redirect(l.names)
	return l.pending, nil
}

func (l *load) note(p *page, e ledger.Entry, action ledger.Action) {
	l.pending.Loads = append(l.pending.Loads, ledger.Outcome{Partition: p.part.Name, Entry: e, Action: action})
}

// open reads the ledger of a partition that gets rows. That of one which is overwritten is only reported.
func (l *load) open(out *output) error {
	if !l.overwrites() {
		b, err := l.openBook(out.part)
		if err != nil {
			return err
		}
		p := &page{book: b, to: out.target, claimed: map[string]bool{}}
		l.pages[out.part.Name] = p
		return l.adoptOldFiles(p, out)
	}

	p := &page{book: l.emptyBook(out.part), to: out.target, claimed: map[string]bool{}}
	l.pages[out.part.Name] = p
	if out.permissionsFrom == "" && !out.isRelocated && l.Versions == nil {
		return nil // it had no files
	}
	entries, _ := ledger.Decode(l.LoadsOf(out.part)) // this is how a damaged one is mended
	for _, e := range entries {
		l.note(p, e, ledger.Removed)
	}
	return nil
}

func (l *load) newEntry(d delivery, out *output) ledger.Entry {
	return ledger.Entry{Source: d.Source, Rows: d.portions[out].rows, Spread: d.spread, User: l.spec.Load.User}
}

// adoptOldFiles adds entries for the sources whose rows a partition has in files of format version 3.
func (l *load) adoptOldFiles(p *page, out *output) error {
	for _, stem := range slices.Sorted(maps.Keys(p.byStem)) {
		if p.known[stem] || !ledger.IsOldStem(stem) {
			continue
		}

		runs, err := l.oldStems()
		if err != nil {
			return err
		}
		run := runs[stem]
		for _, d := range l.deliveries {
			isInRun := !slices.ContainsFunc(d.Files, func(file ledger.File) bool { return !slices.Contains(run, file) })
			if d.portions[out] == nil || !isInRun || p.Find(d.Source) != nil {
				continue
			}

			e := l.newEntry(d, out)
			p.known[stem], p.claimed[stem] = true, true
			if l.spec.Load.Mode == ledger.Replace {
				e.Recipe = "" // it is not known, and may be the very thing to replace
			}
			if len(run) == len(d.Files) {
				e.Stem, e.Bytes = stem, StatisticsOf(p.byStem[stem], 0).Bytes
			}
			p.record(e)
		}
	}
	return nil
}

func (l *load) judge(d delivery) error {
	for _, out := range d.outputs {
		p, e := l.pages[out.part.Name], l.newEntry(d, out)
		isNeeded, err := p.IsNeeded(e, l.spec.Load.Mode, p.mayLack)
		if err != nil {
			return p.wrap(err)
		}
		if isNeeded && e.Rows > 0 {
			l.keep(p, e, d.portions[out], out.suffix)
			continue
		}

		for _, file := range d.portions[out].files {
			if l.names[file] = ""; l.Versions != nil {
				l.change.RemoveIfEmpty(storage.Dir(file))
			}
		}
		if !isNeeded {
			l.note(p, e, ledger.Skipped)
		}
	}
	return nil
}

// keep names a portion's files, and enters them in the ledger.
func (l *load) keep(p *page, e ledger.Entry, written *portion, suffix string) {
	e.Stem = ledger.NewStem(e.Source, func(stem string) bool { return p.known[stem] })
	if l.Versions != nil {
		e.Stem = cmp.Or(l.Versions.StemOf(written.files), e.Stem)
	}
	for _, file := range written.files {
		e.Bytes += l.sizes[file]
	}

	// Files with this stem and no entry are of a load whose partition was never registered, or whose ledger was lost.
	orphans := p.byStem[e.Stem]
	areWhole := p.isIntact(e)
	if !areWhole {
		p.doomed = append(p.doomed, orphans...)
	}
	for n, file := range written.files {
		name := newName(e.Stem, n) + suffix
		if l.clustered != nil {
			name = bucketName(written.buckets[n]) + "." + name
		}

		switch {
		case areWhole:
			l.names[file] = ""
			continue
		case l.Versions == nil:
			l.names[file] = storage.Join(p.to.dir, name)
		}
		p.added = append(p.added, file)
	}

	p.record(e)
	p.claimed[e.Stem] = true
	if areWhole && !p.to.isNew {
		l.note(p, e, ledger.Skipped)
		return
	}
	l.pending.Rows += e.Rows
	l.note(p, e, ledger.Loaded)
}

// close removes the files that are replaced, and stores the ledger.
func (l *load) close(p *page) error {
	if err := l.checkOldFiles(p); err != nil {
		return err
	}
	if err := l.removeDoomed(p); err != nil {
		return err
	}

	p.Stamp(l.spec.Load.Time)
	if text := ledger.Encode(p.Entries()); text != l.LoadsOf(p.part) {
		l.Txn.Apply(catalog.PutLoads{Table: l.Table.Table, Name: p.part.Name, Loads: text})
	}
	if p.part.Name != "" && (p.added != nil || p.to.isNew || l.overwrites()) {
		l.pending.Partitions = append(l.pending.Partitions, p.part.Name)
	}
	return nil
}

// checkOldFiles looks at the directory of a partition that the catalog lacks. Its files may be another's.
func (l *load) checkOldFiles(p *page) error {
	if p.part.Name == "" || !p.to.isNew {
		return nil
	}
	// An overwrite has not listed the files.
	if len(p.files) == 0 && (!l.overwrites() || !storage.HoldsData(l.env.Context, l.Store, p.to.dir)) {
		return nil
	}
	if err := l.checkOnlyOwner(p.part.Name, p.to.dir); err != nil {
		return err
	}

	if slices.ContainsFunc(p.files, func(file storage.Entry) bool { return !p.claimed[ledger.StemOf(file.Name())] }) {
		return fmt.Errorf("%s holds older files, though the table has no such partition; "+
			"remove them with %s, or keep their rows by adding the partition first", quote.Visible(p.to.dir), option.Overwrite)
	}
	return nil
}
