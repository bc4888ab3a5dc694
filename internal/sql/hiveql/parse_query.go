package hiveql

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/skep/skep/internal/diag/quote"
)

func (p queryParser) parenthesisedQuery() *Query {
	p.expect("(")
	q := p.query()
	p.expect(")")
	return q
}

func (p queryParser) query() *Query {
	defer p.restoreDepth(p.depth)
	p.descend()
	with := p.with()
	return withTables(with, p.queryBody(p.leadingFrom()))
}

func withTables(with []CommonTable, q *Query) *Query {
	if with != nil {
		q.With = with
	}
	return q
}

func (p queryParser) with() []CommonTable {
	if !p.accept("with") {
		return nil
	}
	p.rejectUnsupported("recursive")
	return commaList(p.cursor, func() CommonTable {
		table := CommonTable{Pos: p.here(), Name: p.name("a name for the common table")}
		if p.sees("(") {
			table.Columns = p.columnNames()
		}
		p.expect("as")
		table.Query = p.parenthesisedQuery()
		return table
	})
}

func (p queryParser) leadingFrom() From {
	if !p.accept("from") {
		return nil
	}
	return p.from()
}

// queryBody reads operands and set operators, which all have the same precedence in Hive, and then ORDER BY and LIMIT.
func (p queryParser) queryBody(from From) *Query {
	q := p.operand(from)
	for chained := false; ; chained = true {
		at := p.here()
		operator := p.acceptAny("union", "intersect", "except", "minus")
		if operator == "" {
			break
		}
		if operator == "minus" {
			operator = "except"
		}
		if p.acceptAny("all", "distinct") == "all" {
			operator += " all"
		}
		if !chained || q.Operator != operator {
			p.descend()
			q = &Query{Pos: at, Operator: operator, Operands: []*Query{q}}
		}
		q.Operands = append(q.Operands, p.operand(p.leadingFrom()))
	}
	p.ordering(q)
	if p.accept("limit") {
		q.Limit = new(p.count())
		if p.accept(",") {
			q.Offset = *q.Limit
			*q.Limit = p.count()
		} else if p.accept("offset") {
			q.Offset = p.count()
		}
	}
	if p.sees("union") {
		Fail(p.here(), "syntax error: ORDER BY and LIMIT before UNION need parentheses around their query")
	}
	return q
}

func (p queryParser) operand(from From) *Query {
	if at := p.here(); p.sees("(") && from == nil {
		return &Query{Pos: at, Operands: []*Query{p.parenthesisedQuery()}}
	}
	return &Query{Pos: p.here(), Select: p.selectClause(from)}
}

func (p queryParser) ordering(q *Query) {
	if p.acceptAny("order by", "cluster by") != "" {
		q.OrderBy = commaList(p.cursor, p.sortKey)
		return
	}
	if p.accept("distribute by") {
		q.DistributeBy = commaList(p.cursor, p.expr)
	}
	if p.accept("sort by") {
		q.OrderBy = commaList(p.cursor, p.sortKey)
	}
}

func (p queryParser) selectClause(from From) *Select {
	s := &Select{Pos: p.here(), From: from}
	transform := p.transform(s)
	if transform == nil {
		p.expect("select")
		s.Distinct = p.acceptAny("distinct", "all") == "distinct"
		s.Items = commaList(p.cursor, p.selectItem)
	}
	if from == nil {
		s.From = p.leadingFrom()
	} else {
		s.From = p.lateralViews(from)
	}
	if p.accept("where") {
		s.Where = p.expr()
	}
	if p.accept("group") {
		p.expect("by")
		p.groupBy(s)
	}
	if p.accept("having") {
		s.Having = p.expr()
	}
	if p.accept("window") {
		s.Windows = map[string]*Window{}
		commaList(p.cursor, func() *Window {
			name := p.name("a name for the window")
			p.expect("as")
			s.Windows[name] = p.window()
			return s.Windows[name]
		})
	}
	if p.accept("qualify") {
		s.Qualify = p.expr()
	}
	if transform != nil {
		return selectAll(transform)
	}
	return s
}

