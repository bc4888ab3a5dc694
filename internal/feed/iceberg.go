package feed

import (
	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/session"
	"github.com/skep/skep/internal/table/iceberg"
)

// openIceberg reports whether the paths are one Iceberg table: its directory, or a file of its metadata.
func (in *Input) openIceberg(job *session.Job, paths []string) (found bool, _ error) {
	location, err := resolveInput(paths[0])
	if err != nil || len(paths) > 1 {
		return false, nil // the listing reports either
	}

	store := &copyingStore{Store: job.Store(), ctx: in.ctx, tempFile: in.session.TempFile}
	t, err := iceberg.OpenBare(&catalog.Table{Database: catalog.DefaultDatabase, Name: "t"}, location, store, job.Env())
	if t == nil {
		return false, err
	}
	if in.isDeclared {
		return false, Usagef("%s is an Iceberg table, which has its own columns; drop %s", quote.Visible(paths[0]), option.DDL)
	}
	if err = in.refuseHints("an Iceberg table has its own schema"); err != nil {
		return false, err
	}

	in.store, in.table, in.isIceberg = store, t.Definition(), true
	if !in.sniffing.ForCheck {
		return true, nil // a query chooses the files that it needs
	}
	splits, err := t.Splits()
	for _, split := range splits {
		split.File.Governor = location
		in.entries, in.partitions = append(in.entries, split.File), append(in.partitions, "")
	}
	return true, err
}

// openIcebergFormats gives each file the format that finds its columns by their ids, and leaves out its deleted rows.
func (c *checkedInput) openIcebergFormats() error {
	t, err := iceberg.Open(c.table, nil, c.env)
	if err != nil {
		return err
	}
	splits, err := t.Splits()
	for _, split := range splits {
		c.formats[split.File.Location] = split.Alone(c.format.Columns)
	}
	return err
}
