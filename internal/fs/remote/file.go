package remote

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"

	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fs/storage"
)

// A file is read as ranges, several in parallel. Each range can be retried separately.
const (
	rangeBytes     = 4 << 20
	prefetchRanges = 6
)

// reader opens its file once for each connection.
type reader struct {
	windows  windows
	pieces   pieces
	ctx      context.Context // that of Open
	server   *server
	location string
	expected object
	size     int64

	mu     sync.Mutex
	client client // the connection on which handle is open
	handle handle
	closed bool

	requested int64 // the end of the last range that Read has requested
	pending   []chan rangeResult
	current   rangeResult
	unread    []byte
}

type rangeResult struct {
	data []byte
	err  error
}

func (s *server) Open(ctx context.Context, location string) (io.ReadCloser, int64, error) {
	expected, err := s.stat(ctx, location)
	if err != nil {
		return nil, 0, err
	}
	r := &reader{ctx: ctx, server: s, location: location, expected: expected}
	err = s.do(ctx, "read", location, func(c client, path string) (err error) {
		r.client = c
		r.handle, r.size, err = c.open(path, expected)
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	return r, r.size, nil
}

// handleOn returns the file's handle on c. If c is a new connection, it reopens the file and checks that it is
// unchanged.
func (r *reader) handleOn(c client, path string) (handle, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil, permanentError{fs.ErrClosed}
	} else if c == r.client {
		return r.handle, nil
	}
	now, err := c.stat(path)
	if err := cmp.Or(err, r.expected.checkSame(now)); err != nil {
		return nil, err
	}
	h, size, err := c.open(path, now)
	if err != nil {
		return nil, err
	} else if size != r.size {
		h.close()
		return nil, errChanged
	}
	r.client, r.handle = c, h
	return h, nil
}

// ReadsAhead marks a reader that prefetches, so that a scan prefers Read to ReadAt.
func (*reader) ReadsAhead() {}

func (r *reader) ReadAt(p []byte, offset int64) (n int, err error) {
	n = int(max(min(int64(len(p)), r.size-offset), 0))
	planned, err := r.readPieces(p[:n], offset)
	switch rest := p[planned:n]; {
	case err != nil || len(rest) == 0:
	case len(rest) > windowBytes/2 || int64(n) == r.size:
		err = r.fetch(rest, offset+int64(planned))
	default:
		err = r.windows.read(rest, offset+int64(planned), r.size, r.fetch)
	}
	if err != nil {
		return 0, err
	}
	r.server.meter.Advance(n)
	if n < len(p) {
		err = io.EOF
	}
	return n, err
}

func (r *reader) fetch(p []byte, offset int64) error {
	if len(p) == 0 {
		return nil
	}
	return r.server.do(r.ctx, "read", r.location, func(c client, path string) error {
		h, err := r.handleOn(c, path)
		if err != nil {
			return err
		}
		return h.readRange(p, offset)
	})
}

func (r *reader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 && r.current.err == nil {
		r.advance()
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, r.current.err
}

// advance starts prefetching more ranges, and waits for the next one. The first call requests only one range, since the
// caller may need only the start of the file.
func (r *reader) advance() {
	maxPending := prefetchRanges
	if r.requested == 0 {
		maxPending = 1
	}
	buffer := r.current.data // fully read, so the first new request can reuse it
	for len(r.pending) < maxPending && r.requested < r.size {
		size := min(rangeBytes, r.size-r.requested)
		if buffer == nil {
			buffer = make([]byte, size)
		}
		data, offset := buffer[:size], r.requested
		buffer = nil
		done := make(chan rangeResult, 1)
		r.pending = append(r.pending, done)
		r.requested += size
		go func() {
			var n int
			err := panics.Run(func() (err error) {
				n, err = r.ReadAt(data, offset)
				return err
			})
			done <- rangeResult{data[:n], err}
		}()
	}
	if len(r.pending) == 0 {
		r.current = rangeResult{err: io.EOF}
		return
	}
	r.current = <-r.pending[0]
	r.pending = r.pending[1:]
	r.unread = r.current.data
}

func (r *reader) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.closed {
		r.closed = true
		r.handle.close()
	}
	return nil
}

// writer does not retry, since it keeps no copy of what it has sent.
type writer struct {
	file     io.WriteCloser
	location string
}

func (s *server) Create(ctx context.Context, location, permissionsFrom string) (io.WriteCloser, error) {
	if permissionsFrom != "" {
		_, permissionsFrom = storage.Split(permissionsFrom)
	}
	w := writer{location: location}
	err := s.do(ctx, "create", location, func(c client, path string) (err error) {
		w.file, err = c.create(path, permissionsFrom)
		return err
	})
	return w, err
}

func (w writer) wrap(err error) error {
	if is[busyError](err) {
		err = storage.CannotConnect(err)
	} else if err != nil && !is[permanentError](err) {
		err = storage.CannotConnect(errors.New(describeConnError(err)))
	}
	return storage.Failed("write", w.location, err)
}

func (w writer) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	return n, w.wrap(err)
}

func (w writer) Close() error { return w.wrap(w.file.Close()) }

// newPermanentError returns a permanentError with the given message. It also matches kind, if that is not nil.
func newPermanentError(message string, kind error) error {
	return permanentError{messageError{quote.Visible(message), kind}}
}

type messageError struct {
	message string
	kind    error
}

func (a messageError) Error() string { return a.message }
func (a messageError) Unwrap() error { return a.kind }
