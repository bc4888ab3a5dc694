package commit

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/skep/skep/internal/fs/storage"
)

// Audit is told of the files that each commit under a context has added and removed. A nil one keeps nothing.
type Audit struct {
	mu             sync.Mutex
	added, removed []AuditedFile
}

// AuditedFile is a file, or a directory that was moved or that a metastore deleted.
type AuditedFile struct {
	Location string
	Size     int64  // -1 for a directory
	SHA256   string // may be empty, unless the commit wrote the file
}

type auditKey struct{}

// WithAudit returns a context under which changes and drafts tell an audit of their files.
func WithAudit(ctx context.Context, audit *Audit) context.Context {
	return context.WithValue(ctx, auditKey{}, audit)
}

// AuditOf returns a context's audit, or nil.
func AuditOf(ctx context.Context) *Audit {
	audit, _ := ctx.Value(auditKey{}).(*Audit)
	return audit
}

// Take returns what the audit has been told since the last call.
func (a *Audit) Take() (added, removed []AuditedFile) {
	a.mu.Lock()
	defer a.mu.Unlock()
	added, removed, a.added, a.removed = a.added, a.removed, nil, nil
	return added, removed
}

// NoteRemovedDir adds a directory that another program has deleted on skep's behalf.
func (a *Audit) NoteRemovedDir(dir string) { a.noteRemoved(AuditedFile{Location: dir, Size: -1}) }

func (a *Audit) noteRemoved(file AuditedFile) {
	if a != nil {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.removed = append(a.removed, file)
	}
}

func (a *Audit) noteWritten(location string, file *summedFile) {
	if a != nil {
		a.noteAdded(AuditedFile{location, file.size, hex.EncodeToString(file.digest.Sum(nil))})
	}
}

func (a *Audit) noteAdded(file AuditedFile) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.added = append(a.added, file)
}

// summed returns a new file that keeps its sum and, for an audit, its digest.
func (a *Audit) summed(file io.WriteCloser) *summedFile {
	if a == nil {
		return &summedFile{WriteCloser: file}
	}
	return &summedFile{WriteCloser: file, digest: sha256.New()}
}

// Follow is for a file that no Change publishes. It returns the file to write, and a function to call once that is committed.
func (a *Audit) Follow(location string, file io.WriteCloser) (io.WriteCloser, func()) {
	if a == nil {
		return file, func() {}
	}
	summed := a.summed(file)
	return summed, func() { a.noteWritten(location, summed) }
}

// NoteRemoved adds a file whose rows have left its table.
func (a *Audit) NoteRemoved(file storage.Entry) {
	a.noteRemoved(AuditedFile{Location: file.Location, Size: file.Size})
}

// audit tells of a committed change, whose old files are still in its stages.
func (ch *Change) audit() {
	a, ctx := AuditOf(ch.ctx), context.WithoutCancel(ch.ctx)
	if a == nil {
		return
	}
	describe := func(now, location string) AuditedFile {
		entry, err := ch.store.Stat(ctx, now)
		if err != nil || entry.IsDir {
			entry.Size = -1
		}
		return AuditedFile{Location: location, Size: entry.Size}
	}

	// To read all that is removed could take far longer than the change did.
	budget := int64(256 << 20)
	for _, file := range ch.written {
		budget += 4 * file.size
	}

	for _, m := range ch.out {
		if old := describe(m.To, m.From); old.Size < 0 {
			files, _ := listSizes(ctx, ch.store, m.To) // the change is made, whatever this finds
			a.noteRemovedUnder(m.From, files)
		} else if !storage.IsHidden(path.Base(m.From)) {
			if old.Size <= budget {
				old.SHA256, budget = digestOf(ctx, ch.store, m.To), budget-old.Size
			}
			a.noteRemoved(old)
		}
	}
	for _, m := range ch.in {
		if file := ch.written[m.From]; file != nil {
			a.noteWritten(m.To, file)
		} else {
			a.noteRemoved(describe(m.To, m.From))
			a.noteAdded(describe(m.To, m.To))
		}
	}
}

// digestOf returns "" for a file that cannot be read, or that is a link or a pipe.
func digestOf(ctx context.Context, store storage.Store, location string) string {
	digest := sha256.New()
	if isLink(location) || isDevice(location) || readInto(ctx, store, location, digest) != nil {
		return ""
	}
	return hex.EncodeToString(digest.Sum(nil))
}

func (a *Audit) noteRemovedUnder(dir string, files sizes) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		a.noteRemoved(AuditedFile{Location: storage.Join(dir, name), Size: files[name]})
	}
}
