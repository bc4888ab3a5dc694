package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/hadoop/namenode"
)

// A call is tried at most maxAttempts times. The backoff triples after each attempt.
const (
	maxAttempts    = 4
	initialBackoff = 200 * time.Millisecond
)

// permanentError is an error that a retry would not fix.
type permanentError struct{ error }

func (r permanentError) Unwrap() error { return r.error }

// busyError means that the server will accept the call later, as HDFS does after safe mode.
type busyError struct{ error }

// Timeout returns how long to wait for a server that sends nothing.
func Timeout() (time.Duration, error) {
	setting := cmp.Or(os.Getenv("SKEP_TIMEOUT"), "60")
	seconds, err := strconv.ParseUint(setting, 10, 31)
	if err != nil || seconds == 0 {
		return 0, fmt.Errorf("SKEP_TIMEOUT is %s, which is not a number of seconds", quote.Excerpt(setting))
	}
	return time.Duration(seconds) * time.Second, nil
}

// server is one host or bucket, as a storage.Store.
type server struct {
	address string // scheme://name
	meter   *storage.Meter

	mu       sync.Mutex
	client   client // nil until it is needed, and after it breaks
	closed   bool
	gaveUpAt time.Time // when a call last gave up waiting for a busy server

	// After a failover has been waited for in vain, the calls that clean up fail at once.
	noneActive      error
	noneActiveUntil time.Time
}

func (s *server) connect(ctx context.Context) (_ client, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return nil, permanentError{net.ErrClosed}
	case s.client != nil:
		return s.client, nil
	case time.Now().Before(s.noneActiveUntil):
		return nil, s.noneActive
	}
	timeout, err := Timeout()
	if err != nil {
		return nil, permanentError{err}
	}

	var c client
	switch scheme, name, _ := strings.Cut(s.address, "://"); scheme {
	case "hdfs":
		c, err = dialHDFS(ctx, name, dialer{timeout: timeout})
	case "sftp":
		c, err = dialSFTP(name, dialer{timeout: timeout})
	default:
		c, err = dialS3(name, dialer{timeout: timeout})
	}
	if err == nil {
		s.client = c
	}
	return c, err
}

// drop closes a broken client, unless another call has already replaced it.
func (s *server) drop(broken client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if broken != nil && s.client == broken {
		s.client.close()
		s.client = nil
	}
}

// dropIfStuck ends a call that is cancelled and does not return, as in a wait for a failover. The call must end by
// calling the result.
func (s *server) dropIfStuck(ctx context.Context, c client) (returned func()) {
	running, end := context.WithCancel(context.Background())
	stop := context.AfterFunc(ctx, func() {
		if pause(running, time.Second); running.Err() == nil {
			s.drop(c)
		}
	})
	return func() {
		stop()
		end()
	}
}

func (s *server) close() {
	s.mu.Lock()
	c := s.client
	s.closed = true
	s.mu.Unlock()
	s.drop(c)
}

// do runs call. After a connection failure, it reconnects and retries.
func (s *server) do(ctx context.Context, action, location string, call func(c client, path string) error) error {
	_, path := storage.Split(location)
	backoff := initialBackoff
	for attempt := 1; ; attempt++ {
		if err := context.Cause(ctx); err != nil {
			return err
		}

		c, err := s.connect(ctx)
		connected := err == nil
		if connected {
			err = s.retryWhileBusy(ctx, func() error { return call(c, path) })
		}

		switch {
		case err != nil && ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, namenode.ErrNoneActive):
			s.giveUp(c, err)
			return storage.Failed(action, location, storage.CannotConnect(err))
		case is[busyError](err):
			return storage.Failed(action, location, storage.CannotConnect(err))
		case is[permanentError](err) && !connected:
			return storage.Failed(action, location, storage.Unreachable(err))
		case is[permanentError](err) || err == nil:
			return storage.Failed(action, location, err)
		}

		s.drop(c)
		if attempt == maxAttempts {
			err = fmt.Errorf("%s, after %d attempts", describeConnError(err), maxAttempts)
			return storage.Failed(action, location, storage.CannotConnect(err))
		}
		pause(ctx, backoff)
		backoff *= 3
	}
}

func (s *server) giveUp(c client, noneActive error) {
	timeout, _ := Timeout() // connect has checked it
	s.mu.Lock()
	if now := time.Now(); now.After(s.noneActiveUntil) {
		s.noneActive, s.noneActiveUntil = noneActive, now.Add(timeout)
	}
	s.mu.Unlock()
	s.drop(c)
}

// retryWhileBusy repeats a call while the server is busy, until Timeout has passed. Calls made soon after such a
// timeout, such as those that clean up, do not wait again.
func (s *server) retryWhileBusy(ctx context.Context, call func() error) error {
	started := time.Now()
	for {
		err := call()
		if _, isBusy := errors.AsType[busyError](err); !isBusy {
			return err
		}
		timeout, _ := Timeout() // connect has checked it
		s.mu.Lock()
		if time.Since(started) > timeout {
			s.gaveUpAt = time.Now()
		}
		exhausted := time.Since(s.gaveUpAt) < timeout
		s.mu.Unlock()
		if exhausted || ctx.Err() != nil {
			return err
		}
		pause(ctx, 2*initialBackoff)
	}
}

func pause(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}

func describeConnError(broken error) string {
	if errors.Is(broken, os.ErrDeadlineExceeded) {
		return "the server did not answer in time (SKEP_TIMEOUT gives the seconds)"
	}
	return "the connection failed (" + quote.Visible(broken.Error()) + ")"
}

// dialer makes connections that fail after being idle for the timeout.
type dialer struct {
	timeout time.Duration
	// onlyReadsCount stops writes from extending the read deadline. Otherwise a protocol's keep-alive requests would
	// hide a server that has stopped.
	onlyReadsCount bool
}

func (d dialer) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: d.timeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return deadlineConn{conn, d}, nil
}

type deadlineConn struct {
	net.Conn
	dialer
}

func (c deadlineConn) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func (c deadlineConn) Write(p []byte) (int, error) {
	extend := c.SetDeadline
	if c.onlyReadsCount {
		extend = c.SetWriteDeadline
	}
	if err := extend(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}
