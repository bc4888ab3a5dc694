package text

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/value/charset"
)

// The packages of the jar's classes, and of Hive's.
const (
	jarPackage    = fileformat.JarPackage
	serdePackage  = "org.apache.hadoop.hive.serde2."
	base64Package = "org.apache.hadoop.hive.contrib.fileformat.base64."
)

// translation holds the state while one table is translated for a cluster.
type translation struct {
	warn    func(string)
	out     tabledef.StorageDescriptor
	given   map[string]string
	charset *charset.Charset
	err     error

	jarFormats, jarSerde bool
}

// ForCluster implements [fileformat.ClusterTranslator]. It uses Hive's own classes where they suffice. Every property that affects
// the file's bytes becomes a serde property.
func (provider) ForCluster(table fileformat.Table, warn func(string)) (tabledef.StorageDescriptor, error) {
	out, err := ForCluster(table, warn)
	if usesLZO(table) && err == nil {
		if out.InputFormat != "" {
			return out, fileformat.OnlySkep("reads LZO in this layout")
		}
		out.StoredAs, out.InputFormat = "", "com.hadoop.mapred.DeprecatedLzoTextInputFormat"
		out.OutputFormat = "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat"
	}
	return out, err
}

// ForCluster translates the serde and the framing of a table.
func ForCluster(table fileformat.Table, warn func(string)) (tabledef.StorageDescriptor, error) {
	s, given := table.Storage, table.Properties
	if lacksRecordDelimiter(table) {
		return s, errNoRecordDelimiter
	}
	if given[tabledef.Serde] == tabledef.XML {
		return s, fileformat.OnlySkep("reads XML")
	}
	if keys := onlyInSkep(given); keys != nil {
		return s, fileformat.OnlySkep("has " + strings.Join(keys, ", "))
	}
	if err := (provider{}).CheckProperties(given); err != nil {
		return s, err
	}
	t := &translation{warn: warn, given: given, out: s.Labels()}
	if s.StoredAs != "" || s.InputFormat != "" {
		t.out.StoredAs = "textfile"
	}
	for key, value := range given {
		if tabledef.Known(key) && !isSkepsOwn(key) {
			t.out.SerdeProperties[key] = value
		}
	}
	t.charset, _ = charset.Lookup(cmp.Or(given[tabledef.Encoding], "UTF-8")) // it has been checked
	if name := t.charset.JavaName(); t.charset.Streams() || name == "" {
		t.refuse("reads " + t.charset.Name())
	} else if given[tabledef.Encoding] != "" {
		t.out.SerdeProperties[tabledef.Encoding] = name
	}
	t.translateFraming()
	t.translateSerde()
	t.chooseClasses()
	return t.out, t.err
}

func (t *translation) refuse(what string) { t.err = cmp.Or(t.err, fileformat.OnlySkep(what)) }

// take removes some serde properties, and returns the first value that is not empty.
func (t *translation) take(keys ...string) (value string) {
	for _, key := range keys {
		value = cmp.Or(value, t.out.SerdeProperties[key])
		delete(t.out.SerdeProperties, key)
	}
	return value
}

func (t *translation) encode(value string) string {
	encoded, err := t.charset.EncodeProperty(value)
	t.err = cmp.Or(t.err, err)
	return string(encoded)
}

func isOneASCII(delimiter string) bool { return len(delimiter) == 1 && delimiter[0] < utf8.RuneSelf }

// putDelimiter sets a delimiter property in ASCII, which every metastore preserves. It uses the byte's code or hexadecimal if the
// delimiter is not ASCII, or would be misread, as a number would.
func (t *translation) putDelimiter(key, delimiter string) {
	_, parseErr := strconv.ParseInt(delimiter, 10, 8)
	isLiteral := parseErr != nil && !slices.ContainsFunc([]byte(delimiter), func(b byte) bool { return b == 0 || b >= utf8.RuneSelf })
	switch {
	case isLiteral && (key != tabledef.LineDelim || delimiter != "\n"):
		t.out.SerdeProperties[key] = delimiter
	case isOneASCII(delimiter) && key != tabledef.LineDelim:
		t.out.SerdeProperties[key] = strconv.Itoa(int(delimiter[0]))
	default:
		t.out.SerdeProperties[tabledef.HexOf(key)] = hex.EncodeToString([]byte(delimiter))
	}
}

func (t *translation) isOn(key string) bool {
	on, _ := tabledef.ParseBool(t.given[key]) // it is false if it is not set
	return on
}

// normalizeCount rewrites a numeric property in canonical form and returns its value, or 0 if it is not set.
func (t *translation) normalizeCount(key string) int {
	n, err := strconv.Atoi(strings.TrimSpace(t.given[key]))
	if err == nil {
		t.out.SerdeProperties[key] = strconv.Itoa(n)
	}
	return n
}

func (t *translation) translateFraming() {
	delimiter := t.take(tabledef.UDTextRecordDelim, tabledef.RecordDelim)
	if line := tabledef.NumericForm(t.take(tabledef.LineDelim)); line != "\n" {
		delimiter = cmp.Or(delimiter, line)
	}
	if delimiter != "" {
		t.putDelimiter(tabledef.LineDelim, t.encode(delimiter))
	}
	// Skipped records need the jar: Spark does not skip a header, and Hive does not write filler records for one.
	skips := t.normalizeCount(tabledef.SkipHeader) + t.normalizeCount(tabledef.SkipFooter)
	t.normalizeCount(tabledef.MaxRecordBytes)
	t.jarFormats = skips > 0 || delimiter != "" || t.given[tabledef.Filter] == tabledef.Geek || t.isOn(tabledef.SkipBlank) || t.isOn(tabledef.EscapeRecordDelim)
}

