package rowgroup

import (
	"io"
	"slices"
	"sync"

	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/internal/fileformat/datasource"
)

// ScatteredFile is a File whose groups are each a [ScatteredGroup].
type ScatteredFile interface {
	// Source returns what the groups read, which may be a [datasource.Prefetcher], or nil.
	Source() io.ReaderAt
}

// ScatteredGroup is a Group that reads only some parts of its file.
type ScatteredGroup interface {
	// Extents returns those parts, as nearly as they are known.
	Extents() []datasource.Extent
}

// On a server this many files are opened ahead, and row groups are fetched ahead up to either of the other limits.
const (
	filesAhead  = 4
	groupsAhead = 8
	bytesAhead  = 32 << 20
)

// queue hands out the row groups of a scan, in order.
type queue struct {
	Source
	request datasource.ScanRequest

	mu       sync.Mutex
	nextFile int
	opening  []chan opened // from nextFile on
	isRemote bool
	current  *openFile
	open     []*openFile
	upcoming []claim
}

type opened struct {
	File
	err error
}

type openFile struct {
	File
	index  int
	remote datasource.Prefetcher // may be nil
	claims int
}

// claim is a row group, or else an error or the end.
type claim struct {
	file  *openFile
	group Group
	err   error

	drop  func() // frees what was fetched for it; may be nil
	bytes int64
}

// next takes a cursor's last claim, and returns another. It calls onClaim, which may be nil, in the order of the groups.
func (q *queue) next(last claim, onClaim func()) claim {
	q.mu.Lock()
	defer q.mu.Unlock()
	if onClaim != nil {
		onClaim()
	}
	if last.drop != nil {
		last.drop()
	}
	if last.file != nil {
		last.file.claims--
	}

	for len(q.upcoming) == 0 || q.wantsMore() {
		q.upcoming = append(q.upcoming, q.find())
	}
	first := q.upcoming[0]
	q.upcoming = slices.Delete(q.upcoming, 0, 1)
	return first
}

func (q *queue) wantsMore() bool {
	var bytes int64
	for _, c := range q.upcoming[1:] {
		bytes += c.bytes
	}
	return q.looksAhead() && len(q.upcoming) <= groupsAhead && bytes < bytesAhead && q.upcoming[len(q.upcoming)-1].group != nil
}

func (q *queue) looksAhead() bool { return q.isRemote && q.request.Limit == 0 }

func (q *queue) find() (c claim) {
	for c.group == nil && c.err == nil {
		q.closeEndedFiles()
		if q.current == nil && q.nextFile == len(q.Files) {
			return c
		} else if q.current == nil {
			if c.err = q.request.Err(); c.err == nil {
				c.err = q.openNextFile()
			}
			continue
		}

		c.err = Guard(q.Title, q.Files[q.current.index].Name, func() (err error) {
			if c.group, err = q.current.NextGroup(); c.group != nil && q.current.remote != nil {
				c.prefetch(q.current.remote)
			}
			return err
		})
		if c.group == nil {
			q.current = nil
		}
	}

	if c.err != nil {
		q.current, q.nextFile = nil, len(q.Files) // the other cursors must not go on in mid-group
		return claim{err: c.err}
	}
	c.file = q.current
	c.file.claims++
	return c
}

func (c *claim) prefetch(remote datasource.Prefetcher) {
	extents := c.group.(ScatteredGroup).Extents()
	for _, e := range extents {
		c.bytes += e.End - e.Start
	}
	c.drop = remote.Prefetch(extents)
}

func (q *queue) closeEndedFiles() {
	q.open = slices.DeleteFunc(q.open, func(f *openFile) bool {
		ended := f.claims == 0 && f != q.current
		if ended {
			_ = f.Close() // nothing was written
		}
		return ended
	})
}

func (q *queue) openNextFile() error {
	for _, position := range q.request.Projection {
		if err := q.Unreadable[q.Columns[position].Name]; err != nil {
			return err
		}
	}

	var file opened
	if len(q.opening) > 0 {
		file, q.opening = <-q.opening[0], q.opening[1:]
	} else {
		file.File, file.err = q.Open(q.Files[q.nextFile])
	}
	if file.err == nil && file.File != nil {
		q.current = &openFile{File: file.File, index: q.nextFile}
		if scattered, ok := file.File.(ScatteredFile); ok {
			q.current.remote, _ = scattered.Source().(datasource.Prefetcher)
		}
		q.open, q.isRemote = append(q.open, q.current), q.isRemote || q.current.remote != nil
	}

	q.nextFile++
	for q.looksAhead() && len(q.opening) < min(filesAhead, len(q.Files)-q.nextFile) && !q.Files[q.nextFile+len(q.opening)].Sequential {
		result, source := make(chan opened, 1), q.Files[q.nextFile+len(q.opening)]
		q.opening = append(q.opening, result)
		go func() {
			var next opened
			next.err = panics.Run(func() (err error) { next.File, err = q.Open(source); return err })
			result <- next
		}()
	}
	return file.err
}

func (q *queue) close() {
	for _, result := range q.opening {
		if file := <-result; file.err == nil && file.File != nil {
			_ = file.Close() // nothing was written
		}
	}
	for _, f := range q.open {
		_ = f.Close()
	}
}
