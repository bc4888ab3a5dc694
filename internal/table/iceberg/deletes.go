package iceberg

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"
	"weak"

	"github.com/apache/iceberg-go"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// The fields of a file of position deletes.
var positionFields = []iceberg.NestedField{
	{ID: 2147483546, Name: "file_path", Type: iceberg.PrimitiveTypes.String},
	{ID: 2147483545, Name: "pos", Type: iceberg.PrimitiveTypes.Int64},
}

// deleteFile is read when a scan comes to a file that it bears on, and is left to the collector when that has moved on.
type deleteFile struct {
	entry
	planner *planner
	fields  []iceberg.NestedField
	marks   []int // for equality deletes, the place of each field among the scan's marks

	mu     sync.Mutex
	loaded weak.Pointer[deleted]
}

// deleted is the content of a file of deletes.
type deleted struct {
	positions map[string][]uint64 // a bit for each row, by the path of its file
	keys      map[string]bool
}

// deleteIndex finds the files of deletes that bear on a file of rows.
type deleteIndex struct {
	byPath, byPartition map[string][]*deleteFile
	global              []*deleteFile
	rows                map[string]int64 // of each file that has been asked for, by path
}

func (p *planner) indexDeletes(entries []entry) (*deleteIndex, error) {
	index := &deleteIndex{byPath: map[string][]*deleteFile{}, byPartition: map[string][]*deleteFile{}, rows: map[string]int64{}}
	for _, e := range entries {
		d := &deleteFile{entry: e, planner: p, fields: positionFields}
		if d.byEquality() {
			if err := p.markKeys(d); err != nil {
				return nil, err
			}
		}

		switch path := d.onlyPath(); {
		case path != "":
			index.byPath[path] = append(index.byPath[path], d)
		case d.byEquality() && e.spec.IsUnpartitioned():
			index.global = append(index.global, d)
		default:
			index.byPartition[e.partition] = append(index.byPartition[e.partition], d)
		}
	}
	return index, nil
}

func (d *deleteFile) byEquality() bool { return d.ContentType() == iceberg.EntryContentEqDeletes }

// onlyPath returns that of the one file whose rows it deletes by position, or "".
func (d *deleteFile) onlyPath() string {
	if d.byEquality() {
		return ""
	}
	if path := d.ReferencedDataFile(); path != nil {
		return *path
	}
	if low := d.LowerBoundValues()[positionFields[0].ID]; bytes.Equal(low, d.UpperBoundValues()[positionFields[0].ID]) {
		return string(low)
	}
	return ""
}

// markKeys makes the scan read the columns that an equality delete goes by.
func (p *planner) markKeys(d *deleteFile) error {
	d.fields = nil
	for _, id := range d.EqualityFieldIDs() {
		position := slices.IndexFunc(p.fields, func(field iceberg.NestedField) bool { return field.ID == id })
		if position < 0 {
			dropped, isColumn := p.droppedColumn(id)
			if !isColumn {
				return catalog.Unsupported(fmt.Errorf("%s deletes by a member of a struct, which skep does not apply; "+
					"compact the table, or use %s", quote.Visible(d.FilePath()), option.Server))
			}
			position, p.fields = len(p.fields), append(slices.Clip(p.fields), dropped)
		}
		if isInstant(p.fields[position].Type) && !hasOneOffset(p.env.Zone) {
			return fmt.Errorf("%s deletes by an instant, and two may be one local time; set hive.local.time.zone=UTC", quote.Visible(d.FilePath()))
		}

		if !slices.Contains(p.marks, position) {
			p.marks = append(p.marks, position)
		}
		d.fields, d.marks = append(d.fields, p.fields[position]), append(d.marks, slices.Index(p.marks, position))
	}
	if d.fields == nil {
		return fmt.Errorf("%s deletes by equality, and names no column", quote.Visible(d.FilePath()))
	}
	return nil
}

func hasOneOffset(zone *time.Location) bool {
	_, end := time.Unix(0, 0).In(zone).ZoneBounds()
	return end.IsZero()
}

// droppedColumn gives it a name that no present one has.
func (p *planner) droppedColumn(id int) (iceberg.NestedField, bool) {
	for _, s := range slices.Backward(p.metadata.Schemas) {
		for _, field := range s.Fields() {
			if field.ID == id {
				field.Name = fmt.Sprintf("%s (dropped, %d)", field.Name, id)
				return field, true
			}
		}
	}
	return iceberg.NestedField{}, false
}