func (t *translation) translateSerde() {
	// The jar infers the serde from the properties, so remove those that belong to other serdes.
	serde := t.take(tabledef.Serde)
	if serde != tabledef.Regex {
		t.take(tabledef.InputRegex)
	}
	if serde != tabledef.OpenCSV {
		t.take(tabledef.SeparatorChar)
	} else {
		t.take(tabledef.FieldDelim)
	}
	isLazySimple := serde == "" || serde == tabledef.Delimited
	hasWidths := isLazySimple && t.given[tabledef.FieldWidths] != ""
	if !hasWidths {
		t.take(tabledef.FieldWidths, tabledef.WidthUnit)
	}
	isDelimited := !hasWidths && (isLazySimple || serde == tabledef.MultiDelimit)
	if !isDelimited || t.given[tabledef.Quote] == "" {
		t.take(tabledef.Quote)
	}
	if !isDelimited || !t.isOn(tabledef.TrailingDelim) {
		t.take(tabledef.TrailingDelim)
	}
	switch {
	case hasWidths:
		t.take(tabledef.FieldDelim, tabledef.SerializationFormat, tabledef.EscapeDelim, tabledef.EscapeCRLF,
			tabledef.CollectionDelim, tabledef.OldCollectionDelim, tabledef.MapKeyDelim)
		t.jarSerde = true
		t.checkRawBinary()
	case isDelimited:
		t.translateDelimited(serde == tabledef.MultiDelimit)
		t.checkRawBinary()
	case serde == tabledef.Regex:
		t.out.Serde = serdePackage + "RegexSerDe"
		t.jarSerde = t.jarFormats || t.charset != charset.UTF8 || t.given[tabledef.OutputFormat] != ""
	case serde == tabledef.OpenCSV:
		t.out.Serde = serdePackage + "OpenCSVSerde"
		if t.charset != charset.UTF8 || !isOneASCII(t.encode(cmp.Or(t.given[tabledef.SeparatorChar], ","))) {
			t.refuse("reads CSV that is not UTF-8, or has a long separator")
		}
		t.warn(`on a cluster, OpenCSVSerde loses a row with a line break inside quotes, and the backslash in C:\dir; ` + tabledef.Quote + " keeps both")
	case jsonClasses[serde] != "":
		if t.out.Serde = jsonClasses[serde]; t.charset != charset.UTF8 {
			t.refuse("reads JSON that is not UTF-8")
		}
	default:
		t.refuse("has the serde " + quote.Visible(serde))
	}
}

func (t *translation) translateDelimited(multi bool) {
	delimiter := t.take(tabledef.FieldDelim, tabledef.SerializationFormat)
	if !multi {
		delimiter = tabledef.NumericForm(delimiter)
	} else if t.given[tabledef.EscapeDelim] != "" {
		t.refuse("has escapes under MultiDelimitSerDe")
	}
	delimiter = t.encode(delimiter)
	if delimiter != "" {
		t.putDelimiter(tabledef.FieldDelim, delimiter)
	}
	// Hive's serde converts a charset through the JVM's default one, and so can write ? for any character.
	t.jarSerde = t.jarFormats || t.charset != charset.UTF8 || (delimiter != "" && !isOneASCII(delimiter)) ||
		t.isOn(tabledef.TakesRest) || t.isOn(tabledef.TrailingDelim) || t.given[tabledef.Quote] != ""
	// Hive 2 knows only colelction.delim, with its typo, so set both keys.
	for _, keys := range [][]string{{tabledef.CollectionDelim, tabledef.OldCollectionDelim}, {tabledef.MapKeyDelim}, {tabledef.EscapeDelim}} {
		inner := t.encode(tabledef.NumericForm(t.take(keys...)))
		if inner != "" && !isOneASCII(inner) {
			t.refuse(fmt.Sprintf("takes a %s that is not one ASCII character", keys[0]))
		}
		for i := 0; i < len(keys) && inner != ""; i++ {
			t.putDelimiter(keys[i], inner)
		}
	}
}

func (t *translation) checkRawBinary() {
	if raw := t.given[tabledef.DecodeBase64] != "" && !t.isOn(tabledef.DecodeBase64); raw && t.jarSerde {
		t.refuse("reads raw BINARY in this layout")
	} else if raw {
		t.warn("only Hive 4 knows " + tabledef.DecodeBase64 + "; other engines decode any BINARY that looks like base64")
	}
}

func (t *translation) chooseClasses() {
	if t.jarSerde {
		t.out.Serde = jarPackage + "SkepSerDe"
	}
	prefix := ""
	codec := t.take(tabledef.Filter)
	needsJar := t.jarFormats || t.jarSerde
	switch {
	case codec == tabledef.Geek:
		prefix = jarPackage + "GeekText"
	case codec == tabledef.Base64 && !needsJar:
		prefix = base64Package + "Base64Text"
		if t.given[tabledef.ReadSignature]+t.given[tabledef.WriteSignature] != "" {
			t.refuse("takes Base64's signatures from a table, and not from SET")
		}
		t.warn("Base64 needs hive-contrib on the cluster")
	case codec != "":
		t.refuse("has the filter " + quote.Visible(codec) + " in this layout")
	case needsJar:
		prefix = jarPackage + "Skep"
	}
	if prefix != "" {
		t.out.StoredAs = ""
		t.out.InputFormat, t.out.OutputFormat = prefix+"InputFormat", prefix+"OutputFormat"
	}
	for _, key := range slices.Sorted(maps.Keys(t.out.SerdeProperties)) {
		if value := t.out.SerdeProperties[key]; quote.AsText(value) != value {
			t.refuse("takes a bare byte in " + key)
		}
	}
}
