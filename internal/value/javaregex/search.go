package javaregex

import (
	"bytes"
	"math"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"github.com/skep/skep/internal/value/scalar"
)

// searcher is the fast path for finding a simple pattern anywhere in a text. It tries the steps at each place where they could match.
type searcher struct {
	first      *step
	leading    *step  // the first that consumes text or tests it
	required   []byte // the longest literal that every match holds; may be empty
	followsRun bool   // it comes straight after the leading step, which is a run of a class of bytes
}

// newSearcher returns nil if steps cannot express the pattern.
func newSearcher(tree *syntax.Regexp) *searcher {
	first := stepsFor(tree, acceptStep)
	if first == nil {
		return nil
	}
	s := &searcher{first: first, leading: first.pastSaves()}
	for at := first; at != nil && at.kind != choiceStep; at = at.next {
		if len(at.literal) > len(s.required) {
			s.required, s.followsRun = []byte(at.literal), s.leading.bytes != nil && s.leading.next.pastSaves() == at
		}
	}
	return s
}

// find fills m.match with the first match from an offset on. If it returns false, m.budget says whether it gave up.
func (s *searcher) find(m *matcher, at int) bool {
	if s.leading.kind != literalStep {
		found := bytes.Index(m.text[at:], s.required)
		if found < 0 {
			return false
		}
		if s.followsRun { // no match starts before the run that ends at the literal's first occurrence
			from, has := at, s.leading.bytes
			for at += found; at > from && has[m.text[at-1]]; {
				at--
			}
		}
	}
	for at = s.nextStart(m.text, at); at >= 0 && m.budget >= 0; at = s.nextStart(m.text, s.afterFailure(m.text, at)) {
		if m.from(s.first, at) {
			m.match[0] = at
			return true
		}
	}
	return false
}

// nextStart returns the first offset from at on where a match could start, or -1.
func (s *searcher) nextStart(text []byte, at int) int {
	switch leading := s.leading; {
	case at > len(text), leading.kind == startStep && at > 0:
		return -1
	case leading.kind == literalStep:
		if i := bytes.Index(text[at:], []byte(leading.literal)); i >= 0 {
			return at + i
		}
		return -1
	case leading.kind == runStep && leading.minCount > 0 && leading.bytes != nil:
		for has := leading.bytes; at < len(text) && !has[text[at]]; {
			at++
		}
	}
	return at
}

// afterFailure returns where to go on once no match starts at an offset. If the pattern starts with a run of any length, a
// match from inside that run would have been found from its start.
func (s *searcher) afterFailure(text []byte, at int) int {
	if s.leading.kind == runStep && s.leading.maxCount == math.MaxInt {
		at = s.leading.longestEnd(text, at)
	} else if s.leading.kind == runStep {
		if end, count := s.leading.take(text, at, s.leading.minCount); count < s.leading.minCount {
			at = end // the run is too short, and so is each part of it
		}
	}
	_, size := utf8.DecodeRune(text[at:])
	return at + max(size, 1)
}

// maxRunsBytes bounds the room that appendRuns takes for matches that may not come.
const maxRunsBytes = 1 << 16

// isOneRun reports whether the pattern is only an ASCII class, once or once and more, as in [aeiou] and \s+.
func (s *searcher) isOneRun() bool {
	run := s.first
	return run.kind == runStep && run.next.kind == acceptStep && run.bytes != nil && !run.bytes[utf8.RuneSelf] && !run.lazy &&
		run.minCount == 1 && (run.maxCount == 1 || run.maxCount == math.MaxInt)
}

// appendRuns appends all the matches of such a pattern. It has no branch on a byte.
func (s *step) appendRuns(dst []int, text []byte) []int {
	has, count := s.bytes, len(dst)
	dst = slices.Grow(dst, 2*len(text)+2)[:count+2*len(text)+2]
	if s.maxCount == 1 {
		for at, b := range text {
			dst[count], dst[count+1] = at, at+1
			count += 2 * int(scalar.Bit(has[b]))
		}
		return dst[:count]
	}

	isInside := false
	for at, b := range text {
		dst[count] = at
		count, isInside = count+int(scalar.Bit(has[b] != isInside)), has[b]
	}
	dst[count] = len(text)
	return dst[:count+int(scalar.Bit(isInside))]
}