func selectAll(from From) *Select {
	return &Select{Pos: from.Position(), Items: []SelectItem{{Expr: &Star{Pos: from.Position()}}}, From: from}
}

// seesQualify tells the clause from an alias of that name, which no expression would follow.
func (p queryParser) seesQualify() bool {
	next := p.peek(1)
	startsExpr := next.is("(") || next.is("not") || next.is("case") || (next.kind != tokenEnd && next.kind != tokenSymbol && !reserved[next.text])
	return p.sees("qualify") && startsExpr
}

// seesMapOrReduce tells those clauses from an alias with such a name, after which a keyword or a symbol would come.
func (p queryParser) seesMapOrReduce() bool {
	next := p.peek(1)
	isName := next.kind == tokenQuoted || (next.kind == tokenWord && !reserved[next.text] && !next.is("map") && !next.is("reduce"))
	return (p.sees("map") || p.sees("reduce")) && (isName || next.kind == tokenString || next.is("(") || next.is("*"))
}

func (p queryParser) selectItem() SelectItem {
	item := SelectItem{Expr: p.expr()}
	if p.sees("as (") {
		p.advance()
		item.Aliases = parenthesised(p.cursor, func() string { return p.word("an alias") })
	} else if alias := p.alias(); alias != "" {
		item.Aliases = []string{alias}
	}
	return item
}

func (p queryParser) alias() string {
	if p.accept("as") {
		if p.sees("from") {
			p.expected("an alias")
		}
		return p.word("an alias")
	}
	if p.seesName() && !p.seesQualify() && !p.seesMapOrReduce() {
		return p.word("an alias")
	}
	return ""
}

func (p queryParser) groupBy(s *Select) {
	if p.accept("( )") {
		s.Grouping = "all"
		return
	}
	if p.peek(1).is("(") {
		s.Grouping = p.acceptAny("rollup", "cube")
		if s.Grouping != "" {
			s.GroupBy = parenthesised(p.cursor, p.expr)
			return
		}
	}
	if !p.sees("grouping sets") {
		start, inParentheses := p.here(), p.sees("(")
		s.GroupBy = commaList(p.cursor, p.expr)
		if tuple, ok := s.GroupBy[0].(*Call); ok && len(s.GroupBy) == 1 && inParentheses && tuple.Pos == start {
			s.GroupBy = tuple.Args
		}
	}
	switch {
	case p.accept("with"):
		s.Grouping = p.expectAny("rollup", "cube")
	case p.accept("grouping sets"):
		s.Grouping = "sets"
		s.GroupingSets = parenthesised(p.cursor, func() []Expr {
			switch {
			case p.accept("( )"):
				return nil
			case p.sees("("):
				return parenthesised(p.cursor, p.expr)
			}
			return []Expr{p.expr()}
		})
	}
}

func (p queryParser) from() From {
	defer p.restoreDepth(p.depth)
	left := p.lateralViews(p.tableSource())
	for {
		at, kind := p.here(), p.joinKind()
		if kind == "" {
			return left
		}
		p.descend()
		join := &Join{Pos: at, Kind: kind, Left: left, Right: p.lateralViews(p.tableSource())}
		if p.accept("on") {
			join.On = p.expr()
		} else if p.accept("using") {
			join.Using = parenthesised(p.cursor, p.columnName)
		}
		left = p.lateralViews(join)
	}
}

func (p queryParser) joinKind() string {
	if p.acceptAny(",", "join", "inner join", "cross join") != "" {
		return "inner"
	}
	kind := p.acceptAny("left semi", "left anti", "left", "right", "full")
	if kind != "" {
		p.accept("outer")
		p.expect("join")
	}
	return strings.TrimPrefix(kind, "left ")
}

