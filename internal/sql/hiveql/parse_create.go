package hiveql

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/schema"
)

func (p ddlParser) create() Statement {
	p.rejectUnsupported("role", "materialized view", "scheduled query", "connector", "remote database", "resource plan")
	switch at := p.here(); {
	case p.sees("index"):
		return p.ignored(at, "create index", nil)
	case p.sees("function") || p.sees("temporary function") || p.sees("temporary macro"):
		return p.createFunction()
	case p.acceptAny("database", "schema") != "":
		create := &CreateDatabase{IfNotExists: p.accept("if not exists")}
		create.Pos, create.Name = p.here(), p.word("a database name")
		create.Comment = p.stringAfter("comment")
		create.Location = p.location()
		if p.accept("managedlocation") {
			create.Location = cmp.Or(p.path(), create.Location)
		}
		if p.accept("with dbproperties") {
			create.Properties = p.properties()
		}
		return create
	case p.accept("storage format"):
		return p.createFormat()
	case p.sees("view") || p.sees("or"):
		return p.createView()
	}
	return p.createTable()
}

// functionName is like tableName, but takes a reserved word too.
func (p ddlParser) functionName() TableName {
	name := TableName{Pos: p.here(), Name: p.word("a function name")}
	if p.accept(".") {
		name.Database, name.Name = name.Name, p.word("a function name")
	}
	return name
}

func (p ddlParser) createFunction() *CreateFunction {
	create := &CreateFunction{Temporary: p.accept("temporary")}
	isMacro := p.advance().is("macro")
	if create.TableName = p.functionName(); create.Temporary && create.Database != "" {
		Fail(create.Pos, "a temporary function is in no database")
	}
	if isMacro {
		if !p.accept("( )") {
			create.Parameters = parenthesised(p.cursor, func() schema.Column { return schema.Column{Name: p.word("a parameter"), Type: p.dataType()} })
		}
		create.Body = p.expr()
		return create
	}
	p.expect("as")
	create.Class = p.string()
	if p.accept("using") {
		create.Resources = commaList(p.cursor, func() tabledef.Resource {
			return tabledef.Resource{Kind: p.expectAny("jar", "file", "archive"), URI: p.string()}
		})
	}
	return create
}

func (p ddlParser) createFormat() *CreateFormat {
	create := &CreateFormat{IfNotExists: p.accept("if not exists")}
	create.Pos, create.Name = p.here(), p.word("a format name")
	if p.accept("for") {
		p.expectAny("classes", "class")
		create.Classes = parenthesised(p.cursor, p.string)
	}
	p.expect("with")
	create.Properties = p.properties()
	return create
}

func (p ddlParser) createView() *CreateView {
	view := &CreateView{Replace: p.accept("or replace")}
	p.expect("view")
	view.IfNotExists = p.accept("if not exists")
	view.TableName = p.tableName()
	if p.sees("(") {
		view.Columns = parenthesised(p.cursor, func() ColumnDef {
			return ColumnDef{Pos: p.here(), Column: schema.Column{Name: p.word("a column name")}, Comment: p.stringAfter("comment")}
		})
	}
	view.Comment = p.stringAfter("comment")
	if p.accept("partitioned on") {
		view.PartitionKeys = parenthesised(p.cursor, p.columnName)
	}
	if p.accept("tblproperties") {
		view.Properties = p.properties()
	}
	p.expect("as")
	return p.viewQuery(view)
}

func (p ddlParser) viewQuery(view *CreateView) *CreateView {
	start := p.here()
	view.Query = p.query()
	view.Text = p.text[start:p.previous.end]
	return view
}

func (p ddlParser) createTable() *CreateTable {
	create := &CreateTable{Temporary: p.accept("temporary"), External: p.accept("external")}
	create.Kind = p.acceptAny("managed", "transactional")
	if !p.accept("table") {
		p.expected("TABLE, VIEW, DATABASE, FUNCTION, TEMPORARY MACRO or STORAGE FORMAT")
	}
	create.IfNotExists = p.accept("if not exists")
	create.TableName = p.tableName()
	p.rejectUnsupported("like file")
	if p.accept("like") {
		create.Like = new(p.tableName())
	} else if p.sees("(") {
		parenthesised(p.cursor, func() bool {
			if p.seesTableConstraint() {
				create.Constraints = append(create.Constraints, p.constraint(""))
			} else {
				create.Columns = append(create.Columns, p.columnDef())
			}
			return true
		})
	}
	// Hive requires the clauses in a fixed order. skep accepts any order, which is unambiguous if no clause comes twice.
	create.Storage.Pos = create.Pos
	for seen := []string{}; ; {
		clause := p.token
		if !p.tableClause(create) {
			break
		}
		if slices.Contains(seen, clause.text) {
			Fail(clause.Pos, "syntax error: the table has this clause twice")
		}
		seen = append(seen, clause.text)
	}
	if at := p.here(); p.accept("as") {
		create.As = p.query()
		if create.Columns != nil || create.Like != nil {
			Fail(at, "CREATE TABLE AS takes its columns from the query; drop the list, and name them there with AS")
		}
	}
	// A format may give the columns, as Avro does.
	if s := create.Storage; create.Columns == nil && create.Like == nil && create.As == nil && s.StoredAs+s.InputFormat+s.Serde == "" {
		Fail(create.Pos, "syntax error: the table needs a list of columns, LIKE or AS")
	}
	return create
}

