package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fs/storage"
)

// Messages takes what the user is told. Warn gets every recovery, and Notice every wait.
type Messages struct {
	Warn, Notice func(string)
}

// Tree is a directory that holds its own [Journal], as a hidden file that exists only while a change is unfinished.
//
// A writer holds the tree's lease. In a local tree it also holds flock on the directory, which readers share.
type Tree struct {
	// Root is the directory, with links resolved.
	Root     string
	store    storage.Store // it checks the lease, while that is held
	messages Messages
	ctx      context.Context // it is never cancelled, since a cancelled change still has to be undone

	// onlyLooks is set if nothing is done by what the journal says, which may then name any place.
	onlyLooks bool

	editor  Editor       // may be nil
	lock    *flock.Flock // may be nil
	lease   *lease       // may be nil
	created []string     // the directories that were made for it, parents first
	last    *Entry       // what this process last put in the journal
}

// OpenTree waits for a directory's lease, and recovers any change that was cut off there. It makes the directory, and
// those above it, if they are missing. The caller must close the tree.
func OpenTree(ctx context.Context, store storage.Store, root string, messages Messages) (*Tree, error) {
	return OpenTable(ctx, store, root, messages, nil)
}

// OpenTable is like OpenTree, for the directory of a table whose definitions an editor keeps.
func OpenTable(ctx context.Context, store storage.Store, root string, messages Messages, editor Editor) (*Tree, error) {
	t := &Tree{Root: storage.Real(root), store: store, messages: messages, ctx: context.WithoutCancel(ctx), editor: editor}
	if err := t.openToWrite(ctx); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Tree) openToWrite(ctx context.Context) error {
	// A process that fails removes the directory that it made, and another may have been waiting for it.
	for t.lease == nil {
		if err := t.makeDir(t.Root); err != nil {
			return err
		}

		err := t.exclude(ctx)
		if errors.Is(err, fs.ErrNotExist) {
			if exists, existsErr := storage.Exists(ctx, t.store, t.Root); !exists && existsErr == nil {
				continue
			}
		}
		if err != nil {
			return err
		}
	}
	return t.recover()
}

// ReadTree prepares to read a directory that may be a tree, or nothing at all. If that is local, it recovers a change
// that was cut off there, and keeps this machine's writers out until the tree is closed.
//
// It never changes a remote tree. It fails if a change there has begun to move files.
func ReadTree(ctx context.Context, store storage.Store, root string, messages Messages) (*Tree, error) {
	t := &Tree{Root: storage.Real(root), store: store, messages: messages, ctx: context.WithoutCancel(ctx)}
	if err := t.openToRead(ctx); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Tree) openToRead(ctx context.Context) error {
	if storage.IsRemote(t.Root) {
		return t.checkWhole()
	}

	for {
		// Another directory is left unlocked, since a user's own script may hold flock on it.
		if hasPartitions, isUnfinished := t.examine(); !hasPartitions && !isUnfinished {
			return nil
		}
		if err := t.flock(ctx, false); err != nil {
			return err
		}
		if _, isUnfinished := t.examine(); !isUnfinished {
			return t.checkNoStage()
		}

		err := t.exclude(ctx)
		if err == nil {
			err = t.recover()
		}
		t.unlock()
		if err != nil && ctx.Err() == nil && t.checkWhole() == nil {
			return t.flock(ctx, false) // only hidden files are left, as in a tree that this user cannot write
		} else if err != nil {
			return err
		}
	}
}

