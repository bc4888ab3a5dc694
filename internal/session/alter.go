package session

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/diag/wording"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/table/hive"
	"github.com/skep/skep/internal/value/vec"
)

func alterTable(st *statement, tree *hiveql.Alter) error {
	if err := st.lockFormats(toRead); err != nil {
		return err
	}
	t, err := st.find(tree.TableName, toWrite)
	if err == nil {
		err = cmp.Or(refuseIceberg(t.Table, "ALTER TABLE"), checkAcidAlter(t, tree), checkOrcAlter(st, t, tree))
	}
	switch {
	case err != nil:
		return err
	case tree.View && t.View == nil:
		return hiveql.Errorf(tree.Pos, "%s is a table; use ALTER TABLE", t.FullName())
	case t.FromSpark && tree.Properties == nil && tree.Unset == nil && tree.Partition == nil:
		return catalog.Unsupported(fmt.Errorf("%s has a definition of Spark's own; alter it with %s", t.FullName(), option.Server))
	case tree.NewName != nil:
		return renameTable(st, t, *tree.NewName)
	case t.View != nil && tree.Properties == nil && tree.Unset == nil:
		return hiveql.Errorf(tree.Pos, "%s is a view; change its query with ALTER VIEW ... AS", t.FullName())
	case tree.Partition != nil:
		return alterPartition(st, t, tree)
	case tree.PartitionKey != nil:
		return alterKey(st, t, tree.PartitionKey)
	case tree.Location != "":
		return relocateTable(st, t, tree.Location)
	}
	altered := *t.Table
	alterProperties(st, &altered, tree)
	if change, s := tree.Change, &altered.Storage; change != nil {
		s.TableProperties = tabledef.RenameColumn(s.TableProperties, change.Old.Name, change.New.Name)
		s.SerdeProperties = tabledef.RenameColumn(s.SerdeProperties, change.Old.Name, change.New.Name)
	}
	altered.Columns, err = alteredColumns(t, t.Columns, tree)
	if err == nil {
		err = alterConstraints(st, &altered, tree)
	}
	if !readsAlike(st, t.Storage, altered.Storage) {
		altered.Statistics = nil
	}
	if err == nil && t.View == nil {
		err = checkDefinition(st, tree.Pos, &altered)
	}
	if err != nil {
		return err
	}

	if t.Shared {
		if t.View == nil && !readsAlike(st, t.Storage, altered.Storage) {
			if err = forCluster(st, &altered.Storage); err != nil {
				return err
			}
		}
		return st.edit(t.Txn, catalog.PutTable{Table: &altered, Was: t.Table, Cascade: tree.Cascade})
	}

	parts, err := keepPartitions(st, t, &altered, tree)
	if err != nil {
		return err
	}
	return st.edit(t.Txn, putWithPartitions(&altered, parts)...)
}

// checkOrcAlter refuses what Hive does. It may match an ORC file's columns by position, so their values would change places.
func checkOrcAlter(st *statement, t *hive.Table, tree *hiveql.Alter) error {
	isMoved := tree.Change != nil && (tree.Change.First || tree.Change.After != nil)
	isDropped := tree.ReplaceColumns != nil && len(tree.ReplaceColumns) < len(t.Columns)
	if !t.Shared || (!isMoved && !isDropped) {
		return nil
	}
	if resolved, err := st.env.Formats.Resolve(t.Storage); err == nil && resolved.Info.Name() == "orc" {
		return hiveql.Errorf(tree.Pos, "Hive neither reorders nor drops the columns of an ORC table; create a new table, and INSERT from this one")
	}
	return nil
}

func putWithPartitions(t *catalog.Table, parts []catalog.Partition) []catalog.Edit {
	return append([]catalog.Edit{catalog.PutTable{Table: t}}, catalog.PutPartitions(t, parts...)...)
}

func readsAlike(st *statement, a, b tabledef.StorageDescriptor) bool {
	first, err := st.env.Formats.Resolve(a)
	second, secondErr := st.env.Formats.Resolve(b)
	return err == nil && secondErr == nil && first.ReadsLike(second)
}

