package text

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/fileformat/text/serde"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// decodedBatch is a batch, with the problems found in its records.
type decodedBatch struct {
	projection  []int
	withOffsets bool
	withRecords bool

	batch    *schema.Batch
	file     int
	records  int // including dropped ones
	findings findings
	problems []datasource.Problem // all of them, if the scan has OnProblem
}

// newBatch returns a batch that stays valid until the scanner is closed.
func (s *Scanner) newBatch() *decodedBatch {
	b, _ := s.format.idleBatches.Get().(*decodedBatch)
	if b == nil || !slices.Equal(b.projection, s.request.Projection) || b.withOffsets != s.request.WithOffsets || b.withRecords != s.request.WithRecords {
		columns := vec.Pick(s.format.Columns, s.request.Projection)
		if s.request.WithOffsets {
			columns = append(columns, schema.Column{Type: schema.Type{Kind: schema.BigInt}})
		}
		if s.request.WithRecords {
			columns = append(columns, datasource.RecordColumns()...)
		}
		b = &decodedBatch{batch: schema.NewBatch(columns), projection: s.request.Projection, withOffsets: s.request.WithOffsets, withRecords: s.request.WithRecords}
	}
	s.findingsMu.Lock()
	defer s.findingsMu.Unlock()
	s.batches = append(s.batches, b)
	return b
}

// blockReader reads blocks, one at a time, and decodes them into batches.
type blockReader struct {
	*Format
	projection   []int
	decoder      serde.Decoder
	maxRows      int
	listProblems bool
	withOffsets  bool

	file  *openFile
	block record.Block
	next  int // in block.Records

	// What skep.header.columns makes of the header of the file arranged.
	arranged        *openFile
	layout          *serde.Layout
	headerComplaint string

	// The records of the current batch, as the serde sees them. Unless isSifted is set, they are block.Records from first on, unchanged.
	data          []byte
	records       []record.Span
	recordIndexes []int // in block.Records
	first         int
	isSifted      bool
	decoded       []byte
	kept          []record.Span
	scratch       []byte
	rawProblems   []rawProblem
	counts        datasource.Tally // of the records that were left out, joined or repaired
}

func (s *Scanner) newBlockReader() *blockReader {
	const maxCells = 1 << 19 // bounds the memory of a batch in a very wide table
	r, _ := s.format.idleReaders.Get().(*blockReader)
	if r == nil || !slices.Equal(r.projection, s.request.Projection) {
		r = &blockReader{
			Format:     s.format,
			projection: s.request.Projection,
			decoder:    s.format.serde.NewDecoder(s.request.Projection),
			maxRows:    min(vec.BatchRows, maxCells/(len(s.request.Projection)+1)),
			layout:     s.format.Layout,
		}
		if r.layout != nil {
			r.decoder.(serde.Arranger).Arrange(r.layout)
		}
		if r.Proof != nil {
			r.decoder.SetJudge(r.Proof)
		}
	}
	r.listProblems = s.request.OnProblem != nil
	r.withOffsets = s.request.WithOffsets
	r.next = len(r.block.Records)
	if r.listProblems || s.request.WithRecords {
		r.decoder.Filter(nil) // the caller refers to records by their rows
	} else {
		r.decoder.Filter(s.request.Predicate)
	}
	return r
}

func (r *blockReader) hasRecords() bool { return r.next < len(r.block.Records) }

func (r *blockReader) readBlock(f *openFile, blockNumber int64) error {
	defer f.release()
	r.file, r.next = f, 0
	if err := f.reader.Read(blockNumber, &r.block); err != nil {
		r.next = len(r.block.Records)
		return f.wrap(err)
	}
	if r.Proof != nil && r.hasRecords() && !r.Proof.AcceptsBlock(&r.block) {
		r.next = len(r.block.Records)
		return datasource.ErrSurprise
	}
	return nil
}

