package feed

import (
	"cmp"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/session"
	"github.com/skep/skep/internal/table/iceberg"
)

// openIceberg takes a table's directory, or a file of its metadata. If the path is neither, it returns the given error.
func (in *Input) openIceberg(job *session.Job, path string, otherwise error) error {
	location, err := resolveInput(path)
	if err != nil {
		return err
	}

	in.store = &copyingStore{Store: job.Store(), ctx: in.ctx, tempFile: in.session.TempFile}
	t, err := iceberg.OpenBare(&catalog.Table{Database: catalog.DefaultDatabase, Name: in.name}, location, in.store, job.Env())
	if t == nil {
		return cmp.Or(err, otherwise)
	}
	if in.isDeclared {
		return Usagef("%s is an Iceberg table, which has its own columns; drop %s", quote.Visible(path), option.DDL)
	}
	if err = in.refuseHints("an Iceberg table has its own schema"); err != nil {
		return err
	}

	if in.table = t.Definition(); !in.sniffing.ForCheck {
		return nil // a query chooses the files that it needs
	}
	if in.iceberg, err = t.List(); err != nil {
		return err
	}
	for _, file := range in.iceberg.Files {
		file.Governor = location
		in.entries, in.partitions = append(in.entries, file), append(in.partitions, "")
	}
	return nil
}

// openIcebergFormats gives each file the format that finds its columns by their ids, and leaves out its deleted rows.
func (c *checkedInput) openIcebergFormats() error {
	splits, err := c.iceberg.Splits(c.env)
	for _, split := range splits {
		c.formats[split.File.Location] = split.Alone(c.format.Columns)
	}
	return err
}
