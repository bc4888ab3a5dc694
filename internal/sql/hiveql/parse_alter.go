package hiveql

import (
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
)

// tuning is what ALTER TABLE can do that changes no answer.
var tuning = []string{
	"touch", "archive", "unarchive", "concatenate", "compact", "not sorted", "skewed by", "not skewed", "not stored as directories",
	"set skewed location", "update statistics", "set owner", "into",
}

func (p ddlParser) alterDatabase() Statement {
	alter := &AlterDatabase{Pos: p.here(), Name: p.word("a database name")}
	p.expect("set")
	switch what := p.expectAny("dbproperties", "location", "managedlocation", "owner"); what {
	case "dbproperties":
		alter.Properties = p.properties()
	case "location":
		if alter.Location = p.path(); alter.Location == "" {
			Fail(p.previous.Pos, "the location is empty")
		}
	default:
		return p.ignored(alter.Pos, "set "+what, nil)
	}
	return alter
}

func (p ddlParser) alter() Statement {
	p.rejectUnsupported("materialized view", "scheduled query", "connector", "resource plan")
	if at := p.here(); p.sees("index") {
		return p.ignored(at, "alter index", nil)
	} else if p.acceptAny("database", "schema") != "" {
		return p.alterDatabase()
	}
	isView := p.expectAny("table", "view") == "view"
	name := p.tableName()
	if isView && (p.sees("as") || p.seesQuery(0)) {
		p.accept("as")
		return p.viewQuery(&CreateView{TableName: name, Replace: true, MustExist: true})
	}
	alter := &Alter{TableName: name, View: isView}
	if !p.sees("partition column") {
		alter.Partition = p.partitionSpec()
	}
	if !isView && alter.Partition == nil && p.sees("exchange partition") {
		p.advance()
		exchange := &Exchange{TableName: name, Partition: p.partitionSpec()}
		p.expect("with table")
		exchange.From = p.tableName()
		return exchange
	}
	p.rejectUnsupported("enable no_drop", "disable no_drop", "enable offline", "disable offline", "execute", "convert", "update columns", "set partition spec")
	if kind, end := p.peek(1), p.peek(2); p.sees("compact") && kind.kind == tokenString && (end.is(";") || end.kind == tokenEnd) {
		request := &Ignored{Pos: p.here(), What: "COMPACT", Table: &name, Partition: alter.Partition}
		p.advance()
		request.Compaction = strings.ToLower(p.string())
		return request
	}
	if at, what := p.here(), p.acceptAny(tuning...); what != "" {
		return p.ignored(at, what, &name)
	}
	switch at := p.here(); {
	case alter.Partition != nil && p.accept("rename to"):
		alter.NewPartition = p.partitionSpec()
		if alter.NewPartition == nil {
			p.expected("PARTITION")
		}
	case p.accept("set location"):
		alter.Location = p.path()
		if alter.Location == "" {
			Fail(p.previous.Pos, "the location is empty")
		}
	case alter.Partition != nil && (p.sees("clustered") || p.sees("not clustered")):
		return p.ignored(at, "clustered by", &name)
	case alter.Partition != nil && !slices.ContainsFunc([]string{"set fileformat", "set serde", "set serdeproperties", "change", "add columns", "replace"}, p.sees):
		Fail(at, "of one partition, skep can only SET LOCATION, FILEFORMAT, SERDE or SERDEPROPERTIES, change the columns, or RENAME TO")
	case p.accept("clustered"):
		alter.Bucketing = p.bucketing()
	case p.accept("not clustered"):
		alter.Bucketing = &tabledef.Bucketing{}
	case p.accept("drop constraint"):
		alter.DropConstraint = p.word("the name of a constraint")
	case p.sees("add constraint"):
		p.advance()
		alter.AddConstraint = new(p.constraint(""))
	case p.accept("partition column"):
		alter.PartitionKey = &parenthesised(p.cursor, p.columnDef)[0]
	case p.accept("rename"):
		p.expect("to")
		alter.NewName = new(p.tableName())
	case p.accept("recover partitions"):
		return &Repair{TableName: name, Add: true}
	case p.accept("drop"):
		return p.dropPartitions(name)
	case p.sees("add partition") || p.sees("add if"):
		return p.addPartitions(name)
	case p.accept("unset"):
		p.expectAny("tblproperties", "serdeproperties")
		alter.UnsetsSerde = p.previous.is("serdeproperties")
		p.accept("if exists")
		alter.Unset = parenthesised(p.cursor, p.string)
	case p.accept("set"):
		p.alterStorage(alter)
	default:
		p.alterColumns(alter)
	}
	return alter
}

