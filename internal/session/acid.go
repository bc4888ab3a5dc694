package session

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/table/hive"
)

// The settings that make a cluster's new managed tables transactional, as on HDP and CDP.
const createAsAcid, createAsInsertOnly = "hive.create.as.acid", "hive.create.as.insert.only"

// chooseAcid gives a cluster's new table the kind of transactions that Hive would, or refuses it as Hive would.
func chooseAcid(st *statement, tree *hiveql.CreateTable, t *catalog.Table) error {
	resolved, err := st.env.Formats.Resolve(t.Storage)
	if err != nil {
		return &hiveql.Error{Pos: tree.Pos, Err: err}
	}
	canBeFull := resolved.Info.Name() == "orc" && (t.Bucketing == nil || t.Bucketing.Sorted == nil)

	kind := t.Storage.Acid()
	if _, isStated := t.Storage.TableProperties[tabledef.Transactional]; !isStated && kind == "" && !t.External && st.version() >= 3 {
		kind = defaultAcid(st, tree.Kind, canBeFull)
	}

	switch {
	case kind == "" && tree.Kind == "transactional":
		err = errors.New("only a managed table of Hive 3 or 4 can be TRANSACTIONAL")
	case kind == "":
		return nil
	case st.version() < 3:
		return onlyOnServer("the transactions of Hive 2")
	case t.External:
		err = errors.New("an external table cannot be transactional")
	case kind == tabledef.FullAcid && !canBeFull:
		err = fmt.Errorf("a full ACID table is STORED AS ORC, and has no SORTED BY; for any other, add '%s'='%s'",
			tabledef.TransactionalKind, tabledef.InsertOnly)
	}
	if err != nil {
		return &hiveql.Error{Pos: tree.Pos, Err: err}
	}
	t.Storage.TableProperties = tabledef.Merge(t.Storage.TableProperties, map[string]string{tabledef.Transactional: "true", tabledef.TransactionalKind: kind})
	return nil
}

// defaultAcid takes the word before TABLE, if any.
func defaultAcid(st *statement, word string, canBeFull bool) string {
	switch {
	case canBeFull && (word != "" || st.settings.isOn(createAsAcid)):
		return tabledef.FullAcid
	case word == "managed" || st.settings.isOn(createAsInsertOnly):
		return tabledef.InsertOnly
	case word != "":
		return tabledef.FullAcid // which is then refused
	}
	return ""
}

// checkAcidAlter refuses the changes to a cluster's table for which Hive does more than store a definition.
func checkAcidAlter(t *hive.Table, tree *hiveql.Alter) error {
	isAboutAcid := func(key string) bool { return strings.HasPrefix(strings.ToLower(key), tabledef.Transactional) }
	for key := range tree.Properties {
		if t.Shared && isAboutAcid(key) {
			return onlyOnServer("a change of " + key)
		}
	}

	_, makesExternal := tree.Properties["EXTERNAL"]
	clause := tree.Storage
	if makesExternal || tree.Partition != nil || tree.PartitionKey != nil || tree.Location != "" || tree.Bucketing != nil ||
		tree.ReplaceColumns != nil || clause.StoredAs+clause.InputFormat+clause.Serde != "" || slices.ContainsFunc(tree.Unset, isAboutAcid) {
		return t.RefuseVersions("this change")
	}
	return nil
}

// requestCompaction queues one for Hive's compactor.
func requestCompaction(st *statement, tree *hiveql.Ignored) error {
	t, err := st.find(*tree.Table, toWriteRows)
	if err != nil {
		return err
	}
	if t.Storage.Acid() == "" {
		return hiveql.Errorf(tree.Pos, "%s is not transactional, so Hive does not compact it", t.FullName())
	}

	if t.Versions == nil {
		return nil // it is being rehearsed
	}

	var part catalog.Partition
	if t.PartitionKeys != nil || tree.Partition != nil {
		if part, err = findPartition(tree.Pos, t, tree.Partition); err != nil {
			return err
		}
	}
	if err = st.edit(t.Txn, catalog.Compact{Table: t.Table, Partition: part.Name, IsMajor: tree.Compaction == "major"}); err == nil {
		st.notice("the compaction is queued; SHOW COMPACTIONS in Hive tells when it has run")
	}
	return err
}
