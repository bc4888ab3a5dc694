package hive

import (
	"cmp"
	"math"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/table"
)

// Analyze counts the rows of a partition.
func (t *Table) Analyze(part catalog.Partition) (*catalog.Statistics, error) {
	p := &planner{table: t}
	source, err := p.source([]catalog.Partition{part})
	if err != nil {
		return nil, err
	}
	rows, err := t.env.CountRows(source, math.MaxInt64)
	if err != nil {
		return nil, err
	}

	counted := &catalog.Statistics{Rows: rows, Files: len(p.plan.Splits)}
	for _, split := range p.plan.Splits {
		counted.Bytes += split.File.Size
	}
	return counted, nil
}

// hasRows reports whether some of a partition's files have at least a number of rows.
func (t *Table) hasRows(part catalog.Partition, files []storage.Entry, wanted int64) (bool, error) {
	if len(files) == 0 {
		return wanted == 0, nil
	}
	splits, err := t.splitsOf(part, files)
	if err != nil {
		return false, err
	}

	planned := table.Plan{Store: t.Store, Splits: splits}
	keys := KeyValues(t.PartitionKeys, []string{part.Name})
	for i := range splits {
		splits[i].Constants.Vectors = keys.Vectors
	}
	rows, err := t.env.CountRows(t.env.NewSource(t.Table, planned), wanted)
	return rows >= wanted, err
}

func (t *Table) splitsOf(part catalog.Partition, files []storage.Entry) (splits []table.Split, _ error) {
	if t.Versions != nil {
		return t.Versions.Splits(part) // no file of such a table is known by its name, so they are all wanted
	}
	format, err := t.formatOf(part, fileformat.Reading)
	for _, file := range files {
		splits = append(splits, table.Split{File: file, Format: format})
	}
	return splits, err
}

func filesOf(splits []table.Split) (files []storage.Entry) {
	for _, split := range splits {
		files = append(files, split.File)
	}
	return files
}

// StatisticsOf returns the statistics of some files, which hold the given number of rows.
func StatisticsOf(files []storage.Entry, rows int64) catalog.Statistics {
	s := catalog.Statistics{Rows: rows, Files: len(files)}
	for _, file := range files {
		s.Bytes += file.Size
	}
	return s
}

// CurrentStatistics returns what ANALYZE has counted in a partition, or nil if it has not, or if the files have
// changed since.
func (t *Table) CurrentStatistics(part catalog.Partition) *catalog.Statistics {
	if part.Statistics == nil && t.Statistics == nil {
		return nil
	}
	files, err := storage.DataFiles(t.env.Context, t.Store, t.Dir(part), t.env.Listing())
	if err != nil {
		return nil
	}
	return statisticsFor(t.Table, part, files)
}

func statisticsFor(t *catalog.Table, part catalog.Partition, files []storage.Entry) *catalog.Statistics {
	if s := cmp.Or(part.Statistics, t.Statistics); s != nil && *s == StatisticsOf(files, s.Rows) {
		return s
	}
	return nil
}
