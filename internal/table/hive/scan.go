package hive

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/skep/skep/internal/table"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/vec"
)

// Definition implements [table.Table].
func (t *Table) Definition() *catalog.Table { return t.Table }

// Scan implements [table.Table]. It loads the definitions of only the partitions that the request keeps.
func (t *Table) Scan(request plan.Request) (plan.Source, error) {
	if _, err := t.formatOf(catalog.Partition{}, fileformat.Reading); err != nil {
		return nil, err
	}
	if err := t.settle(); err != nil {
		return nil, err
	}

	p := &planner{table: t}
	parts, err := p.prune(request)
	if err != nil {
		return nil, err
	}
	return p.source(parts)
}

// planner turns partitions into splits.
type planner struct {
	table *Table
	plan  table.Plan
}

// prune returns the partitions that a request may need.
func (p *planner) prune(request plan.Request) ([]catalog.Partition, error) {
	t := p.table
	if t.PartitionKeys == nil {
		return t.Parts()
	}

	names, err := t.PartitionNames()
	if err != nil {
		return nil, err
	}
	keys := vec.Positions(len(t.AllColumns()))[len(t.Columns):]
	kept, err := request.Keep(keys, KeyValues(t.PartitionKeys, names))
	if err != nil {
		return nil, err
	}
	p.plan.Pruning = &plan.Pruning{Kept: vec.Pick(names, kept), Total: len(names)}

	switch {
	case len(names) == 0:
		return nil, p.checkNoPartitions()
	case len(kept) == len(names):
		return t.Parts()
	}
	return t.Txn.PartitionsByName(t.Table, p.plan.Pruning.Kept)
}

// checkNoPartitions warns if a table with no partitions has a missing location, or has files that are not read.
func (p *planner) checkNoPartitions() error {
	t := p.table
	_, err := t.Store.Stat(t.env.Context, t.Location)
	if errors.Is(err, fs.ErrNotExist) {
		return t.reportMissing(t.Location, err)
	}
	if err == nil && storage.HoldsData(t.env.Context, t.Store, t.Location) {
		t.env.Warn(t.Describe() + " has no partitions, so the files in its location are not read; " +
			"MSCK REPAIR TABLE finds them")
	}
	return nil
}

func (p *planner) source(parts []catalog.Partition) (plan.Source, error) {
	t := p.table
	keys := KeyValues(t.PartitionKeys, namesOf(parts))
	p.plan.Store, p.plan.Counted = t.Store, true
	for i, part := range parts {
		if err := p.addSplits(part, table.Constants{Vectors: keys.Vectors, Row: i}); err != nil {
			return nil, err
		}
	}
	return t.env.NewSource(t.Table, p.plan), nil
}

func (p *planner) addSplits(part catalog.Partition, keys table.Constants) error {
	t := p.table
	format, err := t.formatOf(part, fileformat.Reading)
	if err != nil {
		return err
	}
	if p.plan.EmptyFormat = format; t.Versions != nil {
		return p.addVersion(part, keys)
	}
	listing := t.env.Listing()
	if t.Governed != nil {
		listing.Acid = t.Governed.Files
	}
	files, err := t.list(part, listing)
	if err != nil {
		return err
	}
	if err = checkFiles(files, format); err != nil {
		return t.wrap(err)
	}
	if t.FromSpark {
		if err = checkFlat(t.Dir(part), files); err != nil {
			return t.wrap(err)
		}
	}

	t.env.Log.NoteRead(t.Table, part.Name, files)
	if statistics := statisticsFor(t.Table, part, files); statistics != nil {
		p.plan.Rows += statistics.Rows
	} else {
		p.plan.Counted = false
	}

	for _, file := range files {
		if t.Defaults != nil {
			format, err = p.formatWithDefaults(file)
		} else if t.FormatOfFile != nil {
			format, err = t.FormatOfFile(file)
		}
		if err != nil {
			return err
		}

		split := table.Split{File: file, Format: format}
		if file.Governor != "" {
			if split, err = t.Governed.SplitOf(file, format); err != nil {
				return t.wrap(err)
			}
		}
		split.Constants = keys
		p.plan.Splits = append(p.plan.Splits, split)
	}
	return nil
}

func (p *planner) addVersion(part catalog.Partition, keys table.Constants) error {
	t := p.table
	splits, err := t.Versions.Splits(part)
	if err != nil {
		return t.wrap(err)
	}
	if splits == nil {
		if _, err = t.Store.Stat(t.env.Context, t.Dir(part)); errors.Is(err, fs.ErrNotExist) {
			return t.reportMissing(t.Dir(part), err)
		}
	}

	t.env.Log.NoteRead(t.Table, part.Name, filesOf(splits))
	p.plan.Counted = false
	for _, split := range splits {
		split.Constants = keys
		p.plan.Splits = append(p.plan.Splits, split)
	}
	return nil
}

// checkFiles refuses a file whose listing already shows that it cannot be read.
func checkFiles(files []storage.Entry, format *table.Format) error {
	for _, file := range files {
		if file.Unreadable != nil {
			return file.Unreadable
		}

		// The empty files that Hive makes have no extension.
		isEmpty := file.Size == 0 && !file.IsPipe()
		if isEmpty && format.Info.Magic != "" && fileformat.ByExtension(file.Location) != nil {
			return fmt.Errorf("%s has no bytes, so it is not %s; fetch it again, or remove it",
				quote.Visible(file.Location), format.Info.Title)
		}
	}
	return nil
}
