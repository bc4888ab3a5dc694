package session

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/table/hive"
)

// exchangePartitions moves partitions, with their files, from one table to another that is defined alike.
func exchangePartitions(st *statement, tree *hiveql.Exchange) error {
	to, err := findPartitioned(st, tree.TableName)
	if err != nil {
		return err
	}
	from, err := findPartitioned(st, tree.From)
	if err != nil {
		return err
	}
	if err = checkExchangeable(st, from, to); err != nil {
		return &hiveql.Error{Pos: tree.From.Pos, Err: err}
	}

	levels, err := partitionLevels(from.Table, tree.Partition)
	if err != nil {
		return err
	}
	if slices.Contains(levels[:len(tree.Partition)], "") {
		return hiveql.Errorf(tree.Partition[0].Pos, "give a value for each of the first partition columns")
	}
	parts, err := partitionsMatching(from, tree.Partition)
	if err != nil {
		return err
	} else if len(parts) == 0 {
		return noSuchPartition(tree.Partition[0].Pos, from)
	}

	edit := catalog.ExchangePartitions{From: from.Table, To: to.Table, Values: map[string]string{}, Partitions: parts}
	for _, level := range strings.Split(parts[0].Name, "/")[:len(tree.Partition)] {
		key, value, _ := hive.ParseLevel(level)
		edit.Values[key] = value
	}
	return st.apply(to.Txn, func(dirs catalog.Dirs) error {
		for _, part := range parts {
			if err := moveBetween(st, dirs, from, to, part); err != nil {
				return err
			}
		}
		to.Txn.Apply(edit)
		return nil
	})
}

func checkExchangeable(st *statement, from, to *hive.Table) error {
	if err := cmp.Or(from.RefuseVersions("EXCHANGE PARTITION"), to.RefuseVersions("EXCHANGE PARTITION")); err != nil {
		return err
	}

	switch {
	case from.View != nil || to.View != nil || from.Txn != to.Txn || from.FullName() == to.FullName():
		return errors.New("EXCHANGE PARTITION takes two tables, of which both or neither are temporary")
	case !catalog.SameColumns(from.Columns, to.Columns) || !catalog.SameColumns(from.PartitionKeys, to.PartitionKeys):
		return fmt.Errorf("%s and %s have different columns; use INSERT", from.FullName(), to.FullName())
	case !readsAlike(st, from.Storage, to.Storage) || !from.BucketsLike(to.Table):
		return fmt.Errorf("%s and %s are stored in different ways; use INSERT", from.FullName(), to.FullName())
	case len(table.Enabled(to.Table, tabledef.NotNull))+len(table.Enabled(to.Table, tabledef.Check)) > 0:
		return fmt.Errorf("%s has constraints, to which only INSERT and LOAD DATA hold rows", to.FullName())
	}
	return nil
}

func moveBetween(st *statement, dirs catalog.Dirs, from, to *hive.Table, part catalog.Partition) error {
	if _, taken, err := to.Part(part.Name); taken || err != nil {
		return cmp.Or(err, fmt.Errorf("%s already has the partition %s; drop that first", to.FullName(), quote.Visible(part.Name)))
	}
	if part.Location != "" {
		return fmt.Errorf("partition %s has a location of its own; ADD it to %s with that LOCATION", quote.Visible(part.Name), to.FullName())
	}

	dir := to.Dir(part)
	moved, err := moveDir(st, dirs, from, part, dir)
	if err == nil && moved != dir {
		return fmt.Errorf("%s is shared, or cannot be moved to %s at once; use INSERT", quote.Visible(moved), quote.Visible(dir))
	}
	removeEmptyParents(dirs, from, part)
	return err
}
