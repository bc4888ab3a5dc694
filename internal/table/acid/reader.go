package acid

import (
	"encoding/binary"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/table"
)

// Reader plans the reading of a partition's directory.
type Reader struct {
	Env   *table.Env
	Store storage.Store
	// Plain is the format of the files that hold rows and no events. Events is nil for an insert-only table.
	Plain  *table.Format
	Events func() (*table.Format, error)
}

// file is one of a folder's.
type file struct {
	storage.Entry
	folder    folder
	hasEvents bool
	// firstID is the id of the first row in a plain file. It may be slow.
	firstID func() (rowID, error)
}

var (
	eventsName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^bucket_\d+(_\d+)?$`) })
	plainName  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d{1,9})_\d+(_copy_\d+)?$`) })
)

// Splits returns the files with the rows of a snapshot.
func (r *Reader) Splits(dir string, snapshot catalog.Snapshot) (splits []table.Split, _ error) {
	d, err := r.list(dir)
	if err != nil {
		return nil, err
	}
	folders, deletes, err := r.choose(d, snapshot)
	if err != nil {
		return nil, err
	}
	deleted, err := r.deletedIn(d, deletes, snapshot.Writes)
	if err != nil {
		return nil, err
	}

	for _, f := range folders {
		files, err := r.filesIn(d, f)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			split := table.Split{File: file.Entry, Filter: filterOf(file, snapshot.Writes, deleted)}
			if split.Format, err = r.formatOf(file); err != nil {
				return nil, err
			}
			splits = append(splits, split)
		}
	}
	return splits, nil
}

func (r *Reader) formatOf(f file) (*table.Format, error) {
	if f.hasEvents {
		return r.Events()
	}
	return r.Plain, nil
}

// filesIn returns those that have any bytes, in the order in which Hive numbers the rows of plain ones.
func (r *Reader) filesIn(d *directory, f folder) (files []file, err error) {
	entries := d.others
	if f.kind != "" {
		if entries, err = r.Store.List(r.Env.Context, f.location); err != nil {
			return nil, err
		}
	}
	if entries, err = r.filesUnder(entries); err != nil {
		return nil, err
	}
	slices.SortFunc(entries, func(a, b storage.Entry) int { return strings.Compare(a.Location, b.Location) })

	latest := map[string]file{} // the plain one of each bucket
	for _, entry := range entries {
		if data, isLength := strings.CutSuffix(entry.Location, "_flush_length"); isLength && r.Events != nil {
			if files, err = r.cutToFlushed(files, data, entry); err != nil {
				return nil, err
			}
			continue
		}

		next := file{Entry: entry, folder: f, hasEvents: r.Events != nil && f.kind != "" && eventsName().MatchString(entry.Name())}
		if bucket, _, _ := strings.Cut(entry.Name(), "_"); !next.hasEvents && entry.Size > 0 {
			bucket = strings.TrimLeft(bucket, "0")
			next.firstID = r.firstIDOf(next, latest[bucket])
			latest[bucket] = next
		}
		files = append(files, next)
	}
	return slices.DeleteFunc(files, func(f file) bool { return f.Size == 0 }), nil
}

func (r *Reader) filesUnder(entries []storage.Entry) (files []storage.Entry, _ error) {
	for _, entry := range entries {
		switch {
		case storage.IsHidden(entry.Name()):
		case entry.Unreadable != nil:
			return nil, entry.Unreadable
		case !entry.IsDir:
			files = append(files, entry)
		default:
			inner, err := storage.DataFiles(r.Env.Context, r.Store, entry.Location, storage.Listing{Recursive: true, WholeArchives: true})
			if err != nil {
				return nil, err
			}
			files = append(files, inner...)
		}
	}
	return files, nil
}

// cutToFlushed is for a file that Hive's streaming has yet to close. Its side file lists the lengths at which it was whole.
func (r *Reader) cutToFlushed(files []file, location string, side storage.Entry) ([]file, error) {
	lengths, err := r.readSmall(side.Location)
	at := slices.IndexFunc(files, func(f file) bool { return f.Location == location })
	if err != nil || at < 0 {
		return files, err
	}

	var flushed int64
	if end := len(lengths) / 8 * 8; end > 0 {
		flushed = int64(binary.BigEndian.Uint64(lengths[end-8:]))
	}
	if len(lengths) > 0 && flushed == files[at].Size {
		return files, nil
	}
	return nil, catalog.Unsupported(fmt.Errorf("a stream is still writing %s, and skep reads only closed files; run this later, or use %s",
		quote.Visible(location), option.Server))
}

func (r *Reader) readSmall(location string) ([]byte, error) {
	const maxBytes = 16 << 20
	content, _, err := r.Store.Open(r.Env.Context, location)
	if err != nil {
		return nil, err
	}
	defer func() { _ = content.Close() }() // nothing was written
	return io.ReadAll(io.LimitReader(content, maxBytes))
}

// firstIDOf returns [file.firstID]. Hive numbers the rows of a bucket's plain files in one sequence. There may be no previous one.
func (r *Reader) firstIDOf(f, previous file) func() (rowID, error) {
	return sync.OnceValues(func() (rowID, error) {
		if previous.firstID != nil {
			id, err := previous.firstID()
			if err != nil {
				return id, err
			}
			counted, err := r.Plain.Stats(r.Env.Context, r.peek(previous))
			id.row += counted.Rows
			return id, err
		}

		name := plainName().FindStringSubmatch(f.Name())
		if name == nil {
			return rowID{}, fmt.Errorf("the name of %s gives no bucket, so its rows have no ids; compact the table in Hive", quote.Visible(f.Location))
		}
		bucket, _ := strconv.ParseInt(name[1], 10, 64) // it has few digits
		return rowID{origin: f.folder.last, bucket: encodeBucket(bucket, max(f.folder.statement, 0))}, nil
	})
}

func (r *Reader) peek(files ...file) []datasource.File {
	entries := make([]storage.Entry, len(files))
	for i, f := range files {
		entries[i] = f.Entry
	}
	return r.Env.Peek(r.Store, entries)
}
