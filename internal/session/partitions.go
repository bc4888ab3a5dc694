package session

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/table/hive"
	"github.com/skep/skep/internal/value/vec"
)

func findPartitioned(st *statement, name hiveql.TableName) (*hive.Table, error) {
	t, err := st.find(name, toWrite)
	if err == nil && t.PartitionKeys == nil {
		return nil, hiveql.Errorf(name.Pos, "%s is not partitioned", t.FullName())
	}
	return t, err
}

// newPartitionName is like partitionName, but refuses the default partition, which cannot be created by name.
func newPartitionName(at hiveql.Pos, t *hive.Table, spec []hiveql.PartitionValue) (string, error) {
	name, err := partitionName(at, t, spec)
	if err == nil && strings.Contains(name+"/", "="+hive.DefaultPartition+"/") {
		err = hiveql.Errorf(at, "%s is kept for rows whose key is NULL or empty; INSERT makes it, and MSCK REPAIR TABLE finds it", hive.DefaultPartition)
	}
	return name, err
}

func addPartitions(st *statement, tree *hiveql.AddPartitions) error {
	t, err := findPartitioned(st, tree.TableName)
	if err != nil {
		return err
	}
	return st.apply(t.Txn, func(change catalog.Dirs) error {
		added := map[string]bool{}
		for _, given := range tree.Partitions {
			name, err := newPartitionName(given.Pos, t, given.Values)
			if err != nil {
				return err
			}
			part, exists, err := t.Part(name)
			if err != nil {
				return err
			}
			exists = exists || added[name]
			switch {
			case exists && tree.IfNotExists:
				continue
			case exists:
				return hiveql.Errorf(given.Pos, "%s already has the partition %s; use IF NOT EXISTS", t.FullName(), quote.Visible(name))
			}
			added[name] = true
			if t.View != nil && given.Location != "" {
				err = hiveql.Errorf(given.Pos, "a view's partition has no location")
			} else if given.Location != "" {
				if part.Location, err = partitionLocation(st, t, given.Location); err == nil {
					err = makeLocation(st, change, t.Txn, part.Location)
				}
			} else if exists, _ := storage.Exists(st.ctx, t.Store, t.Location); t.View == nil && (exists || !storage.IsPattern(t.Location)) {
				err = makePartitionDir(st, change, t, part)
			}
			if err != nil {
				return err
			}
			t.Txn.Apply(catalog.PutPartition{Table: t.Table, Partition: part})
		}
		return nil
	})
}

// makePartitionDir creates a partition's directory. Outside the warehouse it adds a notice, because a late feed would be mistaken for an empty one.
func makePartitionDir(st *statement, change catalog.Dirs, t *hive.Table, part catalog.Partition) error {
	if exists, _ := storage.Exists(st.ctx, t.Store, t.Dir(part)); !exists && t.External && !t.Home.Holds(t.Dir(part)) {
		st.notice("the location %s did not exist, and is now an empty directory", quote.Visible(t.Dir(part)))
	}
	return change.MakeDir(t.Dir(part))
}

// partitionLocation resolves a partition's LOCATION. A relative path starts at the table's location, as in Hive. Off a
// cluster, one that exists only under the working directory, where skep's other paths start, is used there.
func partitionLocation(st *statement, t *hive.Table, given string) (string, error) {
	if err := t.RefuseVersions("a partition's own LOCATION"); err != nil && given != "" {
		return "", err
	}
	location, err := st.env.Guard.Locate(given)
	if err != nil || !storage.IsRelative(given) {
		return location, err
	}

	underTable, err := st.env.Guard.LocateHere(storage.Join(t.Location, given))
	if err != nil || t.Shared {
		return underTable, err
	}
	inWorkingDir, _ := storage.Exists(st.ctx, t.Store, location)
	inTableDir, _ := storage.Exists(st.ctx, t.Store, underTable)
	if inTableDir || !inWorkingDir {
		return underTable, nil
	}
	return location, nil
}

// errNoPartition depends on data, so a dry run does not report it.
var errNoPartition = errors.New("no such partition; SHOW PARTITIONS lists them")

func noSuchPartition(at hiveql.Pos, t *hive.Table) error {
	return hiveql.Errorf(at, "%s has %w", t.FullName(), errNoPartition)
}

// findPartition returns the partition that spec names. It must exist.
func findPartition(at hiveql.Pos, t *hive.Table, spec []hiveql.PartitionValue) (catalog.Partition, error) {
	name, err := partitionName(at, t, spec)
	if err != nil {
		return catalog.Partition{}, err
	}
	part, exists, err := t.Part(name)
	if err == nil && !exists {
		err = noSuchPartition(spec[0].Pos, t)
	}
	return part, err
}

func alterPartition(st *statement, t *hive.Table, tree *hiveql.Alter) error {
	if tree.Change != nil || tree.AddColumns != nil || tree.ReplaceColumns != nil {
		return alterPartitionColumns(st, t, tree)
	}
	old, err := findPartition(tree.Pos, t, tree.Partition)
	if err != nil {
		return err
	}
	if tree.Location == "" && tree.NewPartition == nil {
		return alterPartitionStorage(st, t, old, tree)
	}
	if tree.NewPartition != nil {
		return renamePartition(st, t, old, tree)
	}

	if old.Location, err = partitionLocation(st, t, tree.Location); err != nil {
		return err
	}
	return st.apply(t.Txn, func(dirs catalog.Dirs) error {
		t.Txn.Apply(catalog.PutPartition{Table: t.Table, Partition: old})
		if t.Shared {
			warnIfMissing(st, t, old.Location)
			return nil
		}
		return makeLocation(st, dirs, t.Txn, old.Location)
	})
}

