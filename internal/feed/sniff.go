package feed

import (
	"cmp"
	"context"
	"slices"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/session"
	"github.com/skep/skep/internal/sniff"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/table/acid"
)

// Sniff guesses the DDL of the files that a path names, as a query of them would. The table's name may be empty.
func Sniff(
	ctx context.Context, s *session.Session, path, table string, hints sniff.Hints, limit int64,
) (ddl string, doubts []string, err error) {
	in, err := newInput(ctx, s, hints)
	if err != nil {
		return "", nil, err
	}
	defer in.Close()
	in.sniffing.Limit = limit

	var guess *sniff.Guess
	err = s.Do(ctx, func(job *session.Job) (err error) {
		guess, err = in.sniffWithKeys(job, path)
		return err
	})
	if err != nil {
		return "", nil, err
	}

	if path == Standard {
		path = ""
	}
	for _, doubt := range guess.Doubts {
		doubts = append(doubts, doubt.String())
	}
	return guess.DDL(cmp.Or(table, sniff.TableName(path)), path), doubts, nil
}

func (in *Input) sniffWithKeys(job *session.Job, path string) (*sniff.Guess, error) {
	env := job.Env()
	env.Settings = tabledef.Merge(env.Settings, map[string]string{acid.CommittedSetting: "true"}) // any write shows the columns
	files, err := in.find(job, []string{path}, "")
	if err != nil {
		return nil, err
	}

	guess, err := in.sniff(env)
	if err != nil {
		return nil, err
	}
	in.table.Storage = tabledef.StorageDescriptor{StoredAs: guess.StoredAs, Inferred: true}
	for _, column := range guess.Columns {
		in.table.Columns = append(in.table.Columns, catalog.Column{Column: column})
	}
	if err = in.addFolderColumns(env, files); err != nil {
		return nil, err
	}
	guess.Keys = catalog.Plain(in.table.PartitionKeys)
	return guess, nil
}

func (in *Input) sniff(env *table.Env) (_ *sniff.Guess, err error) {
	provider := commonFormat(in.entries)
	if provider == nil && (len(in.entries) > 1 || !in.entries[0].IsPipe()) {
		if provider, err = bySignature(in.ctx, in.firstWithBytes(), in.store); err != nil {
			return nil, err
		}
	}
	if err = in.prepareGuess(provider); err != nil {
		return nil, err
	}

	if reader, hasSchema := provider.(fileformat.SchemaReader); hasSchema {
		if err = in.refuseHints("the files hold their own schema"); err != nil {
			return nil, err
		}
		return guessSchema(env.Context, reader, env.Files(in.store, in.entries))
	}

	for _, entry := range in.entries {
		env.Meter.Expect(entry.Size)
	}
	in.sniffing.Threads = env.Threads
	t, err := in.sniffing.Survey(env.Context, env.Peek(in.store, in.entries), false)
	if err != nil {
		return nil, hintsAsUsage(err)
	}
	if t.Doubts = append(t.Doubts, t.Unlike...); t.Partial != "" {
		t.Notes = append(t.Notes, t.Partial)
	}
	return t.Guess, nil
}

// firstWithBytes passes over the empty parts with which a job's output often starts.
func (in *Input) firstWithBytes() storage.Entry {
	return in.entries[max(slices.IndexFunc(in.entries, func(entry storage.Entry) bool { return entry.Size > 0 }), 0)]
}
