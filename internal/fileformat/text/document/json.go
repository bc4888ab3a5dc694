package document

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/value/jsonscan"
	"github.com/skep/skep/internal/value/simd"
)

// parseKeys reads what follows the $ of a path. An array on the way stands for its items, so [*] adds nothing.
func parseKeys(path string) (keys []string, err error) {
	for path != "" {
		switch {
		case strings.HasPrefix(path, "[*]"):
			path = path[len("[*]"):]
		case strings.HasPrefix(path, "['"):
			key, rest, found := strings.Cut(path[len("['"):], "']")
			if !found {
				return nil, strconv.ErrSyntax
			}
			keys, path = append(keys, key), rest
		case path[0] == '.':
			end := 1 + strings.IndexAny(path[1:]+".", ".[")
			if end == 1 && len(path) > 1 && path[1] == '.' {
				return nil, strconv.ErrSyntax
			} else if end > 1 {
				keys = append(keys, path[1:end])
			}
			path = path[end:]
		default:
			return nil, strconv.ErrSyntax
		}
	}
	return keys, nil
}

func withKey(path, key string) string {
	if key == "" || strings.ContainsAny(key, ".[ ") {
		return path + "['" + key + "']"
	}
	return path + "." + key
}

// offPath is the progress along the path of a value that is not on it.
const offPath = -1

// container is an array or an object around the records, or else the file.
type container struct {
	closer     byte // 0 for the file
	path       string
	progress   int // the number of steps that lead to it, or offPath
	needsComma bool
}

// jsonSplitter reads the envelope token by token, and passes a record by its brackets alone. The serde checks the rest.
type jsonSplitter struct {
	path        *Path // nil for an outline
	open        []container
	documents   int
	hasPath     bool // the document that is open has something there
	lacksPath   bool
	collections []Collection
	brackets    brackets
}

func newJSONSplitter(p *Path) *jsonSplitter {
	file := container{path: "$"}
	if p == nil {
		file.progress = offPath
	}
	return &jsonSplitter{path: p, open: []container{file}}
}

var (
	errNotJSON  = errors.New("the JSON is broken")
	errDeepJSON = fmt.Errorf("the JSON nests over %d deep", jsonscan.MaxDepth)
)

func (s *jsonSplitter) split(records []record.Span, data []byte, final bool) (_ []record.Span, used int, err error) {
	s.brackets.find(data)
	for {
		if used = jsonscan.SkipSpace(data, used); used == len(data) {
			return records, used, nil
		}

		switch in, b := &s.open[len(s.open)-1], data[used]; {
		case b == ',' && in.needsComma:
			in.needsComma = false
			used++
		case b == in.closer && b != 0:
			s.open = s.open[:len(s.open)-1]
			s.endValue()
			used++
		case in.needsComma && in.closer != 0:
			return records, used, errNotJSON
		default:
			value, isRecord, err := s.item(data, used, final)
			if value.End == jsonscan.Broken || err != nil {
				return records, used, err
			}
			if used = value.End; isRecord {
				records = append(records, value)
			}
		}
	}
}

func (s *jsonSplitter) endValue() {
	if s.open[len(s.open)-1].needsComma = true; len(s.open) == 1 {
		s.lacksPath, s.hasPath = s.lacksPath || !s.hasPath, false
	}
}

// item passes the next value of a container, with its key, or else enters it. The end is Broken if it needs more data.
func (s *jsonSplitter) item(data []byte, start int, final bool) (value record.Span, isRecord bool, err error) {
	in, key := s.open[len(s.open)-1], ""
	progress := in.progress
	if in.closer == '}' {
		literal, end := new(jsonscan.Scanner).SkipKey(data, start)
		if end == jsonscan.Broken || end == len(data) {
			return unfinished(data[start] == '"', final)
		}
		key, start = jsonscan.KeyText(data, literal), end
		progress = s.progressAfter(progress, key)
	}

	first, isItem := data[start], in.closer == ']'
	isAtPath := progress != offPath && progress == len(s.path.steps)
	s.hasPath = s.hasPath || isAtPath
	if (first == '[' && !isItem) || (first == '{' && !isAtPath && (!isItem || progress != offPath)) {
		return record.Span{End: start + 1}, false, s.enter(first, key, progress)
	}

	value = record.Span{Start: start}
	if first == '{' || first == '[' {
		value.End = s.brackets.endOf(data, start)
	} else if value.End = new(jsonscan.Scanner).SkipValue(data, start, 0); value.End+len("e+") >= len(data) && !final {
		value.End = jsonscan.Broken // a number may go on
	}
	if value.End == jsonscan.Broken {
		const longestNumber = 1000
		return unfinished(first == '{' || first == '[' || first == '"' || (!final && len(data)-start < longestNumber), final)
	}

	if first == '{' && progress == offPath {
		s.noteOther(in.path, value.End-start)
	}
	s.endValue()
	return value, isAtPath && (isItem || first != 'n'), nil
}

