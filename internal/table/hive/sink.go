package hive

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/schema"
)

// maxPartitions stops a statement that uses the wrong column as a partition key.
const maxPartitions = 100_000

// ExtensionSetting ends the name of each new file, before any extension of its compression.
const ExtensionSetting = "hive.output.file.extension"

// sink adds rows to partitions, in new files.
type sink struct {
	*Table
	change  *commit.Change
	columns []schema.Column
	spec    table.WriteSpec

	outputs   map[string]*output
	open      []*output // the least recently written first
	name      []byte
	router    router
	scattered *scatteredRows // nil while each batch is routed as it comes
	clustered *clusteredRows // nil unless the table is bucketed
	closing   closingFiles
	waiting   waitingRoom
	tally     datasource.Tally

	portions   map[*output]*portion // what has been written since the last source ended
	deliveries []delivery
}

// output is the new rows of one partition.
type output struct {
	*target
	name     string
	format   *table.Format
	suffix   string  // of each file's name
	selected []int32 // its rows in the batch that is being routed
	waiting  waitingRows
	hasFile  bool // one has been begun
	bucket   int  // of its current file

	file     io.WriteCloser
	buffered *bufio.Writer
	writer   datasource.Writer
}

// portion is some files of one partition.
type portion struct {
	files   []string
	buckets []int // of each
	rows    int64
}

func (t *Table) newSink(change *commit.Change, spec table.WriteSpec) (_ *sink, err error) {
	if spec.Format == nil {
		if _, err := t.writableFormatOf(catalog.Partition{}); err != nil {
			return nil, err
		}
	}
	if err := t.settle(); err != nil {
		return nil, err
	}

	// A load finds out now, and not after its input, if it cannot write there.
	if slices.Contains(spec.Static, "") || spec.Load != nil {
		if err := change.StageUnder(t.Root()); err != nil {
			return nil, err
		}
	}

	s := &sink{
		Table: t, change: change, columns: t.DataColumns(), spec: spec,
		outputs: map[string]*output{}, portions: map[*output]*portion{},
	}
	if t.Bucketing != nil {
		s.clustered, err = s.newClustered()
	}
	return s, err
}

func (s *sink) overwrites() bool { return s.spec.Operation == table.Overwrite }

// retarget lets a sink that has finished take the rows of another write.
func (s *sink) retarget(spec table.WriteSpec) {
	s.router.clearSelections()
	s.spec, s.router, s.scattered, s.tally = spec, router{}, nil, datasource.Tally{}
}

// Write adds rows: the data columns, and then the dynamic partition keys.
func (s *sink) Write(batch *schema.Batch) error {
	if s.clustered != nil {
		return s.cluster(batch)
	}

	keys := batch.Vectors[len(s.columns):]
	if len(keys) == 0 {
		out, err := s.outputFor(nil, 0)
		if err != nil {
			return err
		}
		return s.write(out, batch)
	}

	if s.scattered != nil {
		return s.gather(batch)
	}

	outputs, err := s.router.route(keys, batch.Len, s.outputFor)
	if err != nil {
		return err
	}
	if len(outputs) >= minScattered {
		s.scattered = s.newScattered(batch)
	}
	return s.hold(outputs, batch)
}

func (s *sink) outputFor(keys []*schema.Vector, row int) (*output, error) {
	s.name = s.name[:0]
	for i, level := range s.spec.Static {
		if i > 0 {
			s.name = append(s.name, '/')
		}
		if level != "" {
			s.name = append(s.name, level...)
		} else {
			s.name = appendLevel(s.name, s.PartitionKeys[i].Name, keys[0], row)
			keys = keys[1:]
		}
	}
	if out := s.outputs[string(s.name)]; out != nil {
		return out, nil
	}
	if len(s.outputs) == maxPartitions {
		return nil, s.wrap(fmt.Errorf("the rows fall in more than %d partitions; "+
			"the keys must be the last columns of the query", maxPartitions))
	}
	out := &output{name: string(s.name)}
	var err error
	if out.target, err = s.target(s.change, out.name, s.overwrites()); err != nil {
		return nil, err
	}
	s.outputs[out.name] = out
	if s.spec.Load != nil {
		if err = s.checkLoadable(out); err != nil {
			return nil, err
		}
	}
	if err = s.checkBuckets(out.part, out.dir); err != nil {
		return nil, err
	}
	if s.clustered != nil && out.isFile {
		return nil, s.wrap(fmt.Errorf("its location %s is one file, and each bucket needs its own; give it a directory", quote.Visible(out.dir)))
	}
	if widened, err := s.widen(&out.part, len(s.columns)); err != nil {
		return nil, err
	} else if widened {
		s.Txn.Apply(catalog.PutPartition{Table: s.Table.Table, Partition: out.part})
	}
	if s.spec.Load == nil && !out.isRelocated {
		s.clearVoidLedger(out.part)
	}

	if s.spec.Format != nil {
		out.format, out.suffix = s.spec.Format, s.spec.Suffix
		return out, nil
	}
	if out.format, err = s.writableFormatOf(out.part); err != nil {
		return nil, err
	}
	out.suffix = out.format.Traits().FileSuffix
	return out, nil
}