// filterOf returns nil if nothing bears on a file. A position delete does on files as old as itself, and an equality
// delete only on older ones.
func (x *deleteIndex) filterOf(rows entry) table.Filter {
	files := slices.DeleteFunc(slices.Concat(x.byPath[rows.FilePath()], x.byPartition[rows.partition], x.global), func(d *deleteFile) bool {
		return d.sequence < rows.sequence || (d.byEquality() && d.sequence == rows.sequence)
	})
	if len(files) == 0 {
		return nil
	}
	x.rows[rows.FilePath()] = rows.Count()

	return func() (_ table.Keeper, err error) {
		contents := make([]*deleted, len(files))
		for i := 0; i < len(files) && err == nil; i++ {
			contents[i], err = files[i].load(x.rows)
		}
		return keeper(rows.FilePath(), files, contents), err
	}
}

func keeper(path string, files []*deleteFile, contents []*deleted) table.Keeper {
	var key []byte
	return func(kept []int32, marks []*schema.Vector) ([]int32, error) {
		offsets := marks[len(marks)-1].Ints
		kept = slices.Grow(kept, len(offsets))[:len(offsets)]
		for row := range kept {
			kept[row] = int32(row)
		}

		for i, d := range files {
			if keys := contents[i].keys; d.byEquality() {
				columns := vec.Pick(marks, d.marks)
				kept = slices.DeleteFunc(kept, func(row int32) bool {
					key = appendKey(key[:0], columns, int(row))
					return keys[string(key)]
				})
			} else if bits := contents[i].positions[path]; bits != nil {
				kept = withoutSet(kept, offsets, bits)
			}
		}
		return kept, nil
	}
}

// withoutSet leaves out the rows whose offsets have their bits set. It does not branch on those, which cannot be foreseen.
func withoutSet(rows []int32, offsets []int64, bits []uint64) []int32 {
	count := uint64(0)
	for _, row := range rows {
		rows[count] = row
		if at := uint64(offsets[row]); at/64 < uint64(len(bits)) {
			count -= bits[at/64] >> (at % 64) & 1
		}
		count++
	}
	return rows[:count]
}

// appendKey appends a row of some vectors, so that only equal rows give the same bytes.
func appendKey(key []byte, columns []*schema.Vector, row int) []byte {
	for _, v := range columns {
		switch {
		case v.Nulls[row]:
			key = append(key, 0)
		case len(v.Ints) > 0:
			key = binary.LittleEndian.AppendUint64(append(key, 1), uint64(v.Ints[row]))
		case vec.HoldsBytes(v.Type.Kind):
			key = append(binary.AppendUvarint(append(key, 1), uint64(len(v.Bytes(row)))), v.Bytes(row)...)
		default:
			key = strconv.AppendQuote(append(key, 1), v.Text(row))
		}
	}
	return key
}

// load takes the number of rows in each file that the scan reads.
func (d *deleteFile) load(rows map[string]int64) (*deleted, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if content := d.loaded.Value(); content != nil {
		return content, nil
	}

	p := d.planner
	format, err := p.openFormat(d.FileFormat(), d.fields, fileformat.Reading)
	if err != nil {
		return nil, err
	}
	file, err := p.entryOf(d.entry)
	if err != nil {
		return nil, err
	}

	content := &deleted{positions: map[string][]uint64{}, keys: map[string]bool{}}
	add := func(batch *schema.Batch) { content.addPositions(batch, rows) }
	if d.byEquality() {
		add = content.addKeys
	}
	request := datasource.ScanRequest{Projection: vec.Positions(len(d.fields)), Strict: true, Context: p.env.Context}
	if err = datasource.Drain(p.env.Context, format.Scan(p.env.Peek(p.store, []storage.Entry{file}), request), []func(*schema.Batch){add}); err != nil {
		return nil, err
	}
	d.loaded = weak.Make(content)
	return content, nil
}

func (d *deleted) addKeys(batch *schema.Batch) {
	for row := range batch.Len {
		d.keys[string(appendKey(nil, batch.Vectors, row))] = true
	}
}

func (d *deleted) addPositions(batch *schema.Batch, rows map[string]int64) {
	paths := batch.Vectors[0]
	var bits []uint64
	for row, position := range batch.Vectors[1].Ints {
		if path := paths.Bytes(row); row == 0 || !bytes.Equal(path, paths.Bytes(row-1)) {
			if bits = d.positions[string(path)]; bits == nil && rows[string(path)] > 0 {
				bits = make([]uint64, min(rows[string(path)], 1<<36)/64+1)
				d.positions[string(path)] = bits
			}
		}
		if at := uint64(position); at/64 < uint64(len(bits)) {
			bits[at/64] |= 1 << (at % 64)
		}
	}
}
