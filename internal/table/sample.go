package table

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Buckets implements [plan.SampledTable].
func (r Readable) Buckets() (columns []string, murmur bool) {
	definition := r.Definition()
	if definition.Bucketing != nil {
		columns = definition.Bucketing.Columns
	}
	return columns, definition.Storage.HashesByMurmur()
}

// Sample implements [plan.SampledTable].
func (r Readable) Sample(quota plan.Quota) plan.Table { return sampledTable{r, quota} }

// sampledTable is the first rows of a table, or a share of each of its files. It hides what else a Readable can do.
type sampledTable struct {
	plan.KeyedTable
	quota plan.Quota
}

func (t sampledTable) Open(request plan.Request) (plan.Source, error) {
	source, err := t.KeyedTable.Open(request)
	if err != nil {
		return nil, err
	}
	splits, hasSplits := source.(*Source)
	if !hasSplits {
		return nil, fmt.Errorf("%s has no files to take a sample of; use LIMIT", t.Name())
	}

	s := &sample{source: splits, quota: t.quota}
	for _, split := range splits.plan.Splits {
		s.bytes += split.File.Size
	}
	return s, nil
}

type sample struct {
	source *Source
	quota  plan.Quota
	bytes  int64 // of all its files
}

func (s *sample) Stats(ctx context.Context) (datasource.Stats, error) {
	total := datasource.Stats{Rows: s.quota.Rows}
	if s.countsRows() {
		return total, nil
	}
	for _, file := range s.files() {
		rows, err := s.rowsOf(ctx, file)
		if err != nil {
			return total, err
		}
		total.Rows += rows
	}
	return total, nil
}

// countsRows reports whether the quota is of rows. Hive takes that many from each split, and makes one split of small
// files.
func (s *sample) countsRows() bool { return s.quota.Share == 0 && s.quota.Bytes == 0 }

// files returns a source for each file.
func (s *sample) files() (sources []*Source) {
	for one := range slices.Chunk(s.source.plan.Splits, 1) {
		p := Plan{Store: s.source.plan.Store, Splits: one}
		sources = append(sources, &Source{env: s.source.env, definition: s.source.definition, plan: p, groups: groupsOf(one)})
	}
	return sources
}

// rowsOf returns the most rows that a sample by size takes from one file.
func (s *sample) rowsOf(ctx context.Context, file *Source) (int64, error) {
	share := s.quota.Share
	if s.quota.Bytes > 0 {
		share = float64(s.quota.Bytes) / float64(max(s.bytes, 1))
	}
	if share >= 1 {
		return math.MaxInt32 << 16, nil
	}
	stats, err := file.Stats(ctx)
	return int64(math.Ceil(share * float64(stats.Rows))), err
}

func (s *sample) Scan(request datasource.ScanRequest) datasource.Scanner {
	request.TakesCodes = false
	request.Predicate, request.Ordered = nil, true // the first rows are taken before any is filtered
	if s.countsRows() {
		return &sampleScanner{sample: s, request: request, left: []*Source{s.source}}
	}
	return &sampleScanner{sample: s, request: request, left: s.files()}
}

// sampleScanner gives all its rows to its first cursor.
type sampleScanner struct {
	*sample
	request datasource.ScanRequest
	claimed atomic.Bool
	left    []*Source

	scanner  datasource.Scanner // of the current file, or nil
	cursor   datasource.Cursor
	rowsLeft int64
}

func (s *sampleScanner) NewCursor() datasource.Cursor {
	if s.claimed.Swap(true) {
		return datasource.CursorFunc(func() (*schema.Batch, error) { return nil, nil })
	}
	return datasource.CursorFunc(s.next)
}

func (s *sampleScanner) next() (batch *schema.Batch, err error) {
	for batch == nil && err == nil && (s.rowsLeft > 0 || len(s.left) > 0) {
		if s.rowsLeft == 0 {
			err = s.nextFile()
		} else if batch, err = s.cursor.Next(); batch == nil {
			s.rowsLeft = 0
		}
	}
	if batch != nil && int64(batch.Len) > s.rowsLeft {
		batch = firstRows(batch, int(s.rowsLeft))
	}
	if batch != nil {
		s.rowsLeft -= int64(batch.Len)
	}
	return batch, err
}

func (s *sampleScanner) nextFile() (err error) {
	s.Close()
	file := s.left[0]
	s.left = s.left[1:]
	if s.rowsLeft = s.quota.Rows; !s.countsRows() {
		s.rowsLeft, err = s.rowsOf(s.request.Context, file)
	}
	s.request.Limit = s.rowsLeft
	s.scanner = file.Scan(s.request)
	s.cursor = s.scanner.NewCursor()
	return err
}

func firstRows(batch *schema.Batch, rows int) *schema.Batch {
	first := schema.NewBatch(batch.Columns)
	for i, v := range batch.Vectors {
		vec.AppendRange(first.Vectors[i], v, 0, min(rows, v.Len())) // a constant has one row
	}
	first.Len = rows
	return first
}

func (s *sampleScanner) Close() {
	if s.scanner != nil {
		s.scanner.Close()
	}
	s.scanner = nil
}
