package sniff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/skep/skep/internal/value/spelling"
)

// columnNames returns a distinct name for each column. The header may be nil.
func columnNames(header []string, width int) []string {
	all, taken := make([]string, width), map[string]bool{}
	for i := range all {
		if header != nil {
			all[i] = spelling.Plain(header[i])
		}
		all[i] = cmp.Or(all[i], fmt.Sprint("c", i+1))
		for taken[all[i]] {
			all[i] += fmt.Sprint("_", i+1)
		}
		taken[all[i]] = true
	}
	return all
}

// Spellings returns the names of the columns as the files have them.
func (g *Guess) Spellings() spelling.Set {
	if g.spellings != nil {
		return g.spellings
	}

	all := spelling.Set{}
	for i := 0; g.header != nil && i < len(g.Columns); i++ {
		all.Add(g.Columns[i].Name, trim(g.header[i]))
	}
	return all
}

// couldBeNames reports whether a record has short texts in most of its fields, and no typed value.
func couldBeNames(record []string) bool {
	return 2*countFilled(record) >= len(record) && !slices.ContainsFunc(record, func(cell string) bool { return !couldBeName(trim(cell)) })
}

func couldBeName(cell string) bool {
	const maxName = 100
	firstWord, _, _ := strings.Cut(cell, " ")
	user, host, _ := strings.Cut(cell, "@")
	isAddress := strings.Contains(cell, "://") || (user != "" && strings.Contains(host, ".") && firstWord == cell)
	return !isTypedCell(cell) && kindOf(firstWord) != timestamp && utf8.RuneCountInString(cell) <= maxName && !isAddress
}

// headerWords are common in the names of columns, and rare as values.
var headerWords = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(`
		abbreviation account action address age alias amount answer artist attribute author balance brand category city class code col
		color colour column comment company content count country county currency customer date day definition department desc
		description details district domain email example field file filename firstname format gender genre group host id identifier
		index item job key keyword kind label lang language lastname latitude level link location longitude meaning message method
		model month name note number organization owner parameter path phone position price product property province qty quantity
		question reason ref reference region remark result role score sex size sku source species state status street subject
		summary surname symbol tag target team term text time timestamp title token topic translation type unit url user username
		value variable version word year zip
		adresse apellido beschreibung betrag bezeichnung ciudad codigo código datum descripción fecha libellé nom nombre nome
		nummer ort pays país prénom stadt ville vorname имя код название город`) {
		words[word] = true
	}
	return words
})

// headerEndings end the names of columns in Chinese and Japanese, which have no spaces between words.
var headerEndings = strings.Fields("名称 姓名 编号 代码 编码 类型 类别 分类 状态 地址 备注 说明 描述 日期 时间 金额 数量 " +
	"性别 城市 省份 部门 电话 序号 名前 氏名 住所 番号")

func isKnownName(cell string) bool {
	// Split camelCase too.
	var spaced []rune
	for i, r := range []rune(cell) {
		if i > 0 && unicode.IsUpper(r) && unicode.IsLower(spaced[len(spaced)-1]) {
			spaced = append(spaced, ' ')
		}
		spaced = append(spaced, r)
	}
	words := strings.Split(strings.TrimRight(spelling.Plain(string(spaced)), "0123456789_"), "_")
	last := words[len(words)-1]
	return len(words) <= 3 && (headerWords()[last] || headerWords()[strings.TrimSuffix(last, "s")] ||
		slices.ContainsFunc(headerEndings, func(ending string) bool { return strings.HasSuffix(last, ending) }))
}

// knownShare returns the share of a record's filled fields that end in a common name for a column.
func knownShare(record []string) float64 {
	known := 0
	for _, cell := range record {
		if isKnownName(cell) {
			known++
		}
	}
	return float64(known) / float64(max(countFilled(record), 1))
}

// ballot is what one column says of the field that would be its name.
type ballot uint8

const (
	abstains ballot = iota
	commonName
	unlikeValues
	likeValues
	noName
	noWord
)

// columnValues counts the values of one column in the first distinct records, by what a name could share with them.
type columnValues struct {
	all, known      int
	texts, outlines map[string]int
	lengths         map[int]int
}

