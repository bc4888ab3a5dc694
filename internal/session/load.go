package session

import (
	"errors"
	"fmt"
	"slices"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/sql/bind"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/table/hive"
)

func runLoad(st *statement, tree *hiveql.Load) error {
	t, err := st.findTable(tree.Table, toWrite)
	if err != nil {
		return err
	}
	if t.Shared && t.Bucketing != nil {
		return fmt.Errorf("LOAD DATA would not put each row of %s in its bucket; declare an external table over the files, and INSERT from there", t.Describe())
	}
	partition, err := partitionName(tree.Table.Pos, t, tree.Partition)
	if err != nil {
		return err
	}
	if tree.Path == "" {
		return errors.New("the path is empty")
	}
	pattern, err := st.locate(tree.Path, tree.Local)
	if err != nil {
		return err
	}
	return st.actor.do(func() error { return loadFiles(st, tree, t, partition, pattern) })
}

func loadFiles(st *statement, tree *hiveql.Load, t *hive.Table, partition, pattern string) error {
	if storage.NamesMembers(st.ctx, t.Store, pattern) {
		return errors.New("LOAD DATA takes an archive whole; to pick members, declare an external table with this path as its LOCATION, and INSERT from there")
	}
	files, err := storage.Expand(st.ctx, t.Store, pattern, storage.Listing{WholeArchives: true})
	if _, nested := errors.AsType[*storage.SubdirectoryError](err); nested {
		return fmt.Errorf("%w; name the files with a pattern, such as '*.txt'", err)
	} else if err != nil {
		return err
	}
	if err = checkLoadedRows(st, t, partition, pattern); err != nil {
		return err
	}

	return st.write(t, func(change *commit.Change) error {
		loaded, err := t.Load(change, partition, files, !tree.Local, tree.Overwrite)
		if !loaded {
			st.notice("%s is already in table %s, so no file changed", quote.Visible(tree.Path), t.FullName())
		}
		return err
	})
}

// checkLoadedRows reads the files that LOAD DATA is about to take, if the table has a constraint to hold them to.
func checkLoadedRows(st *statement, t *hive.Table, partition, pattern string) error {
	if len(table.Enabled(t.Table, tabledef.NotNull))+len(table.Enabled(t.Table, tabledef.Check)) == 0 {
		return nil
	}
	files, err := storage.Expand(st.ctx, t.Store, pattern, storage.Listing{})
	if err != nil {
		return err
	}
	// A mailbox on an SFTP server delivers a file only once, as a pipe does.
	if slices.ContainsFunc(files, storage.Entry.IsPipe) || storage.AbilitiesAt(pattern).MayDeliverOnce {
		return fmt.Errorf("%s has constraints, and this source may not be there to be read twice; "+
			"declare an external table over it, and INSERT from there", t.Describe())
	}

	part, _, err := t.Part(partition)
	if err != nil {
		return err
	}
	incoming := hive.Open(&catalog.Table{
		Database: t.Database, Name: t.Name, Location: pattern, External: true, Columns: t.Columns, Storage: t.StorageOf(part),
		Listed: &catalog.Listed{Store: t.Store, Files: map[string][]storage.Entry{"": files}},
	}, t.Txn, st.env)

	binder := st.binder()
	binder.Lookup = func(_, _ string) (plan.Table, *bind.View, error) { return table.Readable{Table: incoming}, nil, nil }
	everything, err := hiveql.Parse("SELECT * FROM incoming")
	if err != nil {
		return err
	}
	q, err := binder.Query(everything.(*hiveql.Query))
	if err != nil {
		return err
	}
	enforce, err := table.NewEnforcer(t, t.DataColumns(), writing{st})
	if err != nil {
		return err
	}
	return st.run(q, enforce)
}

func runTruncate(st *statement, tree *hiveql.Truncate) error {
	t, err := st.find(tree.TableName, toWrite)
	if err == nil && !(&entry{t.Table, t.Txn}).isTransactional() {
		t, err = st.findTable(tree.TableName, toWrite)
	}
	if err != nil {
		return err
	}
	parts, err := partitionsMatching(t, tree.Partition)
	if err != nil {
		return err
	}
	if len(parts) == 0 && tree.Partition != nil {
		return noSuchPartition(tree.Partition[0].Pos, t)
	}
	if t.Versions != nil {
		if err = t.Supersede(parts); err != nil {
			return err
		}
		return st.commit()
	}

	for _, part := range parts {
		if !t.Purges() && (t.External || (!t.Shared && !t.Home.Holds(t.Dir(part)))) {
			return fmt.Errorf("%s is external or lies outside the warehouse, so TRUNCATE will not delete its files; "+
				"use INSERT OVERWRITE, or an external table with '%s'='true'", t.FullName(), catalog.PurgeProperty)
		}
		if t.External || t.Shared {
			if err = checkPurge(st, t, t.Dir(part), ""); err != nil {
				return fmt.Errorf("cannot truncate %s: %w", t.FullName(), err)
			}
		}
	}
	return st.write(t, func(change *commit.Change) error { return t.Truncate(change, parts) })
}
