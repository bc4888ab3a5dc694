package hive

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/ledger"
	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fs/storage"
)

// removeResent finds the versions that the sources replace, in the partitions that they now feed. It takes those out of
// every partition under the static keys.
func (l *load) removeResent() error {
	resent, err := l.findResent()
	if err != nil || len(resent) == 0 {
		return err
	}
	isResent := func(e ledger.Entry) bool { return resent[e.Version()] }

	for _, name := range slices.Sorted(maps.Keys(l.pages)) {
		if err = l.removeFrom(l.pages[name].part, isResent); err != nil {
			return err
		}
	}
	if whole, all := l.wholeDeliveries(l.pending.Loads); len(whole) == all {
		return nil // as is usual, so no other ledger need be fetched
	}

	names, err := l.namesUnder(l.spec.Static)
	if err != nil {
		return err
	}
	for some := range slices.Chunk(names, ledgersBatch) {
		parts, err := l.partsNamed(some)
		if err != nil {
			return err
		}
		for _, part := range parts {
			if err = l.removeFrom(part, isResent); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *load) findResent() (versions map[string]bool, _ error) {
	var sources []ledger.Source
	for _, d := range l.deliveries {
		sources = append(sources, d.Source)
	}

	versions = map[string]bool{}
	for _, d := range l.deliveries {
		isKnown := len(d.portions) == 0
		for _, out := range d.outputs {
			p := l.pages[out.part.Name]
			if !p.Knows(d.Source) && p.hasUnknownLoads() {
				return nil, p.wrap(fmt.Errorf("an older skep loaded files here without noting their names, so it is not known "+
					"which rows %s replaces; load all the files again with %s", quote.Visible(d.Name()), option.Overwrite))
			}

			isKnown = isKnown || p.Knows(d.Source)
			if err := p.MarkReplaced(versions, d.Source, sources, l.spec.Load.MayVary); err != nil {
				return nil, p.wrap(err)
			}
		}
		if !isKnown {
			l.env.Notice(d.ReplacesNothing())
		}
	}
	return versions, nil
}

func (b *book) hasUnknownLoads() bool {
	for stem := range b.byStem {
		if ledger.IsOldStem(stem) && !b.known[stem] {
			return true
		}
	}
	return false
}

func (l *load) removeFrom(part catalog.Partition, isResent func(ledger.Entry) bool) error {
	p := l.pages[part.Name]
	if p == nil {
		if entries, err := ledger.Decode(part.Loads); err == nil && !slices.ContainsFunc(entries, isResent) {
			return nil
		}
		b, err := l.openBook(part)
		if err != nil {
			return err
		}
		to, err := l.target(l.change, part.Name, false)
		if err != nil {
			return err
		}
		p = &page{book: b, to: to}
		l.pages[part.Name] = p
	}

	for _, e := range p.Take(isResent) {
		switch {
		case l.Versions != nil:
			p.resent = append(p.resent, e)
		case p.isIntact(e):
			p.doomed = append(p.doomed, p.byStem[e.Stem]...)
		default:
			return p.wrap(e.Inseparable())
		}
		l.note(p, e, ledger.Removed)
	}
	return nil
}

// removeDoomed removes some of a partition's files, and keeps the others.
func (l *load) removeDoomed(p *page) error {
	if p.resent != nil {
		return p.wrap(l.Versions.RemoveLoads(p.part, p.resent))
	}
	if p.doomed == nil {
		return nil
	}
	if l.mustRelocate(p.to.dir) {
		return l.relocateWithout(p)
	}

	if err := l.env.Guard.CheckOverwrite(p.to.dir); err != nil {
		return l.wrap(err)
	}
	if err := l.watch(l.change, p.part, p.to.dir); err != nil {
		return err
	}
	l.change.Claim(p.to.dir)

	var locations []string
	for _, file := range p.doomed {
		locations = append(locations, file.Location)
	}
	return l.removeFiles(l.change, p.part, locations, func(partition string) bool { return partition == p.part.Name })
}

// relocateWithout gives a partition a new directory, with copies of the files that stay, where none can be removed.
func (l *load) relocateWithout(p *page) error {
	old := p.to.dir
	if err := p.to.relocate(); err != nil {
		return err
	}
	for _, file := range p.added {
		l.names[file] = storage.Join(p.to.dir, path.Base(l.names[file]))
	}

	isDoomed := map[string]bool{}
	for _, file := range p.doomed {
		isDoomed[file.Location] = true
	}
	for _, file := range p.files {
		if isDoomed[file.Location] {
			continue
		}
		if err := l.CopyFile(l.change, file.Location, p.to.dir+strings.TrimPrefix(file.Location, old)); err != nil {
			return err
		}
	}
	return nil
}

// CopyFile adds a copy of one of the table's files to a change.
func (t *Table) CopyFile(change *commit.Change, from, to string) error {
	source, _, err := t.File(from).Open()
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }() // nothing was written
	return change.Put(to, source)
}
