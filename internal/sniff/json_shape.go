package sniff

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/value/jsonscan"
	"github.com/skep/skep/internal/value/scalar"
)

// The kinds of JSON value.
const (
	booleanKind uint8 = 1 << iota
	numberKind
	stringKind
	arrayKind
	objectKind
)

// An object with more keys than maxMembers is a map, and a value deeper than maxShapeDepth is text.
const maxMembers, maxShapeDepth = 100, 16

// shape sums up the JSON values at one path.
type shape struct {
	key   string
	first int64 // the offset of the first record with that key
	kinds uint8

	whole, scale             int // the most digits before and after the point
	hasExponent, beyondInt64 bool
	beyondDouble             bool
	notDate, notTimestamp    bool

	items      *shape // of arrays, and of objects once they have overflowed
	members    []*shape
	byKey      map[string]*shape
	overflowed bool
	// clash is a key that one object has twice but for letter case, and repeated one that it has twice.
	clash, repeated string
	// hasSpellings is set, by folded, if a key here or deeper is spelt in several ways.
	hasSpellings bool

	objects int                  // how many there have been
	latest  map[string]*sighting // by key in lower case
	seen    *sighting            // its entry in its parent's latest
	next    *shape               // the member that followed it last time
}

// sighting is the last object that had a key, in any letter case.
type sighting struct {
	object int
	member *shape
}

// add takes a value of the record at some offset.
func (s *shape) add(value jsonscan.Value, offset int64, depth int) {
	switch kind := value.Kind(); {
	case kind == jsonscan.Null:
	case kind == jsonscan.Boolean:
		s.kinds |= booleanKind
	case kind == jsonscan.Number:
		s.addNumber(value)
	case kind == jsonscan.String:
		s.addText(value[1 : len(value)-1])
	case depth > maxShapeDepth:
		s.addText(nil)
	case kind == jsonscan.Array:
		s.kinds |= arrayKind
		value.Each(func(_, item jsonscan.Value) { s.itemShape().add(item, offset, depth+1) })
	default:
		s.addObject(value, offset, depth)
	}
}

func (s *shape) addObject(value jsonscan.Value, offset int64, depth int) {
	s.kinds |= objectKind
	s.objects++

	var last *shape
	value.Each(func(literal, item jsonscan.Value) {
		key := literal.Text()
		var member *shape
		if last != nil && last.next != nil && last.next.key == string(key) {
			member = last.next
		} else if member = s.byKey[string(key)]; member == nil {
			member = s.member(string(key), offset, depth == 0)
		}
		if member.add(item, offset, depth+1); member == s.items {
			return
		}

		if seen := member.seen; seen.object == s.objects && seen.member == member {
			s.repeated = member.key
		} else if seen.object == s.objects {
			s.clash = member.key
		}
		if *member.seen = (sighting{s.objects, member}); last != nil {
			last.next = member
		}
		last = member
	})
}

func (s *shape) itemShape() *shape {
	if s.items == nil {
		s.items = &shape{}
	}
	return s.items
}

// member returns the shape that sums up the values of a key.
func (s *shape) member(key string, offset int64, isRoot bool) *shape {
	if found := s.byKey[key]; found != nil {
		found.first = min(found.first, offset)
		return found
	}
	if len(s.members) == tabledef.MaxColumns || (!isRoot && len(s.members) == maxMembers) {
		s.overflowed = true
		return s.itemShape()
	}

	if s.byKey == nil {
		s.byKey, s.latest = map[string]*shape{}, map[string]*sighting{}
	}
	lower := strings.ToLower(key)
	s.latest[lower] = cmp.Or(s.latest[lower], &sighting{})
	member := &shape{key: key, first: offset, seen: s.latest[lower]}
	s.members, s.byKey[key] = append(s.members, member), member
	return member
}

func (s *shape) addNumber(raw []byte) {
	s.kinds |= numberKind
	digits := bytes.TrimPrefix(raw, []byte("-"))
	point := len(digits)
	for i, b := range digits {
		if b == '.' {
			point = i
		} else if b > '9' { // an exponent, NaN or Infinity
			s.hasExponent, s.beyondDouble = true, s.beyondDouble || !fitsDouble(raw)
			return
		}
	}

	s.whole, s.scale = max(s.whole, point), max(s.scale, len(digits)-point-1)
	if len(digits) > maxDigits {
		_, err := strconv.ParseInt(string(raw[:len(raw)-len(digits)+point]), 10, 64)
		s.beyondInt64, s.beyondDouble = s.beyondInt64 || err != nil, s.beyondDouble || !fitsDouble(raw)
	}
}

// addText keeps a time as a STRING unless it is written as Hive prints it.
func (s *shape) addText(text []byte) {
	s.kinds |= stringKind
	s.notDate = s.notDate || !isPrintedDate(text)
	s.notTimestamp = s.notTimestamp || !isPrintedTimestamp(text)
}

func isPrintedDate(text []byte) bool {
	_, ok := scalar.ParseDateFast(text, 0, len(text))
	return ok
}

func isPrintedTimestamp(text []byte) bool {
	const microsEnd = len("yyyy-MM-dd HH:mm:ss.SSSSSS")
	end := min(len(text), microsEnd)
	_, ok := scalar.ParseTimestampFast(text, 0, end)
	return ok && text[len("yyyy-MM-dd")] == ' ' && len(text) <= microsEnd+3 && len(bytes.Trim(text[end:], "0")) == 0
}

// merge adds the values of another shape.
func (s *shape) merge(other *shape, isRoot bool) {
	s.mergeOwn(other)
	if other.items != nil {
		s.itemShape().merge(other.items, false)
	}
	for _, member := range other.members {
		s.member(member.key, member.first, isRoot).merge(member, false)
	}
}

func (s *shape) mergeOwn(other *shape) {
	s.kinds |= other.kinds
	s.whole, s.scale = max(s.whole, other.whole), max(s.scale, other.scale)
	s.hasExponent, s.beyondInt64, s.beyondDouble = s.hasExponent || other.hasExponent, s.beyondInt64 || other.beyondInt64, s.beyondDouble || other.beyondDouble
	s.notDate, s.notTimestamp = s.notDate || other.notDate, s.notTimestamp || other.notTimestamp
	s.clash, s.repeated, s.overflowed = cmp.Or(s.clash, other.clash), cmp.Or(s.repeated, other.repeated), s.overflowed || other.overflowed
}

// sortMembers puts the keys in the order of the file, whichever goroutine saw them.
func (s *shape) sortMembers() {
	slices.SortStableFunc(s.members, func(a, b *shape) int { return cmp.Compare(a.first, b.first) })
	for _, member := range s.members {
		member.sortMembers()
	}
	if s.items != nil {
		s.items.sortMembers()
	}
}

// folded returns a copy in which the keys that differ only in letter case are one, under the first spelling.
func (s *shape) folded() *shape {
	together, spellings := &shape{key: s.key}, map[string]string{}
	together.mergeOwn(s)
	for _, member := range s.members {
		lower := strings.ToLower(member.key)
		if _, isKnown := spellings[lower]; isKnown {
			together.hasSpellings = true
		} else {
			spellings[lower] = member.key
		}
		together.member(spellings[lower], 0, true).merge(member, false)
	}

	for i, member := range together.members {
		together.members[i] = member.folded()
		together.hasSpellings = together.hasSpellings || together.members[i].hasSpellings
	}
	if s.items != nil {
		together.items = s.items.folded()
		together.hasSpellings = together.hasSpellings || together.items.hasSpellings
	}
	return together
}