func (t *Table) writableFormatOf(part catalog.Partition) (*table.Format, error) {
	format, err := t.formatOf(part, fileformat.Writing)
	if err != nil {
		return nil, err
	}
	return format, t.wrap(format.Traits().WriteError)
}

func (s *sink) write(out *output, batch *schema.Batch) (err error) {
	if out.file == nil {
		if len(s.open) == maxOpenFiles {
			if err = s.closeFile(s.open[0]); err != nil {
				return err
			}
		}
		err = s.openFile(out)
	} else {
		s.open = append(slices.DeleteFunc(s.open, func(other *output) bool { return other == out }), out)
	}
	if err == nil {
		s.portions[out].rows += int64(batch.Len)
		err = out.writer.Write(batch)
	}
	return s.wrapIn(out, err)
}

func (s *sink) wrapIn(out *output, err error) error {
	if err != nil && out.part.Storage != nil {
		err = fmt.Errorf("%w; this partition keeps an older format than its table's until it is overwritten", err)
	}
	if err != nil && out.name != "" {
		err = fmt.Errorf("partition %s: %w", quote.Visible(out.name), err)
	}
	if err != nil {
		err = fmt.Errorf("cannot write %w", s.wrap(err))
	}
	return err
}

func (s *sink) nextFile(out *output) (next NewFile, err error) {
	suffix := s.env.Settings[ExtensionSetting] + out.suffix
	switch {
	case s.Versions != nil:
		if next, err = s.Versions.NewFile(out.dir, out.bucket, len(s.deliveries), s.spec.Operation); next.NewWriter != nil || err != nil {
			return next, err
		}
		next.Location += suffix
	case s.spec.Load != nil, s.Shared && s.clustered == nil:
		next.Location = out.newLocation(newName("part-"+s.change.ID(), len(out.taken)) + suffix)
	default:
		next.Location = out.newLocation(bucketName(out.bucket) + suffix)
	}
	next.NewWriter = out.format.NewWriter
	return next, nil
}

func (s *sink) openFile(out *output) error {
	next, err := s.nextFile(out)
	if err != nil {
		return err
	}
	location := next.Location
	file, err := s.change.Create(location, out.permissionsFrom)
	if err != nil {
		return err
	}
	out.file, out.hasFile = file, true
	out.buffered = bufio.NewWriterSize(file, 64<<10)
	s.open = append(s.open, out)
	s.portions[out] = cmp.Or(s.portions[out], &portion{})
	written := s.portions[out]
	written.files, written.buckets = append(written.files, location), append(written.buckets, out.bucket)

	options := s.spec.File
	options.Name, options.Threads = location, s.env.Threads
	if slices.Contains(s.spec.Static, "") && s.clustered == nil {
		options.Threads = 1 // many files are open, and every thread of every writer would buffer rows
	}
	out.writer, err = next.NewWriter(out.buffered, options)
	return err
}

// Finish writes the buffered rows, and closes the files.
func (s *sink) Finish() (pending table.Pending, _ error) {
	if err := s.touchStatic(); err != nil {
		return pending, err
	}
	if err := s.writeAll(); err != nil {
		return pending, err
	}
	s.env.WarnOf("writing "+s.Describe(), &s.tally)
	if s.spec.Load != nil {
		return s.finishLoad()
	}

	for name, out := range s.outputs {
		if written := s.portions[out]; written != nil {
			pending.Rows += written.rows
		}
		if name != "" {
			pending.Partitions = append(pending.Partitions, name)
		}
	}
	slices.Sort(pending.Partitions)
	return pending, nil
}

// touchStatic creates or empties a static partition that has been given no rows.
func (s *sink) touchStatic() error {
	if slices.Contains(s.spec.Static, "") {
		return nil
	}

	out, err := s.outputFor(nil, 0)
	if err != nil || !s.overwrites() || out.hasFile {
		return err
	}
	if s.clustered != nil && len(s.clustered.outputs) > 0 {
		return nil // its rows are still to be written
	}
	if s.clustered != nil && s.Versions == nil {
		s.clustered.outputs = []*output{out}
		return nil
	}
	return s.write(out, schema.NewBatch(s.columns))
}

// Abort releases any files that Finish has not closed.
func (s *sink) Abort() {
	for _, out := range s.open {
		_ = out.file.Close() // the change is about to be undone
	}
	s.open = nil
	_ = s.awaitClosed()
	s.waiting.spool.Close()
	if s.clustered != nil {
		s.clustered.sorted.Close()
	}
}