func renamePartition(st *statement, t *hive.Table, old catalog.Partition, tree *hiveql.Alter) (err error) {
	renamed := old
	renamed.Location = t.Dir(old)
	if renamed.Name, err = newPartitionName(tree.Pos, t, tree.NewPartition); err != nil {
		return err
	}
	if _, taken, err := t.Part(renamed.Name); taken || err != nil {
		return cmp.Or(err, hiveql.Errorf(tree.NewPartition[0].Pos, "%s already has the partition %s", t.FullName(), quote.Visible(renamed.Name)))
	}

	return st.apply(t.Txn, func(dirs catalog.Dirs) (err error) {
		if !t.External && old.Location == "" {
			removeEmptyParents(dirs, t, old)
			renamed.Location, err = moveDir(st, dirs, t, old, t.Dir(catalog.Partition{Name: renamed.Name}))
		}
		t.Txn.Apply(catalog.RenamePartition{Table: t.Table, Name: old.Name, Partition: renamed})
		return err
	})
}

// alterKey runs PARTITION COLUMN. A value may have another canonical form in the new type, so its partition gets that name.
func alterKey(st *statement, t *hive.Table, key *hiveql.ColumnDef) error {
	position := vec.IndexOf(catalog.Plain(t.PartitionKeys), key.Name)
	if position < 0 {
		return hiveql.Errorf(key.Pos, "%s is not a partition column of %s", quote.Visible(key.Name), t.FullName())
	}
	altered := *t.Table
	altered.PartitionKeys = slices.Clone(t.PartitionKeys)
	altered.PartitionKeys[position] = catalog.NewColumn(key.Column, cmp.Or(key.Comment, t.PartitionKeys[position].Comment))
	parts, err := t.Parts()
	if err = cmp.Or(err, checkDefinition(st, key.Pos, &altered)); err != nil {
		return err
	}
	renamed := map[string]catalog.Partition{}
	for _, part := range parts {
		levels := strings.Split(part.Name, "/")
		_, value, _ := hive.ParseLevel(levels[position])
		if levels[position], err = hive.Level(key.Column, value); err != nil {
			return hiveql.Errorf(key.Pos, "%w; drop or rename that partition first", err)
		}
		part.Location, part.Name = t.Dir(part), strings.Join(levels, "/")
		if _, taken := renamed[part.Name]; taken {
			return hiveql.Errorf(key.Pos, "two partitions would be %s; drop or rename one first", quote.Visible(part.Name))
		}
		renamed[part.Name] = part
	}

	return st.edit(t.Txn, catalog.ReplaceTable{Old: t.Table, New: &altered, Partitions: slices.Collect(maps.Values(renamed))})
}

// removeEmptyParents removes the directories between a partition's and its table's, if they end up empty.
func removeEmptyParents(change catalog.Dirs, t *hive.Table, part catalog.Partition) {
	for dir := storage.Dir(t.Dir(part)); dir != t.Location && storage.Within(dir, t.Location); dir = storage.Dir(dir) {
		change.RemoveIfEmpty(dir)
	}
}

func dropPartitions(st *statement, tree *hiveql.DropPartitions) error {
	t, err := findPartitioned(st, tree.TableName)
	if err != nil {
		return err
	}
	var parts []catalog.Partition
	var dirs []doomedDir
	dropped := map[string]bool{}
	for _, spec := range tree.Partitions {
		matching, err := partitionsMatching(t, spec)
		if err != nil {
			return err
		} else if len(matching) == 0 && !tree.IfExists {
			if st.settings[ignoreMissing] == "false" {
				return noSuchPartition(spec[0].Pos, t)
			}
			st.notice("%s has no such partition, so none is dropped", t.FullName())
		}
		for _, part := range matching {
			if !dropped[part.Name] {
				dropped[part.Name], parts, dirs = true, append(parts, part), append(dirs, doomedDir{t.Dir(part), t})
			}
		}
	}
	if !t.OwnsFiles() {
		return st.edit(t.Txn, catalog.DeletePartitions(t.Table, parts...)...)
	}

	// A partition with its own LOCATION may overlap the table's directory, or a partition that is kept.
	kept := []commit.Owner{{Kind: commit.Container, Name: t.Describe(), Location: t.Location}}
	if slices.ContainsFunc(parts, func(p catalog.Partition) bool { return p.Location != "" }) {
		all, err := t.Parts()
		if err != nil {
			return err
		}
		for _, part := range all {
			if !dropped[part.Name] {
				kept = append(kept, t.Owner(part))
			}
		}
	}
	isDropped := func(o commit.Owner) bool { return o.Table == t.ID() && (o.Partition == "" || dropped[o.Partition]) }
	users, err := usersOf(st, dirs, isDropped, kept...)
	if err != nil {
		return err
	}

	return st.apply(t.Txn, func(change catalog.Dirs) error {
		t.Txn.Apply(catalog.DeletePartitions(t.Table, parts...)...)
		for _, part := range parts {
			removeEmptyParents(change, t, part)
		}
		return removeUnshared(st, change, dirs, users, tree.Purge)
	})
}
