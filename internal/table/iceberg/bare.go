package iceberg

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/table"
)

// metadataName matches a file of metadata: v3.metadata.json, or 00003-UUID.metadata.json from a catalog.
var metadataName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:v(\d{1,9})|(\d{1,9})-[0-9a-f-]+)(?:\.gz)?\.metadata\.json(?:\.gz)?$`)
})

// IsMetadata reports whether a path is that of a file of metadata.
func IsMetadata(path string) bool {
	return strings.HasSuffix(strings.TrimSuffix(path, ".gz"), ".metadata.json")
}

// OpenBare returns the table that a directory or a file of metadata names with no catalog, or nil if it names none.
func OpenBare(name *catalog.Table, location string, store storage.Store, env *table.Env) (*Table, error) {
	if !IsMetadata(location) {
		var err error
		if location, err = latestMetadata(location, store, env); location == "" {
			return nil, err
		}
	}

	definition := &catalog.Table{Database: name.Database, Name: name.Name, Listed: &catalog.Listed{Store: store}}
	definition.Storage = tabledef.StorageDescriptor{
		StoredAs: "parquet", TableProperties: map[string]string{tabledef.TableType: tabledef.Iceberg, tabledef.MetadataLocation: location},
	}
	return Open(definition, nil, env)
}

func latestMetadata(dir string, store storage.Store, env *table.Env) (string, error) {
	entries, _ := store.List(env.Context, storage.Join(dir, "metadata")) // any other listing reports a failure
	var latest, firsts []string
	highest, isOfCatalog := -1, false
	for _, entry := range entries {
		parts := metadataName().FindStringSubmatch(entry.Name())
		if parts == nil {
			continue
		}
		version, _ := strconv.Atoi(parts[1] + parts[2])
		if version == 0 {
			firsts = append(firsts, entry.Location)
		}
		if version > highest {
			latest, highest, isOfCatalog = []string{entry.Location}, version, parts[1] == ""
		} else if version == highest {
			latest = append(latest, entry.Location)
		}
	}

	switch {
	case latest == nil:
		return "", nil
	case len(firsts) > 1:
		return "", fmt.Errorf("%s has the metadata of several tables, as after DROP and CREATE; name the table's metadata_location, "+
			"in place of its directory", quote.Visible(dir))
	case len(latest) > 1:
		return "", fmt.Errorf("only the catalog knows whether %s or %s was committed; name the table's metadata_location, in place of its directory",
			quote.Visible(latest[0]), quote.Visible(latest[1]))
	case isOfCatalog:
		env.Notice(fmt.Sprintf("reading the latest metadata, %s; only the table's catalog knows that it was committed", quote.Visible(latest[0])))
	}
	return latest[0], nil
}

// findRoot takes the table to be where its metadata is.
func (f *files) findRoot(m *metadata) {
	if dir := storage.Dir(m.path); strings.HasSuffix(dir, "/metadata") {
		f.was, f.is = strings.TrimSuffix(m.Location, "/"), storage.Dir(dir)
	}
}

// Listing is all the live files of a table.
type Listing struct {
	Files []storage.Entry // those of rows

	table         Table
	rows, deletes []entry
}

// List reads all the table's manifests.
func (t *Table) List() (_ *Listing, err error) {
	l := &Listing{table: *t}
	if l.rows, l.deletes, err = t.liveFiles(nil); err != nil {
		return nil, t.wrap(err)
	}

	l.Files = make([]storage.Entry, len(l.rows))
	for i := 0; i < len(l.rows) && err == nil; i++ {
		l.Files[i], err = t.entryOf(l.rows[i])
	}
	return l, t.wrap(err)
}

// Splits returns one for each of the Files, as a statement reads it.
func (l *Listing) Splits(env *table.Env) ([]table.Split, error) {
	t := l.table
	t.files = new(*t.files)
	t.env = env
	planned, err := t.planFiles(l.rows, l.deletes)
	return planned.Splits, t.wrap(err)
}
