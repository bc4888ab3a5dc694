package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/url"
	"os"
	"os/user"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fs/storage"
)

const (
	leaseDirName = hiddenPrefix + "lease"
	// A holder renews its lease at each beat, and loses it if another sees no renewal for a term.
	leaseBeat, leaseTerm = 5 * time.Second, 30 * time.Second
)

// ErrLeaseLost matches the error of a process whose ticket is gone.
var ErrLeaseLost = errors.New("this run has lost its lease")

// lease lets one process at a time change a directory, from whichever machine.
//
// A process that wants it puts an empty file, its ticket, in a hidden directory, and holds the lease if it then sees no
// other ticket there. That needs nothing of a file system but true listings. The holder renews it by renaming the
// ticket. No two clocks are compared: a ticket is dead if its process is, or if a waiter has watched it for a term.
type lease struct {
	ctx   context.Context // it is never cancelled, since a cancelled change still has to be undone
	store storage.Store
	dir   string
	pulse *pulse

	mu      sync.Mutex
	beats   int
	renewed time.Time
	lost    error

	stopBeating context.CancelFunc
	beating     sync.WaitGroup
}

// takeLease waits for the lease of a directory, which must exist. The caller must release it.
func takeLease(ctx context.Context, store storage.Store, root string, notice func(string)) (*lease, error) {
	l := &lease{ctx: context.WithoutCancel(ctx), store: store, dir: storage.Join(root, leaseDirName), pulse: newPulse()}
	if err := l.await(ctx, notice); err != nil {
		l.release()
		return nil, err
	}

	var beating context.Context
	beating, l.stopBeating = context.WithCancel(l.ctx)
	l.beating.Go(func() {
		defer panics.Catch(new(error)) // check renews it too
		for sleep(beating, leaseBeat) == nil {
			_ = l.renewAfter(0) // check reports it, if it lasts
		}
	})
	return l, nil
}

// holder names this process to those that wait.
var holder = sync.OnceValue(func() string {
	name := fmt.Sprint(os.Geteuid())
	if me, err := user.Current(); err == nil {
		name = me.Username
	}
	host, _ := os.Hostname() // it is only for a message
	return url.PathEscape(fmt.Sprintf("%d-%.40s@%.64s", os.Getpid(), name, host))
})

func (l *lease) ticket(beats int) string {
	return storage.Join(l.dir, fmt.Sprintf("%s.%d.%s", l.pulse.id, beats, holder()))
}

func (l *lease) await(ctx context.Context, notice func(string)) error {
	const maxPause = 500 * time.Millisecond
	watched := map[string]time.Duration{}
	told := false

	for pause := 10 * time.Millisecond; ; pause = min(2*pause, maxPause) {
		rivals, err := l.liveRivals(watched)
		if err != nil {
			return err
		}

		if len(rivals) == 0 {
			if won, err := l.bid(); won || err != nil {
				return err
			}
		} else if !told {
			notice(fmt.Sprintf("waiting for %s to finish with %s; if it has died, its lease ends in %v",
				describeTicket(rivals[0]), quote.Visible(storage.Dir(l.dir)), leaseTerm))
			told = true
		}

		// Two that bid at once both lose, so they must not try again in step.
		slept := pause/2 + rand.N(pause/2)
		if err = sleep(ctx, slept); err != nil {
			return err
		}
		for _, name := range rivals {
			watched[name] += slept // time spent on a server that hangs does not count, since the holder hangs too
		}
	}
}

func describeTicket(name string) string {
	parts := strings.SplitN(name, ".", 3)
	process, owner, _ := strings.Cut(parts[len(parts)-1], "-")
	return quote.Visible(fmt.Sprintf("process %s of %s", process, owner))
}

// tickets lists the directory, which need not exist. A local listing fails if a ticket is renamed under it.
func tickets(ctx context.Context, store storage.Store, dir string) (names []string, _ error) {
	const tries = 100
	for range tries {
		entries, err := store.List(ctx, dir)
		if !errors.Is(err, fs.ErrNotExist) {
			for _, entry := range entries {
				names = append(names, entry.Name())
			}
			return names, err
		}
		if exists, err := storage.Exists(ctx, store, dir); !exists {
			return nil, err
		}
	}
	return nil, fmt.Errorf("cannot list %s; delete it if no skep is running there", quote.Visible(dir))
}

// rivals lists the tickets of other processes.
func (l *lease) rivals() ([]string, error) {
	names, err := tickets(l.ctx, l.store, l.dir)
	return slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, l.pulse.id) }), err
}

