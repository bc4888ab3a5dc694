// Package storage is the interface for all file access. A location is an absolute local path, or scheme://server/path.
package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fs/archive"
)

// Store is a file system. The error for a missing location matches fs.ErrNotExist. A context ends the waits for a
// server, and the reads of a file that it has opened.
type Store interface {
	// Open returns a reader and the file's size, or -1 if the size is unknown. The reader may be an io.ReaderAt.
	Open(ctx context.Context, location string) (io.ReadCloser, int64, error)
	Stat(ctx context.Context, location string) (Entry, error)
	// List returns a directory's entries, sorted by name.
	List(ctx context.Context, dir string) ([]Entry, error)

	// Create creates a file that must not exist yet. Closing it makes its content durable, but not its directory entry.
	// If permissionsFrom is not empty, the file gets the permissions of the file at that location, or is [Private].
	Create(ctx context.Context, location, permissionsFrom string) (io.WriteCloser, error)
	Mkdir(ctx context.Context, dir string) error
	// Rename atomically moves a file or a directory. The target must not exist.
	Rename(ctx context.Context, from, to string) error
	// Replace atomically moves a file, and overwrites the target if it exists.
	Replace(ctx context.Context, from, to string) error
	// RemoveEmpty removes a directory if it is empty, and otherwise does nothing.
	RemoveEmpty(ctx context.Context, dir string) error
	// RemoveAll removes a location and all under it. It need not exist.
	RemoveAll(ctx context.Context, location string) error
	// Trash moves a location to the user's trash, where it takes the path of origin. It returns ErrNoTrash if the caller
	// is to delete it instead.
	Trash(ctx context.Context, location, origin string, disposal Disposal) error
	// SetAttributes changes a file or a directory, and not what is under it.
	SetAttributes(ctx context.Context, location string, attributes Attributes) error
	// Inheritance describes what a new file takes from a directory: its group, its default ACL and its encryption zone.
	// It is only for comparing.
	Inheritance(ctx context.Context, dir string) (string, error)
	// SyncDir makes the changes to a directory's entries durable.
	SyncDir(ctx context.Context, dir string) error
	// CanRename reports whether Rename can move the existing location from into the existing directory dir.
	CanRename(from, dir string) bool
	// Identity returns a canonical name for a location, with links and server aliases resolved. It is only for
	// comparing.
	Identity(ctx context.Context, location string) string
}

// SyncBeginner is a new file that can start on its way to the disk. Many that have done so are quicker to close together.
type SyncBeginner interface{ BeginSync() }

// BeginSync starts to make a new file durable, if that can be done without waiting.
func BeginSync(file io.Writer) {
	if beginner, ok := file.(SyncBeginner); ok {
		beginner.BeginSync()
	}
}

// Private stands in place of a file to take permissions from, and lets only its owner read a new file.
const Private = "private"

// Entry is a file or a directory. For a symbolic link, it describes the target.
type Entry struct {
	Location string
	Size     int64
	IsDir    bool
	IsLink   bool // set by List
	// Unreadable is the error that opening the file is sure to give, so that a reader can stop before its first row.
	Unreadable error
	// Governor is the directory whose layout says which of the file's rows count, if [Listing.Acid] has chosen it.
	Governor string

	member  *archive.Member // set by DataFiles, for a member of an archive
	version version         // set for a regular local file
}

// Name returns the last element of the entry's path.
func (e Entry) Name() string { return path.Base(e.Path()) }

// ErrUnreachable matches the error for a file that should exist and cannot be reached.
var ErrUnreachable = errors.New("a file or server could not be reached")

// Unreachable wraps err so that it matches ErrUnreachable, and no other error.
func Unreachable(err error) error { return unreachableError{err} }

type unreachableError struct{ error }

func (unreachableError) Is(target error) bool { return target == ErrUnreachable }

type opError struct {
	action, location string
	cause            error
	unreachable      bool
}

func (f *opError) Error() string {
	return fmt.Sprintf("cannot %s %s: %v", f.action, quote.Visible(f.location), f.cause)
}

func (f *opError) Unwrap() error { return f.cause }

func (f *opError) Is(target error) bool {
	if target == fs.ErrNotExist {
		return errors.Is(f.cause, syscall.ENOTDIR) || errors.Is(f.cause, syscall.ENAMETOOLONG) // no file can exist at such a path
	}
	return f.unreachable && target == ErrUnreachable
}

// Failed adds the action and the location to err. It returns nil and io.EOF unchanged. Every error of the action "read"
// matches ErrUnreachable.
func Failed(action, location string, err error) error {
	if err == nil || err == io.EOF {
		return err
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	return &opError{action, location, err, action == "read"}
}

// FailedToCreate makes the failure to create a hidden file that of the location for which it stands.
func FailedToCreate(location string, err error) error {
	if hidden, ok := errors.AsType[*opError](err); ok {
		return &opError{"create", location, hidden.cause, errors.Is(err, fs.ErrNotExist)}
	}
	return err
}

// Abilities is what a file system can do, beyond holding files.
type Abilities struct {
	// AtomicRename is set if a file or a directory moves in one step. Otherwise only a file moves, by a copy.
	AtomicRename bool
	Trash        bool
	// Attributes is set if the mode, the owner and the group can be set.
	Attributes bool
	// MayDeliverOnce is set if a server may remove a file once it has been read, as a mailbox does.
	MayDeliverOnce bool
}

var abilities = map[string]Abilities{
	"":     {AtomicRename: true, Attributes: true},
	"hdfs": {AtomicRename: true, Attributes: true, Trash: true},
	"sftp": {AtomicRename: true, MayDeliverOnce: true},
	"s3":   {},
}

// AbilitiesAt returns those of the file system that holds a location.
func AbilitiesAt(location string) Abilities {
	server, _ := Split(location)
	scheme, _, _ := strings.Cut(server, ":")
	return abilities[scheme]
}

// IsHidden reports whether Hive skips a file of this name.
func IsHidden(name string) bool { return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") }

// ChecksumOf returns the location of Hadoop's checksum file for a file. Hadoop refuses a file that no longer matches
// it.
func ChecksumOf(location string) string { return Join(Dir(location), "."+path.Base(location)+".crc") }

// Exists reports whether a location exists. It returns an error if that cannot be determined.
func Exists(ctx context.Context, store Store, location string) (bool, error) {
	_, err := store.Stat(ctx, location)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// IgnoreMissing returns nil if err matches fs.ErrNotExist, and otherwise err.
func IgnoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// ReadFile reads a whole local file.
func ReadFile(name string) (string, error) {
	data, err := os.ReadFile(name)
	return string(data), Failed("read", name, err)
}

// ErrNotAtomic is returned for a change that a store could leave half done.
var ErrNotAtomic = errors.New("S3 cannot move or remove files as part of one step, so skep only adds files there; " +
	"write to a new location, or copy with LOAD DATA LOCAL")
