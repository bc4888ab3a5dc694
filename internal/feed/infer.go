package feed

import (
	"context"
	"io"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/evolve"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/sniff"
	"github.com/skep/skep/internal/table"
)

// inferTable finds the table of files that come with no DDL. The provider is the format that their names call for, or nil.
func (in *Input) inferTable(env *table.Env, provider fileformat.Provider) (err error) {
	quiet := *env
	quiet.Meter = nil
	if provider == nil {
		if provider, err = in.formatBySignature(); err != nil {
			return err
		}
	}
	reader, hasSchema := provider.(fileformat.SchemaReader)
	if !hasSchema {
		if err = in.prepareGuess(provider); err != nil {
			return err
		}
		return in.guessTable(&quiet)
	}
	if err = in.refuseHints("the files hold their own schema"); err != nil {
		return err
	}

	in.store.keepUnrepeatable(in.entries...)
	inferred, err := evolve.InferSchema(env.Context, reader, quiet.Files(in.store, in.entries))
	if err != nil {
		return err
	}
	for _, note := range inferred.Notes {
		env.Notice(note)
	}
	if inferred.Partial != "" {
		env.Warn(inferred.Partial)
	}

	in.readAs(env, provider, true)
	in.table.Storage.Unreadable, in.table.Spellings = inferred.Unreadable, inferred.Spellings.WithAliases()
	for _, column := range inferred.Columns {
		in.table.Columns = append(in.table.Columns, catalog.Column{Column: column})
	}
	return nil
}

// prepareGuess takes the format of files that have no schema, or nil.
func (in *Input) prepareGuess(provider fileformat.Provider) (err error) {
	if workbook, is := provider.(fileformat.Workbook); is {
		in.store.keep(in.entries...)
		in.sniffing, err = in.sniffing.ForWorkbooks(workbook)
	}
	return hintsAsUsage(err)
}

// guessSchema returns the DDL under which files with their own schemas read as they do with none.
func guessSchema(ctx context.Context, reader fileformat.SchemaReader, files []datasource.File) (*sniff.Guess, error) {
	inferred, err := evolve.InferSchema(ctx, reader, files)
	if err != nil {
		return nil, err
	}

	guess := &sniff.Guess{StoredAs: reader.Info().Name(), Columns: inferred.Columns}
	guess.Notes = inferred.Notes
	if inferred.Partial != "" {
		guess.Notes = append(guess.Notes, inferred.Partial)
		guess.Properties = map[string]string{fileformat.OptionalColumns: "true"}
	}
	for _, column := range inferred.Columns {
		if err := inferred.Unreadable[column.Name]; err != nil {
			guess.Doubts = append(guess.Doubts, sniff.Doubt{Text: err.Error()})
		}
	}
	return guess, nil
}

// formatBySignature returns the format that the first file with any bytes starts like, or nil. Hive gives its files no extension.
func (in *Input) formatBySignature() (fileformat.Provider, error) {
	entry := in.firstWithBytes()
	in.store.keepUnrepeatable(entry)
	return bySignature(in.ctx, entry, in.store)
}

// refuseHints fails if the user has given any, since they would have no effect.
func (in *Input) refuseHints(why string) error {
	if given := in.sniffing.Given(); given != nil && !in.sniffing.SharesHints {
		return Usagef("%s is for text whose layout is guessed, and %s; drop it", given[0], why)
	}
	return nil
}

func bySignature(ctx context.Context, entry storage.Entry, store storage.Store) (fileformat.Provider, error) {
	source, _, err := entry.Open(ctx, store)
	if err != nil {
		return nil, err
	}
	defer func() { _ = source.Close() }() // nothing was written
	head, err := io.ReadAll(io.LimitReader(source, fileformat.HeadBytes))
	return fileformat.BySignature(head), err
}
