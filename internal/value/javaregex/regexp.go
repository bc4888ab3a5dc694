// Package javaregex runs regular expressions with Java's syntax and meaning.
//
// A pattern is translated twice. Go's linear-time engine runs it wherever that gives Java's answer; a backtracking
// engine, under a time limit, runs the rest: lookaround, backreferences, possessive and atomic groups, and the few
// anchors whose meaning depends on the text. A fast path, in steps.go, comes before both for a simple pattern.
package javaregex

import (
	"bytes"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"

	"github.com/skep/skep/internal/diag/quote"
)

// Flags are those of java.util.regex.Pattern.
type Flags uint8

// The flags, in the order of their letters in "(?idmsuxU)".
const (
	CaseInsensitive Flags = 1 << iota
	UnixLines
	Multiline
	DotAll
	UnicodeCase
	Comments
	UnicodeClasses
)

// timeLimit is how long the backtracking engine may take over one match.
var timeLimit = 5 * time.Second

// Regexp is a compiled pattern. It is safe for concurrent use. Text must be valid UTF-8, and a match is a pair of
// byte offsets for each group, group 0 first, with -1 for a group that took no part.
type Regexp struct {
	source string
	*translation
	whole, anywhere engines
	steps           func() *step     // the fast path for Match; returns nil if the pattern is too complex for it
	searcher        func() *searcher // the same for AppendMatches
}

type engines struct {
	linear       func() *regexp.Regexp // returns nil if Go's engine cannot run the pattern
	backtracking func() (*regexp2.Regexp, error)
}

// Compile translates a pattern.
func Compile(pattern string, flags Flags) (*Regexp, error) {
	t, err := translate(pattern, flags)
	if err != nil {
		return nil, fmt.Errorf("bad regular expression %s: %w", quote.Excerpt(pattern), err)
	}
	re := &Regexp{source: pattern, translation: t, whole: t.engines(`\A(?:%s)\z`), anywhere: t.engines("%s")}
	re.steps = sync.OnceValue(func() *step {
		if re.whole.linear() == nil {
			return nil
		}
		return stepsFor(t.tree(), endStep)
	})
	re.searcher = sync.OnceValue(func() *searcher {
		if re.anywhere.linear() == nil {
			return nil
		}
		return newSearcher(t.tree())
	})
	if re.anywhere.linear() == nil {
		if _, err = re.anywhere.backtracking(); err != nil {
			return nil, fmt.Errorf("skep cannot run the regular expression %s", quote.Excerpt(pattern))
		}
	}
	return re, nil
}

// tree parses the linear translation, which Go's engine must have compiled.
func (t *translation) tree() *syntax.Regexp {
	tree, _ := syntax.Parse(t.linear, syntax.Perl)
	return tree
}

func (t *translation) engines(wrapper string) engines {
	return engines{
		linear: sync.OnceValue(func() *regexp.Regexp {
			if t.needsBacktracking {
				return nil
			}
			re, _ := regexp.Compile(fmt.Sprintf(wrapper, t.linear)) // fails on a large repeat count; the backtracking engine then runs the pattern
			return re
		}),
		backtracking: sync.OnceValues(func() (*regexp2.Regexp, error) {
			const stackSlots = 16 << 20
			re, err := regexp2.Compile(fmt.Sprintf(wrapper, t.backtracking), regexp2.OptionMaxBacktrackingStackSize(stackSlots))
			if err == nil {
				re.MatchTimeout = timeLimit
			}
			return re, err
		}),
	}
}

// Groups counts the capturing groups.
func (re *Regexp) Groups() int { return re.groups }

// GroupNamed returns the number of a named group.
func (re *Regexp) GroupNamed(name string) (int, bool) {
	n, ok := re.names[name]
	return n, ok
}

// RE2 returns the pattern in RE2's syntax, if it means the same there for any text.
func (re *Regexp) RE2() (string, bool) {
	return re.linear, re.anywhere.linear() != nil && !re.usesLines && !re.usesEnd && !re.usesWords
}

// Literal returns the one text that the pattern matches, if there is just one and it is not empty.
func (re *Regexp) Literal() (string, bool) {
	if s := re.searcher(); s != nil && s.first.kind == literalStep && s.first.next.kind == acceptStep {
		return s.first.literal, true
	}
	return "", false
}

// Match matches all of text, as Matcher.matches does. It returns nil for no match.
func (re *Regexp) Match(text []byte) ([]int, error) { return re.MatchInto(nil, text) }