func (p ddlParser) alterStorage(alter *Alter) {
	switch p.expectAny("tblproperties", "serdeproperties", "serde", "fileformat", "location") {
	case "tblproperties":
		alter.Properties = p.properties()
	case "serdeproperties":
		alter.Storage.SerdeProperties = p.properties()
	case "serde":
		alter.Storage.Serde = p.string()
		if p.accept("with serdeproperties") {
			alter.Storage.SerdeProperties = p.properties()
		}
	default:
		p.fileFormat(&alter.Storage)
		alter.Storage.Serde = p.stringAfter("serde")
	}
}

func (p ddlParser) alterColumns(alter *Alter) {
	switch p.acceptAny("add columns", "add column", "replace columns", "change column", "change") {
	case "":
		p.expected("RENAME, ADD, DROP, CHANGE, REPLACE COLUMNS, SET or UNSET")
	case "replace columns":
		alter.ReplaceColumns = parenthesised(p.cursor, p.columnDef)
	case "add columns", "add column":
		if p.sees("(") {
			alter.AddColumns = parenthesised(p.cursor, p.columnDef)
		} else {
			alter.AddColumns = commaList(p.cursor, p.columnDef)
		}
	default:
		alter.Change = &ColumnChange{Old: p.columnName(), New: p.columnDef(), First: p.accept("first")}
		if !alter.Change.First && p.accept("after") {
			alter.Change.After = p.columnName()
		}
	}
	alter.Cascade = p.acceptAny("cascade", "restrict") == "cascade"
}

func (p ddlParser) addPartitions(name TableName) *AddPartitions {
	p.expect("add")
	add := &AddPartitions{TableName: name, IfNotExists: p.accept("if not exists")}
	for first := true; first || p.accept(",") || p.sees("partition"); first = false {
		if !p.sees("partition") {
			p.expected("PARTITION")
		}
		add.Partitions = append(add.Partitions, NewPartition{p.here(), p.partitionSpec(), p.location()})
	}
	return add
}

func (p ddlParser) dropPartitions(name TableName) *DropPartitions {
	if p.sees("column") || p.sees("columns") {
		Fail(p.here(), "Hive has no DROP COLUMN; list the columns that stay with REPLACE COLUMNS")
	}
	drop := &DropPartitions{TableName: name, IfExists: p.accept("if exists")}
	drop.Partitions = commaList(p.cursor, func() []PartitionValue {
		p.expect("partition")
		return parenthesised(p.cursor, func() PartitionValue {
			return PartitionValue{Pos: p.here(), Key: p.word("a partition column"), Operator: p.expectAny("=", "<", "<=", ">", ">=", "<>", "!="), Value: p.literal()}
		})
	})
	p.accept("ignore protection")
	drop.Purge = p.accept("purge")
	return drop
}

func (p ddlParser) repair() *Repair {
	repairs := p.accept("repair")
	p.expect("table")
	repair := &Repair{TableName: p.tableName()}
	mode := p.acceptAny("add partitions", "drop partitions", "sync partitions")
	repair.Add = repairs && mode != "drop partitions"
	repair.Drop = repairs && mode != "" && mode != "add partitions"
	return repair
}

// ignored skips the rest of a statement that only tunes a cluster.
func (p ddlParser) ignored(at Pos, what string, table *TableName) *Ignored {
	for p.token.kind != tokenEnd {
		p.advance()
	}
	return &Ignored{Pos: at, What: strings.ToUpper(what), Table: table}
}

func (p ddlParser) partitionSpec() []PartitionValue {
	if !p.accept("partition") {
		return nil
	}
	return parenthesised(p.cursor, func() PartitionValue {
		value := PartitionValue{Pos: p.here(), Key: p.word("a partition column")}
		if p.accept("=") {
			value.Operator, value.Value = "=", p.literal()
		}
		return value
	})
}

func (p ddlParser) literal() *Literal {
	defer p.restoreDepth(p.depth)
	at := p.here()
	literal, ok := p.unary().(*Literal)
	if !ok {
		Fail(at, "syntax error: expected a constant, such as '2024-01-31' or 7")
	}
	return literal
}
