package text

import (
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/fileformat/text/serde"
)

// Proof tests a table that was guessed from a sample against all that a scan reads. The scan ends with
// [datasource.ErrSurprise] at whatever that does not accept, and at any problem. It is safe for concurrent use.
type Proof interface {
	// Judge has a part for each column.
	serde.Judge
	// AcceptsSkipped is shown the fields of each header and footer record.
	AcceptsSkipped(fields []string) bool
	// AcceptsBlock is shown the other records, whichever columns the scan reads.
	AcceptsBlock(*record.Block) bool
}

func (t *Format) checkSkipped(text []byte) error {
	if t.Proof != nil && !t.Proof.AcceptsSkipped(t.Fields(text)) {
		return datasource.ErrSurprise
	}
	return t.refuseSwallowed(text)
}
