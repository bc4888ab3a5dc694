package session

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/table/hive"
	"github.com/skep/skep/internal/value/vec"
)

// matcher compiles Hive's pattern for names: * matches any text, and | separates alternatives. As in Hive 4, % also matches any text.
func matcher(pattern *string) func(string) bool {
	if pattern == nil {
		return func(string) bool { return true }
	}
	wildcards := strings.NewReplacer(`\.\*`, ".*", `\*`, ".*", "%", ".*", `\|`, "|")
	return regexp.MustCompile("(?i)^(?:" + wildcards.Replace(regexp.QuoteMeta(*pattern)) + ")$").MatchString
}

func runShow(st *statement, tree *hiveql.Show) (err error) {
	matches := matcher(tree.Pattern)
	var names []string
	title := "tab_name"
	switch tree.What {
	case "storage formats":
		return showFormats(st, matches)
	case "functions":
		names, err = functionNames(st)
	case "create database":
		return showCreateDatabase(st, tree)
	case "databases":
		title = "database_name"
		names, err = st.databaseNames()
	case "tables", "views", "table extended":
		database := cmp.Or(tree.Database, st.database)
		if _, err = st.findDatabase(tree.Pos, database); err == nil {
			names, err = st.tableNames(database, tree.What == "views")
		}
	case "partitions", "loads":
		return showPartitions(st, tree)
	case "columns":
		title = "field"
		names, err = columnNames(st, tree.TableName)
	default:
		t, err := st.find(tree.TableName, toRead)
		if err != nil {
			return err
		}
		return showOfTable(st, tree, t)
	}
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !matches(name) })
	if tree.What == "table extended" {
		return showExtended(st, tree, names)
	}
	return st.list(title, names)
}

// showExtended prints the lines of Hive's SHOW TABLE EXTENDED that skep knows.
func showExtended(st *statement, tree *hiveql.Show, names []string) error {
	var lines []string
	for _, name := range names {
		t, err := st.find(hiveql.TableName{Pos: tree.Pos, Database: tree.Database, Name: name}, toRead)
		if err != nil {
			return err
		}
		parts, err := t.Parts()
		location := t.Location
		if tree.Partition != nil {
			parts = make([]catalog.Partition, 1)
			parts[0], err = findPartition(tree.Pos, t, tree.Partition)
			location = t.Dir(parts[0])
		}
		var files []storage.Entry
		for i := 0; i < len(parts) && err == nil && t.View == nil; i++ {
			var more []storage.Entry
			more, err = t.Files(parts[i])
			files = append(files, more...)
		}
		if err != nil {
			return err
		}
		size := hive.StatisticsOf(files, 0)
		lines = append(lines, "tableName:"+name, "location:"+quote.Visible(location), "columns:"+thriftStruct("columns", t.Columns),
			fmt.Sprint("partitioned:", t.PartitionKeys != nil), "partitionColumns:"+thriftStruct("partition_columns", t.PartitionKeys),
			fmt.Sprint("totalNumberFiles:", size.Files), fmt.Sprint("totalFileSize:", size.Bytes), "")
	}
	return st.list("tab_name", lines)
}

func thriftStruct(name string, columns []catalog.Column) string {
	if columns == nil {
		return ""
	}
	renamed := map[string]string{"tinyint": "byte", "smallint": "i16", "int": "i32", "bigint": "i64", "boolean": "bool"}
	fields := make([]string, len(columns))
	for i, column := range columns {
		fields[i] = cmp.Or(renamed[column.Type.String()], column.Type.String()) + " " + column.Name
	}
	return quote.Visible("struct " + name + " { " + strings.Join(fields, ", ") + "}")
}

func columnNames(st *statement, name hiveql.TableName) ([]string, error) {
	t, err := st.findDescribed(name)
	if err != nil {
		return nil, err
	}
	return vec.Names(catalog.Plain(t.AllColumns())), nil
}

func showOfTable(st *statement, tree *hiveql.Show, t *hive.Table) error {
	if tree.What == "create table" {
		return showCreate(st, t, tree.ForHive)
	}

	properties := withStatistics(t.Storage.TableProperties, t, catalog.Partition{})
	var rows [][]string
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		if tree.Pattern == nil || *tree.Pattern == key {
			rows = append(rows, []string{key, quote.Visible(properties[key])})
		}
	}
	return st.lines([]string{"prpt_name", "prpt_value"}, rows)
}
