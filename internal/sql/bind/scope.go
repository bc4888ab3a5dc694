package bind

import (
	"slices"
	"strings"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/diag/wording"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/javaregex"
)

// column is what a name in a query can resolve to.
type column struct {
	table, name string
	expr        *plan.Expr
	mergedFrom  string // for a column that USING has made, the table on the left
	virtual     bool   // * leaves it out
	isKey       bool   // it is a partition key, which * leaves out of a function's arguments
	shadowed    bool   // it needs its table's name, since USING has merged it with another
}

// otherName returns the second name of a file's column, unless a query has renamed it.
func (c column) otherName() string {
	if c.expr == nil || c.expr.Op != plan.Column {
		return ""
	}
	if name := c.expr.Var.Spelling; name != nil && name.InSQL == c.name {
		return name.Alias
	}
	return ""
}

// scope is the names that an expression can use.
type scope struct {
	context
	columns []column
	byName  map[string][]int
	// aliases are the query's own outputs, which HAVING and ORDER BY prefer to its input.
	aliases *scope
	windows map[string]*hiveql.Window
	// groupKeys are the columns in GROUP BY. Of several columns with one name, that name then means the key.
	groupKeys []*plan.Var
	// lifted, if set, collects the aggregates that subqueries take over this scope's rows.
	lifted *[]plan.Output
	// window is set in the arguments of a window function.
	window *plan.Window
	macro  *UserFunction // set in the body of one
	// groupAliases are the select items that a window may name, as it may in Hive if the query has HAVING.
	groupAliases map[string]hiveql.Expr
	inWindow     bool // set in the keys and the arguments of a window function
}

func newScope(ctx context, columns []column) *scope {
	s := &scope{context: ctx, columns: columns, byName: make(map[string][]int, len(columns))}
	for i, c := range columns {
		s.byName[c.name] = append(s.byName[c.name], i)
	}
	for i, c := range columns {
		if other := c.otherName(); other != "" && !slices.ContainsFunc(s.byName[other], func(j int) bool { return columns[j].table == c.table }) {
			s.byName[other] = append(s.byName[other], i)
		}
	}
	return s
}

// withAliases returns a scope in which aliases, which may be nil, come first.
func (s *scope) withAliases(aliases *scope) *scope {
	wider := *s
	wider.aliases = aliases
	return &wider
}

// find looks for a column in this scope, and then in the enclosing queries. table may be empty. It returns nil if there is none.
func (s *scope) find(at hiveql.Pos, table, name string) *plan.Expr {
	if s.aliases != nil && table == "" {
		if e := s.aliases.find(at, table, name); e != nil {
			return e
		}
	}
	var found *column
	candidates := s.byName[name]
	if isKey := func(i int) bool { return slices.Contains(s.groupKeys, s.columns[i].expr.Var) }; table == "" && slices.ContainsFunc(candidates, isKey) {
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(i int) bool { return !isKey(i) })
	}
	for _, i := range candidates {
		c := &s.columns[i]
		if (table != "" && c.table != table) || (table == "" && c.shadowed) {
			continue
		}
		if found != nil && !found.expr.Equal(c.expr) {
			if found.table == c.table {
				hiveql.Fail(at, "two columns are named %s; give them different aliases", quote.Visible(name))
			}
			hiveql.Fail(at, "column %s is ambiguous; write %s.%[1]s or %[3]s.%[1]s", quote.Visible(name), quote.Visible(found.table), quote.Visible(c.table))
		}
		found = c
	}
	switch {
	case found != nil:
		return found.expr
	case s.outer != nil:
		return s.outer.find(at, table, name)
	}
	return nil
}

func (s *scope) hasTable(table string) bool {
	return slices.ContainsFunc(s.columns, func(c column) bool { return c.table == table }) || (s.outer != nil && s.outer.hasTable(table))
}

func (s *scope) failUnknown(at hiveql.Pos, table, name string) {
	var known []string
	for _, candidates := range []*scope{s.aliases, s, s.outer} {
		for i := 0; candidates != nil && i < len(candidates.columns); i++ {
			if c := candidates.columns[i]; (table == "" || c.table == table) && c.name == strings.ToLower(c.name) {
				known = append(known, c.name, c.table)
			}
		}
	}
	if table != "" {
		hiveql.Fail(at, "%s has no column %s%s", quote.Visible(table), quote.Visible(name), wording.Suggest(name, known))
	}
	hiveql.Fail(at, "unknown column %s%s", quote.Visible(name), wording.Suggest(name, known))
}

// expand returns the columns that a star stands for.
func (s *scope) expand(star *hiveql.Star) (columns []column) {
	for _, c := range s.columns {
		if !c.virtual && (c.table == star.Table || star.Table == "") && (!c.shadowed || star.Table != "") {
			columns = append(columns, c)
		}
	}
	if columns == nil && star.Table == "" {
		hiveql.Fail(star.Pos, "* needs a FROM")
	} else if columns == nil {
		hiveql.Fail(star.Pos, "there is no table %s in FROM", quote.Visible(star.Table))
	}
	return columns
}

// matching returns the columns whose whole names match a pattern of Java's.
func (s *scope) matching(at hiveql.Pos, table, pattern string) []column {
	re, err := javaregex.Compile(pattern, javaregex.CaseInsensitive)
	if err != nil {
		hiveql.Fail(at, "%w", err)
	}
	columns := slices.DeleteFunc(s.expand(&hiveql.Star{Pos: at, Table: table}), func(c column) bool {
		match, _ := re.Match([]byte(c.name)) // a name is too short to take long
		return match == nil
	})
	if len(columns) == 0 {
		hiveql.Fail(at, "no column matches %s", quote.Excerpt(pattern))
	}
	return columns
}

// has reports whether a column is this scope's own.
func (s *scope) has(v *plan.Var) bool {
	return slices.ContainsFunc(s.columns, func(c column) bool { return c.expr.Contains(func(e *plan.Expr) bool { return e.Var == v }) })
}

func (r result) columns(table string) []column {
	columns := make([]column, len(r.names))
	for i, name := range r.names {
		columns[i] = column{table: table, name: name, expr: plan.Ref(r.Outputs[i].Var)}
	}
	return columns
}
