package fileformat

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/compress"
)

// HeadBytes is enough of a file's start to recognise any format.
const HeadBytes = 16 << 10

// CompoundMagic starts the documents of Microsoft Office before 2007, and those with a password.
const CompoundMagic = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

// ErrHTML refuses a page, which web sites often serve as a workbook.
var ErrHTML = errors.New("it is an HTML page, whatever its name says; open it in a spreadsheet, and save it as .xlsx or CSV")

// ByExtension returns the format that a file's name calls for, or nil. One with no magic may be compressed as a whole.
func ByExtension(name string) Provider {
	return find(func(info Info) bool {
		return info.HasExtension(name) || (info.Magic == "" && info.HasExtension(WithoutCompression(name)))
	})
}

// HasExtension reports whether a name ends as those of the format's files do.
func (i Info) HasExtension(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return extension != "" && (extension == i.Extension || extension == i.OtherExtension)
}

// ListSheets names some for a message.
func ListSheets(names []string) string {
	const maxListed = 20
	var listed []string
	for _, name := range names[:min(len(names), maxListed)] {
		listed = append(listed, quote.Excerpt(name))
	}
	if len(names) > maxListed {
		listed = append(listed, "...")
	}
	return strings.Join(listed, ", ")
}

// BySignature returns the format whose files start as head does, or nil.
func BySignature(head []byte) Provider {
	return find(func(info Info) bool { return info.Recognise != nil && info.Recognise(head) })
}

// WrongFormat is the error for a file that is not what its table says, such as "an ORC file". Head is the file's start.
func WrongFormat(expected string, head []byte) error {
	if actual := BySignature(head); actual != nil {
		return fmt.Errorf("it is %s, not %s; declare its table STORED AS %s", actual.Info().Title, expected, strings.ToUpper(actual.Info().Name()))
	}
	return fmt.Errorf("it is not %s; if it is text, declare a text table over it, and INSERT from there", expected)
}

// CheckLoad keeps a file out of a table in another format, where it would stop every query. Head is the file's start.
func (i Info) CheckLoad(name string, head []byte) error {
	switch actual := BySignature(head); {
	case actual == nil && len(head) > 0 && !bytes.HasPrefix(head, []byte(i.Magic)):
		return fmt.Errorf("%s is not %s, and LOAD DATA does not convert; load it into a text table, and INSERT from there", quote.Visible(name), i.Title)
	case actual != nil && actual.Info().Name() != i.Name():
		return fmt.Errorf("%s is %s, and LOAD DATA does not convert; load it into a table STORED AS %s",
			quote.Visible(name), actual.Info().Title, strings.ToUpper(actual.Info().Name()))
	}
	return nil
}

// CompressionOf returns the extension by which a file's name calls for compression, or "". It fails if skep cannot read that.
// For an archive it is all of the extension, such as ".tar.gz".
func CompressionOf(name string) (extension string, err error) {
	if extension, _ = compress.ForArchive(name); extension != "" {
		return extension, nil
	}
	codec, err := compress.ForFile(name)
	if codec == nil {
		return "", err
	}
	return codec.Extension, nil
}
