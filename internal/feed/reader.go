package feed

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/table/hive"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// pass is one reading of all the input.
type pass struct {
	*checkedInput
	verdict *Verdict
	rejects *commit.Draft // may be nil
	// accept, if set, receives the rows that are not rejected.
	accept func(chunk) error
}

// fileReader is one scan of one file. It counts and converts each batch as it is read, by a query or by drain.
type fileReader struct {
	*pass
	index   int // in entries
	name    string
	format  *table.Format
	scan    datasource.FileScanner
	cursor  datasource.Cursor
	file    *FileVerdict
	measure *measure
	isEmpty bool

	keys      []*schema.Vector // the values that the file's folders give, as constants
	flattener vec.Flattener
	constants []*schema.Vector // as in chunk; nil until a row has been read
	window    window           // used only if there are rules
	valid     *schema.Batch    // holds a batch without its rejected rows

	mu                sync.Mutex // a cancelled query may still be reading when the run ends
	ended             bool
	usedHeader        bool     // a condition has read the header
	usedTrailer       bool     // a condition has read the trailer
	lastRejected      int64    // the number of the last rejected record
	badRows           []int    // the rejected rows of the next batch, in order
	unwritten         []Reject // the problems of the next batch, for the file of rejects
	recordsWithoutRow int      // rejected records that produced no row, and that no query has counted yet
}

// problem is a reason to reject a record.
type problem struct {
	datasource.Problem
	rule *rule // nil if the scan found it
}

func (c *pass) newFileReader(index int, file datasource.File, threads int) *fileReader {
	r := &fileReader{pass: c, index: index, name: file.Name, format: c.formatOf(index), isEmpty: file.Size == 0, valid: schema.NewBatch(c.columns)}
	r.file = &FileVerdict{File: escapeForJSON(file.Name), Name: c.fileName(index)}
	r.keys = hive.KeyValues(c.table.PartitionKeys, c.partitions[index:index+1]).Vectors
	r.measure = c.newMeasure()
	request := datasource.ScanRequest{
		Projection: vec.Positions(len(c.format.Columns)), Ordered: true, Threads: threads,
		OnProblem: func(p datasource.Problem) error { return r.note(problem{Problem: p}) },
	}
	if c.rules != nil {
		_, request.WithRecords = c.format.Format.(datasource.Framed)
		request.OnProblem = r.hold
	}
	r.scan = r.format.Scan([]datasource.File{r.measure.wrap(file)}, request)
	r.cursor = r.scan.NewCursor()
	return r
}

func (r *fileReader) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended = true
	r.scan.Close()
}

func (r *fileReader) note(p problem) error {
	if p.rule == nil && p.Kind.AffectsWholeFile() {
		r.verdict.fail("%s: %s", quote.Visible(p.File), p.Detail)
		return nil
	}
	if p.Record != r.lastRejected {
		r.lastRejected = p.Record
		r.file.Rejected++
		r.verdict.Rejected++
		if p.Row == datasource.NoRow {
			r.recordsWithoutRow++
			r.count(1)
		} else {
			r.badRows = append(r.badRows, p.Row)
		}
	}
	if reject := r.verdict.note(p); r.rejects != nil {
		r.unwritten = append(r.unwritten, reject)
	}
	if p.Row == datasource.NoRow && len(r.badRows) == 0 {
		return r.writeRejects(nil) // a whole file of such records gives no batch
	}
	return nil
}

func (r *fileReader) count(records int) {
	r.file.Records += int64(records)
	r.verdict.Records += int64(records)
}

// next returns the next batch, including its rejected rows, or nil at the end.
func (r *fileReader) next() (batch *schema.Batch, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err = context.Cause(r.env.Context); err != nil || r.ended {
		return nil, err
	}
	r.badRows = r.badRows[:0]
	if r.rules == nil {
		batch, _, err = r.read()
	} else {
		batch, err = r.nextJudged()
	}
	if err = errors.Join(err, r.writeRejects(batch)); err != nil {
		return nil, err
	}
	r.ended = batch == nil
	if r.ended {
		r.measure.finish(r.file)
		return nil, nil
	}
	r.count(batch.Len)
	if r.accept != nil && len(r.badRows) < batch.Len {
		err = r.accept(r.accepted(batch))
	}
	return batch, err
}

