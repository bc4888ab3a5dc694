package feed

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/sniff"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// guess is the table of text files that have no DDL. At first it is that of a sample, and each scan is its proof. A scan that
// ends with [datasource.ErrSurprise] calls for a survey of all the files, after which the work starts again.
// It implements [session.Guess].
type guess struct {
	*sniff.Table
	in       *Input
	readings map[string]*sniff.Reading // by location
	told     map[string]bool           // the notes that have been passed on
}

func (in *Input) guessTable(env *table.Env) error {
	in.store.keepUnrepeatable(in.entries...)
	in.sniffing.Limit, in.sniffing.HidesData, in.sniffing.KeepAsText = math.MaxInt64, true, in.boundForText
	in.sniffing.Threads = env.Threads

	if !in.sniffing.ForCheck {
		in.session.StartEngine()
	}

	in.guess = &guess{in: in, told: map[string]bool{}}
	if sampled := in.sniffing.FromSample(env.Context, env.Peek(in.store, in.entries)); sampled != nil {
		return in.guess.adopt(env, sampled)
	}
	return in.guess.survey(env, false)
}

func (g *guess) survey(env *table.Env, afterSurprise bool) error {
	in := g.in
	in.store.keep(in.entries...)
	surveyed, err := in.sniffing.Survey(env.Context, env.Peek(in.store, in.entries), afterSurprise)
	if err != nil {
		return hintsAsUsage(err)
	}
	return g.adopt(env, surveyed)
}

func hintsAsUsage(err error) error {
	if _, isInHints := errors.AsType[sniff.HintError](err); isInHints {
		return UsageError{err}
	}
	return err
}

// adopt makes a table the input's, unless it is in doubt.
func (g *guess) adopt(env *table.Env, t *sniff.Table) error {
	in := g.in
	if len(t.Doubts) > 0 {
		var lines []string
		for _, doubt := range t.FirstDoubts() {
			lines = append(lines, "\n  - "+doubt.String())
		}
		name := env.Peek(in.store, in.entries[:1])[0].Name
		if len(in.entries) > 1 {
			name = "the files"
		}
		return Usagef("the layout of %s is in doubt:%s\n%s shows the data in question, and a DDL to edit for %s",
			quote.Visible(name), strings.Join(lines, ""), option.Sniff, option.DDL)
	}

	declared, err := in.session.Declare(env.Context, "the guessed DDL", t.DDL(allFiles, ""))
	if err != nil {
		return err
	}
	declared.Name, declared.Spellings = in.table.Name, t.Spellings().WithAliases()
	in.table, g.Table, g.readings = declared, t, map[string]*sniff.Reading{}
	for i, entry := range in.entries {
		g.readings[entry.Location] = t.Readings[i]
	}
	if t.IsProven() {
		g.Tell(env)
	}
	return nil
}

// Tell implements [session.Guess].
func (g *guess) Tell(env *table.Env) {
	for _, note := range g.Notes {
		if !g.told[note] {
			g.told[note] = true
			env.Notice(note)
		}
	}
	if g.Partial != "" && !g.told[g.Partial] {
		g.told[g.Partial] = true
		env.Warn(g.Partial)
	}
}

// MayGrow implements [session.Guess].
func (g *guess) MayGrow() bool { return !g.IsProven() && (len(g.Readings) > 1 || g.IsJSON()) }

// Survey implements [session.Guess].
func (g *guess) Survey(env *table.Env, afterSurprise bool) error {
	in := g.in
	in.entries = entriesOf(in.listed) // a load may have left some out
	if err := g.survey(env, afterSurprise); err != nil {
		return err
	}
	if err := in.addFolderColumns(env, in.listed); err != nil || !in.isAttached {
		return err
	}
	return in.Attach()
}

// Formats implements [session.Guess].
func (g *guess) Formats(env *table.Env) func(storage.Entry) (*table.Format, error) {
	columns, readings, opened := catalog.Plain(g.in.table.Columns), g.readings, map[*sniff.Reading]*table.Format{}
	storedAs := g.StoredAs
	return func(file storage.Entry) (_ *table.Format, err error) {
		reading := readings[file.Location]
		if opened[reading] != nil {
			return opened[reading], nil
		}

		format, err := env.Format(columns, tabledef.StorageDescriptor{StoredAs: storedAs, TableProperties: reading.Properties}, fileformat.Reading)
		if err != nil {
			return nil, err
		}
		own := format.Format.(interface{ AsText() *text.Format }).AsText()
		own.IsGuessed, own.Layout, own.Proof = true, reading.Layout, reading.Proof
		opened[reading] = format
		return format, nil
	}
}

// Prove implements [session.Guess].
func (g *guess) Prove(env *table.Env, columns []int) error {
	format, err := g.Formats(env)(g.in.entries[0])
	if err != nil {
		return err
	}
	columns = slices.DeleteFunc(columns, func(position int) bool { return position >= len(format.Columns) })
	scanner := format.Scan(env.Peek(g.in.store, g.in.entries), datasource.ScanRequest{Projection: columns})
	return datasource.Drain(env.Context, scanner, make([]func(*schema.Batch), env.Threads))
}

// boundForText returns the fields that will be loaded into text columns. A guessed type would change how they are written.
func (in *Input) boundForText(names []string) (fields []int) {
	if in.boundFor == nil {
		return nil
	}

	for i, source := range in.boundFor.Pair(names) {
		if source >= 0 && vec.IsText(in.boundFor.Filled[i].Type.Kind) {
			fields = append(fields, source)
		}
	}
	return fields
}
