package metastore

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	api "github.com/beltran/gohive/hive_metastore"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/table/hive"
)

// known is a table as a transaction first read it.
type known struct {
	client *Client
	stored *api.Table
	table  *catalog.Table

	hasConstraints bool
	// names lists its partitions once, in order. isListed is set once it has.
	names    func() ([]string, error)
	isListed bool

	mu        sync.Mutex
	spellings map[string][]string // the stored names of its partitions, by canonical name; nil until one is needed
	parts     map[string]knownPartition
}

type knownPartition struct {
	catalog.Partition
	digest  string
	created int32
}

// read returns nil if there is no such table.
func (c *Client) read(name catalog.Name) (*known, error) {
	stored, err := c.table(name.Database, name.Table)
	if err != nil {
		return nil, ignoreMissing(err)
	}
	table, err := c.definitionOf(stored)
	if err != nil {
		return nil, err
	}

	k := &known{client: c, stored: stored, table: table, parts: map[string]knownPartition{}}
	k.names = sync.OnceValues(func() ([]string, error) {
		if k.isListed = true; table.PartitionKeys == nil {
			return nil, nil
		}
		return c.PartitionNames(table)
	})
	return k, nil
}

// asStored returns the names of those of some partitions that exist, however Hive has spelt their values. A partition
// that is to be written must have only one spelling.
func (k *known) asStored(names []string, toWrite bool) (stored []string, _ error) {
	all, err := k.names()
	if err != nil {
		return nil, err
	}

	for _, name := range names {
		if _, isStored := slices.BinarySearch(all, name); isStored && !toWrite {
			stored = append(stored, name)
			continue
		}
		spellings := k.spellingsOf(name, all)
		if len(spellings) > 1 {
			return nil, fmt.Errorf("the partitions %s have the same values; merge them in Hive first",
				quote.Visible(strings.Join(spellings, " and ")))
		}
		stored = append(stored, spellings...)
	}
	return stored, nil
}

func (k *known) spellingsOf(name string, all []string) []string {
	k.mu.Lock()
	defer k.mu.Unlock()

	if k.spellings == nil {
		k.spellings = map[string][]string{}
		for _, stored := range all {
			canonical := hive.CanonicalName(k.table.PartitionKeys, stored)
			k.spellings[canonical] = append(k.spellings[canonical], stored)
		}
	}
	return k.spellings[hive.CanonicalName(k.table.PartitionKeys, name)]
}

// remember returns some partitions by their stored names, and keeps them for the commit to compare.
func (k *known) remember(names []string) (parts []catalog.Partition, _ error) {
	k.mu.Lock()
	defer k.mu.Unlock()

	missing := k.unread(names)
	if len(missing) == 1 && len(k.parts) > 0 {
		// A writer meets its partitions one by one, and they tend to be neighbours.
		all, _ := k.names() // they have been listed
		at, _ := slices.BinarySearch(all, missing[0])
		start := at - at%batchSize
		missing = k.unread(all[start:min(start+batchSize, len(all))])
	}

	err := k.client.eachPartition(k.table, missing, func(name string, stored *api.Partition) error {
		part, err := partitionOf(k.table, name, stored)
		if err == nil {
			k.parts[name] = knownPartition{part, digestOf(stored), stored.CreateTime}
		} else if slices.Contains(names, name) {
			return catalog.Unsupported(err)
		}
		return nil
	})

	for _, name := range slices.Sorted(slices.Values(names)) {
		if part, exists := k.parts[name]; exists {
			parts = append(parts, part.own())
		}
	}
	return parts, err
}

func (k *known) unread(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return k.parts[name].digest != "" })
}

// own returns a copy that the caller may change.
func (p knownPartition) own() catalog.Partition {
	if p.Storage != nil {
		p.Storage = new(*p.Storage)
	}
	return p.Partition
}

// isCurrent reports whether a table, either of which may be missing, has the definition, the ledger and the partitions that it had.
func (k *known) isCurrent(now *known) (bool, error) {
	if k == nil || now == nil {
		return k == now, nil
	}
	isSame := digestOfTable(k.stored) == digestOfTable(now.stored) && k.table.Loads == now.table.Loads
	if !isSame || !k.isListed {
		return isSame, nil
	}

	before, _ := k.names() // its error has stopped the statement
	after, err := now.names()
	return slices.Equal(before, after), err
}

// digestOf changes with all that says where a partition's files are, and how they are read.
func digestOf(part *api.Partition) string { return digest(part.CreateTime, part.Sd) }

func digestOfTable(table *api.Table) string {
	properties := tabledef.Merge(table.Parameters)
	maps.DeleteFunc(properties, func(key, _ string) bool { return !fileformat.AffectsFiles(key) && key != tabledef.Transactional })
	return digest(table.CreateTime, table.Sd, table.PartitionKeys, table.TableType, properties)
}

func digest(created int32, descriptor *api.StorageDescriptor, more ...any) string {
	more = append(more, created)
	if descriptor != nil {
		more = append(more, descriptor.Location, descriptor.Cols, descriptor.NumBuckets, descriptorOf(descriptor))
	}
	data, _ := json.Marshal(more) // plain data
	return fmt.Sprintf("%.12x", sha256.Sum256(data))
}
