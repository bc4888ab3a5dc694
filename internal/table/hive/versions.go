package hive

import (
	"fmt"
	"io"
	"strings"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/ledger"
	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/table"
)

// Versions keeps several versions of the rows in each partition's directory, as ACID does. No write then removes a file.
// Partitions, buckets and ledgers work as in any other table.
type Versions interface {
	// Splits returns the files that hold a partition's current rows, without their Constants.
	Splits(catalog.Partition) ([]table.Split, error)
	// Change is [Table.Change] for one operation.
	Change(table.Operation) (*commit.Change, error)
	// NewFile returns the next file of a bucket, which is 0 in a table that has none. Source numbers those of a load.
	NewFile(dir string, bucket, source int, op table.Operation) (NewFile, error)
	// StemOf returns a ledger's name for the rows in the new files of one source, or "" if they cannot be told from others.
	StemOf(files []string) string
	// RemoveLoads deletes the rows of some entries, or fails if any of them is no longer as it was loaded.
	RemoveLoads(catalog.Partition, []ledger.Entry) error
}

// Governed reads the directories of a transactional table that are the location of a plain one.
type Governed interface {
	// Files is [storage.Listing.Acid].
	Files(dir string) ([]storage.Entry, error)
	SplitOf(file storage.Entry, plain *table.Format) (table.Split, error)
}

// NewFile is where some rows go, and how.
type NewFile struct {
	Location string
	// NewWriter is nil for a plain file, whose Location then lacks its suffix.
	NewWriter func(io.Writer, datasource.WriteOptions) (datasource.Writer, error)
}

// PlainFormat returns the format in which a partition's plain files are read.
func (t *Table) PlainFormat(part catalog.Partition) (*table.Format, error) {
	return t.formatOf(part, fileformat.Reading)
}

// prepareVersion is the rest of [Table.target] for a table that has Versions.
func (to *target) prepareVersion(overwrite bool) error {
	if !overwrite && strings.EqualFold(to.Storage.TableProperties["immutable"], "true") {
		if splits, err := to.Versions.Splits(to.part); err != nil {
			return err
		} else if splits != nil {
			return to.wrap(fmt.Errorf("it is immutable, and %s already has files; use OVERWRITE", quote.Visible(to.dir)))
		}
	}
	return to.change.MakeDir(to.dir)
}

// Supersede empties some partitions of a table that has Versions.
func (t *Table) Supersede(parts []catalog.Partition) error {
	for _, part := range parts {
		spec := table.WriteSpec{Operation: table.Overwrite}
		if part.Name != "" {
			spec.Static = strings.Split(CanonicalName(t.PartitionKeys, part.Name), "/")
		}
		w, err := t.BeginWrite(spec)
		if err != nil {
			return err
		}
		_, err = w.Finish()
		if w.Abort(); err != nil {
			return err
		}
	}
	return nil
}
