package table

import (
	"io"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/schema"
)

// Format is how the files of a table, or of some of its partitions, are stored.
type Format struct {
	datasource.Format
	Info    fileformat.Info
	Columns []schema.Column
	// HasSchema is set if the files name their own columns.
	HasSchema bool
	// Marks are the positions of the columns that a [Filter] needs. They may lie beyond the table's own.
	Marks []int

	env    *Env
	traits datasource.Traits
}

// Format opens the format that a storage descriptor names.
func (env *Env) Format(columns []schema.Column, storage tabledef.StorageDescriptor, use fileformat.Use) (*Format, error) {
	resolved, err := env.Formats.Resolve(storage)
	if err != nil {
		return nil, err
	}
	format, err := resolved.Open(columns, env.FormatOptions(use))
	if err != nil {
		return nil, err
	}
	return &Format{Format: format, Info: resolved.Info, Columns: columns, HasSchema: resolved.HasSchema(), env: env, traits: format.Traits()}, nil
}

// Export opens a format that no table is stored in, to write some columns.
func (env *Env) Export(provider fileformat.Provider, columns []schema.Column) (*Format, error) {
	format, err := provider.Open(fileformat.Table{Options: env.FormatOptions(fileformat.Writing), Columns: columns})
	if err != nil {
		return nil, err
	}
	return &Format{Format: format, Info: provider.Info(), Columns: columns, env: env}, nil
}

// FormatOptions returns what a format may know of the statement.
func (env *Env) FormatOptions(use fileformat.Use) fileformat.Options {
	options := fileformat.Options{Use: use, Zone: env.Zone, Storing: env.Storing, ReadFile: env.ReadFile}
	if use != fileformat.Defining {
		options.Settings = env.Settings
	}
	return options
}

// Traits implements [datasource.Format], with the answer that it gave when it was opened.
func (f *Format) Traits() datasource.Traits { return f.traits }

// NewWriter starts a file. The writer is strict if the statement is.
func (f *Format) NewWriter(out io.Writer, options datasource.WriteOptions) (datasource.Writer, error) {
	if notice := f.Traits().WriteNotice; notice != "" {
		f.env.Notice(notice)
	}
	options.Strict = options.Strict || f.env.Strict
	return f.Format.NewWriter(out, options)
}