// read returns the scan's next batch with the columns that folders give, or nil at the end.
// It returns the vectors of [datasource.RecordColumns] apart, if the scan has them.
func (r *fileReader) read() (_ *schema.Batch, records []*schema.Vector, err error) {
	batch, err := r.cursor.Next()
	if err != nil {
		return nil, nil, err
	}
	if scan, framed := r.scan.(datasource.FramedScanner); framed && batch == nil {
		r.file.Header, r.file.Trailer = scan.Header(0), scan.Trailer(0)
	} else if framed && r.constants == nil {
		r.file.Header = scan.Header(0)
	}
	if batch == nil {
		return nil, nil, nil
	}
	if r.constants == nil {
		if r.constants, err = r.virtualValues(); err != nil {
			return nil, nil, err
		}
	}
	stored := len(r.format.Columns)
	batch, records = &schema.Batch{Columns: r.columns, Vectors: slices.Concat(batch.Vectors[:stored], r.keys), Len: batch.Len}, batch.Vectors[stored:]
	if len(r.keys) > 0 {
		batch = r.flattener.Of(batch)
	}
	return batch, records, nil
}

// accepted returns the batch that next has just read, without its rejected rows.
func (r *fileReader) accepted(batch *schema.Batch) chunk {
	if len(r.badRows) == 0 {
		return chunk{Batch: batch, constants: r.constants}
	}
	r.valid.Reset()
	from := 0
	for _, bad := range append(r.badRows, batch.Len) {
		for i, v := range r.valid.Vectors {
			vec.AppendRange(v, batch.Vectors[i], from, bad)
		}
		from = bad + 1
	}
	r.valid.Len = batch.Len - len(r.badRows)
	return chunk{Batch: r.valid, constants: r.constants}
}

func (r *fileReader) drain() error {
	for {
		if batch, err := r.next(); batch == nil || err != nil {
			return err
		}
	}
}

// addTally adds to the verdict what the scan has counted beside problems.
func (r *fileReader) addTally() {
	tally, v := r.scan.Tally(), r.verdict
	r.file.Unmatched = tally.Unmatched
	v.Cause = cmp.Or(v.Cause, tally.Cause)
	v.Unmatched += tally.Unmatched
	v.Joined += tally.Joined
	v.Repaired += tally.Repaired
}

// checkSkipped fails a file whose header or trailer may be a row, unless the job has used it and found it good. It also
// keeps such a record out of the report.
func (r *fileReader) checkSkipped(signs datasource.Truncation) {
	const untested = "%s %s: its %s record is skipped as a %s, but reads as data; if it is one, test it with %s or '%s'"
	name := quote.Visible(r.file.File)
	usedHeader, usedTrailer := r.usedHeader || r.rowsUseHeader, r.usedTrailer || r.rowsUseTrailer
	if signs.HeaderReadsAsData && !usedHeader {
		r.verdict.fail(untested, name, "may have no header", "first", "header", option.Expect, tabledef.HeaderMatch)
	}
	if signs.TrailerReadsAsData && !usedTrailer {
		r.verdict.fail(untested, name, "may be cut", "last", "trailer", option.Expect, tabledef.FooterMatch)
	}

	allMet := !slices.ContainsFunc(r.file.Expectations, func(e Expectation) bool { return !e.Met })
	if signs.HeaderReadsAsData && (!usedHeader || !allMet) {
		r.file.Header = nil
	}
	if signs.TrailerReadsAsData && (!usedTrailer || !allMet) {
		r.file.Trailer = nil
	}
	for i, e := range r.file.Expectations {
		if !e.Met && ((signs.HeaderReadsAsData && r.usedHeader) || (signs.TrailerReadsAsData && r.usedTrailer)) {
			r.file.Expectations[i].Found = "its header or trailer reads as a row, so the true one may be missing"
		}
	}
}

// checkAfterEnd adds the failures and warnings that are known only once the whole file has been read.
func (r *fileReader) checkAfterEnd() {
	name := quote.Visible(r.file.File)
	var truncation datasource.Truncation
	if scan, framed := r.scan.(datasource.FramedScanner); framed {
		truncation = scan.Truncation(0)
	}
	if truncation.TooShort {
		r.verdict.fail("%s is too short to hold its header and trailer; it is probably cut", name)
	}
	if r.isEmpty && r.file.Records == 0 && fileformat.ByExtension(r.name) != nil { // the empty files that Hive makes have no extension
		r.verdict.fail("%s has no bytes, so it is not %s; fetch it again, or remove it", name, r.format.Info.Title)
	}
	if scan, ok := r.scan.(datasource.SchemaScanner); ok && scan.UnreadField() != "" && r.iceberg == nil {
		r.env.Warn(name + " has the field " + quote.Visible(scan.UnreadField()) + ", which the DDL lacks, so it is not read")
	}
	r.checkSkipped(truncation)
	for _, e := range r.file.Expectations {
		if !e.Met {
			r.verdict.fail("%s does not meet %s: %s", name, quote.Visible(e.Condition), e.Found)
		}
	}
}