func (p queryParser) tableSource() From {
	at := p.here()
	p.rejectUnsupported("uniquejoin preserve", "lateral table")
	switch {
	case p.seesQuery(1):
		return p.derivedTable(at, p.parenthesisedQuery())
	case p.acceptAny("( values", "table ( values") != "":
		return p.derivedTable(at, p.values(at))
	case p.accept("("):
		p.descend()
		inner := p.from()
		p.expect(")")
		return inner
	}
	table := &TableRef{TableName: p.tableName()}
	if p.sees("(") && p.peek(1).is("on") {
		Fail(at, "skep does not support partitioned table functions, such as %s", quote.Visible(table.Name))
	} else if p.sees("(") && p.peek(1).kind == tokenString {
		Fail(p.here(), "skep does not support properties after a table's name; use ALTER TABLE")
	}
	if table.Name == "uniquejoin" && p.seesName() && p.peek(1).kind == tokenWord && p.peek(2).is("(") {
		Fail(at, "skep does not support UNIQUEJOIN")
	}
	if p.accept("for system_time as of") {
		table.Time = p.expr()
	} else if p.accept("for system_version as of") {
		table.Version = p.expr()
	}
	table.Sample = p.sample()
	if table.Alias = p.alias(); table.Sample == nil {
		table.Sample = p.sample()
	}
	return table
}

func (p queryParser) derivedTable(at Pos, q *Query) *DerivedTable {
	table := &DerivedTable{Pos: at, Query: q, Alias: p.alias()}
	if table.Alias != "" && p.sees("(") && !p.seesQuery(1) {
		table.Columns = p.columnNames()
	}
	return table
}

// values reads the rows of VALUES in FROM and the closing parenthesis, as a query that inlines an array of structs.
func (p queryParser) values(at Pos) *Query {
	rows := commaList(p.cursor, func() Expr { return call(p.here(), "struct", parenthesised(p.cursor, p.expr)...) })
	p.expect(")")
	return &Query{Pos: at, Select: &Select{Pos: at, Items: []SelectItem{{Expr: call(at, "inline", call(at, "array", rows...))}}}}
}

var byteLength = regexp.MustCompile(`^(\d{1,9})([bkmg])$`)

// sample reads TABLESAMPLE, if it is next.
func (p queryParser) sample() *Sample {
	s := &Sample{Pos: p.here()}
	if !p.accept("tablesample") {
		return nil
	}
	p.expect("(")
	switch size := byteLength.FindStringSubmatch(p.token.text); {
	case p.accept("bucket"):
		s.Bucket = p.count()
		p.expect("out of")
		if s.Buckets = p.count(); s.Bucket < 1 || s.Bucket > s.Buckets || s.Buckets > math.MaxInt32 {
			Fail(s.Pos, "the bucket must be from 1 to the number of buckets")
		}
		if p.accept("on") {
			s.On = commaList(p.cursor, p.expr)
		}
	case size != nil:
		p.advance()
		s.Bytes, _ = strconv.ParseInt(size[1], 10, 64) // it has few digits
		s.Bytes <<= 10 * strings.Index("bkmg", size[2])
	case p.peek(1).is("percent") && p.token.kind == tokenNumber:
		if s.Percent, _ = strconv.ParseFloat(p.advance().text, 64); s.Percent > 100 {
			Fail(s.Pos, "a sample cannot be over 100 percent")
		}
		p.advance()
	default:
		s.Rows = p.count()
		p.expectAny("rows", "percent")
	}
	p.expect(")")
	return s
}

func (p queryParser) lateralViews(input From) From {
	for at := p.here(); p.accept("lateral"); at = p.here() {
		p.descend()
		p.expect("view")
		view := &LateralView{Pos: at, Input: input, Outer: p.accept("outer"), Call: p.call()}
		if !p.sees("as") {
			view.Alias = p.name("an alias for the lateral view")
		}
		if p.accept("as") {
			view.Columns = commaList(p.cursor, func() string { return p.name("a column name") })
		}
		input = view
	}
	return input
}
