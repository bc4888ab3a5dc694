package hive

import (
	"cmp"
	"slices"
	"sync"
	"syscall"

	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fs/storage"
)

// Among many partitions, files are ended in the background, and synced in groups. Those that are synced together share the
// writes to their directory and the flush of the disk, which makes each several times cheaper.
const maxEncoding, maxSyncedTogether = 4, 128

// syncedTogether is the size of a group. Two groups are open at once, and take at most a quarter of the files that the process may open.
var syncedTogether = sync.OnceValue(func() int {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return 1
	}
	return int(min(max(limit.Cur/8, 1), maxSyncedTogether))
})

// closingFiles are those that have had their last rows.
type closingFiles struct {
	files    []*closingFile // the oldest first
	encoding chan struct{}  // has an entry for each whose last rows are not yet written
	gate     chan struct{}  // closed once the latest group may be synced; nil if there is none
}

type closingFile struct {
	out    *output
	writer datasource.Writer
	done   chan error
}

// closeFile ends an output's file. An error may be that of an earlier one.
func (s *sink) closeFile(out *output) error {
	all := &s.closing
	if all.encoding == nil {
		all.encoding = make(chan struct{}, maxEncoding)
	}
	if all.gate == nil {
		all.gate = make(chan struct{})
	}

	c, buffered, file, gate := &closingFile{out, out.writer, make(chan error, 1)}, out.buffered, out.file, all.gate
	all.files = append(all.files, c)
	s.open = slices.DeleteFunc(s.open, func(other *output) bool { return other == out })
	out.file, out.buffered, out.writer = nil, nil, nil

	all.encoding <- struct{}{}
	go func() {
		err := panics.Run(func() error { return cmp.Or(c.writer.Close(), buffered.Flush()) })
		storage.BeginSync(file)
		<-all.encoding
		<-gate
		c.done <- cmp.Or(err, panics.Run(file.Close))
	}()

	switch {
	case (len(s.outputs) <= maxOpenFiles && s.clustered == nil) || s.env.Threads == 1 || storage.IsRemote(out.dir):
		return s.awaitClosed()
	case len(all.files)%syncedTogether() == 0:
		all.release()
		return s.awaitOldest(len(all.files) - syncedTogether())
	}
	return nil
}

func (c *closingFiles) release() {
	if c.gate != nil {
		close(c.gate)
	}
	c.gate = nil
}

// awaitClosed waits until every such file is durable.
func (s *sink) awaitClosed() error {
	s.closing.release()
	return s.awaitOldest(len(s.closing.files))
}

func (s *sink) awaitOldest(n int) (first error) {
	for _, c := range s.closing.files[:n] {
		first = cmp.Or(first, s.wrapIn(c.out, <-c.done))
		s.tally.Add(c.writer.Tally())
	}
	s.closing.files = slices.Delete(s.closing.files, 0, n)
	return first
}
