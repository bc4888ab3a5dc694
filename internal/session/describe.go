package session

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/table/hive"
)

func runDescribe(st *statement, tree *hiveql.Describe) error {
	switch tree.What {
	case "function":
		return describeFunction(st, tree)
	case "database":
		return describeDatabase(st, tree)
	}
	t, err := st.findDescribed(tree.TableName)
	if err != nil {
		return err
	}
	var part catalog.Partition
	if tree.Partition != nil {
		if part, err = findPartition(tree.Pos, t, tree.Partition); err != nil {
			return err
		}
	}
	rows := columnRows(slices.Concat(t.ColumnsOf(part), t.PartitionKeys))
	if tree.Column != "" {
		rows = slices.DeleteFunc(rows, func(row []string) bool { return row[0] != tree.Column })
		if len(rows) == 0 {
			return hiveql.Errorf(tree.Pos, "%s has no column %s", t.FullName(), quote.Visible(tree.Column))
		}
	} else if t.PartitionKeys != nil && st.settings[keysShownApart] != "false" {
		rows = slices.Concat(rows, [][]string{{}, {"# Partition Information"}, {"# col_name", "data_type", "comment"}}, columnRows(t.PartitionKeys))
	}
	if tree.Detailed && tree.Column == "" {
		stored := st.env.Formats.WithSerde(t.StorageOf(part))
		stored.TableProperties = withStatistics(stored.TableProperties, t, part)
		rows = append(rows, detailRows(t, t.Dir(part), stored)...)
	}
	return st.lines([]string{"col_name", "data_type", "comment"}, rows)
}

func columnRows(columns []catalog.Column) (rows [][]string) {
	for _, column := range columns {
		rows = append(rows, []string{column.Name, column.TypeName(), column.Comment})
	}
	return rows
}

// detailRows describes a table, with the location and the storage of either it or one of its partitions.
func detailRows(t *hive.Table, location string, stored tabledef.StorageDescriptor) [][]string {
	rows := [][]string{{}, {"# Detailed Table Information"}}
	add := func(label, value string) {
		if value != "" {
			rows = append(rows, []string{label + ":", quote.Visible(value)})
		}
	}
	addAll := func(label string, properties map[string]string) {
		for i, key := range slices.Sorted(maps.Keys(properties)) {
			if i == 0 {
				rows = append(rows, []string{label + ":"})
			}
			rows = append(rows, []string{"", quote.Visible(key), quote.Visible(properties[key])})
		}
	}
	add("Database", t.Database)
	add("Comment", t.Comment)
	add("Location", location)
	switch {
	case t.View != nil:
		add("Table Type", "VIRTUAL_VIEW")
		add("View Original Text", t.View.Text)
	case t.External:
		add("Table Type", "EXTERNAL_TABLE")
	default:
		add("Table Type", "MANAGED_TABLE")
	}
	addAll("Table Parameters", stored.TableProperties)
	if t.View != nil {
		return rows
	}
	rows = append(rows, nil, []string{"# Storage Information"})
	if stored.InputFormat == "" {
		add("Stored As", cmp.Or(stored.StoredAs, "textfile"))
	}
	add("SerDe Library", stored.SerdeClass())
	add("InputFormat", stored.InputFormat)
	add("OutputFormat", stored.OutputFormat)
	if t.Bucketing != nil {
		add("Num Buckets", fmt.Sprint(t.Bucketing.Buckets))
		add("Bucket Columns", "["+strings.Join(t.Bucketing.Columns, ", ")+"]")
		add("Sort Columns", "["+t.Bucketing.Order()+"]")
	}
	addAll("Storage Desc Params", stored.SerdeProperties)
	for i, c := range t.Constraints {
		if i == 0 {
			rows = append(rows, nil, []string{"# Constraints"})
		}
		rows = append(rows, []string{quote.Visible(strings.Join(c.Columns, ", ")), quote.Visible(c.Clause())})
	}
	return rows
}
