// Package tabledef has what the parser, the catalog and the formats share of a table's definition: the storage descriptor,
// named formats, and the names and values of properties.
package tabledef

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/diag/wording"
	"github.com/skep/skep/internal/value/charset"
)

// The properties. docs/formats.md says what each does.
const (
	Serde  = "skep.serde"
	Filter = "skep.filter"

	Encoding          = "serialization.encoding"
	LineDelim         = "line.delim"
	RecordDelim       = "textinputformat.record.delimiter"
	UDTextRecordDelim = "cn.knx.textinputformat.record.delimiter"
	EscapeRecordDelim = "skep.escape.record.delim"
	SkipHeader        = "skip.header.line.count"
	SkipFooter        = "skip.footer.line.count"
	SkipBlank         = "skep.skip.blank.records"
	SkipCtrlZ         = "skep.skip.ctrl.z"
	MaxRecordBytes    = "skep.max.record.bytes"
	Comment           = "skep.comment"
	RecordMatch       = "skep.record.match"
	HeaderMatch       = "skep.header.match"
	FooterMatch       = "skep.footer.match"
	HeaderColumns     = "skep.header.columns"
	JoinShortRecords  = "skep.join.short.records"
	PadShortRecords   = "skep.pad.short.records"
	RepairCutChars    = "skep.repair.cut.chars"
	RecordBytes       = "skep.record.bytes"
	Compression       = "skep.compression"
	RecordPath        = "skep.record.path"
	Sheet             = "skep.sheet"

	FieldDelim          = "field.delim"
	SerializationFormat = "serialization.format"
	CollectionDelim     = "collection.delim"
	OldCollectionDelim  = "colelction.delim" // Hive 2 has this typo
	MapKeyDelim         = "mapkey.delim"
	EscapeDelim         = "escape.delim"
	EscapeCRLF          = "serialization.escape.crlf"
	NullFormat          = "serialization.null.format"
	TakesRest           = "serialization.last.column.takes.rest"
	ExtendNesting       = "hive.serialization.extend.nesting.levels"
	ExtendedBooleans    = "hive.lazysimple.extended_boolean_literal"
	DecodeBase64        = "hive.serialization.decode.binary.as.base64"
	TimestampFormats    = "timestamp.formats"
	TrailingDelim       = "skep.trailing.delim"
	Quote               = "skep.quote"
	KeepStrayQuotes     = "skep.keep.stray.quotes"
	EscapeControls      = "skep.escape.controls"
	FieldWidths         = "skep.field.widths"
	WidthUnit           = "skep.width.unit"

	// These can also be set for one column, by adding a dot and its name.
	Trim            = "skep.trim"
	NullFormats     = "skep.null.formats"
	DateFormats     = "skep.date.formats"
	NumberFormat    = "skep.number.format"
	ImpliedDecimals = "skep.implied.decimals"
	ZeroPadding     = "skep.zero.padding"
	ValuePrefix     = "skep.value.prefix"
	ValueSuffix     = "skep.value.suffix"

	InputRegex      = "input.regex"
	CaseInsensitive = "input.regex.case.insensitive"
	OutputFormat    = "output.format.string"

	SeparatorChar = "separatorChar"
	QuoteChar     = "quoteChar"
	EscapeChar    = "escapeChar"

	// MappingPrefix is followed by the name of a column or a member.
	MappingPrefix       = "mapping."
	CaseInsensitiveKeys = "case.insensitive"
	IgnoreMalformed     = "ignore.malformed.json"
	DotsInKeys          = "dots.in.keys"
	ExplicitNull        = "explicit.null"
	JSONBinaryFormat    = "json.binary.format"
	StringifyComplex    = "json.stringify.complex.fields"
	IgnoreExtraKeys     = "text.ignore.extra.fields"
	NullEmptyLines      = "text.null.empty.line"

	GeekSeed       = "skep.geek.seed"
	ReadSignature  = "base64.text.input.format.signature"
	WriteSignature = "base64.text.output.format.signature"
)

// The settings that compress new text files.
const (
	CompressOutput = "hive.exec.compress.output"
	OutputCodec    = "mapreduce.output.fileoutputformat.compress.codec"
)

// The values of Serde and Filter.
const (
	Delimited    = "delimited"
	MultiDelimit = "multidelimit"
	Regex        = "regex"
	OpenCSV      = "opencsv"
	JSON         = "json"
	HCatalogJSON = "hcatalog_json"
	OpenXJSON    = "openx_json"
	XML          = "xml"
	Geek         = "geek"
	Base64       = "base64"
)

