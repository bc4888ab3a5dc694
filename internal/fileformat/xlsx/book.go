package xlsx

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/value/xmlscan"
)

const zipMagic = "PK\x03\x04"

// The limits on a part's XML. A sheet streams, so it has only the first.
const (
	// A part of more than smallPart bytes may expand maxRatio times. Excel's own expand about ten times.
	maxRatio, smallPart = 200, 16 << 20
	maxStringsBytes     = 1 << 30
	maxOtherBytes       = 64 << 20
)

// book is an open workbook.
type book struct {
	name   string
	source io.Closer
	parts  map[string]*zip.File // by their names in lower case
	sheets []sheet
	// stringsPart and stylesPart may be empty.
	stringsPart, stylesPart string
	is1904                  bool
}

type sheet struct{ name, part string }

func names(sheets []sheet) (all []string) {
	for _, s := range sheets {
		all = append(all, s.name)
	}
	return all
}

func openBook(file datasource.File) (*book, error) {
	source, err := fileformat.OpenAt(file)
	if err != nil {
		return nil, err
	}

	b := &book{name: file.Name, source: source, parts: map[string]*zip.File{}}
	if err = b.readContents(source.SectionReader); err != nil {
		b.close()
		return nil, b.wrap(err)
	}
	return b, nil
}

func (b *book) close() { _ = b.source.Close() } // nothing was written

func (b *book) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", quote.Visible(b.name), err)
}

func (b *book) readContents(source *io.SectionReader) error {
	archive, err := zip.NewReader(source, source.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no name is used as a path
		head, _ := io.ReadAll(io.LimitReader(source, fileformat.HeadBytes))
		return notAWorkbook(head, err)
	}
	for _, part := range archive.File {
		b.parts[strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(part.Name, `\`, "/"), "/"))] = part
	}

	links, err := b.linksOf("")
	if err != nil {
		return err
	}
	workbook := links.ofKind("officeDocument")
	switch {
	case path.Ext(workbook) == ".bin":
		return errors.New("it is a binary workbook (.xlsb); save it as .xlsx")
	case !strings.Contains(workbook, "workbook"):
		return errors.New("it is a zip archive or an office document of another kind, not an Excel workbook; save it as .xlsx")
	}
	return b.readWorkbook(workbook)
}

func notAWorkbook(head []byte, cause error) error {
	switch start := bytes.ToLower(bytes.TrimLeft(head, "\xef\xbb\xbf \t\r\n")); {
	case len(head) == 0:
		return errors.New("it is empty; fetch it again")
	case bytes.HasPrefix(head, []byte(zipMagic)):
		return fmt.Errorf("the workbook is cut short or damaged (%w); fetch it again", cause)
	case bytes.HasPrefix(head, []byte(fileformat.CompoundMagic)):
		return errors.New("it is an old workbook (.xls), or one with a password; save it as .xlsx, with none")
	case bytes.HasPrefix(start, []byte("<")) && bytes.Contains(start, []byte("<tr")):
		return fileformat.ErrHTML
	case fileformat.BySignature(head) != nil:
		return fileformat.WrongFormat(title, head)
	}
	return errors.New("it is not an Excel workbook; if it is text, give it a name that ends in .csv")
}

// link is a relationship from one part to another.
type link struct{ id, kind, target string }

type links []link

func (all links) ofKind(kind string) string {
	if i := slices.IndexFunc(all, func(l link) bool { return l.kind == kind }); i >= 0 {
		return all[i].target
	}
	return ""
}

// linksOf returns those of a part, or of the whole package.
func (b *book) linksOf(part string) (all links, _ error) {
	dir, base := path.Split(part)
	name := dir + "_rels/" + base + ".rels"
	if b.parts[name] == nil {
		return nil, nil
	}

	err := b.eachTag(name, func(_ string, attributes map[string]string) {
		target := strings.ToLower(attributes["Target"])
		if !path.IsAbs(target) {
			target = path.Join("/", dir, target)
		}
		all = append(all, link{attributes["Id"], path.Base(attributes["Type"]), target[1:]})
	})
	return all, err
}

func (b *book) readWorkbook(part string) error {
	all, err := b.linksOf(part)
	if err != nil {
		return err
	}
	b.stringsPart, b.stylesPart = all.ofKind("sharedStrings"), all.ofKind("styles")

	worksheets := map[string]string{}
	for _, l := range all {
		if l.kind != "chartsheet" {
			worksheets[l.id] = l.target
		}
	}
	return b.eachTag(part, func(tag string, attributes map[string]string) {
		switch tag {
		case "workbookPr":
			b.is1904 = b.is1904 || attributes["date1904"] == "1" || attributes["date1904"] == "true"
		case "sheet":
			b.sheets = append(b.sheets, sheet{attributes["name"], worksheets[attributes["id"]]})
		}
	})
}

// eachTag shows the start tags of a small part. Their names have no prefixes.
func (b *book) eachTag(name string, visit func(tag string, attributes map[string]string)) error {
	p, err := b.open(name, maxOtherBytes)
	if err != nil {
		return err
	}
	defer p.close()

	attributes := map[string]string{}
	for kind := p.next(); kind != xmlscan.Unfinished; kind = p.next() {
		if kind != xmlscan.Start {
			continue
		}
		clear(attributes)
		for key, value := p.NextAttribute(); key != nil; key, value = p.NextAttribute() {
			attributes[string(xmlscan.Local(key))] = string(p.appendText(nil, value))
		}
		visit(string(xmlscan.Local(p.Name)), attributes)
	}
	return p.err
}

// filledSheets returns those in which some cell has a value.
func (b *book) filledSheets() (filled []sheet, _ error) {
	for _, s := range b.sheets {
		if s.part == "" {
			continue
		}
		p, err := b.open(s.part, 0)
		if err != nil {
			return nil, err
		}

		for kind := p.next(); kind != xmlscan.Unfinished; kind = p.next() {
			if tag := string(xmlscan.Local(p.Name)); kind == xmlscan.Start && !p.IsEmpty && (tag == "v" || tag == "is" || tag == "f") {
				filled = append(filled, s)
				break
			}
		}
		if p.close(); p.err != nil {
			return nil, p.err
		}
	}
	return filled, nil
}

// find takes a sheet's name, or its number from 1, or "" for the only one with data.
func (b *book) find(wanted string) (sheet, error) {
	if wanted == "" {
		return b.onlySheet()
	}

	i := slices.IndexFunc(b.sheets, func(s sheet) bool { return strings.EqualFold(strings.TrimSpace(s.name), strings.TrimSpace(wanted)) })
	if number, err := strconv.Atoi(wanted); i < 0 && err == nil && number <= len(b.sheets) {
		i = number - 1
	}
	if i < 0 || b.sheets[i].part == "" {
		return sheet{}, fmt.Errorf("it has no sheet of cells %s; its sheets are %s", quote.Excerpt(wanted), fileformat.ListSheets(names(b.sheets)))
	}
	return b.sheets[i], nil
}

func (b *book) onlySheet() (sheet, error) {
	filled, err := b.filledSheets()
	switch {
	case err != nil:
		return sheet{}, err
	case len(filled) > 1:
		return sheet{}, fmt.Errorf("the sheets %s hold data; name one with %s, or in a DDL with '%s'",
			fileformat.ListSheets(names(filled)), option.Sheet, tabledef.Sheet)
	case len(filled) == 1:
		return filled[0], nil
	}
	return b.find("1")
}
