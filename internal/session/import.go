package session

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/metastore"
	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/table/hive"
)

func runImport(st *statement, tree *hiveql.Import) error {
	root, err := st.env.Guard.Locate(tree.Path)
	if err != nil {
		return err
	}
	return st.actor.do(func() error { return importFrom(st, tree, root) })
}

func importFrom(st *statement, tree *hiveql.Import, root string) error {
	x, err := readExport(st, root)
	if err != nil {
		return err
	}
	parts, err := importedPartitions(tree, x)
	if err != nil {
		return err
	}
	name := st.qualified(tree.TableName)
	name.Name = cmp.Or(name.Name, x.Table.Name)

	// As in Hive, an external table with no location of its own reads the export where it is.
	isInPlace := tree.External && tree.Location == ""
	location := tree.Location
	if isInPlace && x.Table.PartitionKeys == nil {
		if location = exportedDir(root, catalog.Partition{}); !storage.IsRemote(location) {
			location = "file:" + location
		}
	}
	x.Table.External = tree.External
	t, isNew, err := importTarget(st, name, x.Table, location)
	if err != nil {
		return err
	}
	for _, part := range parts {
		if _, taken, err := t.Part(part.Name); (taken && part.Name != "") || err != nil {
			return cmp.Or(err, fmt.Errorf("%s already has the partition %s; drop that first", t.FullName(), quote.Visible(part.Name)))
		}
	}

	if isInPlace {
		return importInPlace(st, t, isNew, root, parts)
	}
	t.Unwritable = "" // the files are copied as they are, with their names
	return st.write(t, func(change *commit.Change) error {
		if isNew {
			t.Txn.Apply(catalog.PutTable{Table: t.Table})
		}
		for _, part := range parts {
			if err := importFiles(st, change, t, part, exportedDir(root, part), x.MayLackDir[part.Name]); err != nil {
				return err
			}
		}
		return change.MakeDir(t.Location)
	})
}

func readExport(st *statement, root string) (*metastore.Export, error) {
	location := storage.Join(root, exportMetadata)
	source, _, err := st.options.Store.Open(st.ctx, location)
	if err != nil {
		return nil, err
	}
	defer func() { _ = source.Close() }() // nothing was written
	data, err := io.ReadAll(source)
	if err != nil {
		return nil, err
	}

	x, err := metastore.ReadExport(st.ctx, data)
	if err != nil {
		return nil, fmt.Errorf("cannot import from %s: %w", quote.Visible(location), err)
	}
	x.Table = withoutPlace(x.Table)
	return x, nil
}

// importedPartitions checks the names, which become paths. A table with no keys has one partition, with no name.
func importedPartitions(tree *hiveql.Import, x *metastore.Export) (parts []catalog.Partition, _ error) {
	levels, err := partitionLevels(x.Table, tree.Partition)
	if err != nil || x.Table.PartitionKeys == nil {
		return []catalog.Partition{{}}, err
	}

	for _, part := range x.Partitions {
		part.Location, part.Statistics = "", nil
		own := strings.Split(hive.CanonicalName(x.Table.PartitionKeys, part.Name), "/")
		isLevel := func(level string, key catalog.Column) bool {
			name, _, ok := hive.ParseLevel(level)
			return ok && name == key.Name
		}
		if !slices.EqualFunc(strings.Split(part.Name, "/"), x.Table.PartitionKeys, isLevel) {
			return nil, fmt.Errorf("the export names %s, which is no partition of its table", quote.Excerpt(part.Name))
		}
		if slices.EqualFunc(own, levels, func(level, wanted string) bool { return wanted == "" || level == wanted }) {
			parts = append(parts, part)
		}
	}
	if parts == nil && tree.Partition != nil {
		return nil, hiveql.Errorf(tree.Partition[0].Pos, "the export has no such partition")
	}
	return parts, nil
}

// importTarget returns a new table that is not yet stored, or one that is defined as the exported one was.
func importTarget(st *statement, name hiveql.TableName, exported *catalog.Table, location string) (_ *hive.Table, isNew bool, _ error) {
	database, existing, err := lockNewName(st, st.stored, name)
	if err != nil {
		return nil, false, err
	}
	if existing == nil {
		exported.Constraints = nil // as in Hive
		t, err := newTable(st, st.stored, database, name, exported, location)
		return t, true, err
	}

	t, err := st.findTable(name, toWrite)
	if err != nil {
		return nil, false, err
	}
	if t.Shared {
		if err = forCluster(st, &exported.Storage); err != nil {
			return nil, false, err
		}
	}

	switch {
	case location != "" || (exported.External && !t.External):
		err = fmt.Errorf("%s already exists, so it keeps its kind and its location", t.FullName())
	case !catalog.SameColumns(t.Columns, exported.Columns) || !catalog.SameColumns(t.PartitionKeys, exported.PartitionKeys),
		!readsAlike(st, t.Storage, exported.Storage), !t.BucketsLike(exported):
		err = fmt.Errorf("%s is not defined as the exported table was; IMPORT a new table, and INSERT from there", t.FullName())
	}
	return t, false, err
}

func importInPlace(st *statement, t *hive.Table, isNew bool, root string, parts []catalog.Partition) error {
	return st.apply(t.Txn, func(dirs catalog.Dirs) error {
		if isNew {
			t.Txn.Apply(catalog.PutTable{Table: t.Table})
		}
		for _, part := range parts {
			if part.Location = exportedDir(root, part); part.Name != "" {
				part.Name = hive.CanonicalName(t.PartitionKeys, part.Name)
				t.Txn.Apply(catalog.PutPartition{Table: t.Table, Partition: part})
			}
		}
		return dirs.MakeDir(t.Location)
	})
}

func importFiles(st *statement, change *commit.Change, t *hive.Table, part catalog.Partition, dir string, mayLack bool) error {
	files, err := storage.DataFiles(st.ctx, t.Store, dir, storage.Listing{Recursive: true, WholeArchives: true})
	mayLack = mayLack || !storage.AbilitiesAt(dir).AtomicRename // S3 has no empty directory
	if err != nil && (!mayLack || !errors.Is(err, fs.ErrNotExist)) {
		return err
	}
	if part.Name != "" {
		part.Name = hive.CanonicalName(t.PartitionKeys, part.Name)
	}
	if len(files) > 0 {
		if err = checkLoadedRows(st, t, part.Name, dir); err != nil {
			return err
		}
	}
	return t.Import(change, part, files)
}
