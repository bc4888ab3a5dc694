package iceberg

import (
	"fmt"
	"slices"

	"github.com/skep/skep/internal/catalog/ledger"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
)

// judgeLoad judges each source in each place that it feeds.
func (j judgement) judgeLoad() error {
	if j.load.Mode == ledger.Replace {
		if err := j.removeResent(); err != nil {
			return err
		}
	}

	changed := map[*book]bool{}
	for _, d := range j.deliveries {
		portions := d.sorted()
		books, names := make([]*book, len(portions)), make([]string, len(portions))
		for i, fed := range portions {
			b, err := j.open(j.partAt(fed.place))
			if err != nil {
				return err
			}
			books[i], names[i] = b, b.name
		}

		spread := ledger.Spread(names)
		for i, b := range books {
			e := ledger.Entry{Source: d.Source, Spread: spread, Stem: d.stem, User: j.load.User}
			for _, file := range portions[i].files {
				e.Rows, e.Bytes = e.Rows+file.Count(), e.Bytes+file.FileSizeBytes()
			}

			switch isNeeded, err := j.isNeeded(portions[i].place, e); {
			case err != nil:
				return err
			case !isNeeded:
				j.note(b, e, ledger.Skipped)
			case e.Rows > 0:
				b.Add(e)
				j.add(portions[i])
				j.note(b, e, ledger.Loaded)
				changed[b] = true
			}
		}
	}

	for b := range changed {
		if b.Stamp(j.load.Time); b.name != "" {
			j.Partitions = append(j.Partitions, b.name)
		}
	}
	slices.Sort(j.Partitions)
	return nil
}

// booksOf returns the ledgers that judge a source in a place. That is its own, and unless that has known the source, also
// those of earlier partitionings that may have its rows.
func (j judgement) booksOf(at place, s ledger.Source) ([]*book, error) {
	own, err := j.open(j.partAt(at))
	if err != nil || j.overwrites || own.Knows(s) || own.resent[s.ID()] {
		return []*book{own}, err
	}

	books := []*book{own}
	for _, p := range j.meeting(at) {
		if p.book == own || p.loads == "" {
			continue
		}
		earlier, err := j.open(p)
		if err != nil {
			return nil, err
		}
		books = append(books, earlier)
	}
	return books, nil
}

func (j judgement) isNeeded(at place, e ledger.Entry) (bool, error) {
	books, err := j.booksOf(at, e.Source)
	if err != nil {
		return false, err
	}
	for _, b := range books {
		if isNeeded, err := b.IsNeeded(e, j.load.Mode, b.mayLack); !isNeeded || err != nil {
			return false, b.wrap(err)
		}
	}
	return true, nil
}

// removeResent finds the versions that the sources replace, in the places that they now feed. It takes those out of
// every place under the static keys.
func (j judgement) removeResent() error {
	resent, err := j.findResent()
	if err != nil || len(resent) == 0 {
		return err
	}
	isResent := func(e ledger.Entry) bool { return resent[e.Version()] }

	for _, p := range j.within(j.static) {
		if entries, err := ledger.Decode(p.loads); err == nil && !slices.ContainsFunc(entries, isResent) {
			continue
		}
		b, err := j.open(p)
		if err != nil {
			return err
		}

		for _, e := range b.Take(isResent) {
			if b.intact[e.Stem] == nil {
				return b.wrap(e.Inseparable())
			}
			for _, i := range b.intact[e.Stem] {
				j.doomed[j.rows[i].FilePath()] = j.rows[i]
			}
			j.note(b, e, ledger.Removed)
		}
	}
	return nil
}

func (j judgement) findResent() (versions map[string]bool, _ error) {
	var sources []ledger.Source
	for _, d := range j.deliveries {
		sources = append(sources, d.Source)
	}

	versions = map[string]bool{}
	for _, d := range j.deliveries {
		isKnown := len(d.portions) == 0
		for _, fed := range d.sorted() {
			books, err := j.booksOf(fed.place, d.Source)
			if err != nil {
				return nil, err
			}

			own := books[0]
			own.resent[d.ID()] = own.Knows(d.Source)
			if err = own.MarkReplaced(versions, d.Source, sources, j.load.MayVary); err != nil {
				return nil, own.wrap(err)
			}
			// A file of its name under an earlier partitioning may be another day's.
			for _, earlier := range books[1:] {
				if others := earlier.OtherVersions(d.Source); others != nil {
					return nil, earlier.wrap(fmt.Errorf("%s was loaded under an earlier partitioning, so it is not known whether "+
						"this replaces it; keep both with %s, or load all the files again with %s",
						quote.Visible(others[0].Name()), option.Append, option.Overwrite))
				}
			}
			isKnown = isKnown || slices.ContainsFunc(books, func(b *book) bool { return b.Knows(d.Source) })
		}
		if !isKnown {
			j.notices = append(j.notices, d.ReplacesNothing())
		}
	}
	return versions, nil
}