func unfinished(mayGoOn, final bool) (_ record.Span, _ bool, err error) {
	if !mayGoOn {
		err = errNotJSON
	} else if final {
		err = errors.New("the JSON from here on is broken or cut short; fetch the file again")
	}
	return record.Span{End: jsonscan.Broken}, false, err
}

func (s *jsonSplitter) progressAfter(progress int, key string) int {
	if progress == offPath || (s.path.steps[progress] != anyName && !strings.EqualFold(s.path.steps[progress], key)) {
		return offPath
	}
	return progress + 1
}

func (s *jsonSplitter) enter(opener byte, key string, progress int) error {
	if len(s.open) > jsonscan.MaxDepth {
		return errDeepJSON
	}

	const maxPath = 1 << 10
	in := s.open[len(s.open)-1]
	switch {
	case in.closer == 0:
		s.documents++
	case in.closer == '}' && len(in.path) < maxPath:
		in.path = withKey(in.path, key)
	}
	// An empty array on the way has no records, and lacks nothing.
	s.hasPath = s.hasPath || (opener == '[' && progress != offPath && in.closer != 0)
	s.open = append(s.open, container{closer: opener + 2, path: in.path, progress: progress})
	return nil
}

func (s *jsonSplitter) noteOther(path string, size int) {
	if i := slices.IndexFunc(s.collections, func(c Collection) bool { return c.Path == path }); i >= 0 {
		s.collections[i].Bytes += int64(size)
	} else if len(s.collections) < maxCollections {
		s.collections = append(s.collections, Collection{path, int64(size)})
	}
}

func (s *jsonSplitter) others() []Collection { return slices.Clone(s.collections) }

func (s *jsonSplitter) finish() error {
	switch {
	case len(s.open) > 1:
		return errCutShort
	case s.lacksPath:
		return missingPath(s.path, s.collections)
	}
	return nil
}

// brackets are those of some JSON that lie outside its strings.
type brackets struct {
	offsets               []int // those not yet passed
	room                  []int
	quotes, square, curly simd.Bitmap
}

// find takes text that does not start inside a string.
func (b *brackets) find(data []byte) {
	b.quotes.Mark(data, simd.Range{Lo: '"', Hi: '"'})
	b.square.Mark(data, simd.Range{Lo: '[', Hi: ']'})
	b.curly.Mark(data, simd.Range{Lo: '{', Hi: '}'})
	for at := 0; ; at += len(`\"`) {
		backslash := bytes.IndexByte(data[min(at, len(data)):], '\\')
		if backslash < 0 {
			break
		}
		at += backslash
		b.quotes[(at+1)/64] &^= 1 << ((at + 1) % 64)
	}

	var carry uint64
	for i, quotes := range b.quotes {
		inside := simd.RunningParity(quotes) ^ carry
		b.curly[i], carry = (b.curly[i]|b.square[i])&^inside, -(inside >> 63)
	}
	b.room = b.curly.AppendOffsets(b.room[:0], 0)
	b.offsets = b.room
}

var nesting = [256]int8{'[': 1, '{': 1, ']': -1, '}': -1}

// endOf returns the end of the array or the object at an offset, which is past any earlier one, or Broken.
func (b *brackets) endOf(data []byte, start int) int {
	depth := 0
	for i, at := range b.offsets {
		if at < start {
			continue
		}
		if depth += int(nesting[data[at]]); depth == 0 {
			b.offsets = b.offsets[i+1:]
			return at + 1
		}
	}
	return jsonscan.Broken
}
