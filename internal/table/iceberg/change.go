package iceberg

import (
	"fmt"
	"maps"
	"slices"

	"github.com/apache/iceberg-go"

	"github.com/skep/skep/internal/catalog/ledger"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/value/vec"
)

// delivery is the new files of one source of a load, or of one INSERT of a statement.
type delivery struct {
	ledger.Source
	stem     string
	portions map[string]*portion // by place
}

type portion struct {
	place place
	files []iceberg.DataFile
}

func (d *delivery) portionAt(at place) *portion {
	name := at.String()
	if d.portions[name] == nil {
		d.portions[name] = &portion{place: at}
	}
	return d.portions[name]
}

func (d *delivery) sorted() (portions []*portion) {
	for _, name := range slices.Sorted(maps.Keys(d.portions)) {
		portions = append(portions, d.portions[name])
	}
	return portions
}

// proposal is what a write has to offer. It is judged against the state that the statement found, and again against any
// later one that it is committed on.
type proposal struct {
	deliveries []*delivery
	static     place
	overwrites bool
	load       *table.Load // may be nil
}

// change is what a proposal does to one state of the table.
type change struct {
	added   []iceberg.DataFile
	doomed  map[string]entry // by path
	ledgers string           // all those of the table
	table.Pending
	notices []string
}

func (c *change) isEmpty() bool { return c.added == nil && len(c.doomed) == 0 }

// isLike reports whether the statement's account of one change is true of another.
func (c *change) isLike(other *change) bool {
	return maps.EqualFunc(c.doomed, other.doomed, func(_, _ entry) bool { return true }) &&
		slices.EqualFunc(c.Loads, other.Loads, func(a, b ledger.Outcome) bool {
			return a.Partition == b.Partition && a.Action == b.Action && a.Entry.Stem == b.Entry.Stem
		})
}

func (c *change) add(p *portion) {
	for _, file := range p.files {
		c.added, c.Rows = append(c.added, file), c.Rows+file.Count()
	}
}

// judgement is the making of a change.
type judgement struct {
	*proposal
	*census
	*change
	// partlyReplaced are the parts of earlier partitionings, with no files of their own, that an overwrite meets.
	partlyReplaced map[*part]bool
}

func (p *proposal) judge(t *Table) (_ *change, err error) {
	j := judgement{proposal: p, change: &change{doomed: map[string]entry{}}, partlyReplaced: map[*part]bool{}}
	if p.load == nil {
		for _, d := range p.deliveries {
			for _, portion := range d.sorted() {
				j.add(portion)
			}
		}
		if !p.overwrites && ledger.In(t.metadata.Properties) == "" {
			return j.change, nil // so it reads no manifest
		}
	}
	if j.census, err = t.takeCensus(); err != nil {
		return nil, err
	}

	if err = j.prepareFedPlaces(); err != nil {
		return nil, err
	}
	if p.load != nil {
		j.retireOverwritten()
		if err = j.judgeLoad(); err != nil {
			return nil, err
		}
	}
	j.change.ledgers = j.census.ledgers()
	return j.change, nil
}

func (j judgement) prepareFedPlaces() error {
	isPrepared := map[*part]bool{}
	for _, d := range j.deliveries {
		for _, fed := range d.sorted() {
			own := j.partAt(fed.place)
			if isPrepared[own] {
				continue
			}
			isPrepared[own] = true

			for _, p := range j.meeting(fed.place) {
				if j.overwrites {
					if err := j.replace(p, fed.place); err != nil {
						return err
					}
				}
				if j.load == nil && p.loads != "" {
					// New rows must not bring a void ledger back to life. One that cannot be read stays, and stops the next load.
					_, _ = j.open(p)
				}
			}
		}
	}
	return nil
}

// replace dooms the files of a part that meets a place which is overwritten. A load also reports its sources, and forgets them.
func (j judgement) replace(p *part, at place) error {
	entries, damage := ledger.Decode(p.loads)
	switch isWithin := p.place.isWithin(at); {
	case !isWithin && p.rows != nil:
		return fmt.Errorf("it has files of an earlier partitioning, whose rows an overwrite would leave; "+
			"rewrite them first, or DELETE the rows with %s", option.Server)
	case !isWithin && damage == nil:
		j.partlyReplaced[p] = true
		return nil
	case isWithin:
		for _, file := range slices.Concat(vec.Pick(j.rows, p.rows), p.deletes) {
			j.doomed[file.FilePath()] = file
		}
	}

	if j.load != nil {
		if p.book = j.emptyBook(p); j.filesMeeting(p.place) == nil {
			return nil // the ledger was void
		}
		for _, e := range entries {
			j.note(p.book, e, ledger.Removed)
		}
	}
	return nil
}

// retireOverwritten forgets the sources of those parts if no row that they may have is left, and otherwise puts them in doubt.
func (j judgement) retireOverwritten() {
	stays := func(file int) bool { return j.doomed[j.rows[file].FilePath()].DataFile == nil }
	for p := range j.partlyReplaced {
		entries, _ := ledger.Decode(p.loads) // it is not damaged
		if p.book = j.emptyBook(p); !slices.ContainsFunc(j.filesMeeting(p.place), stays) {
			continue
		}
		for _, e := range entries {
			e.Stem = inDoubt
			p.book.Add(e)
		}
	}
}

func (j judgement) note(b *book, e ledger.Entry, action ledger.Action) {
	j.Pending.Loads = append(j.Pending.Loads, ledger.Outcome{Partition: b.name, Entry: e, Action: action})
}