// read fills b from the block's next records. It sizes batches so that those of one block are about equal.
func (r *blockReader) read(b *decodedBatch) error {
	left := len(r.block.Records) - r.next
	batches := (left + r.maxRows - 1) / r.maxRows
	b.file = r.file.index
	b.records = (left + batches - 1) / batches
	r.rawProblems = r.rawProblems[:0]
	r.arrange()
	if err := r.prepareRecords(b.records); err != nil {
		return err
	}

	b.batch.Reset()
	found, err := r.decoder.Decode(r.data, r.records, b.batch.Vectors)
	if failure, ok := errors.AsType[*serde.RowError](err); ok {
		return errors.New(r.newProblem(r.recordIndex(failure.Row), failure.Column, failure.Error()).String())
	}
	b.batch.Len = len(r.records)
	selected := r.decoder.Selected()
	if selected != nil {
		b.batch.Len = len(selected)
	}
	if r.withOffsets {
		offsets := b.batch.Vectors[len(b.projection)]
		for row := range b.batch.Len {
			if selected != nil {
				row = int(selected[row])
			}
			vec.AppendInt(offsets, r.offsetOf(r.recordIndex(row)))
		}
	}
	if b.withRecords {
		r.fillRecordColumns(b.batch)
	}
	if err := r.inspect(b, found); err != nil {
		return err
	}
	return cmp.Or(r.fatalProblem(), err)
}

// fatalProblem returns the first problem of the batch that ends a scan. A check lists every problem, and has its own rules.
func (r *blockReader) fatalProblem() error {
	if r.listProblems {
		return nil
	}
	for _, f := range r.rawProblems {
		switch {
		case f.Stops:
			return fmt.Errorf("%s; to read it as NULLs, set '%s'='true'", r.describe(f), tabledef.IgnoreMalformed)
		case (f.Kind == datasource.BadJSON || f.Kind == datasource.BadXML) && r.guarded && r.Documents != nil:
			return fmt.Errorf("%s; to read such records as NULLs, SET %s=false", r.describe(f), strictSetting)
		case f.Kind == datasource.BadJSON && r.guarded && r.properties[tabledef.Serde] != tabledef.OpenXJSON:
			return fmt.Errorf("%s; %s; to read such records as NULLs, SET %s=false", r.describe(f), brokenJSONCause, strictSetting)
		case f.Kind == datasource.TooManyFields && r.guarded && r.refuseSwallowed(r.textOf(f)) != nil:
			return fmt.Errorf("%s, on many lines, so the record delimiter is probably not %s; correct LINES TERMINATED BY, or SET %s=false",
				r.describe(f), show(r.framing.Charset, r.framing.Terminator()), strictSetting)
		case isCutTime(f.Finding) && timeLoss(f.Finding) != "":
			return errors.New(r.describe(f).String())
		case f.Kind == datasource.WrongHeader && r.layout != nil && slices.Max(r.layout.FieldOf) >= 0:
			// Found by name, the columns that the file does have are right.
		case f.Kind.AffectsWholeFile() && r.guarded:
			return r.file.wrap(fmt.Errorf("%s; to read it all the same, SET %s=false", f.detail, strictSetting))
		}
	}
	return nil
}

const strictSetting = "skep.strict"

// arrange applies the header of the block's file.
func (r *blockReader) arrange() {
	if r.headerColumns == "" || r.arranged == r.file {
		return
	}
	r.arranged = r.file
	if r.layout, r.headerComplaint = r.layoutOf(r.file.reader.Skipped().LastHeader); r.layout != nil {
		r.decoder.(serde.Arranger).Arrange(r.layout)
	}
}

