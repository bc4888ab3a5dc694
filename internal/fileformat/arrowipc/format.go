// Package arrowipc reads and writes Arrow's IPC formats: the stream, and the file, which is a stream with a footer.
package arrowipc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/clock"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/render"
	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/schema"
)

func init() { fileformat.Register(provider{}) }

const title, fileMagic, messageMagic = "Arrow", "ARROW1\x00\x00", "\xff\xff\xff\xff"

type provider struct{}

var info = fileformat.Info{
	Title: title, Extension: ".arrow", OtherExtension: ".arrows", Recognise: recognise, Names: []tabledef.NamedFormat{{Name: render.Arrow}},
	ReadsUnions: true,
}

func (provider) Info() fileformat.Info { return info }

// recognise knows a stream by its first marker, the length of its schema, and the small offset with which that starts.
func recognise(head []byte) bool {
	return bytes.HasPrefix(head, []byte(fileMagic)) ||
		(bytes.HasPrefix(head, []byte(messageMagic)) && len(head) > 12 && head[7] == 0 && head[8] != 0 && string(head[9:12]) == "\x00\x00\x00")
}

type format struct {
	columns       []schema.Column
	policy        clock.Policy
	unreadable    map[string]error
	missingIsNull bool
	traits        datasource.Traits
}

func (provider) Open(t fileformat.Table) (_ datasource.Format, err error) {
	f := &format{columns: t.Columns, unreadable: t.Storage.Unreadable, traits: datasource.Traits{Notices: t.IgnoredTextProperties(title)}}
	if f.policy, err = clock.PolicyOf(t); err != nil {
		return nil, err
	}
	f.missingIsNull, err = t.MissingIsNull()
	return f, err
}

// ForCluster implements [fileformat.ClusterTranslator].
func (provider) ForCluster(t fileformat.Table, _ func(string)) (tabledef.StorageDescriptor, error) {
	return t.Storage, fileformat.OnlySkep("reads Arrow")
}

// ReadSchema implements [fileformat.SchemaReader].
func (provider) ReadSchema(source datasource.File) (fields []fileformat.Field, _ error) {
	f, err := open(source)
	if f == nil {
		return nil, err
	}
	for _, field := range f.schema.Fields() {
		t, err := hiveType(field.Type)
		fields = append(fields, fileformat.Field{Column: schema.Column{Name: field.Name, Type: t}, Unit: unitOf(field.Type), Err: err})
	}
	return fields, f.Close()
}

func (f *format) Traits() datasource.Traits { return f.traits }

// Stats goes by the files' sizes, since a stream does not count its rows.
func (f *format) Stats(_ context.Context, files []datasource.File) (stats datasource.Stats, _ error) {
	const bytesPerValue = 10
	for _, file := range files {
		stats.Rows += 1 + file.Size/int64(bytesPerValue*len(f.columns))
	}
	return stats, nil
}

func (f *format) Scan(files []datasource.File, request datasource.ScanRequest) datasource.FileScanner {
	openFile := func(source datasource.File) (rowgroup.File, error) {
		opened, err := open(source)
		if opened == nil {
			return nil, err
		}
		return &fileScan{file: opened, format: f, projection: request.Projection}, nil
	}
	return rowgroup.Source{Title: title, Columns: f.columns, Files: files, Unreadable: f.unreadable, Open: openFile}.Scan(request)
}

// NewWriter writes the file format under a name that ends in .arrow, and otherwise the stream.
func (f *format) NewWriter(out io.Writer, options datasource.WriteOptions) (datasource.Writer, error) {
	if options.ForHive {
		return nil, errors.New("no class on a cluster reads Arrow")
	}
	hasFooter := strings.EqualFold(path.Ext(fileformat.WithoutCompression(options.Name)), info.Extension)
	return render.NewFileWriter(render.Printer{Out: out, Format: render.Arrow, HasFooter: hasFooter}, f.columns, options)
}
