package vec

import (
	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/schema"
)

// Relay works on copies of batches on several goroutines, and takes the results in order.
type Relay[Worker any] struct {
	Threads int
	// New returns the state of one more goroutine.
	New func() (Worker, error)
	// Work is called on such a goroutine, with the number of rows before the batch. Take is then called on the caller's.
	Work func(w Worker, batch *schema.Batch, before int64) error
	Take func(Worker) error

	busy []*leg[Worker] // the oldest first
}

type leg[Worker any] struct {
	worker Worker
	batch  *schema.Batch
	done   chan error
}

// Pays reports whether a batch with some rows before it should be sent. Each goroutine holds copies of one, so only a long
// output is worth that.
func (r *Relay[Worker]) Pays(before int64) bool { return r.Threads > 1 && before >= 32*BatchRows }

// Send starts on a batch, whose first columns are the given ones. If enough are under way, it first takes the oldest.
func (r *Relay[Worker]) Send(columns []schema.Column, batch *schema.Batch, before int64) (err error) {
	const maxBusy = 12

	var l *leg[Worker]
	if len(r.busy) < min(4*r.Threads, maxBusy) {
		l = &leg[Worker]{batch: schema.NewBatch(columns), done: make(chan error, 1)}
		l.worker, err = r.New()
	} else {
		l, err = r.takeOldest()
	}
	if err != nil {
		return err
	}

	l.batch.Reset()
	AppendBatch(l.batch, batch)
	r.busy = append(r.busy, l)
	go func() { l.done <- panics.Run(func() error { return r.Work(l.worker, l.batch, before) }) }()
	return nil
}

func (r *Relay[Worker]) takeOldest() (l *leg[Worker], err error) {
	l, r.busy = r.busy[0], r.busy[1:]
	if err = <-l.done; err != nil {
		return nil, err
	}
	return l, r.Take(l.worker)
}

// Finish takes all the results.
func (r *Relay[Worker]) Finish() error {
	for len(r.busy) > 0 {
		if _, err := r.takeOldest(); err != nil {
			return err
		}
	}
	return nil
}
