package feed

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/session"
	"github.com/skep/skep/internal/sql/bind"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/spelling"
	"github.com/skep/skep/schema"
)

// conversionQuery is the SELECT whose rows a conversion writes. It reads the rows that the check accepts, as they are checked.
type conversionQuery struct {
	*session.ParsedQuery
	input        *checkedInput // nil until it is bound
	plan         *plan.Query
	scans        int // how often it names the input
	readsCatalog bool
	// lineage says how each row of the result comes from one record. It is nil if some do not.
	lineage *lineage

	pipe      *pipe
	pipeTaken atomic.Bool
	from, to  int // the files that this run reads
}

// parseQuery returns nil for an empty text.
func parseQuery(s *session.Session, text string) (*conversionQuery, error) {
	if text == "" {
		return nil, nil
	}

	parsed, err := s.ParseQuery(option.Query.String(), text)
	if err != nil {
		return nil, UsageError{err}
	}
	return &conversionQuery{ParsedQuery: parsed}, nil
}

// bind plans the query, and adds a rule for each of its casts.
func (q *conversionQuery) bind(in *checkedInput) error {
	q.input = in
	err := q.bindWith(in.eval.givenControl, false)
	if _, restarts := errors.AsType[*catalog.Restart](err); err != nil && !restarts && len(in.entries) == 1 {
		// With one file, its header is the same for every row. So it may stand beside an aggregate, as it does in Expect.
		constants := &fileConstants{checkedInput: in}
		if q.bindWith(constants.given, true) == nil {
			err = constants.err
		}
	}
	if err != nil {
		return err
	}

	in.noteUses(q.plan)
	casts := castFinder{zone: in.env.Zone}
	q.lineage = casts.relation(q.plan.Root)
	for _, r := range casts.rules {
		in.noteUses(r.query(nil))
	}
	in.rules = append(in.rules, casts.rules...)
	if q.scans > 1 {
		in.store.keep(in.entries...)
	}
	return nil
}

// bindWith sets the plan. If asConstants is set, the names of the virtual columns are left for given to resolve.
func (q *conversionQuery) bindWith(given func(string) *plan.Expr, asConstants bool) (err error) {
	in := q.input
	q.scans = 0
	inCatalog := in.eval.job.Binder().Lookup
	lookup := func(database, name string) (plan.Table, *bind.View, error) {
		if !in.isNamed(database, name) {
			q.readsCatalog = true
			t, view, err := inCatalog(database, name)
			return t, view, in.addNameHint(err)
		}

		q.scans++
		rows := in.inputTable(q.open)
		for i := 0; asConstants && i < len(rows.virtual); i++ {
			rows.virtual[i].Name = strings.ToUpper(rows.virtual[i].Name) // no query can name that
		}
		return checkedTable{rows, in}, nil, nil
	}
	if q.plan, err = in.eval.bind(q.Tree, lookup, given, func(*bind.Binder) {}); err != nil {
		return UsageError{q.Locate(err)}
	}
	return nil
}

// isNamed reports whether a query means the input by a name, which hides any table of the catalog.
func (in *Input) isNamed(database, name string) bool {
	return len(in.entries) > 0 && name == in.table.Name && (database == in.table.Database || database == catalog.DefaultDatabase)
}

// addNameHint helps with the error for a table that may have been meant to be the input.
func (in *Input) addNameHint(err error) error {
	switch {
	case !errors.Is(err, session.ErrMissing):
		return err
	case len(in.entries) == 0:
		return fmt.Errorf("%w; or name the files to read", err)
	}
	cause, _, _ := strings.Cut(err.Error(), ";")
	return fmt.Errorf("%s; the files are the table %s", cause, in.table.Name)
}

// start runs the query in the background, over the files from one index up to another. The caller must stop the pipe.
func (q *conversionQuery) start(from, to int, write func(*schema.Batch) error) *pipe {
	q.pipe, q.from, q.to = newPipe(q.input.env.Context), from, to
	q.pipeTaken.Store(false)
	q.pipe.start(func(ctx context.Context) error { return q.input.eval.job.Run(ctx, q.plan, write) })
	return q.pipe
}

// checkedTable is the input as the query sees it. Like a stored table, it has an order that breaks ties, and can be
// read again if the engine has to start over.
type checkedTable struct {
	*rowTable
	input *checkedInput
}

func (t checkedTable) Spellings() spelling.Set                { return t.input.table.Spellings }
func (checkedTable) HasPositions()                            {}
func (t checkedTable) Open(plan.Request) (plan.Source, error) { return t, nil }
func (t checkedTable) CanRepeat() bool                        { return t.input.store.canRepeat(t.input.entries) }

// open starts one of the query's scans. The first gets the rows from the check, and any other reads the files again.
func (q *conversionQuery) open() rowSource {
	if !q.pipeTaken.Swap(true) {
		return q.pipe.source()
	}

	in, env := *q.input, *q.input.env
	env.Context, env.Meter = q.pipe.ctx, nil
	in.env, in.digests, in.isLoaded = &env, nil, false
	again := &rereader{
		files: env.Files(in.store, in.entries[q.from:q.to]), first: q.from, pass: &pass{checkedInput: &in, verdict: &Verdict{}},
	}
	return rowSource{next: again.next, close: again.close}
}

// rereader returns the same rows as the check accepts. Its own verdict is dropped.
type rereader struct {
	pass  *pass
	files []datasource.File
	first int // the index of the first among the input's

	mu       sync.Mutex
	reader   *fileReader // nil between files
	nextFile int
	rows     int64 // returned so far
}

func (r *rereader) next() (chunk, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.reader != nil || r.nextFile < len(r.files) {
		if r.reader == nil {
			r.reader = r.pass.newFileReader(r.first+r.nextFile, r.files[r.nextFile], r.pass.env.Threads)
			r.nextFile++
		}
		switch batch, err := r.reader.next(); {
		case err != nil:
			return chunk{}, err
		case batch == nil:
			r.reader.close()
			r.reader = nil
		case len(r.reader.badRows) < batch.Len:
			rows := r.reader.accepted(batch).clone(nil)
			rows.firstRow = r.rows
			r.rows += int64(rows.Len)
			return rows, nil
		}
	}
	return chunk{}, nil
}

func (r *rereader) close() {
	if r.reader != nil {
		r.reader.close()
	}
}
