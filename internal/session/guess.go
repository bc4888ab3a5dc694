package session

import (
	"errors"
	"iter"
	"slices"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Guess says how to read the files of an attached table whose definition was guessed. Until it is proven, that is the
// definition of a sample, and a scan may end with [datasource.ErrSurprise].
type Guess interface {
	// Formats returns a function that gives each file's format.
	Formats(*table.Env) func(storage.Entry) (*table.Format, error)
	IsProven() bool
	// MayGrow reports whether the files may have columns that the sample lacks.
	MayGrow() bool
	// Prove reads some columns of all the files. If it succeeds, no scan of those can be surprised.
	Prove(env *table.Env, columns []int) error
	// Survey finds the definition from all the files, and attaches it again. It is then proven.
	Survey(env *table.Env, afterSurprise bool) error
	// Tell passes on the notes that it has not yet.
	Tell(*table.Env)
}

// guessing is what a statement knows of the guesses that are not proven.
type guessing struct {
	// canRestart is set if it does nothing that lasts before it has read its rows.
	canRestart bool
	unproven   []*catalog.Table // those that it has looked up
	// wantsSurvey is set if it has failed for want of one.
	wantsSurvey bool
	// define is set if it has failed at a table that is only a name.
	define func() error
}

var errWantsSurvey = errors.New("the statement needs the definition of all the files")

func canRestart(tree hiveql.Statement) bool {
	switch tree := tree.(type) {
	case *hiveql.Query, *hiveql.Insert, *hiveql.Explain, *hiveql.Summarize:
		return true
	case *hiveql.CreateTable:
		return tree.As != nil
	}
	return false
}

// guessOf returns nil unless a table is attached with a guess.
func (s *Session) guessOf(t *catalog.Table) Guess {
	if t.Listed == nil {
		return nil
	}
	return s.guesses[t.Name]
}

// noteGuess is told of each table that the statement looks up.
func (st *statement) noteGuess(t *catalog.Table) error {
	if t.Listed != nil && t.Listed.Define != nil {
		st.define = t.Listed.Define
		return errWantsSurvey
	}
	if guess := st.guessOf(t); guess == nil || guess.IsProven() {
		return nil
	}
	if !slices.Contains(st.unproven, t) {
		st.unproven = append(st.unproven, t)
	}
	if !st.canRestart {
		return st.needSurvey()
	}
	return nil
}

// needSurvey fails unless every guess so far is proven.
func (st *statement) needSurvey() error {
	if st.canRestart, st.wantsSurvey = false, st.unproven != nil; st.wantsSurvey {
		return errWantsSurvey
	}
	return nil
}

// suspectGuesses is told that a query cannot be bound, perhaps for want of a column that a sample lacks.
func (st *statement) suspectGuesses() {
	st.wantsSurvey = st.wantsSurvey || slices.ContainsFunc(st.unproven, func(t *catalog.Table) bool { return st.guessOf(t).MayGrow() })
}

// settleGuesses takes the outcome of a statement that has ended. It reports whether that must start again.
func (st *statement) settleGuesses(outcome error) (restarts bool, _ error) {
	if st.define != nil {
		err := st.define()
		return err == nil, err
	}

	isSurprised := errors.Is(outcome, datasource.ErrSurprise)
	restarts = st.unproven != nil && outcome != nil && (isSurprised || st.wantsSurvey)

	env := *st.env
	env.Notice, env.Warn = st.options.Notice, st.options.Warn
	for _, t := range st.unproven {
		if outcome == nil {
			st.guessOf(t).Tell(&env)
		}
		if !restarts {
			continue
		}
		if err := st.guessOf(t).Survey(&env, isSurprised && len(st.unproven) == 1); err != nil {
			return false, err
		}
	}
	return restarts, outcome
}

// maxHeldBytes is how much of a result waits for its query to end.
const maxHeldBytes = 16 << 20

// emitHeld emits the result of a query whose tables are not all proven. Rows cannot be taken back, so it holds them until the
// query has ended. If they are many, it proves the columns in a scan of their own.
func (st *statement) emitHeld(q *plan.Query, result *Result) error {
	var failure error
	next, stop := iter.Pull(func(yield func(*schema.Batch) bool) {
		failure = st.run(q, func(batch *schema.Batch) error {
			if !yield(batch) {
				return errWantsNoMore
			}
			return nil
		})
	})
	defer stop()

	var held []*schema.Batch
	for size := 0; ; {
		batch, more := next()
		if !more {
			break
		}
		own := schema.NewBatch(batch.Columns)
		vec.AppendBatch(own, batch)
		held = append(held, own)

		if size += vec.BatchSize(own) + batch.Len; size > maxHeldBytes {
			failure = st.proveColumns(q)
			break
		}
	}
	if failure != nil {
		return failure
	}

	result.Stream = func(each func(*schema.Batch) error) error {
		for _, batch := range held {
			if err := each(batch); err != nil {
				return err
			}
		}
		for batch, more := next(); more; batch, more = next() {
			if err := each(batch); err != nil {
				return err
			}
		}
		if errors.Is(failure, datasource.ErrSurprise) {
			return errors.New("a file changed while it was being read; run this again")
		}
		return failure
	}
	return st.each(result)
}

var errWantsNoMore = errors.New("no more rows are wanted")

func (st *statement) proveColumns(q *plan.Query) error {
	projections := q.Projections()
	for _, t := range st.unproven {
		var columns []int
		for scan := range q.Scans() {
			if scan.Table != nil && scan.Table.Name() == t.FullName() {
				columns = append(columns, projections[scan]...)
			}
		}
		slices.Sort(columns)
		if err := st.guessOf(t).Prove(st.env, slices.Compact(columns)); err != nil {
			return err
		}
	}
	return nil
}