// prepareRecords gets the next n records ready for the serde. It drops those that the table skips, applies the record codec, and
// repairs them.
func (r *blockReader) prepareRecords(n int) error {
	r.data, r.records = r.block.Data, r.block.Records[r.next:r.next+n]
	r.first, r.counts = r.next, datasource.Tally{}
	if r.next += n; r.first == 0 {
		r.counts.Joined = int64(r.block.Joined)
	}
	rewrites := r.codec != nil || r.repairsCutChars
	if r.isSifted = rewrites || r.rowPattern != nil || r.framing.MayDropAny(r.data, r.records); !r.isSifted {
		return nil
	}
	r.decoded, r.kept, r.recordIndexes = r.decoded[:0], r.kept[:0], r.recordIndexes[:0]
	for i, span := range r.records {
		text := span.Of(r.data)
		if r.framing.Drops(text) {
			if err := r.refuseSwallowed(text); err != nil {
				return r.file.wrap(err)
			}
			continue
		}
		if rewrites {
			extended, repaired, err := r.appendPlain(r.decoded, text, r.layout)
			if err != nil {
				r.rawProblems = append(r.rawProblems, wholeRecordProblem(datasource.NoRow, r.first+i, datasource.DroppedRecord, err.Error()))
				continue
			}
			// The line break keeps the last byte of one record and the first of the next from forming a double-byte character.
			span = record.Span{Start: len(r.decoded), End: len(extended)}
			r.decoded = append(extended, '\n')
			text = span.Of(r.decoded)
			r.counts.Repaired += int64(repaired)
		}
		if isRow, err := r.isRow(text, &r.scratch); err != nil {
			return errors.New(r.newProblem(r.first+i, serde.WholeRecord, err.Error()).String())
		} else if !isRow {
			if err = r.refuseSwallowed(text); err != nil {
				return r.file.wrap(err)
			}
			r.counts.Unmatched++
			continue
		}
		r.kept, r.recordIndexes = append(r.kept, span), append(r.recordIndexes, r.first+i)
	}
	if r.records = r.kept; rewrites {
		r.data = r.decoded
	}
	return nil
}

// appendPlain appends a stored record as the serde must see it, and counts the cut characters that it drops.
func (t *Format) appendPlain(dst, stored []byte, layout *serde.Layout) (_ []byte, repaired int, err error) {
	switch {
	case t.codec == nil && !t.repairsCutChars:
		return append(dst, stored...), 0, nil
	case !t.repairsCutChars:
		dst, err = t.codec.Decode(dst, stored)
		return dst, 0, err
	case t.codec != nil:
		if stored, err = t.codec.Decode(nil, stored); err != nil {
			return dst, 0, err
		}
	}
	dst, repaired = t.fieldCounter().AppendRepaired(dst, stored, t.delimiterCount(layout), false)
	return dst, repaired, nil
}

// recordIndex returns the index in block.Records of a row of the current batch.
func (r *blockReader) recordIndex(row int) int {
	if !r.isSifted {
		return r.first + row
	}
	return r.recordIndexes[row]
}

func (r *blockReader) numberOf(recordIndex int) int64 {
	return r.block.RecordsBefore() + int64(recordIndex) + 1
}

func (r *blockReader) offsetOf(recordIndex int) int64 {
	return r.block.Offset + int64(r.block.Records[recordIndex].Start)
}

func (r *blockReader) newProblem(recordIndex, column int, detail string) *datasource.Problem {
	p := &datasource.Problem{File: r.file.name, Record: r.numberOf(recordIndex), Offset: r.offsetOf(recordIndex), Detail: detail}
	if column != serde.WholeRecord {
		p.Column = r.Columns[column].Name
	}
	return p
}

// fillRecordColumns fills the batch's last columns, which are [datasource.RecordColumns].
func (r *blockReader) fillRecordColumns(batch *schema.Batch) {
	columns := batch.Vectors[len(batch.Vectors)-len(datasource.RecordColumns()):]
	first := r.numberOf(0)
	for row := range batch.Len {
		i := r.recordIndex(row)
		vec.AppendInt(columns[0], first+int64(i))
		vec.AppendInt(columns[1], r.offsetOf(i))
		vec.AppendBytes(columns[2], r.block.Records[i].Of(r.block.Data))
	}
}