func (p ddlParser) tableClause(create *CreateTable) bool {
	switch at := p.here(); {
	case p.accept("stored by"):
		if !p.accept("iceberg") && (p.token.kind != tokenString || p.string() != tabledef.IcebergHandler) {
			Fail(at, "skep does not support STORED BY, but for ICEBERG")
		}
		if create.IsIceberg = true; p.accept("stored as") {
			p.fileFormat(&create.Storage)
		}
	case p.accept("partitioned by spec"):
		create.Spec = parenthesised(p.cursor, p.partitionField)
	case p.accept("comment"):
		create.Comment = p.string()
	case p.accept("partitioned"):
		p.expect("by")
		create.PartitionKeys = parenthesised(p.cursor, func() ColumnDef {
			if next := p.peek(1); next.is(",") || next.is(")") {
				return ColumnDef{Pos: p.here(), Column: schema.Column{Name: p.word("a column name")}}
			}
			return p.columnDef()
		})
	case p.accept("clustered"):
		create.Bucketing = p.bucketing()
	case p.accept("skewed"):
		p.expect("by")
		parenthesised(p.cursor, p.columnName)
		p.expect("on")
		parenthesised(p.cursor, p.expr)
		p.accept("stored as directories")
		create.Skewed = true
	case p.accept("location"):
		create.Location = p.path()
		if create.Location == "" {
			Fail(p.previous.Pos, "the location is empty")
		}
	case p.accept("tblproperties"):
		create.Properties = p.properties()
	default:
		return p.storageClause(&create.Storage)
	}
	return true
}

// partitionField reads a column, or a call such as day(at) or bucket(16, id).
func (p ddlParser) partitionField() PartitionField {
	t := PartitionField{Pos: p.here(), Name: "identity", Column: p.word("a column name")}
	if !p.accept("(") {
		return t
	}
	if t.Name = strings.TrimSuffix(t.Column, "s"); t.Name == "bucket" || t.Name == "truncate" {
		t.Name = fmt.Sprintf("%s[%d]", t.Name, p.count())
		p.expect(",")
	}
	t.Column = p.word("a column name")
	p.expect(")")
	return t
}

// bucketing reads what follows CLUSTERED.
func (p ddlParser) bucketing() *tabledef.Bucketing {
	p.expect("by")
	b := &tabledef.Bucketing{Columns: p.columnNames()}
	if p.accept("sorted by") {
		b.Sorted = parenthesised(p.cursor, p.sortColumn)
	}
	p.expect("into")
	at := p.here()
	if b.Buckets = p.count(); b.Buckets < 1 || b.Buckets > maxBuckets {
		Fail(at, "a table has from 1 to %d buckets", maxBuckets)
	}
	p.expect("buckets")
	return b
}

// maxBuckets is what the six digits of a file's name can number.
const maxBuckets = 1_000_000

func (p ddlParser) sortColumn() tabledef.SortColumn {
	column := tabledef.SortColumn{Name: p.word("a column name"), Descending: p.acceptAny("asc", "desc") == "desc"}
	if at := p.here(); p.accept("nulls") && (p.expectAny("first", "last") == "first") == column.Descending {
		Fail(at, "in a sorted table NULL is the least value; leave NULLS out")
	}
	return column
}

func (p ddlParser) columnDef() ColumnDef {
	column := ColumnDef{Pos: p.here(), Column: schema.Column{Name: p.word("a column name"), Type: p.typeOrInstant()}}
	for column.Comment = p.stringAfter("comment"); p.seesColumnConstraint(); column.Comment = cmp.Or(p.stringAfter("comment"), column.Comment) {
		column.Constraints = append(column.Constraints, p.constraint(column.Name))
	}
	return column
}