// liveRivals removes the dead tickets, and returns the others.
func (l *lease) liveRivals(watched map[string]time.Duration) (live []string, _ error) {
	names, err := l.rivals()
	if err != nil {
		return nil, err
	}

	for _, name := range names {
		id, _, _ := strings.Cut(name, ".")
		if state := vitalsOf(id); state == alive || (state == elsewhere && watched[name] < leaseTerm) {
			live = append(live, name)
			continue
		}
		if err = l.store.RemoveAll(l.ctx, storage.Join(l.dir, name)); errors.Is(err, fs.ErrPermission) {
			return nil, fmt.Errorf("%s has died, and only that user can clear up after it, by running skep there again: %w",
				describeTicket(name), err)
		} else if err != nil {
			return nil, err
		}
		forgetPulse(id)
	}
	return live, nil
}

// sweepLease removes what dead processes of this machine have left of a directory's lease, if it can.
func sweepLease(ctx context.Context, store storage.Store, root string) {
	l := &lease{ctx: ctx, store: store, dir: storage.Join(root, leaseDirName), pulse: &pulse{id: newID()}}
	if live, err := l.liveRivals(nil); live == nil && err == nil {
		_ = store.RemoveEmpty(ctx, l.dir) // the next holder removes it
	}
}

// bid leaves its ticket only if it has won, or failed.
func (l *lease) bid() (won bool, _ error) {
	made := l.store.Mkdir(l.ctx, l.dir)
	if made != nil && !errors.Is(made, fs.ErrExist) {
		return false, made
	}

	// Each bid has a new name, or a waiter would add up the time for which it has watched them all.
	l.beats, l.renewed = l.beats+1, time.Now()
	file, err := l.store.Create(l.ctx, l.ticket(l.beats), "")
	if errors.Is(err, fs.ErrPermission) && made != nil {
		return false, l.store.RemoveEmpty(l.ctx, l.dir) // it is another user's, who is either bidding or dead
	} else if err != nil {
		return false, storage.IgnoreMissing(err) // the last holder has just removed the directory
	}
	if err = file.Close(); err != nil {
		return false, err
	}

	rivals, err := l.rivals()
	if err != nil || len(rivals) == 0 {
		return err == nil, err
	}
	return false, l.store.RemoveAll(l.ctx, l.ticket(l.beats))
}

// check fails unless the lease is sure to last for a while yet.
func (l *lease) check() error { return l.renewAfter(2 * leaseBeat) }

// renewAfter renews the lease, unless it was renewed less than some time ago.
func (l *lease) renewAfter(age time.Duration) error {
	l.mu.Lock()
	defer l.mu.Unlock()

	// Only the wall clock goes on while the machine is suspended.
	if l.lost != nil || max(time.Since(l.renewed), time.Since(l.renewed.Round(0))) < age {
		return l.lost
	}

	started := time.Now()
	err := l.store.Rename(l.ctx, l.ticket(l.beats), l.ticket(l.beats+1))
	if err != nil {
		if err = l.explain(err); err != nil {
			return err
		}
	}
	l.beats, l.renewed = l.beats+1, started
	return nil
}

// explain looks at what a renewal that failed has done. It returns nil if only its answer was lost.
func (l *lease) explain(failure error) error {
	names, err := tickets(l.ctx, l.store, l.dir)
	if err != nil {
		return failure
	}
	has := func(ticket string) bool { return slices.Contains(names, path.Base(ticket)) }

	switch {
	case has(l.ticket(l.beats + 1)):
		return nil
	case has(l.ticket(l.beats)):
		return failure
	}
	l.lost = fmt.Errorf("%w on %s, as after a pause of %v; run it again",
		ErrLeaseLost, quote.Visible(storage.Dir(l.dir)), leaseTerm)
	return l.lost
}

// release cannot fail: a ticket that stays is a dead one.
func (l *lease) release() {
	if l.stopBeating != nil {
		l.stopBeating()
		l.beating.Wait()
	}

	if err := l.store.RemoveAll(l.ctx, l.ticket(l.beats)); err != nil {
		l.pulse.abandon()
		return
	}
	_ = l.store.RemoveEmpty(l.ctx, l.dir) // the next holder removes it
	l.pulse.stop()
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pause):
		return nil
	}
}

// leasedStore moves and removes nothing once its lease is lost, since the next holder may have undone the change.
type leasedStore struct {
	storage.Store
	lease *lease
}

func (s leasedStore) Rename(ctx context.Context, from, to string) error {
	if err := s.lease.check(); err != nil {
		return err
	}
	return s.Store.Rename(ctx, from, to)
}

func (s leasedStore) Replace(ctx context.Context, from, to string) error {
	if err := s.lease.check(); err != nil {
		return err
	}
	return s.Store.Replace(ctx, from, to)
}

func (s leasedStore) RemoveAll(ctx context.Context, location string) error {
	if err := s.lease.check(); err != nil {
		return err
	}
	return s.Store.RemoveAll(ctx, location)
}