// setProperties adds table and serde properties to s. It replaces the maps, which may be shared, and does not modify them.
func setProperties(s *tabledef.StorageDescriptor, ofTable, ofSerde map[string]string) {
	s.TableProperties = tabledef.Merge(tabledef.WithoutHexOf(s.TableProperties, ofTable, ofSerde), ofTable)
	s.SerdeProperties = tabledef.Merge(tabledef.WithoutHexOf(s.SerdeProperties, ofTable, ofSerde), ofSerde)
}

func alterStorage(st *statement, s *tabledef.StorageDescriptor, tree *hiveql.Alter) {
	clause := tree.Storage
	setProperties(s, tree.Properties, clause.SerdeProperties)
	if tree.UnsetsSerde {
		maps.DeleteFunc(s.SerdeProperties, func(key, _ string) bool { return slices.Contains(tree.Unset, key) })
		return
	}
	for _, key := range slices.Concat(tree.Unset, slices.Collect(maps.Keys(clause.SerdeProperties))) {
		delete(s.TableProperties, key) // or it would hide the serde's new value
	}
	if clause.StoredAs+clause.InputFormat != "" {
		st.env.Formats.SetFileFormat(s, clause.StoredAs, clause.InputFormat, clause.OutputFormat)
	}
	s.Serde = cmp.Or(clause.Serde, s.Serde)
}

func alterProperties(st *statement, t *catalog.Table, tree *hiveql.Alter) {
	s := &t.Storage
	alterStorage(st, s, tree)
	// Hive stores EXTERNAL and the comment as table properties.
	if external, set := tree.Properties["EXTERNAL"]; set {
		t.External = strings.EqualFold(external, "true")
	}
	if comment, set := tree.Properties["comment"]; set || slices.Contains(tree.Unset, "comment") {
		t.Comment = comment
		delete(s.TableProperties, "comment")
	}
}

func alteredColumns(t *hive.Table, old []catalog.Column, tree *hiveql.Alter) ([]catalog.Column, error) {
	if tree.ReplaceColumns != nil {
		return columnsOf(tree.ReplaceColumns), nil
	}
	columns := slices.Concat(old, columnsOf(tree.AddColumns))
	change := tree.Change
	if change == nil {
		return columns, nil
	}
	find := func(name *hiveql.Name) (int, error) {
		i := vec.IndexOf(catalog.Plain(columns), name.Name)
		if i < 0 {
			return i, hiveql.Errorf(name.Pos, "%s has no data column %s%s", t.FullName(), quote.Visible(name.Name),
				wording.Suggest(name.Name, vec.Names(catalog.Plain(columns))))
		}
		return i, nil
	}
	at, err := find(change.Old)
	if err != nil {
		return nil, err
	}
	changed := catalog.NewColumn(change.New.Column, cmp.Or(change.New.Comment, columns[at].Comment))
	columns = slices.Delete(columns, at, at+1)
	if change.First {
		at = 0
	} else if change.After != nil {
		at, err = find(change.After)
		at++
	}
	return slices.Insert(columns, at, changed), err
}

// renameTable renames a table or a view. As in Hive, it also moves a managed table that is in its default location.
func renameTable(st *statement, t *hive.Table, to hiveql.TableName) error {
	to = st.qualified(to)
	database, existing, err := lockNewName(st, t.Txn, to)
	if err != nil {
		return err
	} else if existing != nil {
		return hiveql.Errorf(to.Pos, "%s already exists; drop it first, or choose another name", existing.FullName())
	}
	renamed := *t.Table
	renamed.Database, renamed.Name = to.Database, to.Name
	if t.Shared { // its catalog moves the files, if Hive would
		return st.edit(t.Txn, catalog.ReplaceTable{Old: t.Table, New: &renamed})
	}

	old, err := st.stored.Database(t.Database)
	if err != nil {
		return err
	}
	if t.View == nil && !t.External && old != nil && t.Location == defaultLocation(st, t.Txn, old, t.Name) {
		renamed.Location = defaultLocation(st, t.Txn, database, to.Name)
	}
	parts, err := t.Txn.Partitions(t.Table)
	if err != nil {
		return err
	}
	return st.apply(t.Txn, func(change catalog.Dirs) error {
		if renamed.Location, err = moveDir(st, change, t, catalog.Partition{}, renamed.Location); err != nil {
			return err
		}

		for i, part := range parts {
			if t.View == nil && storage.Within(part.Location, t.Location) {
				parts[i].Location = renamed.Location + strings.TrimPrefix(part.Location, t.Location)
			}
		}
		t.Txn.Apply(catalog.ReplaceTable{Old: t.Table, New: &renamed, Partitions: parts})
		return nil
	})
}

