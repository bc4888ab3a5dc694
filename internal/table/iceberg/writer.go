package iceberg

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/exec/sorter"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/value/cast"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Level implements [table.Writable]. No statement can name a key, since the table has none of Hive's kind.
func (*Table) Level(_ schema.Column, value string) (string, error) { return value, nil }

// Reserve implements [table.Writable]. A write takes no lock until it commits.
func (t *Table) Reserve(op table.Operation) error {
	if t.definition.Listed != nil {
		return errors.New("an Iceberg table is written through its metastore; name it, with " + option.Metastores.String())
	}
	if op != table.Append && op != table.Overwrite {
		return catalog.Unsupported(fmt.Errorf("skep does not update or delete the rows of an Iceberg table; use INSERT OVERWRITE, or %s", option.Server))
	}
	return nil
}

// writer writes Parquet, whatever the table's default: each file names its own format. It sorts the rows of a partitioned
// table by partition, and so writes one file at a time.
type writer struct {
	*commit
	fields []iceberg.NestedField
	format *table.Format
	rows   int64

	keys       []int // the position of each one's column
	partitions []partition
	numbers    map[string]int64 // of the partitions, by their keys' bytes
	sorted     sorter.Spilling  // the columns, and then the partition's number
	current    *dataFile        // may be nil
	isFinished bool
}

type partition struct {
	values map[int]any // by the key's id
	dir    string      // under the directory of the data; empty, or with a slash at its end
}

// dataFile is one that is being written.
type dataFile struct {
	io.WriteCloser
	path       string
	partition  int64
	size, rows int64
	metrics    []metrics

	buffered *bufio.Writer
	encoder  datasource.Writer
}

func (f *dataFile) Write(data []byte) (int, error) {
	f.size += int64(len(data))
	return f.WriteCloser.Write(data)
}

// BeginWrite implements [table.Writable].
func (t *Table) BeginWrite(spec table.WriteSpec) (_ table.Writer, err error) {
	const maxHeldBytes = 256 << 20
	if err = t.Reserve(spec.Operation); err != nil {
		return nil, err
	}

	w := &writer{commit: t.newCommit(), fields: t.schema.Fields(), numbers: map[string]int64{}}
	w.overwrites = spec.Operation == table.Overwrite
	if err = w.findKeys(); err != nil {
		return nil, catalog.Unsupported(t.wrap(fmt.Errorf("%w; use %s", err, option.Server)))
	}
	if w.format, err = (&planner{Table: t}).openFormat(iceberg.ParquetFile, w.fields, fileformat.Writing); err != nil {
		return nil, t.wrap(err)
	}

	columns := append(slices.Clip(w.format.Columns), schema.Column{Type: schema.Type{Kind: schema.BigInt}})
	w.sorted = sorter.Spilling{Columns: columns, Keys: []sorter.Key{{Column: len(w.fields)}}, MaxBytes: maxHeldBytes}
	if w.keys == nil {
		w.partitions = []partition{{}}
	}
	return w, nil
}

func (w *writer) findKeys() error {
	for _, field := range w.fields {
		if containsType(field, "time", "uuid", "fixed") {
			return fmt.Errorf("skep does not write the %s of column %s", quote.Visible(field.Type.String()), quote.Visible(field.Name))
		}
	}
	for _, key := range w.spec.Fields() {
		position := slices.IndexFunc(w.fields, func(field iceberg.NestedField) bool { return field.ID == key.SourceID() })
		_, isKnown := keySuffixes[strings.Split(key.Transform.String(), "[")[0]]
		if _, isVoid := key.Transform.(iceberg.VoidTransform); isVoid {
			position = 0 // any column gives NULL
		} else if position < 0 || !isKnown {
			return fmt.Errorf("skep cannot compute the partition key %s", quote.Visible(key.Name))
		}
		w.keys = append(w.keys, position)
	}

	// The library gives the Avro types of all decimal keys one name.
	decimals := map[string]bool{}
	for _, key := range w.spec.PartitionType(w.schema).Fields() {
		if containsType(key, "decimal") {
			decimals[key.Type.String()] = true
		}
	}
	if len(decimals) > 1 {
		return errors.New("skep cannot write a table that is partitioned by two kinds of DECIMAL")
	}
	return nil
}

