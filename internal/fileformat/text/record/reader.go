package record

import "sync/atomic"

// Reader reads one file as blocks of whole records, which are numbered from 0. It is safe for concurrent use:
// each goroutine claims a number, and then reads that block.
type Reader interface {
	// Claim returns the next block number, unless the file is known to have ended. The caller must pass it to Read without delay.
	Claim() (number int64, ok bool)
	// Read fills b, and adds it to a [Numbering]. A block may have no records. After an error, later blocks have none.
	Read(number int64, b *Block) error
	// Busy reports whether a new block would have to wait for another to be read.
	Busy() bool
	// Skipped returns the file's header and footer. The reader fills them in while it reads.
	Skipped() *Skipped
}

// Block is some whole records of a file. One goroutine reuses it from call to call.
type Block struct {
	Data    []byte
	Records []Span // in Data
	Offset  int64  // of Data in the file
	// StartsBody is set in the block with the first record after the header.
	StartsBody bool
	// MayEndBody is set in the block with the last record, and in a few others of a file whose size is not known.
	MayEndBody bool
	// SpansLines is set if a record has its delimiter inside quotes.
	SpansLines bool
	Joined     int // the number of short records that were joined to the next

	buffer   []byte
	splitter Splitter
	count    *blockCount
}

// RecordsBefore returns the number of records in the file before Records[0], including skipped ones. It waits for the goroutines
// that are still reading earlier blocks.
func (b *Block) RecordsBefore() int64 {
	<-b.count.known
	return b.count.before
}

// Skipped is what a reader has kept of a file's header and footer.
// The header is complete once a block has returned a record. The other fields are complete once the file has ended.
type Skipped struct {
	FirstHeader, LastHeader, LastFooter []byte
	// Count is the number of header and footer records skipped so far. It excludes those that [Framing.Drops] drops.
	Count int
	// Ended is set once the footer is complete. Unterminated is set if the file ends inside its last record.
	Ended, Unterminated bool
	// OpenQuote is set if a header record ends inside quotes.
	OpenQuote bool
	// HasKeys is set if a container has held a key beside a record.
	HasKeys atomic.Bool
}
