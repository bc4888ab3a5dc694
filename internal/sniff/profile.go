package sniff

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// profile is what one column holds.
type profile struct {
	nulls, empties, filled, padded int64
	// These count the values that start with each kind of quote.
	quoted, singleQuoted int64
	enclosed             int64 // values that start and end with a double quote

	// These count the values that are wrapped for a spreadsheet.
	ticked, formulas int64

	hasNoBreak bool // a value is padded with a no-break space
	hasNested  bool // a value has Hive's separators for collections
	backslashes
	// inexact is a number that a DOUBLE would change, or is empty.
	inexact string

	// markers are the words for NULL that occur. Examples has one of the other values for each shape, until the column proves to
	// be text.
	markers, examples []string
	shapes            map[uint64]bool
	texts             int // examples that are free text
	// plainForms has the forms of some plain numbers and dates that have been seen. Others of the same form add nothing.
	plainForms [16][2]uint64
}

// A column that has more shapes than these is text, and needs no more examples.
const (
	maxShapes     = 1 << 14
	maxTextShapes = 8
)

func (p *profile) isText() bool { return p.texts > maxTextShapes || len(p.shapes) > maxShapes }

// add takes the values of a vector, but for those in some rows, which are in order.
func (p *profile) add(v *schema.Vector, except []int) {
	p.hasNested = p.hasNested || bytes.IndexByte(v.Data, '\x02') >= 0 || bytes.IndexByte(v.Data, '\x03') >= 0
	hasBackslash := bytes.IndexByte(v.Data, '\\') >= 0
	data := vec.Padded(v, vec.ShortBytes)

	for row, null := range v.Nulls {
		start, end := v.Offsets[row], v.Offsets[row+1]
		var form [2]uint64
		if end-start <= vec.ShortBytes && !p.isText() {
			form = formOf(data[start:], end-start)
		}
		known := &p.plainForms[(form[0]*0x9E3779B97F4A7C15+form[1]*0xC2B2AE3D27D4EB4F)>>60]

		switch {
		case null:
			p.nulls++
		case start == end:
			p.empties++
		case form == *known && form[0] != 0:
			p.filled++
		default:
			value := p.count(data[start:end], hasBackslash)
			if _, isLeftOut := slices.BinarySearch(except, row); isLeftOut {
				continue
			}
			if p.inexact == "" && p.texts == 0 && !fitsDoubleAt(data, start, end) && !fitsDouble(value) {
				p.inexact = string(value)
			}
			if p.addShape(value); form[0] != 0 && isPlain(data[start:end]) {
				*known = form
			}
		}
	}
}

// formOf returns a short text with each digit replaced by one mark, but for a zero at its start.
func formOf(padded []byte, length int) (form [2]uint64) {
	const zeros, low, high = 0x3030303030303030, 0x7F7F7F7F7F7F7F7F, 0x8080808080808080
	for i := range form {
		word := binary.LittleEndian.Uint64(padded[8*i:]) & vec.LeadingBytes[length][i]
		digits := ^(((word^zeros)&low + 0x7676767676767676) | word) & high
		form[i] = word | digits>>7*0xFF
	}
	if padded[0] == '0' && length > 0 {
		form[0] &^= 1
	}
	return form
}

// isPlain reports whether a value is a number or a date as Hive writes it, whose type no digit can change.
func isPlain(value []byte) bool {
	_, isDate := scalar.ParseDateFast(value, 0, len(value))
	return isDate || (len(value) <= maxDigits && isPlainNumber(string(value)))
}

// count adds a field that is not empty to the counts, and returns its value.
func (p *profile) count(field []byte, hasBackslash bool) []byte {
	value := trimBytes(field)
	if len(value) < len(field) {
		p.padded++
		p.hasNoBreak = p.hasNoBreak || bytes.HasPrefix(field, []byte("\u00a0")) || bytes.HasSuffix(field, []byte("\u00a0"))
	}
	if len(value) == 0 {
		return nil
	}

	p.filled++
	if hasBackslash {
		p.backslashes.add(value)
	}
	switch first := value[0]; {
	case first == '"':
		p.quoted++
		if len(value) > 1 && value[len(value)-1] == '"' {
			p.enclosed++
		}
	case first == '\'':
		p.singleQuoted++
	case first == '=' && isFormula(value):
		p.formulas++
	case first == backtick[0] && bytes.IndexByte(value[1:], first) < 0:
		p.ticked++
		return value[1:]
	}
	return value
}

