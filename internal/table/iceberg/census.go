package iceberg

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/skep/skep/internal/catalog/ledger"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/value/vec"
)

// census is the live files of one state of a table, and its ledgers, by their places.
type census struct {
	*Table
	rows, deletes []entry
	parts         map[string]map[string]*part // by the place's shape, and then by the place
	splits        func() ([]table.Split, error)
	undone        func() map[int64]string
}

type part struct {
	place   place
	rows    []int // among the census's
	deletes []entry
	loads   string // the text of its ledger
	book    *book  // nil until that is opened
}

// The table's properties hold all its ledgers as one text. Each is its place, afterPlace, its own text, and afterLedger.
const afterPlace, afterLedger = ":", "|"

func (t *Table) takeCensus() (_ *census, err error) {
	c := &census{Table: t, parts: map[string]map[string]*part{}, undone: sync.OnceValue(t.metadata.undone)}
	if c.rows, c.deletes, err = t.liveFiles(nil); err != nil {
		return nil, err
	}
	c.splits = sync.OnceValues(func() ([]table.Split, error) {
		planned, err := t.planFiles(c.rows, c.deletes)
		return planned.Splits, err
	})

	for i, e := range c.rows {
		p := c.partAt(e.place())
		p.rows = append(p.rows, i)
	}
	for _, e := range c.deletes {
		p := c.partAt(e.place())
		p.deletes = append(p.deletes, e)
	}

	for stored := range strings.SplitSeq(ledger.In(t.metadata.Properties), afterLedger) {
		name, text, hasPlace := strings.Cut(stored, afterPlace)
		at, isValid := parsePlace(name)
		switch {
		case hasPlace && isValid:
			c.partAt(at).loads += text
		case stored != "":
			c.partAt(nil).loads += "damaged" // it may have been any partition's
		}
	}
	return c, nil
}

func (c *census) partAt(at place) *part {
	shape, name := at.shape(), at.String()
	if c.parts[shape] == nil {
		c.parts[shape] = map[string]*part{}
	}
	if c.parts[shape][name] == nil {
		c.parts[shape][name] = &part{place: at}
	}
	return c.parts[shape][name]
}

// meeting returns the parts that may have a row of a place, in a fixed order.
func (c *census) meeting(at place) (parts []*part) {
	for _, shape := range slices.Sorted(maps.Keys(c.parts)) {
		byName := c.parts[shape]
		if own := byName[at.String()]; own != nil {
			parts = append(parts, own)
		}
		if shape == at.shape() {
			continue
		}

		var names []string
		for name, p := range byName {
			if p.place.meets(at) {
				names = append(names, name)
			}
		}
		for _, name := range slices.Sorted(slices.Values(names)) {
			parts = append(parts, byName[name])
		}
	}
	return parts
}

// within returns the parts that have some keys.
func (c *census) within(static place) []*part {
	return slices.DeleteFunc(c.meeting(static), func(p *part) bool { return !p.place.isWithin(static) })
}

// filesMeeting returns the files of rows in those parts.
func (c *census) filesMeeting(at place) (files []int) {
	for _, p := range c.meeting(at) {
		files = append(files, p.rows...)
	}
	return files
}

// count returns how many rows of some files are not deleted.
func (c *census) count(files []int) (rows int64, _ error) {
	if c.deletes == nil {
		for _, e := range vec.Pick(c.rows, files) {
			rows += e.Count()
		}
		return rows, nil
	}

	splits, err := c.splits()
	if err != nil {
		return 0, err
	}
	filtered := table.Plan{Store: c.store}
	for _, i := range files {
		if splits[i].Filter == nil {
			rows += c.rows[i].Count()
		} else {
			filtered.Splits = append(filtered.Splits, splits[i])
		}
	}
	if filtered.Splits == nil {
		return rows, nil
	}
	kept, err := c.env.CountRows(c.env.NewSource(c.definition, filtered), math.MaxInt64)
	return rows + kept, err
}

// ledgers returns the text for the table's properties. It leaves out those of the places that have no files.
func (c *census) ledgers() string {
	var text strings.Builder
	for _, p := range c.meeting(nil) {
		loads := p.loads
		if p.book != nil {
			loads = ledger.Encode(p.book.Entries())
		} else if p.rows == nil && c.filesMeeting(p.place) == nil {
			continue
		}
		if loads != "" {
			text.WriteString(p.place.String() + afterPlace + loads + afterLedger)
		}
	}
	return text.String()
}

// under returns the parts that have some static keys.
func (t *Table) under(static []string) (*census, []*part, error) {
	_, at, err := t.staticValues(static)
	if err != nil {
		return nil, nil, t.wrap(err)
	}
	c, err := t.takeCensus()
	if err != nil {
		return nil, nil, t.wrap(err)
	}

	parts, names := c.within(at), map[*part]string{}
	for _, p := range parts {
		names[p] = t.metadata.nameOf(p.place)
	}
	slices.SortStableFunc(parts, func(a, b *part) int { return cmp.Compare(names[a], names[b]) })
	return c, parts, nil
}

// PartitionNames implements [table.SelfListing].
func (t *Table) PartitionNames(static []string) (names []string, _ error) {
	_, parts, err := t.under(static)
	for _, p := range parts {
		if p.rows != nil && p.place != nil {
			names = append(names, t.metadata.nameOf(p.place))
		}
	}
	return names, err
}
