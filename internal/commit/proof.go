package commit

import (
	"context"
	"crypto/sha256"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/skep/skep/internal/fs/storage"
)

// What recovery compares has no times in it, since a copy of a table changes those.

// sum is the size and the checksum of what has been written to it.
type sum struct {
	size int64
	crc  uint32
}

func (s *sum) Write(p []byte) (int, error) {
	s.size += int64(len(p))
	s.crc = crc32.Update(s.crc, crc32.IEEETable, p)
	return len(p), nil
}

func (s *sum) String() string { return fmt.Sprintf("%d:%08x", s.size, s.crc) }

// summedFile is a new file that keeps its sum.
type summedFile struct {
	io.WriteCloser
	sum
	digest hash.Hash // may be nil
}

func (f *summedFile) Write(p []byte) (int, error) {
	_, _ = f.sum.Write(p) // it cannot fail
	if f.digest != nil {
		f.digest.Write(p)
	}
	return f.WriteCloser.Write(p)
}

// BeginSync implements [storage.SyncBeginner].
func (f *summedFile) BeginSync() { storage.BeginSync(f.WriteCloser) }

// holdsSum reports whether a location exists and, unless want is empty, is a file with that sum.
func holdsSum(ctx context.Context, store storage.Store, location, want string) (bool, error) {
	entry, err := store.Stat(ctx, location)
	if err != nil {
		return false, storage.IgnoreMissing(err)
	}
	size, _, hasChecksum := strings.Cut(want, ":")
	if sameSize := size == fmt.Sprint(entry.Size) && !entry.IsDir; !sameSize || !hasChecksum {
		return sameSize || want == "", nil
	}

	got, err := readSum(ctx, store, location)
	return err == nil && got.String() == want, err
}

func readSum(ctx context.Context, store storage.Store, location string) (*sum, error) {
	var got sum
	return &got, readInto(ctx, store, location, &got)
}

func readInto(ctx context.Context, store storage.Store, location string, to io.Writer) error {
	file, _, err := store.Open(ctx, location)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // nothing was written

	_, err = io.Copy(to, file)
	return err
}

// Fingerprints describes the files in each of some directories, for [Tree.Holds], once the change has moved them.
func (ch *Change) Fingerprints(dirs []string) (prints []string, _ error) {
	ctx, known := context.WithoutCancel(ch.ctx), map[string]*sum{}
	for _, m := range ch.in {
		if file := ch.written[m.From]; file != nil {
			known[m.To] = &file.sum
		}
	}

	for _, dir := range dirs {
		files, err := listSizes(ctx, ch.store, dir)
		if storage.IgnoreMissing(err) != nil {
			return nil, err
		}
		prints = append(prints, files.digest()+":"+files.checksums(dir, known))
	}
	return prints, nil
}

// Holds reports whether a directory of the tree has just the files that it had when it got a fingerprint, or was watched.
func (t *Tree) Holds(dir, fingerprint string) (bool, error) {
	if inside, err := t.reaches(dir); !inside {
		return false, err
	}
	digest, want, _ := strings.Cut(fingerprint, ":")
	files, err := listSizes(t.ctx, t.store, dir)
	if err = storage.IgnoreMissing(err); err != nil || files.digest() != digest {
		return false, err
	}
	if want == "" {
		return true, nil
	}

	sums := map[string]*sum{}
	for name := range files {
		location := storage.Join(dir, name)
		if sums[location], err = readSum(t.ctx, t.store, location); err != nil {
			return false, err
		}
	}
	return files.checksums(dir, sums) == want, nil
}

// Clear deletes the data files of a directory that no table reads any more, if it Holds them still.
func (t *Tree) Clear(dir, fingerprint string) error {
	if holds, err := t.Holds(dir, fingerprint); !holds {
		return err
	}
	files, err := listSizes(t.ctx, t.store, dir)
	if err != nil {
		return storage.IgnoreMissing(err)
	}

	emptied := Entry{Done: true}
	for name := range files {
		if err = t.store.RemoveAll(t.ctx, storage.Join(dir, name)); err != nil {
			return err
		}
		for above := storage.Dir(storage.Join(storage.Real(dir), name)); above != t.Root && storage.Within(above, t.Root); {
			emptied.RemoveIfEmpty, above = append(emptied.RemoveIfEmpty, above), storage.Dir(above)
		}
	}
	AuditOf(t.ctx).noteRemovedUnder(dir, files)
	return emptied.removeDirs(t.ctx, t.store, nil)
}

// sizes has the sizes of a directory's data files, by their relative paths.
type sizes map[string]int64

// listSizes looks at any depth, and follows no link.
func listSizes(ctx context.Context, store storage.Store, dir string) (sizes, error) {
	entries, err := store.List(ctx, dir)
	if err != nil {
		return nil, err
	}

	files := sizes{}
	for _, entry := range entries {
		switch {
		case storage.IsHidden(entry.Name()):
		case entry.IsLink:
			files[entry.Name()] = 0
		case !entry.IsDir:
			files[entry.Name()] = entry.Size
		default:
			inner, err := listSizes(ctx, store, entry.Location)
			if err != nil {
				return nil, err
			}
			for name, size := range inner {
				files[entry.Name()+"/"+name] = size
			}
		}
	}
	return files, nil
}

func (s sizes) digest() string {
	digest := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(s)) {
		_, _ = fmt.Fprintf(digest, "%s\x00%d\x00", name, s[name]) // it cannot fail
	}
	return fmt.Sprintf("%.12x", digest.Sum(nil))
}

// checksums returns a digest of the files' contents, or "" if one is not known. Reading a file that is only moved
// would take far longer than moving it.
func (s sizes) checksums(dir string, known map[string]*sum) string {
	checksums := sizes{}
	for name := range s {
		got := known[storage.Join(dir, name)]
		if got == nil {
			return ""
		}
		checksums[name] = int64(got.crc)
	}
	return checksums.digest()
}

// sizeOf returns the size that listSizes would give.
func sizeOf(ctx context.Context, store storage.Store, location string) (int64, error) {
	if isLink(location) {
		return 0, nil
	}
	entry, err := store.Stat(ctx, location)
	return entry.Size, err
}

// isThere is like storage.Exists, but also true of a link that leads nowhere, as a relative one does from a stage.
func isThere(ctx context.Context, store storage.Store, location string) (bool, error) {
	if isLink(location) {
		return true, nil
	}
	return storage.Exists(ctx, store, location)
}

func isLink(location string) bool {
	info, err := os.Lstat(location)
	return err == nil && info.Mode()&os.ModeSymlink != 0
}
