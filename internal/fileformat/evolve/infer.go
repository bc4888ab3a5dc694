package evolve

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/value/spelling"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Schema is one table for several files.
type Schema struct {
	// Columns are all that any file has, each in a type that keeps every value.
	Columns []schema.Column
	// Unreadable says why some columns have no such type. Those are listed as STRING, and must not be read.
	Unreadable map[string]error
	// Partial names a column or a member that some file lacks, or is empty.
	Partial string
	Notes   []string
	// Spellings has the names as the first file with each has them.
	Spellings spelling.Set

	units map[string][2]string // for each column that has one, a unit and the first file with it
}

// InferSchema merges the schemas of files. It reads a column's values only if its types do not show that the merge
// keeps them.
func InferSchema(ctx context.Context, reader fileformat.SchemaReader, files []datasource.File) (*Schema, error) {
	inferred, root := &Schema{Spellings: spelling.Set{}, Unreadable: map[string]error{}, units: map[string][2]string{}}, &slot{}
	for _, file := range files {
		columns, err := inferred.columnsOf(ctx, reader, file)
		if err != nil {
			return nil, err
		}
		if columns != nil {
			root.add(schema.StructOf(columns...), file.Name)
		}
	}
	if root.children == nil {
		return nil, fmt.Errorf("%s: it is empty", quote.Visible(files[0].Name))
	}

	for i := 0; i < len(files) && root.needsValues(); i++ {
		if err := inferred.examine(ctx, reader, files[i], root); err != nil {
			return nil, err
		}
	}

	for _, column := range root.children {
		t, err := column.merged(&inferred.Notes)
		if err = cmp.Or(inferred.Unreadable[column.name], err); err != nil {
			t, inferred.Unreadable[column.name] = stringType, err
		}
		inferred.Columns = append(inferred.Columns, schema.Column{Name: column.name, Type: t})
	}
	inferred.Partial = root.firstPartial()
	return inferred, nil
}

// columnsOf returns a file's columns, with their names in lower case. It records those that cannot be read, and
// makes them VOID.
func (s *Schema) columnsOf(
	ctx context.Context, reader fileformat.SchemaReader, file datasource.File,
) ([]schema.Column, error) {
	fields, err := reader.ReadSchema(file)
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return nil, err
	}

	var columns []schema.Column
	seen := map[string]bool{}
	for _, field := range fields {
		s.Spellings.AddColumns(field.Column)
		name := strings.ToLower(field.Name)
		t, err := LowerNames(field.Type)
		if seen[name] {
			err = repeatedName(name)
		}
		if err = cmp.Or(field.Err, err, s.checkUnit(name, field.Unit, file.Name)); err != nil {
			t = schema.Type{}
			s.Unreadable[name] = cmp.Or(s.Unreadable[name], fmt.Errorf("%s, column %s: %w; select only the other columns",
				quote.Visible(file.Name), quote.Visible(name), err))
		}
		if !seen[name] {
			columns, seen[name] = append(columns, schema.Column{Name: name, Type: t}), true
		}
	}
	return columns, nil
}

func (s *Schema) checkUnit(column, unit, file string) error {
	first, seen := s.units[column]
	if !seen && unit != "" {
		s.units[column] = [2]string{unit, file}
	} else if unit != "" && unit != first[0] {
		return fmt.Errorf("it counts %s, and %s in %s, so the files must be read apart", unit, first[0], quote.Visible(first[1]))
	}
	return nil
}

// LowerNames returns a type with the names of its members in lower case, as Hive has them.
func LowerNames(t schema.Type) (_ schema.Type, err error) {
	t.Children = slices.Clone(t.Children)
	for i, child := range t.Children {
		t.Children[i].Name = strings.ToLower(child.Name)
		if t.Children[i].Type, err = LowerNames(child.Type); err != nil {
			return t, err
		}
	}

	if name, found := vec.RepeatedName(t.Children); found && t.Kind == schema.Struct {
		return t, repeatedName(name)
	}
	return t, nil
}

func repeatedName(name string) error {
	return fmt.Errorf("two fields are named %s, but for letter case, "+
		"so only a DDL that reads by position can tell them apart", quote.Visible(name))
}

// examine shows the slots of a file's columns the values that they need.
func (s *Schema) examine(ctx context.Context, reader fileformat.SchemaReader, file datasource.File, root *slot) error {
	all, err := s.columnsOf(ctx, reader, file)
	if err != nil {
		return err
	}

	var columns []schema.Column
	for _, column := range all {
		if s.Unreadable[column.Name] == nil && root.byName[column.Name].needsValuesOf(column.Type) {
			columns = append(columns, schema.Column{Name: column.Name, Type: readable(column.Type)})
		}
	}
	if columns == nil {
		return nil
	}

	format, err := reader.Open(fileformat.Table{
		Options: fileformat.Options{Use: fileformat.Reading, Zone: time.UTC},
		Columns: columns, Properties: map[string]string{fileformat.ExactTimestamps: "false"}, // no time is in question
	})
	if err != nil {
		return err
	}
	request := datasource.ScanRequest{Projection: vec.Positions(len(columns)), Context: ctx}
	scan := format.Scan([]datasource.File{file}, request)
	defer scan.Close()

	for cursor := scan.NewCursor(); ; {
		batch, err := cursor.Next()
		if batch == nil {
			return err
		}
		for i, v := range batch.Vectors {
			root.byName[columns[i].Name].observe(v, file.Name)
		}
	}
}

// readable returns the type in which to read a file's own: text takes the place of VOID, and of a decimal that Hive
// lacks.
func readable(t schema.Type) schema.Type {
	if t.Kind == schema.Void || IsWideDecimal(t) {
		return stringType
	}

	t.Children = slices.Clone(t.Children)
	for i, child := range t.Children {
		t.Children[i].Type = readable(child.Type)
	}
	return t
}
