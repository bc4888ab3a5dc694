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
	"github.com/skep/skep/internal/catalog/ledger"
	journal "github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/exec/sorter"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Reserve implements [table.Writable]. A write takes no lock until it commits.
func (t *Table) Reserve(table.Operation) error {
	if t.definition.Listed != nil {
		return errors.New("an Iceberg table is written through its metastore; name it, with " + option.Metastores.String())
	}
	return nil
}

// writer writes Parquet, whatever the table's default: each file names its own format. It sorts the rows of a partitioned
// table by partition, and so writes one file at a time.
type writer struct {
	*commit
	fields []iceberg.NestedField
	format *table.Format
	// constants has a row for each static key, by the position of its column.
	constants map[int]*schema.Vector
	delivery  *delivery // that gets the next rows

	keys       []int // the position of each one's column
	partitions []partition
	numbers    map[string]int64 // of the partitions, by their keys' bytes
	sorted     sorter.Spilling  // the columns, and then the partition's number
	current    *dataFile        // may be nil
	// hasOnePartition is set if every key is static, so that nothing need be sorted.
	hasOnePartition bool
	isFinished      bool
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
	w.proposal = &proposal{overwrites: spec.Operation == table.Overwrite, load: spec.Load}
	if earlier, continues := spec.Continues.(*writer); continues {
		w.commit = earlier.commit
	}
	if w.constants, w.proposal.static, err = t.staticValues(spec.Static); err != nil {
		return nil, t.wrap(err)
	}
	w.startDelivery()
	if err = w.findKeys(); err != nil {
		return nil, catalog.Unsupported(t.wrap(fmt.Errorf("%w; use %s", err, option.Server)))
	}
	if w.format, err = (&planner{Table: t}).openFormat(iceberg.ParquetFile, w.fields, fileformat.Writing); err != nil {
		return nil, t.wrap(err)
	}

	columns := append(slices.Clip(w.format.Columns), schema.Column{Type: schema.Type{Kind: schema.BigInt}})
	w.sorted = sorter.Spilling{Columns: columns, Keys: []sorter.Key{{Column: len(w.fields)}}, MaxBytes: maxHeldBytes}
	w.hasOnePartition = !slices.ContainsFunc(w.keys, func(position int) bool { return w.constants[position] == nil })
	return w, nil
}

// startDelivery gives it the place that the static keys name, if they name one, since that is fed even by no rows.
func (w *writer) startDelivery() {
	w.deliveries++
	w.delivery = &delivery{stem: newStem(w.id, w.deliveries), portions: map[string]*portion{}}
	isHidden := func(key iceberg.PartitionField) bool {
		return namesPlace(key) && !slices.ContainsFunc(w.proposal.static, func(own placeKey) bool { return own.id == key.FieldID })
	}
	for _, key := range w.spec.Fields() {
		if isHidden(key) {
			return
		}
	}
	w.delivery.portionAt(w.proposal.static)
}

func (w *writer) findKeys() error {
	for _, key := range w.spec.Fields() {
		position := slices.IndexFunc(w.fields, func(field iceberg.NestedField) bool { return field.ID == key.SourceID() })
		_, isKnown := keySuffixes[strings.Split(key.Transform.String(), "[")[0]]
		if _, isVoid := key.Transform.(iceberg.VoidTransform); isVoid {
			position = 0 // any column gives NULL
		} else if position < 0 || !isKnown || (namesPlace(key) && containsType(w.fields[position], "time", "uuid", "fixed")) {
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
	if batch.Len == 0 {
		return nil
	}
	stored, given := &schema.Batch{Columns: w.format.Columns, Len: batch.Len}, batch.Vectors
	for i, field := range w.fields {
		values := w.constants[i]
		if values == nil {
			values, given = given[0], given[1:]
		} else {
			values = vec.Repeated(values, batch.Len, schema.NewVector(values.Type))
		}

		if values, err = asStored(field, values, w.env.Zone); err != nil {
			return w.wrap(fmt.Errorf("column %s: %w", quote.Visible(field.Name), err))
		}
		stored.Vectors = append(stored.Vectors, values)
	}
	numbers, columns := schema.NewVector(schema.Type{Kind: schema.BigInt}), vec.Pick(stored.Vectors, w.keys)
	if w.hasOnePartition {
		return w.wrap(w.write(w.partitionOf(columns, 0), stored))
	}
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

// partitionOf returns the number of a row's partition. It takes the column of each key.
func (w *writer) partitionOf(columns []*schema.Vector, row int) int64 {
	var id []byte
	values := make([]any, len(columns))
	for i, key := range w.spec.Fields() {
		values[i] = keyValue(key, columns[i], row)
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
	f.path = fmt.Sprintf("%s/%s%s-%05d.parquet", strings.TrimSuffix(dir, "/"), w.partitions[partition].dir, w.delivery.stem, len(w.audited))
	file, location, err := w.written.create(f.path)
	if err != nil {
		return err
	}
	f.WriteCloser, w.audited[f.path] = journal.AuditOf(w.env.Context).Follow(location, file)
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
	fed := w.delivery.portionAt(placeOf(w.spec, w.partitions[f.partition].values))
	fed.files = append(fed.files, described.Build())
	return nil
}

// EndSource implements [table.Loader].
func (w *writer) EndSource(source ledger.Source) error {
	if err := w.sorted.Drain(w.env.Context, w.writeSorted); err != nil {
		return w.wrap(err)
	}
	if err := w.endFile(); err != nil {
		return w.wrap(err)
	}

	w.delivery.Source, w.proposal.deliveries = source, append(w.proposal.deliveries, w.delivery)
	w.startDelivery()
	return nil
}

// Finish implements [table.Writer].
func (w *writer) Finish() (_ table.Pending, err error) {
	if w.proposal.load == nil {
		if err = w.EndSource(ledger.Source{}); err != nil {
			return table.Pending{}, err
		}
	}
	if w.planned, err = w.proposal.judge(w.Table); err != nil {
		return table.Pending{}, w.wrap(err)
	}

	for _, notice := range w.planned.notices {
		w.env.Notice(notice)
	}
	w.written.keepOnly(w.planned.added)
	if w.isFinished = true; !w.isApplied && (!w.planned.isEmpty() || w.metadata.path == "") {
		w.isApplied = true
		w.txn.Apply(catalog.PutMetadata{Table: w.definition, Commit: w.commit})
	}
	return w.planned.Pending, nil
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