// Write implements [table.Writer].
func (w *writer) Write(batch *schema.Batch) (err error) {
	stored := &schema.Batch{Columns: w.format.Columns, Vectors: slices.Clone(batch.Vectors[:len(w.fields)]), Len: batch.Len}
	for i, field := range w.fields {
		if stored.Vectors[i], err = w.asStored(field, stored.Vectors[i]); err != nil {
			return w.wrap(fmt.Errorf("column %s: %w", quote.Visible(field.Name), err))
		}
	}
	if w.rows += int64(batch.Len); w.keys == nil {
		return w.wrap(w.write(0, stored))
	}

	numbers, columns := schema.NewVector(schema.Type{Kind: schema.BigInt}), vec.Pick(stored.Vectors, w.keys)
	for row := range batch.Len {
		if row > 0 && !slices.ContainsFunc(columns, func(v *schema.Vector) bool { return len(v.Floats) > 0 || !vec.Same(v, row, v, row-1) }) {
			vec.AppendInt(numbers, numbers.Ints[row-1])
		} else {
			vec.AppendInt(numbers, w.partitionOf(columns, row))
		}
	}
	if len(w.partitions) > maxPartitions {
		return w.wrap(fmt.Errorf("the rows fall in more than %d partitions; write fewer at a time", maxPartitions))
	}
	stored.Columns, stored.Vectors = w.sorted.Columns, append(stored.Vectors, numbers)
	return w.sorted.Add(stored)
}

const maxPartitions = 100_000

// asStored returns some values with their instants in UTC. It refuses a NULL in a part that is required.
func (w *writer) asStored(field iceberg.NestedField, v *schema.Vector) (_ *schema.Vector, err error) {
	stored := *v
	if isInstant(field.Type) {
		stored.Ints = slices.Clone(v.Ints)
		for row, local := range v.Ints {
			if stored.Ints[row] = cast.Instant(local, w.env.Zone).UnixMicro(); !v.Nulls[row] && localTime(stored.Ints[row], w.env.Zone) != local {
				return nil, errors.New("clocks in the session's zone skip one of its times; set hive.local.time.zone to the zone that they are in")
			}
		}
	}

	nested, isNested := field.Type.(iceberg.NestedType)
	if !isNested {
		return &stored, nil
	}
	stored.Children = slices.Clone(v.Children)
	for i, part := range nested.Fields() {
		for row := 0; row < v.Len() && part.Required; row++ {
			if from, to := vec.Items(v, row); !v.Nulls[row] && vec.AnyNull(v.Children[i].Nulls[from:to]) {
				return nil, fmt.Errorf("its %s is required, and is NULL", quote.Visible(part.Name))
			}
		}
		if stored.Children[i], err = w.asStored(part, v.Children[i]); err != nil {
			return nil, err
		}
	}
	return &stored, nil
}

// partitionOf returns the number of a row's partition. It takes the column of each key.
func (w *writer) partitionOf(columns []*schema.Vector, row int) int64 {
	var id []byte
	values := make([]any, len(columns))
	for i, key := range w.spec.Fields() {
		if value := key.Transform.Apply(literalAt(columns[i], row)); value.Valid {
			values[i] = value.Val.Any()
		}
		data := bytesOf(values[i])
		id = append(strconv.AppendInt(strconv.AppendBool(id, data == nil), int64(len(data)), 10), ':')
		id = append(id, data...)
	}
	if number, isKnown := w.numbers[string(id)]; isKnown {
		return number
	}

	const maxName = 100 // only people read a folder's name
	p := partition{values: map[int]any{}}
	for i, key := range w.spec.Fields() {
		name := url.QueryEscape(key.Name) + "=" + url.QueryEscape(key.Transform.ToHumanStrType(w.fields[w.keys[i]].Type, values[i]))
		p.values[key.FieldID], p.dir = values[i], p.dir+strings.TrimRight(name[:min(len(name), maxName)], ".")+"/"
	}
	w.numbers[string(id)], w.partitions = int64(len(w.partitions)), append(w.partitions, p)
	return int64(len(w.partitions) - 1)
}

