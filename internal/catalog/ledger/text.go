package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/skep/skep/internal/diag/option"
)

// The text is ASCII with no spaces, quotes or variables, so that any metastore's database and any DDL can carry it.
const (
	version        = "1"
	betweenEntries = ";"
	betweenFields  = ","

	entryFields, fileFields = 10, 3
)

// Encode returns the text of a ledger, which is empty if that is.
func Encode(entries []Entry) string {
	if len(entries) == 0 {
		return ""
	}

	text := []byte(version)
	for _, e := range entries {
		text = fmt.Appendf(text, ";%d,%s,%s,%s,%d,%d,%d,%s,%s,%d", e.Time.Unix(), url.QueryEscape(e.User),
			e.Recipe, e.Checks, e.Records, e.Rejected, e.Rows, e.Spread, e.Stem, e.Bytes)
		for _, file := range e.Files {
			if file.Stored == file.Content {
				file.Stored = ""
			}
			text = fmt.Appendf(text, ",%s,%s,%s", url.QueryEscape(file.Name), file.Content, file.Stored)
		}
	}
	return string(append(text, betweenEntries...)) // so that a text that is cut shows
}

// ErrDamaged matches the error for a text that no skep has written.
var ErrDamaged = errors.New("its ledger is damaged")

func damaged() error {
	return fmt.Errorf("%w; load all its files again with %s", ErrDamaged, option.Overwrite)
}

// Decode reads what Encode has returned.
func Decode(text string) ([]Entry, error) {
	if text == "" {
		return nil, nil
	}

	parts := strings.Split(text, betweenEntries)
	if number, err := strconv.Atoi(parts[0]); err == nil && number > 1 && len(parts) > 1 {
		return nil, fmt.Errorf("its ledger has format version %d, and this skep knows up to %s; upgrade skep", number, version)
	}
	if parts[0] != version || parts[len(parts)-1] != "" {
		return nil, damaged()
	}

	entries := make([]Entry, len(parts)-2)
	for i := range entries {
		d := decoder{fields: strings.Split(parts[i+1], betweenFields)}
		if entries[i] = d.entry(); d.isDamaged {
			return nil, damaged()
		}
	}
	return entries, nil
}

type decoder struct {
	fields    []string
	isDamaged bool
}

func (d *decoder) entry() (e Entry) {
	if rest := len(d.fields) - entryFields; rest < fileFields || rest%fileFields != 0 {
		d.isDamaged = true
		return e
	}

	e.Time, e.User, e.Recipe, e.Checks = time.Unix(d.number(), 0), d.text(), d.word(), d.word()
	e.Records, e.Rejected, e.Rows = d.number(), d.number(), d.number()
	e.Spread, e.Stem, e.Bytes = d.word(), d.word(), d.number()
	for len(d.fields) > 0 {
		name, content := d.text(), d.word()
		e.Files = append(e.Files, File{Name: name, Content: content, Stored: cmp.Or(d.word(), content)})
	}
	return e
}

func (d *decoder) word() (field string) {
	field, d.fields = d.fields[0], d.fields[1:]
	return field
}

func (d *decoder) text() string {
	text, err := url.QueryUnescape(d.word())
	d.isDamaged = d.isDamaged || err != nil
	return text
}

func (d *decoder) number() int64 {
	number, err := strconv.ParseInt(d.word(), 10, 64)
	d.isDamaged = d.isDamaged || err != nil
	return number
}
