package text

import (
	"errors"
	"io"
	"slices"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text/document"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/value/charset"
)

// lineProperties divide a file into records, which a document does itself.
var lineProperties = []string{
	tabledef.RecordDelim, tabledef.UDTextRecordDelim, tabledef.RecordBytes, tabledef.SkipHeader, tabledef.SkipFooter,
	tabledef.Comment, tabledef.Filter,
}

var errWritesDocument = errors.New("skep only reads the records inside a document; to write JSON, drop " + tabledef.RecordPath +
	", or convert to a file that ends in .json")

// readDocuments returns nil unless the table's records are inside documents. Those are decoded before they are split.
func readDocuments(properties *tabledef.Set, cs *charset.Charset) *document.Options {
	serde := properties.Get(tabledef.Serde, "")
	if !properties.Has(tabledef.RecordPath) && serde != tabledef.XML {
		return nil
	}

	const childrenOfRoot = "/*/*"
	path, err := document.ParsePath(properties.Get(tabledef.RecordPath, childrenOfRoot))
	switch {
	case err != nil:
	case serde == tabledef.XML && path.IsJSON():
		err = errors.New("that of XML names elements, as /orders/order does")
	case jsonClasses[serde] != "" && !path.IsJSON():
		err = errors.New("that of JSON starts with $, as $.data does")
	}
	properties.Check(tabledef.RecordPath, err)
	if i := slices.IndexFunc(lineProperties, properties.Has); i >= 0 {
		properties.Check(lineProperties[i], errors.New("it does not apply to the records inside a document; drop it"))
	}

	if !properties.Has(tabledef.Encoding) {
		cs = nil
	}
	return &document.Options{Path: path, Charset: cs}
}

func (t *Format) newDocumentReader(stream io.Reader, blockSize int) (record.Reader, error) {
	options := *t.Documents
	if options.MaxRecord = t.framing.MaxRecord; t.Proof != nil {
		options.OnOthers = func([]document.Collection) error { return datasource.ErrSurprise }
	}
	return document.NewReader(stream, options, blockSize)
}