func (w *writer) writeSorted(batch *schema.Batch) error {
	numbers, part := batch.Vectors[len(w.fields)].Ints, schema.NewBatch(w.format.Columns)
	for from, to := 0, 0; from < batch.Len; from = to {
		to, _ = slices.BinarySearch(numbers, numbers[from]+1)
		part.Reset()
		for i, v := range part.Vectors {
			vec.AppendRange(v, batch.Vectors[i], from, to)
		}
		part.Len = to - from
		if err := w.write(numbers[from], part); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) write(partition int64, rows *schema.Batch) error {
	const defaultBytes = 512 << 20
	target, _ := strconv.ParseInt(w.metadata.Properties["write.target-file-size-bytes"], 10, 64)
	if rows.Len == 0 {
		return nil
	}
	if f := w.current; f == nil || f.partition != partition || f.size >= cmp.Or(target, defaultBytes) {
		if err := w.nextFile(partition); err != nil {
			return err
		}
	}

	f := w.current
	for i, v := range rows.Vectors {
		if !vec.IsComposite(v.Type.Kind) {
			f.metrics[i].add(v)
		}
	}
	f.rows += int64(rows.Len)
	return f.encoder.Write(rows)
}

func (w *writer) nextFile(partition int64) (err error) {
	if err = w.endFile(); err != nil {
		return err
	}

	dir := cmp.Or(w.metadata.Properties["write.data.path"], strings.TrimSuffix(w.metadata.Location, "/")+"/data")
	f := &dataFile{partition: partition, metrics: make([]metrics, len(w.fields))}
	f.path = fmt.Sprintf("%s/%s%05d-%s.parquet", strings.TrimSuffix(dir, "/"), w.partitions[partition].dir, len(w.added), w.uuid)
	if f.WriteCloser, err = w.written.create(f.path); err != nil {
		return err
	}
	w.current, f.buffered = f, bufio.NewWriterSize(f, 64<<10)
	f.encoder, err = w.format.NewWriter(f.buffered, datasource.WriteOptions{Name: f.path, Threads: w.env.Threads})
	return err
}

func (w *writer) endFile() error {
	f := w.current
	if w.current = nil; f == nil {
		return nil
	}
	if err := cmp.Or(f.encoder.Close(), f.buffered.Flush(), f.Close()); err != nil {
		return err
	}

	described, err := iceberg.NewDataFileBuilder(*w.spec, iceberg.EntryContentData, f.path, iceberg.ParquetFile, w.partitions[f.partition].values, nil, nil, f.rows, f.size)
	if err != nil {
		return err
	}
	w.metadata.describe(described, w.fields, f.metrics, f.rows)
	w.added = append(w.added, described.Build())
	return nil
}

// Finish implements [table.Writer].
func (w *writer) Finish() (table.Pending, error) {
	if err := w.sorted.Drain(w.env.Context, w.writeSorted); err != nil {
		return table.Pending{}, w.wrap(err)
	}
	if err := w.endFile(); err != nil {
		return table.Pending{}, w.wrap(err)
	}

	if w.isFinished = true; w.changesRows() || w.metadata.path == "" {
		w.txn.Apply(catalog.PutMetadata{Table: w.definition, Commit: w.commit})
	}
	return table.Pending{Rows: w.rows}, nil
}

// Abort implements [table.Writer].
func (w *writer) Abort() {
	if w.sorted.Close(); w.current != nil {
		_ = w.current.Close() // it is about to be removed
	}
	if w.current = nil; !w.isFinished {
		w.Discard()
	}
}
