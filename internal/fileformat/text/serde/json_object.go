package serde

import (
	"encoding/binary"

	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/value/jsonscan"
	"github.com/skep/skep/internal/value/vec"
)

// jsonObject finds the cells of some members in objects. Keys mostly come in one order and one spelling, so it
// remembers which followed which. A comparison of bytes then takes the place of parsing a key and looking it up.
type jsonObject struct {
	positionsOf func(key string) []int
	members     []*columnDecoder // by position; nil for one that is not read
	start       jsonKey
	known       map[string]*jsonKey // by literal

	// reportsExtra makes a problem of a key that is no member's. With a judge, so is one that it does not know, or that comes twice.
	reportsExtra bool
	judge        Judge
}

type jsonKey struct {
	literal      string    // from the end of the value before, or from the brace, up to the key's own value
	words, masks [2]uint64 // the literal's first bytes
	targets      []*columnDecoder
	isExtra      bool
	next         *jsonKey
}

func newJSONKey(literal []byte) *jsonKey {
	var padded [vec.ShortBytes]byte
	k := &jsonKey{literal: string(literal), masks: vec.LeadingBytes[copy(padded[:], literal)]}
	k.words = [2]uint64{binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint64(padded[8:])}
	return k
}

// isShortAt reports whether the text has a short literal at an offset, and more after it. It needs no call, and may
// miss a match.
func (k *jsonKey) isShortAt(text []byte, i int) bool {
	if len(k.literal) > vec.ShortBytes || i+len(k.literal) >= len(text) || i+vec.ShortBytes > cap(text) {
		return false
	}
	next := text[i : i+vec.ShortBytes]
	return binary.LittleEndian.Uint64(next)&k.masks[0] == k.words[0] &&
		binary.LittleEndian.Uint64(next[8:])&k.masks[1] == k.words[1]
}

func newJSONObject(positionsOf func(string) []int, members []*columnDecoder, reportsExtra bool) *jsonObject {
	return &jsonObject{positionsOf: positionsOf, members: members, known: map[string]*jsonKey{}, reportsExtra: reportsExtra}
}

func (o *jsonObject) setJudge(judge Judge) { o.judge, o.reportsExtra = judge, true }

// scan skips an object, and sets a cell of each member that it has.
func (o *jsonObject) scan(s *jsonscan.Scanner, text []byte, i, cell int) (end int, hasExtra bool) {
	for last := &o.start; ; {
		k := last.next
		if k == nil || (!k.isShortAt(text, i) &&
			(len(text)-i <= len(k.literal) || string(text[i:i+len(k.literal)]) != k.literal)) {
			if i < len(text) && text[i] == '}' && last != &o.start {
				return i + 1, hasExtra
			}
			if k, end = o.readKey(s, text, i, last == &o.start); k == nil {
				return end, hasExtra
			}
			last.next = k
		}
		start := i + len(k.literal)
		switch {
		case start < len(text) && text[start] == '"':
			i = s.SkipString(text, start)
		case start < len(text) && text[start]-'0' < 10:
			i = s.SkipNumber(text, start)
		default:
			start = jsonscan.SkipSpace(text, start)
			i = s.SkipValue(text, start, 1)
		}
		if i == jsonscan.Broken {
			return jsonscan.Broken, hasExtra
		}
		for _, target := range k.targets {
			hasExtra = hasExtra || (target.cells[cell].Start >= 0 && o.judge != nil)
			target.cells[cell] = record.Span{Start: start, End: i}
		}
		last, hasExtra = k, hasExtra || k.isExtra
	}
}

// readKey reads the brace or the comma before a key, and the key. If there is none, it returns nil and the object's
// end.
func (o *jsonObject) readKey(s *jsonscan.Scanner, text []byte, start int, isFirst bool) (k *jsonKey, end int) {
	i := jsonscan.SkipSpace(text, start)
	switch {
	case i == len(text):
		return nil, jsonscan.Broken
	case text[i] == '}' && !isFirst:
		return nil, i + 1
	case (isFirst && text[i] != '{') || (!isFirst && text[i] != ','):
		return nil, jsonscan.Broken
	}
	if i = jsonscan.SkipSpace(text, i+1); isFirst && i < len(text) && text[i] == '}' {
		return nil, i + 1
	}
	key, end := s.SkipKey(text, i)
	if end == jsonscan.Broken {
		return nil, jsonscan.Broken
	}
	if k = o.known[string(text[start:end])]; k != nil {
		return k, end
	}
	name := jsonscan.KeyText(text, key)
	positions := o.positionsOf(name)
	k = newJSONKey(text[start:end])
	k.isExtra = positions == nil || (o.judge != nil && !o.judge.Knows(name))
	for _, position := range positions {
		if member := o.members[position]; member != nil {
			k.targets = append(k.targets, member)
		}
	}
	const spareKeys = 4096 // keys that are data must not fill the memory
	if len(o.known) >= len(o.members)+spareKeys {
		clear(o.known)
		o.start.next = nil
	}
	o.known[k.literal] = k
	return k, end
}
