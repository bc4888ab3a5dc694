package sniff

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text"
	"github.com/skep/skep/internal/fileformat/text/serde"
	"github.com/skep/skep/internal/value/jsonscan"
)

// Table is the columns of some files, and the way to read each.
type Table struct {
	// Guess has the columns. Its properties are those of a DDL for all the files.
	*Guess
	// Readings has an entry for each file. Files that are read alike share one.
	Readings []*Reading
	// Unlike says why no one DDL reads the files as their readings do. It is empty if that of the Guess does.
	Unlike []Doubt
	// Partial names a column that some file lacks, or is empty.
	Partial string
}

// Reading is how a file holds the columns of a [Table].
type Reading struct {
	Properties map[string]string
	// Layout is nil if the fields are the columns, in order.
	Layout *serde.Layout
	// Proof is set if the table is that of a sample.
	Proof text.Proof
}

// IsJSON reports whether the files hold JSON or XML, whose records name their own fields.
func (t *Table) IsJSON() bool { return t.shape != nil }

// IsProven reports whether the table is known to hold every value.
func (t *Table) IsProven() bool { return t.Readings[0].Proof == nil }

// FromSample returns a table that each scan must prove, from a sample of the first file. It returns nil if only a survey can
// find the table, or if that takes no longer. The files must be able to be read again.
func (o Options) FromSample(ctx context.Context, files []datasource.File) *Table {
	first, size := firstWithBytes(files), int64(0)
	for _, file := range files {
		size += max(file.Size, 0)
	}
	if len(files) > 1 && size <= headBytes {
		return nil
	}

	isWhole := false
	g, err := o.withSource(ctx, files[first], onlySample, func(o Options, src *source) (*Guess, error) {
		isWhole = src.isSmall()
		return o.examine(src)
	})
	switch {
	case err != nil || g.Columns == nil || o.checkTypes(g.Columns) != nil:
		return nil // the survey has the last word
	case isWhole && len(files) == 1:
		return &Table{Guess: g, Readings: []*Reading{{Properties: g.Properties}}}
	case g.proof == nil || (len(files) > 1 && !g.suitsOtherFiles()):
		return nil
	}

	reading := &Reading{}
	reading.Proof, reading.Properties = g.lenient()
	return &Table{Guess: g, Readings: slices.Repeat([]*Reading{reading}, len(files))}
}

// firstWithBytes passes over the empty parts with which a job's output often starts.
func firstWithBytes(files []datasource.File) int {
	return max(slices.IndexFunc(files, hasBytes), 0)
}

func hasBytes(file datasource.File) bool { return file.Size != 0 || !file.Repeatable }

// Survey returns the table that holds the values of all the files, up to the limit. It opens each file once.
// If afterSurprise is set, the sample of the first is known not to hold for them all.
func (o Options) Survey(ctx context.Context, files []datasource.File, afterSurprise bool) (*Table, error) {
	first := firstWithBytes(files)
	guesses := make([]*Guess, len(files))
	o.skipsProof, o.hasOtherFiles = afterSurprise && len(files) == 1, len(files) > 1

	var err error
	if guesses[first], err = o.Text(ctx, files[first]); err != nil {
		return nil, err
	}
	o.like = guesses[first]

	// Each goroutine keeps its own error, so that the one reported is that of the first file.
	var group errgroup.Group
	group.SetLimit(max(o.Threads, 1))
	failures := make([]error, len(files))
	for i := first + 1; i < len(files) && ctx.Err() == nil; i++ {
		if files[i].Sequential {
			_ = group.Wait() // no goroutine returns an error
		}
		if hasBytes(files[i]) {
			group.Go(func() error {
				failures[i] = panics.Run(func() (err error) {
					if guesses[i], err = o.Text(ctx, files[i]); err == nil && guesses[i] != o.like {
						guesses[i].proof = nil // it holds the sample
					}
					return err
				})
				return nil
			})
		}
	}
	_ = group.Wait()
	if err := cmp.Or(append(failures, context.Cause(ctx))...); err != nil {
		return nil, err
	}

	t := o.merge(files, guesses)
	if len(t.Doubts) > 0 {
		return t, nil // the columns may change once those are settled
	}
	if t.Columns == nil {
		return nil, fmt.Errorf("%s: it has no record that is well-formed, nests under %d deep and has a field, so its columns are not known; "+
			"give them with %s", quote.Visible(files[first].Name), jsonscan.MaxDepth, option.DDL)
	}
	return t, o.checkTypes(t.Columns)
}