var known = []string{
	Serde, Filter, Encoding, LineDelim, RecordDelim, UDTextRecordDelim, EscapeRecordDelim, SkipHeader, SkipFooter,
	SkipBlank, SkipCtrlZ, MaxRecordBytes, FieldDelim, SerializationFormat, CollectionDelim, OldCollectionDelim, MapKeyDelim,
	EscapeDelim, EscapeCRLF, NullFormat, TakesRest, ExtendNesting, ExtendedBooleans, DecodeBase64, TimestampFormats,
	InputRegex, CaseInsensitive, OutputFormat, SeparatorChar, QuoteChar, EscapeChar, GeekSeed, ReadSignature, WriteSignature,
	Comment, RecordMatch, HeaderMatch, FooterMatch, HeaderColumns, JoinShortRecords, RepairCutChars, RecordBytes, Compression,
	TrailingDelim, Quote, EscapeControls, FieldWidths, WidthUnit, Trim, NullFormats, DateFormats, NumberFormat, ImpliedDecimals,
	ZeroPadding, ValuePrefix, ValueSuffix, PadShortRecords, KeepStrayQuotes, RecordPath, Sheet,
	CaseInsensitiveKeys, IgnoreMalformed, DotsInKeys, ExplicitNull, JSONBinaryFormat, StringifyComplex, IgnoreExtraKeys, NullEmptyLines,
}

// Known reports whether key is one of the properties above, for a table or for one column.
func Known(key string) bool {
	_, _, forColumn := CutColumn(key)
	return forColumn || slices.Contains(known, key) || strings.HasPrefix(key, MappingPrefix)
}