// LockTree keeps conversions and their readers on this machine out of a directory of partitions, for a change whose
// journal is elsewhere. It does nothing unless that is local, and exists. The caller must close the tree.
func LockTree(ctx context.Context, store storage.Store, root string, messages Messages) (*Tree, error) {
	t := &Tree{Root: storage.Real(root), store: store, messages: messages, ctx: context.WithoutCancel(ctx)}
	if storage.IsRemote(t.Root) {
		return t, nil
	}
	if entry, err := store.Stat(ctx, t.Root); !entry.IsDir || unix.Access(t.Root, unix.R_OK) != nil {
		return t, storage.IgnoreMissing(err)
	}

	err := t.flock(ctx, true)
	if _, isUnfinished := t.examine(); isUnfinished && err == nil {
		if err = t.exclude(ctx); err == nil {
			err = t.recover()
		}
		t.releaseLease()
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// checkNoStage refuses a local tree that has no journal, and the stage of a change whose journal is a warehouse's.
func (t *Tree) checkNoStage() error {
	entries, _ := os.ReadDir(t.Root) // the work that follows reports any failure
	for _, entry := range entries {
		if id, isOwn := strings.CutPrefix(entry.Name(), hiddenPrefix); isOwn && entry.IsDir() && len(id) == idLength {
			return storage.Unreachable(fmt.Errorf("a write to %s was cut off, and has left %s there; "+
				"run any statement on the warehouse that has this table", quote.Visible(t.Root), quote.Visible(entry.Name())))
		}
	}
	return nil
}

// HasJournal reports whether a directory is a tree with an unfinished change.
func HasJournal(ctx context.Context, store storage.Store, root string) (bool, error) {
	return storage.Exists(ctx, store, storage.Join(root, journalName))
}

// CheckWhole fails if a tree's files may be partly old and partly new, or their definitions may not match them.
func CheckWhole(ctx context.Context, store storage.Store, root string) error {
	return (&Tree{Root: storage.Real(root), store: store, ctx: ctx, onlyLooks: true}).checkWhole()
}

// examine reports what a local directory holds, and removes a dead run's lease. The read that follows reports any failure.
func (t *Tree) examine() (hasPartitions, isUnfinished bool) {
	entries, _ := os.ReadDir(t.Root)
	for _, entry := range entries {
		hasPartitions = hasPartitions || (entry.IsDir() && strings.Contains(entry.Name(), "="))
		isUnfinished = isUnfinished || entry.Name() == journalName || entry.Name() == nextJournalName
		if entry.Name() == leaseDirName {
			sweepLease(t.ctx, t.store, t.Root)
		}
	}
	return hasPartitions, isUnfinished
}

func (t *Tree) checkWhole() error {
	if exists, _ := HasJournal(t.ctx, t.store, t.Root); !exists {
		return nil // the read that follows reports any failure
	}

	e, err := t.Find("")
	if e != nil && (e.hasMoves() || e.Edits != nil) {
		return storage.Unreachable(fmt.Errorf(
			"%s is in the middle of a change; if skep is not writing there, run the job that was cut off again",
			quote.Visible(t.Root)))
	}
	return err
}

func (t *Tree) makeDir(dir string) error {
	entry, err := t.store.Stat(t.ctx, dir)
	if err == nil && !entry.IsDir {
		return storage.Failed("create", dir, errors.New("it is a file, and partitions need a directory"))
	}
	if !errors.Is(err, fs.ErrNotExist) || storage.Dir(dir) == dir {
		return err
	}

	if err = t.makeDir(storage.Dir(dir)); err != nil {
		return err
	}
	if err = t.store.Mkdir(t.ctx, dir); errors.Is(err, fs.ErrExist) {
		return nil // another process was faster
	} else if err != nil {
		return err
	}
	t.created = append(t.created, dir)
	return t.store.SyncDir(t.ctx, storage.Dir(dir))
}

// exclude waits until no other process writes to the tree, nor reads it on this machine.
func (t *Tree) exclude(ctx context.Context) error {
	if err := t.flock(ctx, true); err != nil {
		return err
	}

	lease, err := takeLease(ctx, t.store, t.Root, t.messages.Notice)
	if err != nil {
		return err
	}
	t.lease, t.store = lease, leasedStore{t.store, lease}
	return nil
}

// flock gives up any lock that is held, and waits for a new one on a local directory.
func (t *Tree) flock(ctx context.Context, exclusive bool) error {
	const poll = 5 * time.Millisecond
	if storage.IsRemote(t.Root) {
		return nil
	}

	for held := false; !held; held = t.locksRoot() {
		t.unlock()
		t.lock = flock.New(t.Root, flock.SetFlag(os.O_RDONLY))
		try, wait := t.lock.TryRLock, t.lock.TryRLockContext
		if exclusive {
			try, wait = t.lock.TryLock, t.lock.TryLockContext
		}

		taken, err := try()
		if !taken && err == nil {
			t.messages.Notice("waiting for another process to finish with " + quote.Visible(t.Root))
			_, err = wait(ctx, poll)
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			return storage.Failed("lock", t.Root, err)
		}
	}
	return nil
}

// locksRoot reports whether the directory that is locked still has its name.
func (t *Tree) locksRoot() bool {
	locked, err := t.lock.Stat()
	named, namedErr := os.Stat(t.Root)
	return err == nil && namedErr == nil && os.SameFile(locked, named)
}

func (t *Tree) releaseLease() {
	if t.lease != nil {
		t.lease.release()
		t.lease, t.store = nil, t.lease.store
	}
}

func (t *Tree) unlock() {
	t.releaseLease()
	if t.lock != nil {
		_ = t.lock.Close() // nothing was written
	}
}

func (t *Tree) recover() error {
	e, err := t.Find("")
	switch {
	case err != nil:
		return err
	case e == nil:
		if err = t.checkNoStage(); err != nil {
			return err
		}
		return t.removeNextJournal()
	case e.Edits != nil && t.editor == nil:
		return t.Unfinished(e.Edits)
	case e.Edits != nil:
		if err = t.editor.Finish(t, *e); err != nil {
			return fmt.Errorf("cannot finish an earlier write to %s: %w", quote.Visible(e.Edits.Table), err)
		}
	}

	if err = t.removeNextJournal(); err != nil {
		return err
	}
	isOutside := func(location string) bool { return !storage.Within(storage.Real(location), t.Root) }
	return ending{t.ctx, t, t.editor, t.messages.Warn, isOutside}.recover(*e, quote.Visible(t.Root))
}

// Unfinished is the error of a process that finds edits which it cannot make.
func (t *Tree) Unfinished(edits *Edits) error {
	return storage.Unreachable(fmt.Errorf(
		"a write to %s was cut off before the metastore had its changes; run it again, or any write to that table. "+
			"If the table is gone, delete %s", quote.Visible(edits.Table), quote.Visible(storage.Join(t.Root, journalName))))
}

// Begin starts a change, to be committed with Seal. The caller must end it before it closes the tree.
func (t *Tree) Begin(ctx context.Context) *Change {
	change := Begin(ctx, t, nil)
	change.entry.Shared = t.editor != nil
	change.dirs[t.Root] = true // even on S3, where an empty directory cannot be seen
	return change
}

// Renew renews the lease now. The tree must be open to write.
func (t *Tree) Renew() error { return t.lease.renewAfter(0) }

// Close releases the tree. Unless a change was committed, it removes the directories that OpenTree made.
func (t *Tree) Close() {
	t.releaseLease()
	for _, dir := range slices.Backward(t.created) {
		_ = t.store.RemoveEmpty(t.ctx, dir) // an empty directory does no harm
	}
	t.unlock()
}
