package acid

import (
	"fmt"
	"strings"
	"sync"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/table"
)

// CommittedSetting is the user's word that every write in a bare directory was committed.
const CommittedSetting = "skep.acid.all.committed"

// Bare reads the directories of transactional tables with no metastore. It implements [hive.Governed].
type Bare struct {
	env    *table.Env
	store  storage.Store
	events func() (*table.Format, error)
	splits map[string]table.Split // by location
}

// NewBare returns a reader for the directories of a definition, which need have no columns until SplitOf is called.
func NewBare(env *table.Env, store storage.Store, definition *catalog.Table) *Bare {
	events := sync.OnceValues(func() (*table.Format, error) { return EventFormat(env, definition, fileformat.Reading) })
	return &Bare{env: env, store: store, events: events, splits: map[string]table.Split{}}
}

// Files is [storage.Listing.Acid].
func (b *Bare) Files(dir string) (entries []storage.Entry, _ error) {
	r := &Reader{Env: b.env, Store: b.store, Events: b.events}
	d, err := r.list(dir)
	if err != nil {
		return nil, err
	}
	if isBaseAlone := len(d.folders) == 1 && d.folders[0].kind == base && d.others == nil; !isBaseAlone && !b.isAllCommitted() {
		return nil, fmt.Errorf("%s belongs to a Hive ACID table, and only its metastore knows which writes there were committed; "+
			"name the table, with %s or, if no write is open or aborted, set %s=true, as with %s",
			quote.Visible(dir), option.Metastores, CommittedSetting, option.Settings)
	}

	folders, _, err := r.choose(d, catalog.AllCommitted())
	for i := 0; i < len(folders) && err == nil; i++ {
		var files []file
		files, err = r.filesIn(d, folders[i])
		for _, f := range files {
			f.Governor = dir
			entries = append(entries, f.Entry)
		}
	}
	return entries, err
}

func (b *Bare) isAllCommitted() bool {
	return strings.EqualFold(b.env.Settings[CommittedSetting], "true")
}

// SplitOf returns how to read a file that Files has given. Plain is its format unless it has events.
func (b *Bare) SplitOf(entry storage.Entry, plain *table.Format) (table.Split, error) {
	if _, isPlanned := b.splits[entry.Location]; !isPlanned {
		r := &Reader{Env: b.env, Store: b.store, Plain: plain, Events: b.events}
		splits, err := r.Splits(entry.Governor, catalog.AllCommitted())
		if err != nil {
			return table.Split{}, err
		}
		for _, split := range splits {
			b.splits[split.File.Location] = split
		}
	}

	split, isPlanned := b.splits[entry.Location]
	if !isPlanned {
		return split, fmt.Errorf("%s has changed while it was read; run this again", quote.Visible(entry.Governor))
	}
	if split.File = entry; split.Format.Marks == nil {
		split.Format = plain // each file of text may have its own
	}
	return split, nil
}