func trimBytes(field []byte) []byte {
	if len(field) == 0 || (field[0]-'!' < 0x5f && field[len(field)-1]-'!' < 0x5f) {
		return field
	}
	return bytes.Trim(field, padding)
}

func (p *profile) addExample(value []byte) {
	if p.inexact == "" && p.texts == 0 && !fitsDouble(value) {
		p.inexact = string(value)
	}
	p.addShape(value)
}

func (p *profile) addShape(value []byte) {
	const maxNullWord = 6
	if p.isText() {
		if len(value) <= maxNullWord && slices.Contains(nullWords, string(value)) && !slices.Contains(p.markers, string(value)) {
			p.markers = append(p.markers, string(value))
		}
		return
	}
	shape := shapeOf(value)
	if p.shapes[shape] || len(value) == 0 {
		return
	}
	p.shapes[shape] = true
	example := string(value)
	if isMarker(example) {
		p.markers = append(p.markers, example)
		return
	}
	if kindOf(example) == freeText {
		p.texts++
		example = example[:min(len(example), 200)]
	}
	p.examples = append(p.examples, example)
}

// shapeOf hashes all that can bear on a value's type or format, so that one value can stand for all those of its shape. That is
// every byte but the digits, and the length of each run of digits. Of the first two runs it is also the count of leading zeros, and
// whether they are 1, a month, a day or more.
func shapeOf(value []byte) uint64 {
	const offset, prime = 14695981039346656037, 1099511628211 // FNV-1a
	hash, runs := uint64(offset), 0
	for i := 0; i < len(value); {
		if value[i]-'0' > 9 {
			hash = (hash ^ uint64(value[i])) * prime
			i++
			continue
		}
		start := i
		for i < len(value) && value[i] == '0' {
			i++
		}
		zeros := i - start
		for i < len(value) && value[i]-'0' <= 9 {
			i++
		}
		run := uint64(i-start) << 8
		if runs++; runs <= 2 {
			run |= uint64(zeros)<<32 | rangeOf(value[start:i])
		}
		hash = (hash ^ run) * prime
		hash ^= hash >> 29
	}
	return hash
}

func rangeOf(digits []byte) uint64 {
	if len(digits) > 2 {
		return 0
	}
	n := digits[len(digits)-1] - '0'
	if len(digits) == 2 {
		n += 10 * (digits[0] - '0')
	}
	switch {
	case n <= 1:
		return 1
	case n <= 12:
		return 2
	case n <= 31:
		return 3
	}
	return 4
}

// backslashes counts the backslashes in some values by what follows them.
type backslashes struct {
	controls, doubled, others int64
	paths                     int64 // values such as \\host\share, whose backslashes count only if they cannot be escapes
}

// isNetworkPath reports whether a value has two backslashes, a host, and then single ones. A dump would have doubled them all.
func isNetworkPath(value []byte) bool {
	rest, found := bytes.CutPrefix(value, []byte(`\\`))
	host, _, hasShare := bytes.Cut(rest, []byte(`\`))
	return found && hasShare && len(host) > 0 && !bytes.Contains(host, []byte(" ")) && !bytes.Contains(rest, []byte(`\\`))
}

func (b *backslashes) add(value []byte) {
	if string(value) == hiveNull {
		return
	}
	isPath := isNetworkPath(value)
	if isPath {
		b.paths++
		value = value[len(`\\`):]
	}
	for at := bytes.IndexByte(value, '\\'); at >= 0; at = bytes.IndexByte(value, '\\') {
		afterDrive := at > 0 && value[at-1] == ':'
		switch value = value[at+1:]; {
		case len(value) > 0 && value[0] == '\\':
			b.doubled++
			value = value[1:]
		case len(value) > 0 && strings.IndexByte("tnrbfv0Z", value[0]) >= 0 && !afterDrive:
			if !isPath {
				b.controls++
			}
		default:
			b.others++
		}
	}
}
