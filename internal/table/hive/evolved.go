package hive

import (
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/value/cast"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// evolved presents the files of a partition that has other columns than its table as if it had the table's.
// As in Hive, a file is read in the partition's types, and each value is then cast.
type evolved struct {
	datasource.Format // of the partition's own columns
	table             *Table
	own               []schema.Column
	// sources has a position in own for each of the table's columns, or -1.
	sources []int
	// defaults, if set, has the one value of each column that has no source. Otherwise that is NULL.
	defaults []*schema.Vector

	warning sync.Once
}

// rewriteRemedy is the one way to give a partition its table's columns that is safe in every format.
const rewriteRemedy = "first copy the partition onto itself with INSERT OVERWRITE, which gives it the table's columns"

func (e *evolved) Skips() (header, footer int) { return datasource.Skips(e.Format) }

func (e *evolved) Scan(files []datasource.File, request datasource.ScanRequest) datasource.FileScanner {
	inner := request
	inner.Projection, inner.TakesCodes = nil, false
	for _, position := range request.Projection {
		if source := e.sources[position]; source >= 0 {
			inner.Projection = append(inner.Projection, source)
		}
	}
	if request.Predicate != nil && slices.ContainsFunc(request.Predicate.Columns(), e.differsAt) {
		inner.Predicate = nil
	}

	s := &evolvedScanner{FileScanner: e.Format.Scan(files, inner), format: e, files: files, request: request}
	s.FramedScanner, _ = s.FileScanner.(datasource.FramedScanner)
	return s
}

func (e *evolved) differsAt(position int) bool {
	return e.sources[position] != position || !e.own[position].Type.Equal(e.table.Columns[position].Type)
}

// appendAbsent fills a column that the files lack.
func (e *evolved) appendAbsent(dst *schema.Vector, position, rows int) {
	for range rows {
		if e.defaults == nil {
			dst.AppendNull()
		} else {
			vec.AppendFrom(dst, e.defaults[position], 0)
		}
	}
}

type evolvedScanner struct {
	datasource.FileScanner
	datasource.FramedScanner // nil unless the format has a header and a trailer
	format                   *evolved
	files                    []datasource.File
	request                  datasource.ScanRequest
}

func (s *evolvedScanner) NewCursor() datasource.Cursor {
	t := s.format.table
	return &evolvedCursor{
		Cursor: s.FileScanner.NewCursor(), scanner: s, caster: cast.Caster{Zone: t.env.Zone},
		converted: schema.NewBatch(vec.Pick(t.DataColumns(), s.request.Projection)),
	}
}

type evolvedCursor struct {
	datasource.Cursor
	scanner   *evolvedScanner
	caster    cast.Caster
	converted *schema.Batch // has a vector for each projected column, which is used if the file's will not do
	batch     schema.Batch
	hasWarned bool
}

func (c *evolvedCursor) Next() (*schema.Batch, error) {
	read, err := c.Cursor.Next()
	if read == nil {
		return nil, err
	}

	c.converted.Reset()
	vectors, rest := c.batch.Vectors[:0], read.Vectors
	for i, position := range c.scanner.request.Projection {
		v := c.converted.Vectors[i]
		switch {
		case c.scanner.format.sources[position] < 0:
			c.scanner.format.appendAbsent(v, position, read.Len)
		case rest[0].Type.Equal(v.Type):
			v, rest = rest[0], rest[1:]
		default:
			if err = c.convert(c.converted.Columns[i], v, rest[0], read.Len); err != nil {
				return nil, err
			}
			rest = rest[1:]
		}
		vectors = append(vectors, v)
	}
	vectors = append(vectors, rest...) // the offsets
	c.batch = schema.Batch{Columns: c.converted.Columns, Vectors: vectors, Len: read.Len}
	return &c.batch, nil
}

func (c *evolvedCursor) convert(column schema.Column, dst, src *schema.Vector, rows int) error {
	place := func() string {
		return fmt.Sprintf("%s, column %s", quote.Visible(c.scanner.files[c.File()].Name), quote.Visible(column.Name))
	}
	if !convertible(src.Type, dst.Type) {
		return fmt.Errorf("%s: the partition's %s cannot be read as the table's %s; ALTER the columns of one to match the other",
			place(), quote.Visible(src.Type.String()), quote.Visible(dst.Type.String()))
	}

	isExact := true
	for row := range rows {
		isExact = appendConverted(&c.caster, dst, src, row) && isExact
	}
	if isExact || c.hasWarned {
		return nil
	}

	c.hasWarned = true
	t := c.scanner.format.table
	err := fmt.Errorf("%s: a value of the partition's %s does not fit the table's %s",
		place(), quote.Visible(src.Type.String()), quote.Visible(dst.Type.String()))
	if c.scanner.request.Strict {
		return err
	}
	c.scanner.format.warning.Do(func() {
		warning := "reading " + t.wrap(err).Error()
		t.env.Log.NoteProblem(warning)
		t.env.Warn(warning)
	})
	return nil
}

// convertible is like cast.Possible, but lets structs differ in their number of members.
func convertible(from, to schema.Type) bool {
	if from.Kind != to.Kind || !vec.IsComposite(from.Kind) {
		return cast.Possible(from, to)
	}
	for i := range min(len(from.Children), len(to.Children)) {
		if !convertible(from.Children[i].Type, to.Children[i].Type) {
			return false
		}
	}
	return true
}

// appendConverted casts a value, and reports whether that was exact. The members of structs are matched by position.
func appendConverted(caster *cast.Caster, dst, src *schema.Vector, row int) (isExact bool) {
	if src.Nulls[row] || !vec.IsComposite(dst.Type.Kind) {
		return caster.Append(dst, src, row) == scalar.Exact
	}

	isExact = true
	from, to := vec.Items(src, row)
	for i, child := range dst.Children {
		for item := from; item < to; item++ {
			if i < len(src.Children) {
				isExact = appendConverted(caster, child, src.Children[i], item) && isExact
			} else {
				child.AppendNull()
			}
		}
	}
	vec.EndComposite(dst)
	return isExact
}

// narrower turns new values into the types of a partition. It refuses one that would not read back as it is, where Hive loses it.
type narrower struct {
	format   *evolved
	caster   cast.Caster
	own      *schema.Batch
	readBack *schema.Batch
}

func (e *evolved) newNarrower() *narrower {
	return &narrower{e, cast.Caster{Zone: e.table.env.Zone}, schema.NewBatch(e.own), schema.NewBatch(e.table.DataColumns())}
}

// add adds a value of one of the table's columns to the partition's column for it.
func (n *narrower) add(position int, src *schema.Vector, row int) error {
	dst := n.own.Vectors[n.format.sources[position]]
	if dst.Type.Equal(src.Type) {
		vec.AppendFrom(dst, src, row)
		return nil
	}

	if src.Nulls[row] || convertible(src.Type, dst.Type) {
		readBack := n.readBack.Vectors[position]
		readBack.Truncate(0)
		appendConverted(&n.caster, dst, src, row)
		appendConverted(&n.caster, readBack, dst, dst.Len()-1)
		if vec.Same(readBack, 0, src, row) {
			return nil
		}
	}
	return fmt.Errorf("column %s: the partition still has the type %s, which cannot hold a new value; %s",
		quote.Visible(n.readBack.Columns[position].Name), quote.Visible(dst.Type.String()), rewriteRemedy)
}

// NewWriter needs a place for each of the table's columns; see [Table.widen].
func (e *evolved) NewWriter(out io.Writer, options datasource.WriteOptions) (datasource.Writer, error) {
	writer, err := e.Format.NewWriter(out, options)
	if err != nil {
		return nil, err
	}
	return &evolvedWriter{writer, e.newNarrower()}, nil
}

type evolvedWriter struct {
	datasource.Writer
	narrower *narrower
}

func (w *evolvedWriter) Write(batch *schema.Batch) error {
	own := w.narrower.own
	own.Reset()
	for position := range w.narrower.format.sources {
		for row := range batch.Len {
			if err := w.narrower.add(position, batch.Vectors[position], row); err != nil {
				return err
			}
		}
	}
	for _, dropped := range own.Vectors[len(w.narrower.format.sources):] {
		for range batch.Len {
			dropped.AppendNull()
		}
	}
	own.Len = batch.Len
	return w.Writer.Write(own)
}

func (w *evolvedWriter) Flush() error {
	if flusher, ok := w.Writer.(datasource.Flusher); ok {
		return flusher.Flush()
	}
	return nil
}

// evolvedEditable edits a partition's files with values in the table's types.
type evolvedEditable struct {
	own    datasource.Editable
	format *evolved
}

func (e evolvedEditable) NewEditor(file datasource.File, out io.Writer, strict bool) (datasource.Editor, error) {
	editor, err := e.own.NewEditor(file, out, strict)
	if err != nil {
		return nil, err
	}
	return &evolvedEditor{editor, e.format.newNarrower()}, nil
}

type evolvedEditor struct {
	datasource.Editor
	narrower *narrower
}

func (e *evolvedEditor) Update(offset int64, values []*schema.Vector, row int) error {
	own := e.narrower.own
	own.Reset()
	assigned := make([]*schema.Vector, len(own.Vectors))
	for position, v := range values {
		if v == nil {
			continue
		}
		if err := e.narrower.add(position, v, row); err != nil {
			return err
		}
		assigned[position] = own.Vectors[position]
	}
	return e.Editor.Update(offset, assigned, 0)
}
