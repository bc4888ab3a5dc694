package session

import (
	"fmt"
	"strings"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/hadoop/hiveserver"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/table/hive"
)

func columnList(columns []catalog.Column, withTypes bool, constraints []tabledef.Constraint) string {
	items := make([]string, len(columns))
	for i, column := range columns {
		items[i] = quote.Identifier(column.Name)
		if withTypes && column.IsInstant {
			items[i] += " " + strings.ToUpper(column.TypeName())
		} else if withTypes {
			items[i] += " " + hiveql.TypeText(column.Type)
		}
		for _, c := range constraints {
			if c.IsOfColumn() && c.Columns[0] == column.Name {
				items[i] += " " + c.Clause()
			}
		}
		if column.Comment != "" {
			items[i] += " COMMENT " + quote.Literal(column.Comment)
		}
	}
	for _, c := range constraints {
		if !c.IsOfColumn() {
			items = append(items, c.Clause())
		}
	}
	return hiveql.ReplaceInStrings(quote.List(items), "${", `\044{`) // or it would be a variable
}

func showCreate(st *statement, t *hive.Table, forHive bool) (err error) {
	if err = refuseIceberg(t.Table, "SHOW CREATE TABLE"); err != nil {
		return err
	}
	ddl := createStatement(st, t, st.env.Formats.WithSerde(t.Storage))
	if forHive && t.View == nil {
		if ddl, err = createOnCluster(st, t); err != nil {
			return err
		}
	}
	return st.list("createtab_stmt", strings.Split(ddl, "\n"))
}

func createOnCluster(st *statement, t *hive.Table) (string, error) {
	if storage.NamesArchive(st.ctx, t.Store, t.Location) {
		return "", fmt.Errorf("only skep reads an archive, such as %s, and %w", quote.Visible(t.Location), fileformat.ErrOnlySkep)
	}
	stored, err := hiveserver.Translator{Formats: st.env.Formats, Warn: st.warn}.Translate(t.Storage)
	if err != nil {
		return "", err
	}
	if stored.StoredAs == "" && stored.InputFormat == "" {
		stored.StoredAs = "textfile" // a cluster may have another default format
	}
	if t.PartitionKeys != nil {
		if err = checkOneLayout(t); err != nil {
			return "", err
		}
		st.notice("the cluster will see the partitions of %s after MSCK REPAIR TABLE", t.Name)
	}
	if format, err := st.env.Format(t.DataColumns(), t.Storage, fileformat.Writing); err == nil && format.Traits().WriteNotice != "" {
		st.warn(format.Traits().WriteNotice + ", and then write the files again")
	}
	// Hive would trust the buckets, which skep's files lack. It refuses most constraints before version 3, and on external tables.
	portable, definition := *t, *t.Table
	portable.Table, definition.Bucketing, definition.Constraints = &definition, nil, nil
	if t.Constraints != nil {
		st.notice("this DDL leaves out the table's constraints, which not every cluster takes")
	}
	return hiveserver.Portable(createStatement(st, &portable, stored)), nil
}

// checkOneLayout refuses a table that one DDL cannot describe, since MSCK would give every partition the table's layout.
func checkOneLayout(t *hive.Table) error {
	parts, err := t.Parts()
	for _, part := range parts {
		if part.HasOwnLayout() && !t.ReadsLikeTable(part) {
			return fmt.Errorf("partition %s has another format or other columns than its table, so a cluster would misread it; "+
				"copy it onto itself with INSERT OVERWRITE or, for the DDL alone, use a table made with LIKE", quote.Visible(part.Name))
		}
	}
	return err
}

// createStatement returns HiveQL that recreates the table. It omits a default location,
// so that the statement works in another warehouse too.
func createStatement(st *statement, t *hive.Table, s tabledef.StorageDescriptor) string {
	name := quote.Identifier(t.Name)
	if t.Database != st.database {
		name = quote.Identifier(t.Database) + "." + name
	}
	kind := "TABLE"
	if t.View != nil {
		kind = "VIEW"
	} else if t.External {
		kind = "EXTERNAL TABLE"
	}
	if t.Txn == st.temporary {
		kind = "TEMPORARY " + kind
	}
	clauses := []string{fmt.Sprintf("CREATE %s %s %s", kind, name, columnList(t.Columns, t.View == nil, t.Constraints))}
	add := func(applies bool, clause ...string) {
		if applies {
			clauses = append(clauses, strings.Join(clause, " "))
		}
	}
	add(t.Comment != "", "COMMENT", quote.Literal(t.Comment))
	add(t.PartitionKeys != nil && t.View == nil, "PARTITIONED BY", columnList(t.PartitionKeys, true, nil))
	add(t.PartitionKeys != nil && t.View != nil, "PARTITIONED ON", columnList(t.PartitionKeys, false, nil))
	if t.Bucketing != nil {
		add(true, t.Bucketing.Clause())
	}
	clauses = append(clauses, s.Clauses()...)
	database, _ := st.stored.Database(t.Database) // without it, the location is shown
	isDefault := t.View != nil || t.Home.Holds(t.Location) && (t.Txn == st.temporary || database != nil && t.Location == storage.Join(database.Location, t.Name))
	add(!isDefault, "LOCATION", quote.Literal(t.Location))
	add(len(s.TableProperties) > 0, s.PropertiesClause())
	if t.View != nil {
		add(true, "AS", hiveql.ReplaceInStrings(t.View.Text, "${", `\044{`)) // or it would be a variable
	}
	return strings.Join(clauses, "\n")
}