// MatchInto is like Match, but may reuse the memory of dst, which is typically an earlier match.
func (re *Regexp) MatchInto(dst []int, text []byte) ([]int, error) {
	if first := re.steps(); first != nil && re.canUseLinear(text) {
		m := newMatcher(text)
		m.extend(dst[:0], re.groups)
		m.match[0], m.match[1] = 0, len(text)
		if m.from(first, 0) {
			return m.match, nil
		} else if m.budget >= 0 {
			return nil, nil
		}
	}
	return re.first(re.whole, text)
}

// AppendMatches appends, end to end, what Find returns or, if all is set, what FindAll returns. It is their fast path.
func (re *Regexp) AppendMatches(dst []int, text []byte, all bool) ([]int, error) {
	if s := re.searcher(); s != nil && (!all || !re.nullable) && re.canUseLinear(text) {
		if all && len(text) <= maxRunsBytes && s.isOneRun() {
			return s.first.appendRuns(dst, text), nil
		}
		m, found := newMatcher(text), dst
		for at, more := 0, true; more; at = m.match[1] {
			extended := m.extend(found, re.groups)
			if !s.find(&m, at) {
				found = extended[:len(found)]
				break
			}
			found, more = extended, all
		}
		if m.budget >= 0 {
			return found, nil
		}
	}
	if !all {
		match, err := re.Find(text)
		return append(dst, match...), err
	}
	matches, err := re.FindAll(text)
	return append(dst, slices.Concat(matches...)...), err
}

// Find returns the first match in text, or nil.
func (re *Regexp) Find(text []byte) ([]int, error) { return re.first(re.anywhere, text) }

// FindAll returns the matches that repeated calls of Matcher.find return.
func (re *Regexp) FindAll(text []byte) ([][]int, error) {
	// Go's engine skips an empty match that follows another match; Java's does not.
	if linear := re.anywhere.linear(); linear != nil && !re.nullable && re.canUseLinear(text) {
		return linear.FindAllSubmatchIndex(text, -1), nil
	}
	return re.backtrack(re.anywhere, text, true)
}

func (re *Regexp) first(e engines, text []byte) ([]int, error) {
	if linear := e.linear(); linear != nil && re.canUseLinear(text) {
		return linear.FindSubmatchIndex(text), nil
	}
	matches, err := re.backtrack(e, text, false)
	if len(matches) == 0 {
		return nil, err
	}
	return matches[0], err
}

const lineTerminators = "\n\r\u0085\u2028\u2029"

// canUseLinear reports whether, for this text, the anchors of the linear translation behave as Java's do.
func (re *Regexp) canUseLinear(text []byte) bool {
	if re.usesEnd {
		if last, _ := utf8.DecodeLastRune(text); bytes.ContainsRune([]byte(lineTerminators), last) {
			return false
		}
	}
	return (!re.usesLines || (len(text) > 0 && !bytes.ContainsAny(text, lineTerminators))) &&
		(!re.usesWords || !slices.ContainsFunc(text, func(b byte) bool { return b >= utf8.RuneSelf }))
}

func (re *Regexp) backtrack(e engines, text []byte, all bool) (matches [][]int, err error) {
	engine, err := e.backtracking()
	if err != nil {
		return nil, fmt.Errorf("skep cannot run the regular expression %s", quote.Excerpt(re.source))
	}
	runes, offsets := make([]rune, 0, len(text)), make([]int, 0, len(text)+1)
	for at, r := range string(text) {
		runes = append(runes, r)
		offsets = append(offsets, at)
	}
	offsets = append(offsets, len(text))

	m, err := engine.FindRunesMatch(runes)
	for ; m != nil && err == nil; m, err = engine.FindNextMatch(m) {
		match := make([]int, 0, 2*(re.groups+1))
		for _, group := range m.Groups() {
			if len(group.Captures) == 0 {
				match = append(match, -1, -1)
			} else {
				match = append(match, offsets[group.RuneIndex], offsets[group.RuneIndex+group.RuneLength])
			}
		}
		matches = append(matches, match)
		if !all {
			break
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the regular expression %s backtracks too much on %s (the limit is %v); "+
			"avoid a repeat inside a repeat, or make it possessive", quote.Excerpt(re.source), quote.Excerpt(text), timeLimit)
	}
	return matches, nil
}
