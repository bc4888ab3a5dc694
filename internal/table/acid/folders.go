package acid

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fs/storage"
)

// The kinds of folder.
const (
	base        = "base"
	delta       = "delta"
	deleteDelta = "delete_delta"
)

// folder has the files of one write, or of several that have been compacted. The one with no kind is the partition's own
// directory, whose files are from before the table was made transactional.
type folder struct {
	location, kind string
	first, last    int64 // write ids; first is 0 for a base
	statement      int64 // -1 if the name has none
	compaction     int64 // the transaction that must have committed, or 0
}

var folderName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(base)_(-?\d+)|((?:delete_)?delta)_(\d+)_(\d+)(?:_(\d+))?)(?:_v(\d+))?$`)
})

func parseFolder(entry storage.Entry) (f folder, ok bool) {
	parts := folderName().FindStringSubmatch(entry.Name())
	if parts == nil || !entry.IsDir {
		return f, false
	}

	ok = true
	number := func(text, otherwise string) int64 {
		n, err := strconv.ParseInt(cmp.Or(text, otherwise), 10, 64)
		ok = ok && err == nil
		return n
	}
	f = folder{
		location: entry.Location, kind: parts[1] + parts[3], first: number(parts[4], "0"), last: max(number(parts[2], parts[5]), 0),
		statement: number(parts[6], "-1"), compaction: number(parts[7], "0"),
	}
	return f, ok
}

// directory is all that a partition holds.
type directory struct {
	location string
	folders  []folder
	others   []storage.Entry
}

func (r *Reader) list(dir string) (*directory, error) {
	entries, err := r.Store.List(r.Env.Context, dir)
	d := &directory{location: dir}
	for _, entry := range entries {
		if f, ok := parseFolder(entry); ok {
			d.folders = append(d.folders, f)
		} else if !storage.IsHidden(entry.Name()) {
			d.others = append(d.others, entry)
		}
	}
	return d, storage.IgnoreMissing(err)
}

// choose returns the folders with the rows of a snapshot, the oldest first, and those with its deletes.
func (r *Reader) choose(d *directory, snapshot catalog.Snapshot) (rows, deletes []folder, _ error) {
	visible := slices.DeleteFunc(slices.Clone(d.folders), func(f folder) bool {
		return f.compaction > 0 && !snapshot.Transactions.Has(f.compaction)
	})
	// Among deltas that start alike, the widest comes first. Among folders that are otherwise alike, the latest does.
	slices.SortFunc(visible, func(a, b folder) int {
		return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(b.last, a.last), cmp.Compare(a.statement, b.statement),
			cmp.Compare(b.compaction, a.compaction))
	})

	start, err := r.chooseBase(d, visible, snapshot.Writes)
	if err != nil {
		return nil, nil, err
	}
	// The two kinds are chosen apart, since Hive 3 moves the two results of a minor compaction into place one by one.
	rows = append([]folder{start}, chooseDeltas(visible, delta, start.last, snapshot.Writes)...)
	return rows, chooseDeltas(visible, deleteDelta, start.last, snapshot.Writes), nil
}

func (r *Reader) chooseBase(d *directory, sorted []folder, writes catalog.Committed) (folder, error) {
	var tooNew string
	for _, f := range sorted {
		if f.kind != base {
			continue
		}

		// An overwrite's base counts if its write does, and a compaction's if no write in it was still open.
		isCommitted, isSettled := writes.Has(f.last), f.last < writes.LeastOpen && f.last <= writes.Highest
		if isCommitted && isSettled {
			return f, nil
		}
		isCompacted, err := r.isCompacted(f)
		switch {
		case err != nil:
			return f, err
		case isCompacted && isSettled, !isCompacted && isCommitted:
			return f, nil
		case isCompacted:
			tooNew = f.location
		}
	}

	if tooNew != "" {
		return folder{}, fmt.Errorf("%s has writes that came after this statement began, and the older files may be gone; run it again",
			quote.Visible(tooNew))
	}
	return folder{location: d.location}, nil
}

func (r *Reader) isCompacted(f folder) (bool, error) {
	if f.compaction > 0 {
		return true, nil
	}
	content, err := r.readSmall(storage.Join(f.location, "_metadata_acid"))
	return compactedMark().Match(content), storage.IgnoreMissing(err)
}

var compactedMark = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"dataFormat"\s*:\s*"compacted"`) })

// chooseDeltas takes each write after some id from the widest folder that has it.
func chooseDeltas(sorted []folder, kind string, after int64, writes catalog.Committed) (chosen []folder) {
	for _, f := range sorted {
		if f.kind != kind {
			continue
		}

		isNextStatement := false
		if n := len(chosen); n > 0 {
			previous := chosen[n-1]
			isNextStatement = f.first == previous.first && f.last == previous.last && previous.statement >= 0 && f.statement > previous.statement
		}
		if isNextStatement || writes.Count(max(f.first, after+1), f.last) > 0 {
			chosen, after = append(chosen, f), f.last
		}
	}
	return chosen
}
