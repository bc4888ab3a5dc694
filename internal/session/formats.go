package session

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/sql/hiveql"
)

// lockFormats locks the list of storage formats, and reloads it.
func (st *statement) lockFormats(mode lockMode) error {
	if err := st.stored.Lock(catalog.FormatsLock(mode != toRead)); err != nil {
		return err
	}
	return st.loadFormats()
}

func (st *statement) loadFormats() error {
	stored, err := st.stored.Formats()
	st.env.Formats = fileformat.NewRegistry(append(stored, st.declared...)...)
	return err
}

func createFormat(st *statement, tree *hiveql.CreateFormat) error {
	if st.home == "" {
		_, err := applyDeclaration(st, tree, nil)
		return err
	}

	if err := st.lockFormats(toWrite); err != nil {
		return err
	}
	if _, exists := st.env.Formats.Named(tree.Name); exists && tree.IfNotExists {
		return nil
	}
	format := tabledef.NamedFormat{Name: tree.Name, Classes: tree.Classes, Properties: tree.Properties}
	if err := st.env.Formats.CheckNew(format); err != nil {
		return err
	}
	return st.edit(st.stored, catalog.PutFormat{Format: format})
}

func dropFormat(st *statement, tree *hiveql.DropFormat) error {
	if st.home == "" {
		st.undeclare(tree.Name)
		return nil
	}

	if err := st.lockFormats(toWrite); err != nil {
		return err
	}
	switch format, exists := st.env.Formats.Named(tree.Name); {
	case !exists && tree.IfExists:
		return nil
	case !exists:
		return fmt.Errorf("there is no storage format %s; SHOW STORAGE FORMATS lists them", quote.Visible(tree.Name))
	case format.Origin != tabledef.Declared:
		return fmt.Errorf("storage format %s is %s, and cannot be dropped", format.Name, format.Origin)
	}
	for _, txn := range st.txns() {
		tables, err := txn.Tables("")
		if err != nil {
			return err
		}
		for _, t := range tables {
			if err = checkFormatUnused(st, txn, t, tree.Name); err != nil {
				return err
			}
		}
	}
	return st.edit(st.stored, catalog.DeleteFormat{Name: tree.Name})
}

func checkFormatUnused(st *statement, txn catalog.Txn, t *catalog.Table, name string) error {
	usesIt := func(storage tabledef.StorageDescriptor) bool {
		used, _ := st.env.Formats.UsedBy(storage) // a table may need a format that only another program registers
		return slices.ContainsFunc(used, func(f tabledef.NamedFormat) bool { return f.Name == name && f.Origin == tabledef.Declared })
	}
	if usesIt(t.Storage) {
		return fmt.Errorf("table %s is stored as %s; drop the table first", t.FullName(), name)
	}
	parts, err := txn.Partitions(t)
	for _, part := range parts {
		if part.Storage != nil && usesIt(*part.Storage) {
			return fmt.Errorf("partition %s of table %s is stored as %s; drop the partition first", quote.Visible(part.Name), t.FullName(), name)
		}
	}
	return err
}

func showFormats(st *statement, matches func(string) bool) error {
	var rows [][]string
	for _, f := range st.env.Formats {
		if winner, _ := st.env.Formats.Named(f.Name); matches(f.Name) && winner.Origin == f.Origin {
			rows = append(rows, []string{f.Name, string(f.Origin), quote.Visible(strings.Join(f.Classes, ", ")), strings.Join(tabledef.Pairs(f.Properties), ", ")})
		}
	}
	slices.SortFunc(rows, slices.Compare)
	return st.lines([]string{"format_name", "origin", "classes", "properties"}, rows)
}