// SplitList returns the items of a list, which has commas between them. Within an item, \, is a comma.
func SplitList(list string) []string {
	var items []string
	joinsNext := false
	for part := range strings.SplitSeq(list, ",") {
		if last := len(items) - 1; joinsNext {
			items[last] = strings.TrimSuffix(items[last], `\`) + "," + part
		} else {
			items = append(items, part)
		}
		joinsNext = strings.HasSuffix(part, `\`)
	}
	return items
}

// JoinList reverses SplitList. Only the last item may end in a backslash.
func JoinList(items []string) string {
	escaped := make([]string, len(items))
	for i, item := range items {
		escaped[i] = strings.ReplaceAll(item, ",", `\,`)
	}
	return strings.Join(escaped, ",")
}

// Merge returns a new map with the entries of all the maps. Later values override earlier ones.
func Merge(all ...map[string]string) map[string]string {
	merged := map[string]string{}
	for _, properties := range all {
		maps.Copy(merged, properties)
	}
	return merged
}

// Set is the properties of one table. It remembers which have been asked for, and the first bad value,
// so that a caller can read them all and then check once.
type Set struct {
	// Zone is where an instant in text is shown. KeepsInstants is set if each must be told from any other once it is.
	Zone          *time.Location
	KeepsInstants bool

	values map[string]string
	used   map[string]bool
	err    error
}

// NewSet wraps values, which it does not change.
func NewSet(values map[string]string) *Set {
	return &Set{Zone: time.Local, values: values, used: map[string]bool{}}
}

// Err returns the first error that was recorded.
func (s *Set) Err() error { return s.err }

// Check records err, if it is not nil, as an error in the value of key.
func (s *Set) Check(key string, err error) {
	if s.err == nil && err != nil {
		s.err = fmt.Errorf("property %s: %w", key, err)
	}
}

// First returns the first of the keys that is set, and its value. If none is set, it returns keys[0] and false.
func (s *Set) First(keys ...string) (key, value string, ok bool) {
	key = keys[0]
	for _, k := range keys {
		s.used[k] = true
		if v, set := s.values[k]; set && !ok {
			key, value, ok = k, v, true
		}
	}
	return key, value, ok
}

// WithPrefix returns the values of the keys that start with a prefix, by the rest of each key in lower case.
func (s *Set) WithPrefix(prefix string) map[string]string {
	found := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(s.values)) {
		if rest, has := strings.CutPrefix(key, prefix); has {
			found[strings.ToLower(rest)] = s.Get(key, "")
		}
	}
	return found
}

// Has reports whether a key is set. It does not count as asking for it.
func (s *Set) Has(key string) bool {
	_, set := s.values[key]
	return set
}

// Ignore records that a key has no effect, though it was asked for.
func (s *Set) Ignore(key string) { delete(s.used, key) }

// Get returns a value, or fallback if the key is not set.
func (s *Set) Get(key, fallback string) string {
	if _, value, ok := s.First(key); ok {
		return value
	}
	return fallback
}

// Bool returns the value of key as a boolean, or fallback if the key is not set.
func (s *Set) Bool(key string, fallback bool) bool {
	value, err := ParseBool(s.Get(key, strconv.FormatBool(fallback)))
	s.Check(key, err)
	return value
}

// ParseBool parses true or false in any letter case.
func ParseBool(text string) (bool, error) {
	word := strings.ToLower(strings.TrimSpace(text))
	if word != "true" && word != "false" {
		return false, fmt.Errorf("%s is neither true nor false", quote.Excerpt(text))
	}
	return word == "true", nil
}

// Count returns the value of key as an integer from minValue to maxValue, or fallback if it is not set or is invalid.
func (s *Set) Count(key string, fallback, minValue, maxValue int) int {
	text := s.Get(key, strconv.Itoa(fallback))
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < minValue || n > maxValue {
		s.Check(key, fmt.Errorf("%s is not a whole number from %d to %d", quote.Excerpt(text), minValue, maxValue))
		return fallback
	}
	return n
}

// Encode returns value encoded in a charset. It records a failure under key.
func (s *Set) Encode(key, value string, cs *charset.Charset) []byte {
	encoded, err := cs.EncodeProperty(value)
	s.Check(key, err)
	return encoded
}

// NumericForm applies Hive's rule that a delimiter written as a number from -128 to 127 means the byte with that code.
func NumericForm(value string) string {
	if n, err := strconv.ParseInt(value, 10, 8); err == nil {
		return string(quote.RawRune(byte(n)))
	}
	return value
}

// Unused returns a notice for each property that looks like a text format's, but was never read. An unknown property that starts
// with "skep." is recorded as an error.
func (s *Set) Unused() (notices []string) {
	for _, key := range slices.Sorted(maps.Keys(s.values)) {
		switch suggestion := Suggest(key); {
		case s.used[key] || key == SerializationFormat: // Hive sets serialization.format on every table
		case slices.ContainsFunc(perColumn, func(property string) bool { return strings.HasPrefix(key, property+".") }):
			notices = append(notices, fmt.Sprintf("property %s has no effect on a column of that type", quote.Visible(key)))
		case Known(key):
			notices = append(notices, fmt.Sprintf("property %s has no effect with this serde and format", quote.Visible(key)))
		case strings.HasPrefix(key, "skep."):
			s.Check(quote.Visible(key), fmt.Errorf("skep has no such property%s", suggestion))
		case suggestion != "":
			notices = append(notices, fmt.Sprintf("property %s has no effect%s", quote.Visible(key), suggestion))
		}
	}
	return notices
}

// Suggest returns a hint with the known property that is closest to key, as [wording.Suggest] does.
func Suggest(key string) string { return wording.Suggest(key, known) }

// CheckBool checks a setting, and returns true or false in lower case.
func CheckBool(text string) (string, error) {
	value, err := ParseBool(text)
	return strconv.FormatBool(value), err
}

// CheckNumber returns a check for a setting that is a whole number in a range.
func CheckNumber(minValue, maxValue int64) func(string) (string, error) {
	return func(text string) (string, error) {
		if n, err := strconv.ParseInt(text, 10, 64); err != nil || n < minValue || n > maxValue {
			return "", fmt.Errorf("%s is not a whole number from %d to %d", quote.Excerpt(text), minValue, maxValue)
		}
		return text, nil
	}
}

// Equivalent reports whether two values of a property mean the same.
func Equivalent(key, a, b string) bool {
	switch key {
	case Encoding:
		first, _ := charset.Lookup(a)
		second, _ := charset.Lookup(b)
		return first == second
	case FieldDelim, LineDelim, CollectionDelim, MapKeyDelim, EscapeDelim:
		return NumericForm(a) == NumericForm(b)
	}
	return a == b
}

var secretName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)passw|pwd|secret|token|credential|(access|account|api|aes|encryption|private)[._-]?key`)
})

// NamesSecret reports whether some text holds the name of a setting or a property whose value must not be shown.
func NamesSecret(text string) bool { return secretName().MatchString(text) }
