package feed

import (
	"cmp"
	"context"
	"slices"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/session"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/table/acid"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// checkedInput is the input as a table whose rows are the records that pass its rules.
type checkedInput struct {
	*Input
	env    *table.Env
	format *table.Format // of the first file
	// formats has that of each file, by its location, if it has one of its own.
	formats map[string]*table.Format
	eval    *evaluator

	columns []schema.Column // those of the files, and then those that their folders give
	rules   []*rule
	// rowsUseTrailer is set if a rule or the query needs each file's trailer before its rows.
	rowsUseTrailer bool
	rowsUseHeader  bool
	digests        map[string]bool // the names of those that are used
	isLoaded       bool            // into a table that has a ledger
}

func newCheckedInput(in *Input, job *session.Job, storing bool) (_ *checkedInput, err error) {
	env := *job.Env()
	env.Strict = false // the check counts problems, so the scan must not stop at one
	env.Storing = storing

	c := &checkedInput{
		Input: in, env: &env, eval: &evaluator{session: in.session, job: job},
		columns: catalog.Plain(in.table.AllColumns()), digests: map[string]bool{},
	}
	if err = c.openFormats(); err != nil {
		return nil, err
	}
	if in.iceberg != nil {
		return c, c.openIcebergFormats()
	}
	return c, c.filterFormats()
}

func (c *checkedInput) openFormats() (err error) {
	if c.formats = (map[string]*table.Format{}); c.guess == nil {
		c.format, err = c.env.Format(catalog.Plain(c.table.Columns), c.table.Storage, fileformat.Reading)
		return err
	}

	open := c.guess.Formats(c.env)
	for _, entry := range c.entries {
		if c.formats[entry.Location], err = open(entry); err != nil {
			return err
		}
	}
	c.format = c.formatOf(0)
	return nil
}

// filterFormats makes the files of a transactional table give only the rows that have not been deleted.
func (c *checkedInput) filterFormats() error {
	bare := acid.NewBare(c.env, c.store, c.table)
	for i, entry := range c.entries {
		if entry.Governor == "" {
			continue
		}
		split, err := bare.SplitOf(entry, c.formatOf(i))
		if err != nil {
			return err
		}
		c.formats[entry.Location] = split.Alone(c.format.Columns)
	}
	return nil
}

func (c *checkedInput) formatOf(index int) *table.Format {
	return cmp.Or(c.formats[c.entries[index].Location], c.format)
}

func (c *checkedInput) skips() (header, footer int) { return datasource.Skips(c.format.Format) }

// inputTable returns the input as a rule or the query sees it.
func (c *checkedInput) inputTable(open func() rowSource) *rowTable {
	return &rowTable{name: c.table.Name, columns: c.columns, virtual: c.virtualColumns(), open: open}
}

// virtualColumns returns the columns that tell of a row's file. A real column hides one of the same name.
func (c *checkedInput) virtualColumns() []schema.Column {
	virtual := []schema.Column{{Name: fileNameName, Type: textType}}
	header, footer := c.skips()
	if header > 0 {
		virtual = append(virtual, schema.Column{Name: headerName, Type: textArray})
	}
	if footer > 0 {
		virtual = append(virtual, schema.Column{Name: trailerName, Type: textArray})
	}
	return slices.DeleteFunc(virtual, func(column schema.Column) bool { return vec.IndexOf(c.columns, column.Name) >= 0 })
}

// noteUses records whether a query over inputTable uses the header and the trailer.
func (c *checkedInput) noteUses(q *plan.Query) {
	header, trailer := vec.IndexOf(c.virtualColumns(), headerName), vec.IndexOf(c.virtualColumns(), trailerName)
	for _, projection := range q.Projections() {
		c.rowsUseHeader = c.rowsUseHeader || (header >= 0 && slices.Contains(projection, len(c.columns)+header))
		c.rowsUseTrailer = c.rowsUseTrailer || (trailer >= 0 && slices.Contains(projection, len(c.columns)+trailer))
	}
}

// virtualValues returns the constants of the file's chunks, once it has returned a row.
func (r *fileReader) virtualValues() (_ []*schema.Vector, err error) {
	var trailer []string
	if r.rowsUseTrailer {
		if trailer, err = r.readAhead(r.index, trailerName); err != nil {
			return nil, err
		}
	}
	inputFile := plan.VirtualColumns()[0]
	values := map[string]any{
		fileNameName: r.file.Name, headerName: r.file.Header, trailerName: trailer,
		inputFile.Name: quote.FromBytes(storage.URI(r.entries[r.index].Location)),
	}
	constants := schema.NewBatch(append(r.virtualColumns(), inputFile))
	for i, column := range constants.Columns {
		appendValue(constants.Vectors[i], values[column.Name])
	}
	return constants.Vectors, nil
}

func (c *checkedInput) peek(index int) datasource.File {
	return c.env.Peek(c.store, c.entries[index:index+1])[0]
}

// fileName returns the base name of a file.
func (in *Input) fileName(index int) string { return escapeForJSON(in.entries[index].Name()) }

// readAhead returns the header or the trailer of a file from a scan of its own, which decodes nothing. The file must be kept.
func (c *checkedInput) readAhead(index int, which string) ([]string, error) {
	env := *c.env
	env.Meter = nil
	scan := c.formatOf(index).Scan(env.Files(c.store, c.entries[index:index+1]), datasource.ScanRequest{Ordered: true, Threads: env.Threads})
	defer scan.Close()
	for cursor := scan.NewCursor(); ; {
		batch, err := cursor.Next()
		switch err = cmp.Or(err, context.Cause(env.Context)); {
		case err != nil:
			return nil, err
		case which == headerName:
			return scan.(datasource.FramedScanner).Header(0), nil
		case batch == nil:
			return scan.(datasource.FramedScanner).Trailer(0), nil
		}
	}
}
