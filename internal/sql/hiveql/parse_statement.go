package hiveql

import (
	"strings"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/diag/wording"
)

var verbs = []string{
	"SELECT", "INSERT", "CREATE", "DROP", "LOAD", "TRUNCATE", "USE", "SET", "SHOW", "DESCRIBE", "EXPLAIN", "WITH", "FROM",
	"ALTER", "DELETE", "UPDATE", "MSCK", "MERGE", "ANALYZE", "EXPORT", "IMPORT", "SUMMARIZE",
}

func (p parser) statement() Statement {
	switch at := p.here(); {
	case p.seesQuery(0) || p.sees("(") || p.sees("insert"):
		return p.queryOrInsert()
	case p.accept("create"):
		return p.create()
	case p.accept("drop"):
		return p.drop(at)
	case p.accept("use"):
		return &Use{p.here(), p.word("a database name")}
	case p.accept("load"):
		return p.load(at)
	case p.accept("truncate"):
		p.accept("table")
		truncate := &Truncate{p.tableName(), p.partitionSpec()}
		p.rejectUnsupported("columns", "force")
		return truncate
	case p.accept("show"):
		return p.show(at)
	case p.acceptAny("describe", "desc") != "":
		return p.describe()
	case p.accept("explain"):
		p.descend()
		return p.explain(at)
	case p.acceptAny("summarize", "summarise") != "":
		return p.summarize(at)
	case p.acceptAny("quit", "exit") != "":
		return &Quit{at}
	case p.accept("merge"):
		return p.merge()
	case p.accept("analyze"):
		return p.analyze()
	case p.sees("reload"):
		return p.ignored(at, "reload", nil)
	case p.accept("alter"):
		return p.alter()
	case p.accept("msck"):
		return p.repair()
	case p.accept("export"):
		p.expect("table")
		export := &Export{TableName: p.tableName(), Partition: p.partitionSpec()}
		p.expect("to")
		export.Path = p.path()
		p.rejectUnsupported("for replication", "for metadata")
		return export
	case p.accept("import"):
		return p.importTable(at)
	case p.sees("delete") || p.sees("update"):
		return p.modify(p.advance().is("update"))
	}
	p.rejectUnsupported("grant", "revoke", "lock", "unlock", "start transaction", "commit", "rollback",
		"abort", "kill query", "repl", "compile", "prepare", "execute")
	if p.sees("values") {
		Fail(p.here(), "skep does not support VALUES as a statement; use SELECT * FROM (VALUES ...) t")
	}
	if suggestion := wording.Suggest(p.token.text, verbs); suggestion != "" {
		Fail(p.here(), "syntax error: no statement starts with %s%s", quote.Excerpt(p.text[p.here():p.token.end]), suggestion)
	}
	p.expected("a statement")
	return nil
}

func (p parser) explain(at Pos) *Explain {
	if !p.sees("analyze table") {
		for _, mode := range []string{"analyze", "locks", "ddl", "rewrite", "authorization", "dependency"} {
			if p.sees(mode) {
				Fail(p.here(), "skep does not support EXPLAIN %s", strings.ToUpper(mode))
			}
		}
	}
	for p.acceptAny("extended", "formatted", "logical", "cbo", "cost", "joincost", "ast", "vectorization", "only", "summary", "operator", "expression", "detail") != "" {
		continue
	}
	statement := p.statement()
	if create, ok := statement.(*CreateTable); ok && create.As != nil {
		statement = create.As
	}
	return &Explain{at, statement}
}

func (p parser) summarize(at Pos) *Summarize {
	if p.seesQuery(0) || p.sees("(") {
		return &Summarize{at, p.query()}
	}

	p.accept("table")
	all := &Select{Pos: at, Items: []SelectItem{{Expr: &Star{Pos: at}}}, From: &TableRef{TableName: p.tableName()}}
	return &Summarize{at, &Query{Pos: at, Select: all}}
}

func (p parser) analyze() *Analyze {
	p.expect("table")
	analyze := &Analyze{TableName: p.tableName(), Partition: p.partitionSpec()}
	p.rejectUnsupported("cache metadata")
	p.expect("compute statistics")
	analyze.NoScan = p.acceptAny("noscan", "partialscan") != ""
	if analyze.ForColumns = p.accept("for columns"); analyze.ForColumns && p.token.kind != tokenEnd {
		commaList(p.cursor, p.columnName)
	}
	return analyze
}

func (p parser) queryOrInsert() Statement {
	at := p.here()
	with := p.with()
	if p.sees("merge") {
		Fail(at, "skep does not support WITH before MERGE; put the query in USING (...)")
	}
	from := p.leadingFrom()
	if !p.sees("insert") {
		return withTables(with, p.queryBody(from))
	}
	insert := &Insert{Pos: at}
	for first := true; first || (from != nil && p.sees("insert")); first = false {
		target := p.insertTarget()
		switch {
		case from == nil && target.Directory == nil && p.accept("values"):
			target.Values = commaList(p.cursor, func() []Expr { return parenthesised(p.cursor, p.expr) })
		case from == nil && with == nil:
			target.Query = p.query()
		default:
			target.Query = withTables(with, p.queryBody(from))
		}
		insert.Targets = append(insert.Targets, target)
	}
	return insert
}