func (l *layout) valuesOf(column int) *columnValues {
	const maxRecords = 200
	if l.values[column] != nil {
		return l.values[column]
	}

	v := &columnValues{texts: map[string]int{}, outlines: map[string]int{}, lengths: map[int]int{}}
	for at, record := range l.records[:min(len(l.records), maxRecords)] {
		if len(record) == l.width && (at <= l.firstFull || l.width == 1 || !slices.Equal(record, l.records[l.firstFull])) {
			v.add(trim(record[column]), 1)
		}
	}
	l.values[column] = v
	return v
}

func (v *columnValues) add(value string, n int) {
	if value == "" {
		return
	}
	count(v.texts, value, n)
	count(v.outlines, outline(value), n)
	count(v.lengths, utf8.RuneCountInString(value), n)
	if v.all += n; isKnownName(value) {
		v.known += n
	}
}

func count[K comparable](counts map[K]int, key K, n int) {
	if counts[key] += n; counts[key] <= 0 {
		delete(counts, key)
	}
}

// ballotsOn returns each column's ballot on some names, which come from a record.
func (l *layout) ballotsOn(names, record []string) []ballot {
	ballots := make([]ballot, len(names))
	for column, name := range names {
		switch name = trim(name); {
		case name == "" && column == l.width-1 && l.valuesOf(column).all == 0:
		case name == "" || (isMarker(name) && !l.kinds[column].isTyped()):
			ballots[column] = noWord
		case l.kinds[column].isTyped() && isKnownName(name):
			ballots[column] = commonName
		case l.kinds[column].isTyped():
			if l.isOddValue(names, column) {
				ballots[column] = likeValues
			}
		case !couldBeName(name):
			ballots[column] = noName
		case len(record) == l.width:
			values := l.valuesOf(column)
			values.add(name, -1) // it is among them
			ballots[column] = values.ballotOn(name)
			values.add(name, 1)
		default:
			ballots[column] = l.valuesOf(column).ballotOn(name)
		}
	}
	return ballots
}

func (v *columnValues) ballotOn(name string) ballot {
	form := outline(name)
	hasOwnLength := len(v.lengths) == 1 && v.lengths[utf8.RuneCountInString(name)] == 0
	switch {
	case isKnownName(name) && (v.known <= 0 || 2*v.known < v.all):
		return commonName
	case v.texts[name] > 0, strings.ContainsAny(form, "9@") && v.outlines[form] > 0:
		return likeValues
	case v.all < 3:
		return abstains
	case hasOwnLength, v.outlines[form] == 0 && (3*len(v.outlines) <= v.all+2 || strings.Trim(form, "a_") == ""):
		return unlikeValues
	}
	return abstains
}

// isSeries reports whether names start a, b or x, y, or whether two that are neighbours count from 0 or 1, as q1, q2 do.
func isSeries(names []string) bool {
	for i := 1; i < len(names); i++ {
		a, b := strings.ToLower(trim(names[i-1])), strings.ToLower(trim(names[i]))
		if a == "" || len(a) != len(b) || a[:len(a)-1] != b[:len(b)-1] || a[len(a)-1]+1 != b[len(b)-1] {
			continue
		}
		stem := strings.TrimRight(a, "0123456789")
		if (i == 1 && (a == "a" || a == "x") && (len(names) == 2 || len(trim(names[2])) == 1)) || (stem != "" && kindOf(a) == freeText && slices.Contains([]string{"0", "1", "01"}, a[len(stem):])) {
			return true
		}
	}
	return false
}

func areUnique(records [][]string, column int) bool {
	seen := map[string]bool{}
	for _, record := range records {
		seen[record[column]] = true
	}
	return len(seen) == len(records)
}

// outline replaces each run of capitals, of small letters, of other letters and of digits with one character.
func outline(value string) string {
	var classes []rune
	for _, r := range value {
		switch {
		case unicode.IsUpper(r):
			r = 'A'
		case unicode.IsLower(r):
			r = 'a'
		case unicode.IsDigit(r):
			r = '9'
		case isWordChar(r):
			r = 'x'
		}
		classes = append(classes, r)
	}
	return string(slices.Compact(classes))
}