// moveDir moves the directory of a partition, or of the table for the one with no name, unless something else uses it.
// It returns its final location.
func moveDir(st *statement, change catalog.Dirs, t *hive.Table, part catalog.Partition, to string) (string, error) {
	from := t.Dir(part)
	if from == to {
		return from, nil
	}

	isMoved := func(owner commit.Owner) bool {
		return owner.Table == t.ID() && (part.Name == "" || owner.Partition == "" || owner.Partition == part.Name)
	}
	users, err := st.env.Guard.Users([]string{from}, isMoved, nil, nil)
	if err != nil {
		return "", err
	}
	if user := users.Of(from); user != "" {
		st.notice("the files stay in %s, since %s uses it", quote.Visible(from), user)
		return from, nil
	}
	if taken, err := storage.Exists(st.ctx, t.Store, to); taken || err != nil {
		return "", cmp.Or(err, fmt.Errorf("%s is already there; move it away, or choose another name", quote.Visible(to)))
	}
	if exists, err := storage.Exists(st.ctx, t.Store, from); !exists {
		return to, cmp.Or(err, change.MakeDir(to))
	}
	if can, err := change.CanMove(from, to); err != nil {
		return "", err
	} else if !can {
		st.notice("the files stay in %s, since they cannot be moved to %s at once", quote.Visible(from), quote.Visible(to))
		return from, nil
	}
	return to, change.Move(from, to)
}

// relocateTable runs SET LOCATION. As in Hive, it moves no file, and existing partitions keep their locations.
func relocateTable(st *statement, t *hive.Table, given string) (err error) {
	moved := *t.Table
	if moved.Location, err = st.env.Guard.Locate(given); err != nil {
		return err
	}
	if t.Shared { // its catalog has the location of each partition
		warnIfMissing(st, t, moved.Location)
		return st.edit(t.Txn, catalog.PutTable{Table: &moved, Was: t.Table})
	}

	parts, err := t.Txn.Partitions(t.Table)
	if err != nil {
		return err
	}
	return st.apply(t.Txn, func(change catalog.Dirs) error {
		for i, part := range parts {
			parts[i].Location = t.Dir(part)
		}
		t.Txn.Apply(putWithPartitions(&moved, parts)...)
		return makeLocation(st, change, t.Txn, moved.Location)
	})
}

// warnIfMissing is for SET LOCATION on a cluster, where that makes no directory.
func warnIfMissing(st *statement, t *hive.Table, location string) {
	if exists, err := storage.Exists(st.ctx, t.Store, location); !exists && err == nil {
		st.warn("the location " + quote.Visible(location) + " does not exist")
	}
}

// makeLocation creates a directory that the user named, with a notice, because a mistyped name would read as no rows.
// It skips a pattern or a file name, where a feed may arrive later: a directory there would read as an empty feed, and block the real one.
func makeLocation(st *statement, change catalog.Dirs, txn catalog.Txn, location string) error {
	if txn == st.temporary || storage.IsPattern(location) || hasExtension(location) {
		return nil
	}
	if exists, _ := storage.Exists(st.ctx, txn.Traits().Store, location); !exists {
		st.notice("the location %s did not exist, and is now an empty directory", quote.Visible(location))
	}
	return change.MakeDir(location)
}

func hasExtension(location string) bool {
	_, pathOnServer := storage.Split(location)
	return path.Ext(pathOnServer) != ""
}
