package iceberg

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"
	"golang.org/x/sync/errgroup"

	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/table"
)

// files reads and writes by the paths that a table's metadata has.
type files struct {
	env   *table.Env
	store storage.Store
	// A table that has been copied is read where it is now. These are its old root and its new one, or are empty.
	was, is string
}

func (f *files) locate(path string) (_ string, err error) {
	if rest, isInside := strings.CutPrefix(path, f.was+"/"); isInside && f.was != "" {
		return storage.Join(f.is, rest), nil
	}
	if qualify := f.env.Guard.Qualify; qualify != nil {
		if path, err = qualify(path); err != nil {
			return "", err
		}
	}
	return storage.Resolve(path)
}

func (f *files) read(path string) ([]byte, error) {
	location, err := f.locate(path)
	if err != nil {
		return nil, err
	}
	content, _, err := f.store.Open(f.env.Context, location)
	if err != nil {
		return nil, err
	}
	defer func() { _ = content.Close() }() // nothing was written
	return readLimited(content)
}

// manifests returns those of a snapshot, which may be nil.
func (f *files) manifests(s *snapshot) ([]iceberg.ManifestFile, error) {
	if s == nil {
		return nil, nil
	}
	if s.Manifests == "" {
		return nil, errors.New("its snapshot has no manifest list, as before Iceberg 0.6; write to it once in Spark")
	}
	content, err := f.read(s.Manifests)
	if err != nil {
		return nil, err
	}
	manifests, err := iceberg.ReadManifestList(bytes.NewReader(content))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", quote.Visible(s.Manifests), err)
	}
	return manifests, nil
}

// entries returns the live files of each of some manifests.
func (f *files) entries(manifests []iceberg.ManifestFile) ([][]iceberg.ManifestEntry, error) {
	const atOnce = 8

	all := make([][]iceberg.ManifestEntry, len(manifests))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, manifest := range manifests {
		group.Go(func() (err error) {
			defer panics.Catch(&err)
			content, err := f.read(manifest.FilePath())
			if err != nil {
				return err
			}
			if all[i], err = iceberg.ReadManifest(manifest, bytes.NewReader(content), true); err != nil {
				return fmt.Errorf("%s: %w", quote.Visible(manifest.FilePath()), err)
			}
			return nil
		})
	}
	return all, group.Wait()
}

// newFiles are those of one write. Their names are unique, and nothing reads them until a commit names them.
type newFiles struct {
	*files
	locations []string
	dirs      map[string]bool // those that are known to exist; true while they have yet to be synced
}

func (n *newFiles) create(path string) (file io.WriteCloser, location string, err error) {
	if location, err = n.locate(path); err != nil {
		return nil, "", err
	}
	if err = n.makeDir(storage.Dir(location)); err != nil {
		return nil, "", err
	}
	n.locations, n.dirs[storage.Dir(location)] = append(n.locations, location), true
	file, err = n.store.Create(n.env.Context, location, "")
	return file, location, err
}

func (n *newFiles) makeDir(dir string) error {
	if _, isKnown := n.dirs[dir]; isKnown {
		return nil
	}
	n.dirs[dir] = false
	if exists, err := storage.Exists(n.env.Context, n.store, dir); exists || err != nil {
		return err
	}

	if err := n.makeDir(storage.Dir(dir)); err != nil {
		return err
	}
	n.dirs[storage.Dir(dir)] = true
	if err := n.store.Mkdir(n.env.Context, dir); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (n *newFiles) put(path string, content []byte) error {
	file, _, err := n.create(path)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return cmp.Or(err, file.Close())
}

// sync makes the names of the files durable.
func (n *newFiles) sync() error {
	for dir, isPending := range n.dirs {
		if n.dirs[dir] = false; !isPending {
			continue
		}
		if err := n.store.SyncDir(n.env.Context, dir); err != nil {
			return err
		}
	}
	return nil
}

// removeFrom removes all but the first files.
func (n *newFiles) removeFrom(first int) {
	for _, location := range n.locations[first:] {
		n.remove(location)
	}
	n.locations = n.locations[:first]
}

// keepOnly removes all but some files of rows, as those of a source that a load skips.
func (n *newFiles) keepOnly(kept []iceberg.DataFile) {
	names := map[string]bool{}
	for _, file := range kept {
		names[path.Base(file.FilePath())] = true
	}
	n.locations = slices.DeleteFunc(n.locations, func(location string) bool {
		isDropped := !names[path.Base(location)]
		if isDropped {
			n.remove(location)
		}
		return isDropped
	})
}

// remove leaves an orphan if it fails, as Iceberg's own failures do.
func (n *newFiles) remove(location string) {
	_ = n.store.RemoveAll(context.WithoutCancel(n.env.Context), location)
}