func (p parser) insertTarget() *InsertTarget {
	target := &InsertTarget{Pos: p.advance().Pos, Overwrite: p.expectAny("into", "overwrite") == "overwrite"}
	target.Local = p.sees("local directory")
	if target.Overwrite && p.acceptAny("local directory", "directory") != "" {
		target.Directory = new(p.path())
		target.Storage.Pos = p.here()
		for p.storageClause(&target.Storage) {
			continue
		}
		return target
	}
	p.accept("table")
	target.Table = p.tableName()
	target.Partition = p.partitionSpec()
	target.IfNotExists = target.Overwrite && p.accept("if not exists")
	if p.sees("(") && !p.seesQuery(1) {
		target.Columns = parenthesised(p.cursor, p.columnName)
	}
	return target
}

func (p parser) load(at Pos) *Load {
	p.expect("data")
	load := &Load{Pos: at, Local: p.accept("local")}
	p.expect("inpath")
	load.Pos, load.Path = p.here(), p.path()
	load.Overwrite = p.accept("overwrite")
	p.expect("into table")
	load.Table = p.tableName()
	load.Partition = p.partitionSpec()
	p.rejectUnsupported("inputformat")
	return load
}

func (p parser) importTable(at Pos) *Import {
	imported := &Import{TableName: TableName{Pos: at}, External: p.accept("external")}
	if imported.External || p.sees("table") {
		p.expect("table")
		imported.TableName = p.tableName()
		imported.Partition = p.partitionSpec()
	}
	p.expect("from")
	imported.Path = p.path()
	imported.Location = p.location()
	return imported
}

func (p parser) drop(at Pos) Statement {
	if p.sees("index") || p.sees("materialized view if exists") || p.sees("scheduled query if exists") {
		return p.ignored(at, "drop "+p.expectAny("index", "materialized view", "scheduled query"), nil)
	}
	p.rejectUnsupported("role", "materialized view", "scheduled query", "connector", "resource plan")
	what := p.expectAny("table", "view", "database", "schema", "function", "temporary function", "temporary macro", "storage format")
	ifExists := p.accept("if exists")
	switch what {
	case "function", "temporary function", "temporary macro":
		return &DropFunction{TableName: p.functionName(), Temporary: what != "function", IsMacro: what == "temporary macro"}
	case "storage format":
		return &DropFormat{Pos: p.here(), Name: p.word("a format name"), IfExists: ifExists}
	case "database", "schema":
		return &DropDatabase{Pos: at, Name: p.word("a database name"), IfExists: ifExists, Cascade: p.acceptAny("cascade", "restrict") == "cascade"}
	}
	drop := &Drop{TableName: p.tableName(), View: what == "view", IfExists: ifExists}
	drop.Purge = p.accept("purge")
	return drop
}

func (p parser) show(at Pos) Statement {
	if what := p.acceptAny("index", "indexes", "formatted index", "formatted indexes", "locks", "compactions", "transactions", "materialized views"); what != "" {
		return p.ignored(at, "show "+what, nil)
	}
	p.rejectUnsupported("grant", "role", "roles", "current roles", "principals", "conf", "connectors", "resource", "sorted columns", "extended tables")
	show := &Show{TableName: TableName{Pos: at}}
	show.What = p.expectAny("tables", "views", "databases", "schemas", "functions", "storage formats", "partitions", "loads",
		"create table", "create database", "table extended", "columns", "tblproperties")
	switch show.What {
	case "create database":
		show.Database = p.word("a database name")
		return show
	case "partitions", "loads", "create table":
		show.TableName = p.tableName()
		show.Partition = p.partitionSpec()
		if p.sees("where") || p.sees("order by") || p.sees("limit") {
			Fail(p.here(), "skep does not support WHERE, ORDER BY and LIMIT in SHOW; use PARTITION (key=value), or SELECT DISTINCT key")
		}
		show.ForHive = show.What == "create table" && p.accept("for hive")
		return show
	case "columns":
		p.expectAny("from", "in")
		show.TableName = p.tableName()
	case "tblproperties":
		show.TableName = p.tableName()
		if p.sees("(") {
			show.Pattern = &parenthesised(p.cursor, p.string)[0]
		}
		return show
	case "schemas":
		show.What = "databases"
	}
	if p.acceptAny("in", "from") != "" {
		show.Database = p.word("a database name")
	}
	if p.accept("like"); p.token.kind == tokenString {
		show.Pattern = new(p.string())
	} else if p.previous.is("like") || p.seesName() {
		show.Pattern = new(p.word("a pattern"))
		if p.accept(".") {
			*show.Pattern += "." + p.word("a name")
		}
	}
	if show.What == "table extended" {
		show.Partition = p.partitionSpec()
	}
	return show
}

func (p parser) describe() *Describe {
	describe := &Describe{What: "table"}
	// Each of these keywords can also be a name: it is one if the statement ends after it, or a dot follows.
	keyword := func(words ...string) string {
		if next := p.peek(1); next.kind == tokenEnd || next.is(".") {
			return ""
		}
		return p.acceptAny(words...)
	}
	switch keyword("database", "schema", "function") {
	case "database", "schema":
		describe.What = "database"
	case "function":
		describe.What = "function"
	}
	describe.Detailed = keyword("formatted", "extended") != ""
	if describe.What == "function" && p.token.kind != tokenEnd {
		describe.Pos, describe.Name = p.here(), strings.Trim(p.advance().text, `'"`)
		if p.accept(".") {
			describe.Name += "." + p.word("a function")
		}
		return describe
	}
	describe.TableName = p.tableName()
	if describe.What == "table" && p.sees("partition (") {
		describe.Partition = p.partitionSpec()
	}
	if p.seesName() && describe.What == "table" {
		describe.Column = p.word("a column name")
	}
	if p.sees(".") {
		Fail(p.here(), "skep does not support DESCRIBE of a part of a column; DESCRIBE the table, and then the column's name")
	}
	return describe
}
