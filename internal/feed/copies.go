package feed

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/skep/skep/internal/fs/storage"
)

// copyingStore lets a file be read more than once. A pipe delivers its bytes only once, and so does a server that works as
// a mailbox. So for a file that is to be kept, it makes a temporary copy when the file is first opened.
type copyingStore struct {
	storage.Store
	ctx      context.Context
	tempFile func() (*os.File, error)
	copies   sync.Map // from a location to a func() (string, error) that returns the path of its copy
}

// keep marks some files as ones that will be read again.
func (s *copyingStore) keep(entries ...storage.Entry) {
	for _, entry := range entries {
		if entry.IsPipe() || storage.IsRemote(entry.Location) {
			s.copies.LoadOrStore(entry.Location, sync.OnceValues(func() (string, error) { return s.copy(entry.Location) }))
		}
	}
}

// keepUnrepeatable is keep for only those files that a second reading would not get.
func (s *copyingStore) keepUnrepeatable(entries ...storage.Entry) {
	for _, entry := range entries {
		if entry.IsPipe() || storage.AbilitiesAt(entry.Location).MayDeliverOnce {
			s.keep(entry)
		}
	}
}

// drop removes the copy of a file that will not be read again.
func (s *copyingStore) drop(entry storage.Entry) {
	if copied, kept := s.copies.LoadAndDelete(entry.Location); kept && entry.File() == entry.Location {
		name, _ := copied.(func() (string, error))()
		_ = os.Remove(name) // it goes with the session at the latest
	}
}

// canRepeat reports whether every one of some files can be read again.
func (s *copyingStore) canRepeat(entries []storage.Entry) bool {
	return !slices.ContainsFunc(entries, func(entry storage.Entry) bool {
		_, kept := s.copies.Load(entry.Location)
		return entry.IsPipe() && !kept
	})
}

func (s *copyingStore) Open(ctx context.Context, location string) (io.ReadCloser, int64, error) {
	copied, kept := s.copies.Load(location)
	if !kept {
		return s.Store.Open(ctx, location)
	}
	name, err := copied.(func() (string, error))()
	if err != nil {
		return nil, 0, err
	}
	return storage.Local{}.Open(ctx, name)
}

func (s *copyingStore) copy(location string) (string, error) {
	source, _, err := s.Store.Open(s.ctx, location)
	if err != nil {
		return "", err
	}
	defer func() { _ = source.Close() }() // nothing was written
	temp, err := s.tempFile()
	if err != nil {
		return "", err
	}
	_, err = io.Copy(temp, source)
	return temp.Name(), cmp.Or(err, temp.Close())
}

// isPipe reports whether a local path names something other than a regular file.
func isPipe(name string) bool {
	info, err := os.Stat(name)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}
