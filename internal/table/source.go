package table

import (
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/schema"

	"context"
	"fmt"
	"slices"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/sql/plan"
)

// Source is the splits that one query reads.
type Source struct {
	env        *Env
	definition *catalog.Table
	plan       Plan
	groups     []*fileGroup
	narrowed   *datasource.Predicate // may be nil
}

// fileGroup is consecutive splits that have one format, and each a filter or none.
type fileGroup struct {
	format    *Format
	splits    []Split
	entries   []storage.Entry // their files
	firstFile int             // the number of files in the groups before it
}

// NewSource returns the source that reads a plan, and adds the sizes of its files to the progress meter.
func (env *Env) NewSource(definition *catalog.Table, p Plan) *Source {
	for _, split := range p.Splits {
		env.Meter.Expect(split.File.Size)
	}
	return &Source{env: env, definition: definition, plan: p, groups: groupsOf(p.Splits)}
}

func groupsOf(splits []Split) (groups []*fileGroup) {
	for i, split := range splits {
		if i == 0 || split.Format != splits[i-1].Format || (split.Filter == nil) != (splits[i-1].Filter == nil) {
			groups = append(groups, &fileGroup{format: split.Format, firstFile: i})
		}
		group := groups[len(groups)-1]
		group.splits, group.entries = splits[group.firstFile:i+1], append(group.entries, split.File)
	}
	return groups
}

func (g *fileGroup) isFiltered() bool { return g.splits[0].Filter != nil }

// adapt adds what the filters need to a request.
func (g *fileGroup) adapt(request datasource.ScanRequest) datasource.ScanRequest {
	if g.isFiltered() {
		lacking := slices.DeleteFunc(slices.Clone(g.format.Marks), func(mark int) bool { return slices.Contains(request.Projection, mark) })
		request.Projection, request.WithOffsets, request.Limit = slices.Concat(request.Projection, lacking), true, 0
	}
	return request
}

func (s *Source) wrap(err error) error { return fmt.Errorf("%s: %w", s.definition.Describe(), err) }

// Stats implements [plan.Source].
func (s *Source) Stats(ctx context.Context) (total datasource.Stats, _ error) {
	if s.plan.Counted {
		return datasource.Stats{Rows: s.plan.Rows}, nil
	}

	for _, group := range s.groups {
		stats, err := group.format.Stats(ctx, s.env.Peek(s.plan.Store, group.entries))
		if err != nil {
			return total, s.wrap(err)
		}
		total.Rows += stats.Rows
	}
	return total, nil
}

// CanRepeat implements [plan.FileSource].
func (s *Source) CanRepeat() bool {
	return !slices.ContainsFunc(s.plan.Splits, func(split Split) bool { return split.File.IsPipe() })
}

// Narrow implements [plan.NarrowingSource]. The keys of a partition column leave out whole files.
func (s *Source) Narrow(column int, keys *schema.Vector) plan.Source {
	narrow, hasKey := *s, &datasource.Predicate{Operator: datasource.Equal, Column: column, Values: keys}
	switch {
	case s.env.Strict:
		return s
	case keys.Len() == 0:
		narrow.plan.Splits = nil
	case column < len(s.definition.Columns):
		narrow.narrowed = datasource.Both(s.narrowed, hasKey)
	default:
		values := schema.NewVector(keys.Type)
		for i := range s.plan.Splits {
			s.appendConstant(values, column, &s.plan.Splits[i])
		}
		narrow.plan.Splits = nil
		for _, i := range datasource.NewSelector(hasKey, []int{column}).Select([]*schema.Vector{values}, values.Len()) {
			narrow.plan.Splits = append(narrow.plan.Splits, s.plan.Splits[i])
		}
	}
	narrow.groups = groupsOf(narrow.plan.Splits)
	return &narrow
}

// Pushdown implements [plan.FileSource]. A strict statement skips nothing, since it must find every problem.
func (s *Source) Pushdown(request datasource.ScanRequest) datasource.ScanRequest {
	request.Strict, request.Threads = s.env.Strict, s.env.Threads
	request.Predicate = datasource.Both(request.Predicate, s.narrowed)
	if s.env.Strict {
		request.Limit = 0
	}
	if s.env.Strict || !s.usesPredicate() {
		request.Predicate = nil
	}
	return request
}

func (s *Source) usesPredicate() bool {
	if s.groups == nil {
		return s.plan.EmptyFormat != nil && s.plan.EmptyFormat.traits.UsesPredicate
	}
	return slices.ContainsFunc(s.groups, func(group *fileGroup) bool { return group.format.traits.UsesPredicate })
}

// Pruning implements [plan.FileSource].
func (s *Source) Pruning() *plan.Pruning { return s.plan.Pruning }

// CountRows may stop once it has counted enough.
func (env *Env) CountRows(source plan.Source, enough int64) (int64, error) {
	scanner := source.Scan(datasource.ScanRequest{Context: env.Context})
	defer scanner.Close()

	var rows atomic.Int64
	var group errgroup.Group
	for range env.Threads {
		group.Go(func() (err error) {
			defer panics.Catch(&err)
			for cursor := scanner.NewCursor(); env.Context.Err() == nil && rows.Load() < enough; {
				batch, err := cursor.Next()
				if batch == nil {
					return err
				}
				rows.Add(int64(batch.Len))
			}
			return context.Cause(env.Context)
		})
	}
	err := group.Wait()
	return rows.Load(), err
}
