package feed

import (
	"context"

	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/schema"
)

// pipe is a query that runs in the background, over the rows that are sent to it.
type pipe struct {
	ctx    context.Context
	cancel context.CancelFunc
	chunks chan chunk
	idle   chan *schema.Batch
	sent   int64 // rows
	ended  chan struct{}
	err    error // valid once ended is closed
}

func newPipe(ctx context.Context) *pipe {
	const queuedChunks = 16
	p := &pipe{chunks: make(chan chunk, queuedChunks), idle: make(chan *schema.Batch, 2*queuedChunks), ended: make(chan struct{})}
	p.ctx, p.cancel = context.WithCancel(ctx)
	return p
}

// start runs the query, one of whose scans has the pipe as its source. The caller must then call stop.
func (p *pipe) start(run func(context.Context) error) {
	go func() {
		defer close(p.ended)
		p.err = panics.Run(func() error { return run(p.ctx) })
	}()
}

func (p *pipe) source() rowSource {
	return rowSource{next: func() (chunk, error) {
		select {
		case rows := <-p.chunks:
			return rows, nil
		case <-p.ctx.Done():
			return chunk{}, context.Cause(p.ctx)
		}
	}}
}

// send passes on a copy of some rows. It drops them if the query has ended without needing them, as after a LIMIT.
func (p *pipe) send(rows chunk) error {
	select {
	case <-p.ended:
		return p.err
	default:
	}

	rows.firstRow = p.sent
	p.sent += int64(rows.Len)
	select {
	case p.chunks <- rows.clone(p.idle):
		return nil
	case <-p.ended:
		return p.err
	}
}

// finish ends the rows, and waits for the query to end.
func (p *pipe) finish() error {
	close(p.chunks)
	<-p.ended
	return p.err
}

// stop cancels the query unless it has ended, and waits for it.
func (p *pipe) stop() {
	p.cancel()
	<-p.ended
}
