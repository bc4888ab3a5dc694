package function

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/skep/skep/internal/diag/wording"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/javaregex"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
)

var patterns = []Function{
	{"likeany(text STRING, pattern STRING...) BOOLEAN", "text LIKE ANY (pattern, ...).", likeEach(plan.Or)},
	{"likeall(text STRING, pattern STRING...) BOOLEAN", "text LIKE ALL (pattern, ...).", likeEach(plan.And)},
	{"like(text STRING, pattern STRING) BOOLEAN", `text LIKE pattern. % is any text and _ any character; \% and \_ are themselves.`, like},
	{"rlike|regexp(text STRING, regex STRING) BOOLEAN", "text RLIKE regex: whether a Java regular expression matches anywhere in the text.", rlike},
	{"regexp_extract(text STRING, regex STRING, group INT = 1) STRING", "A group of the first match. Empty if nothing matches.",
		rowsWith(1, compileRegex, regexpExtract)},
	{"regexp_replace(text STRING, regex STRING, replacement STRING) STRING", "The text with each match replaced. $1 stands for a group.",
		rowsWith(1, compileRegex, regexpReplace)},
	{"split(text STRING, regex STRING) ARRAY<STRING>", "The parts of the text between matches.", split},
	{"str_to_map(text STRING, between STRING = ',', after_key STRING = ':') MAP<STRING,STRING>",
		"A map of the text, split by two regular expressions.", strToMap},
}

func compileRegex(pattern string) (*javaregex.Regexp, error) { return javaregex.Compile(pattern, 0) }

// like translates LIKE. In Hive a backslash escapes only % and _, so any other backslash is doubled for DuckDB.
func like(c *call) *plan.Expr {
	escaper := strings.NewReplacer(`\%`, `\%`, `\_`, `\_`, `\`, `\\`)
	pattern := scalarUDF("like_pattern", str, c.args[1:], false, func(r *row) { r.setText(escaper.Replace(r.text(0))) })
	if given := c.args[1]; given.Op == plan.Constant && !strings.Contains(given.Value.Text(0), `\`) {
		return sql("$0 LIKE $1")(c)
	}
	return plan.SQL(boolean, `$0 LIKE $1 ESCAPE '\'`, c.args[0], pattern)
}

func rlike(c *call) *plan.Expr {
	if pattern := c.args[1]; pattern.Op == plan.Constant && !pattern.Value.Nulls[0] && len(pattern.Value.Bytes(0)) > 0 {
		const maxForDuckDB = 2000 // DuckDB's RE2 rejects a pattern that compiles to a large program
		if re, err := compileRegex(pattern.Value.Text(0)); err == nil {
			if native, ok := re.RE2(); ok && len(native) < maxForDuckDB && !strings.Contains(pattern.Value.Text(0), "{") {
				return plan.SQL(boolean, "regexp_matches($0, $1)", c.args[0], plan.Text(native))
			}
		}
	}
	return rowsWith(1, compileRegex, func(r *row, re *javaregex.Regexp) {
		r.setInt(scalar.Bit(len(r.find(re, r.bytes(0), false)) > 0 && len(r.bytes(1)) > 0)) // in Hive the empty pattern matches nothing
	})(c)
}

// find returns the first match or all of them, end to end. They are valid until the next call.
func (r *row) find(re *javaregex.Regexp, text []byte, all bool) []int {
	var err error
	r.matches, err = re.AppendMatches(r.matches[:0], text, all)
	r.err = cmp.Or(r.err, err)
	return r.matches
}

func (r *row) eachMatch(re *javaregex.Regexp, text []byte) iter.Seq[[]int] {
	return slices.Chunk(r.find(re, text, true), 2*re.Groups()+2)
}

func noGroup(re *javaregex.Regexp, group int) error {
	return fmt.Errorf("there is no group %d; the regular expression has %s", group, wording.Count(re.Groups(), "group"))
}

func regexpExtract(r *row, re *javaregex.Regexp) {
	match := r.find(re, r.bytes(0), false)
	switch group := int(r.int(2)); {
	case r.err != nil:
	case len(match) == 0:
		r.setText("")
	case group < 0 || group > re.Groups():
		r.fails(noGroup(re, group))
	case match[2*group] >= 0:
		r.setBytes(r.bytes(0)[match[2*group]:match[2*group+1]])
	}
}

func regexpReplace(r *row, re *javaregex.Regexp) {
	text := r.bytes(0)
	out := r.out.Data
	copied := 0
	template, width := r.bytes(2), 2*re.Groups()+2
	isPlain := bytes.IndexByte(template, '$') < 0 && bytes.IndexByte(template, '\\') < 0
	for matches := r.find(re, text, true); len(matches) > 0; matches = matches[width:] {
		if r.tooLong(int64(len(out) - len(r.out.Data))) {
			return
		}
		if out, copied = vec.AppendShort(out, text[copied:matches[0]]), matches[1]; isPlain {
			out = vec.AppendShort(out, template)
		} else {
			out, r.err = appendReplacement(out, r.view(2), re, text, matches[:width])
		}
	}
	r.setAppended(append(out, text[copied:]...))
}

func appendReplacement(dst []byte, template string, re *javaregex.Regexp, text []byte, match []int) ([]byte, error) {
	for {
		i := strings.IndexAny(template, `\$`)
		if i < 0 {
			return append(dst, template...), nil
		}
		special, rest := template[i], template[i+1:]
		dst = append(dst, template[:i]...)
		if special == '\\' && rest != "" {
			dst = append(dst, rest[0])
			template = rest[1:]
			continue
		}
		var group int
		var ok bool
		group, template, ok = cutGroup(rest, re)
		if !ok {
			return dst, errors.New(`the replacement has a $ or a \ that leads nowhere; for the character itself, put \\ before it`)
		} else if group > re.Groups() {
			return dst, noGroup(re, group)
		}
		dst = append(dst, text[max(match[2*group], 0):max(match[2*group+1], 0)]...)
	}
}

// cutGroup parses the group reference after a $: either {name}, or the longest run of digits that is a group's number.
func cutGroup(text string, re *javaregex.Regexp) (group int, rest string, ok bool) {
	if inside, named := strings.CutPrefix(text, "{"); named {
		name, rest, closed := strings.Cut(inside, "}")
		group, ok = re.GroupNamed(name)
		return group, rest, ok && closed
	}
	for ; text != "" && text[0]-'0' <= 9 && (!ok || group*10+int(text[0]-'0') <= re.Groups()); text = text[1:] {
		group, ok = group*10+int(text[0]-'0'), true
	}
	return group, text, ok
}

func likeEach(test plan.Test) translation {
	return func(c *call) *plan.Expr {
		var tests []*plan.Expr
		for _, pattern := range c.args[1:] {
			if pattern.Op == plan.Constant && pattern.Value.Nulls[0] {
				return plan.Null(boolean)
			}
			tests = append(tests, like(&call{Site: c.Site, name: "like", args: []*plan.Expr{c.args[0], pattern}, result: boolean}))
		}
		return plan.NewCondition(test, tests...)
	}
}
