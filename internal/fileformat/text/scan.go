package text

import (
	"slices"
	"sync"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/schema"
)

// defaultBlockSize keeps a block, and the offsets found in it, in a core's own cache.
const defaultBlockSize = 256 << 10

// Scanner is one scan of some files.
type Scanner struct {
	format    *Format
	files     []datasource.File
	request   datasource.ScanRequest
	blockSize int

	mu       sync.Mutex
	open     []*openFile // those that may have blocks left to claim
	nextFile int
	skipped  []*record.Skipped // of each file that has been opened
	stopped  bool
	cursors  []*cursor

	findingsMu sync.Mutex
	findings   findings
	recordsIn  []int64 // by file
	batches    []*decodedBatch

	done    chan struct{}
	workers sync.WaitGroup
}

// Scan implements [datasource.Format].
func (t *Format) Scan(files []datasource.File, request datasource.ScanRequest) datasource.FileScanner {
	return t.newScanner(files, request, defaultBlockSize)
}

func (t *Format) newScanner(files []datasource.File, request datasource.ScanRequest, blockSize int) *Scanner {
	return &Scanner{format: t, files: files, request: request, blockSize: blockSize, recordsIn: make([]int64, len(files)), done: make(chan struct{})}
}

// claim returns the next block to read, or a nil file at the end. Only one goroutine at a time can read a compressed file, so if
// avoidWait is set and every open file is busy, claim opens the next file. The caller must hold s.mu, and must then call
// readBlock.
func (s *Scanner) claim(avoidWait bool) (f *openFile, blockNumber int64, err error) {
	for !s.stopped {
		i := slices.IndexFunc(s.open, func(f *openFile) bool { return !avoidWait || !f.reader.Busy() })
		if i < 0 && s.nextFile < len(s.files) && (len(s.open) == 0 || !s.files[s.nextFile].Sequential) {
			if f, err = s.format.open(s.files[s.nextFile], s.nextFile, s.blockSize); err != nil {
				s.stopped = true
				return nil, 0, err
			}
			i = len(s.open)
			s.open = append(s.open, f)
			s.nextFile++
			s.skipped = append(s.skipped, f.reader.Skipped())
		}
		if len(s.open) == 0 {
			break
		}
		i = max(i, 0)
		f = s.open[i]
		if blockNumber, ok := f.reader.Claim(); ok {
			f.users.Add(1)
			return f, blockNumber, nil
		}
		f.release()
		s.open = slices.Delete(s.open, i, i+1)
	}
	return nil, 0, nil
}

// accept adds a batch's record count and problems to the scanner's totals, and calls OnProblem.
func (s *Scanner) accept(b *decodedBatch) error {
	s.findingsMu.Lock()
	defer s.findingsMu.Unlock()
	s.recordsIn[b.file] += int64(b.records)
	s.findings.merge(&b.findings)
	for _, found := range b.problems {
		if err := s.request.OnProblem(found); err != nil {
			return err
		}
	}
	return nil
}

// Tally returns the problems in the batches returned so far.
func (s *Scanner) Tally() *datasource.Tally {
	s.findingsMu.Lock()
	defer s.findingsMu.Unlock()
	tally := s.findings.Tally
	if tally.First != nil {
		tally.Cause = diagnosis{s.format}.likelyCause(&s.findings, s.recordsIn)
	}
	return &tally
}

// Header returns the fields of a file's first skipped record, once the file has returned a row or has ended.
func (s *Scanner) Header(file int) []string { return s.format.Fields(s.skippedIn(file).FirstHeader) }

// Trailer returns the fields of a file's last skipped record, once the file has ended.
func (s *Scanner) Trailer(file int) []string { return s.format.Fields(s.skippedIn(file).LastFooter) }

// UnreadField implements [datasource.SchemaScanner], for a container.
func (s *Scanner) UnreadField() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.ContainsFunc(s.skipped, func(skipped *record.Skipped) bool { return skipped.HasKeys.Load() }) {
		return "key"
	}
	return ""
}

func (s *Scanner) skippedIn(file int) *record.Skipped {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.skipped[file]
}

func (s *Scanner) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
}

// Close ends the scan and closes its files. No call of Next may be under way, and no batch in use.
func (s *Scanner) Close() {
	s.stop()
	close(s.done)
	s.workers.Wait()
	for _, f := range s.open {
		f.release()
	}
	for _, c := range s.cursors {
		s.format.idleReaders.Put(c.reader)
	}
	for _, b := range s.batches {
		s.format.idleBatches.Put(b)
	}
}

// cursor reads whichever block is next. Together, a scanner's cursors return every row once.
type cursor struct {
	scan    *Scanner
	mu      sync.Mutex
	reader  *blockReader
	decoded *decodedBatch
}

// NewCursor returns a cursor for one more goroutine.
func (s *Scanner) NewCursor() datasource.Cursor {
	if s.request.ReadsAhead() {
		return s.newOrderedCursor()
	}
	c := &cursor{scan: s, reader: s.newBlockReader(), decoded: s.newBatch()}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cursors = append(s.cursors, c)
	return c
}

func (c *cursor) File() int { return c.decoded.file }

func (c *cursor) Next() (*schema.Batch, error) {
	for {
		more, err := c.step(c.decoded)
		switch {
		case err != nil:
			c.scan.stop()
			return nil, err
		case !more:
			return nil, nil
		case c.scan.request.Strict && c.decoded.findings.First != nil:
			return nil, c.scan.firstProblem()
		case c.decoded.batch.Len > 0:
			return c.decoded.batch, nil
		case c.scan.request.Err() != nil:
			return nil, c.scan.request.Err()
		}
	}
}

func (c *cursor) step(b *decodedBatch) (more bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for !c.reader.hasRecords() {
		c.scan.mu.Lock()
		f, blockNumber, err := c.scan.claim(true)
		c.scan.mu.Unlock()
		if f == nil {
			return false, err
		}
		if err = c.reader.readBlock(f, blockNumber); err != nil {
			return false, err
		}
	}
	if err = c.reader.read(b); err != nil {
		return false, err
	}
	return true, c.scan.accept(b)
}

// firstProblem finishes the blocks that other cursors hold, so that the problem reported does not depend on which
// goroutine was faster.
func (s *Scanner) firstProblem() error {
	s.mu.Lock()
	s.stopped = true
	cursors := s.cursors
	s.mu.Unlock()
	scratch := s.newBatch()
	for _, c := range cursors {
		for more := true; more; {
			more, _ = c.step(scratch) // a problem is reported either way
		}
	}
	return s.Tally().Err()
}
