package iceberg

import (
	"fmt"
	"path"
	"slices"
	"strconv"

	"github.com/skep/skep/internal/catalog/ledger"
	"github.com/skep/skep/internal/diag/quote"
)

// book is a place's ledger, beside the files that may hold its rows.
type book struct {
	*ledger.Ledger
	name string
	// intact has the files of each entry whose rows are all still in those, by its stem.
	intact map[string][]int
	// isShort is set if the other files have fewer rows than the other entries count.
	isShort bool
	// resent has the IDs of the sources whose earlier versions this load has taken out.
	resent map[string]bool
}

// A stem starts the names of one source's files. It has the id of the snapshot that adds them, and their number in it.
const stemLength, idDigits = 36, 16

func newStem(snapshot int64, number int) string {
	return fmt.Sprintf("%0*x-%0*d", idDigits, snapshot, stemLength-idDigits-1, number)
}

// inDoubt is the stem of an entry whose rows may be gone however many the place has: it replaced others and was rolled back,
// or a load under a later partitioning has overwritten a part of its place.
const inDoubt = "in-doubt"

func stemOf(file entry) string {
	name := path.Base(file.FilePath())
	return name[:min(len(name), stemLength)]
}

func (c *census) emptyBook(p *part) *book {
	return &book{Ledger: ledger.New(), name: c.metadata.nameOf(p.place), intact: map[string][]int{}, resent: map[string]bool{}}
}

// open leaves the ledger empty if the place has no rows.
func (c *census) open(p *part) (_ *book, err error) {
	if p.book != nil {
		return p.book, nil
	}
	b := c.emptyBook(p)
	entries, err := ledger.Decode(p.loads)
	if err == nil && entries != nil {
		err = c.fill(b, entries, c.filesMeeting(p.place))
	}
	if err != nil {
		return nil, b.wrap(err)
	}
	p.book = b
	return b, nil
}

func (c *census) fill(b *book, entries []ledger.Entry, files []int) error {
	byStem := map[string][]int{}
	for _, i := range files {
		byStem[stemOf(c.rows[i])] = append(byStem[stemOf(c.rows[i])], i)
	}

	merged := int64(0)
	var kept []ledger.Entry
	for _, e := range entries {
		rows, err := c.count(byStem[e.Stem])
		id, _ := strconv.ParseInt(e.Stem[:min(len(e.Stem), idDigits)], 16, 64)
		switch undone := c.undone()[id]; {
		case err != nil:
			return err
		case rows == e.Rows:
			b.intact[e.Stem] = byStem[e.Stem]
		case undone == "append" && byStem[e.Stem] == nil:
			continue // it is as if it had never been loaded
		case undone != "" || e.Stem == inDoubt:
			e.Stem = inDoubt
		default:
			merged += e.Rows
		}
		kept = append(kept, e)
	}
	if files == nil {
		return nil
	}

	if merged > 0 {
		others, err := c.count(slices.DeleteFunc(files, func(i int) bool { return b.intact[stemOf(c.rows[i])] != nil }))
		if err != nil || (others == 0 && len(b.intact) == 0) {
			return err
		}
		b.isShort = others < merged
	}
	for _, e := range kept {
		b.Add(e)
	}
	return nil
}

// mayLack is a [ledger.Lacks].
func (b *book) mayLack(e ledger.Entry) (bool, error) {
	isOfThisLoad := e.Time.IsZero()
	return e.Stem == inDoubt || (b.isShort && !isOfThisLoad && b.intact[e.Stem] == nil), nil
}

func (b *book) wrap(err error) error {
	if err == nil || b.name == "" {
		return err
	}
	return fmt.Errorf("partition %s: %w", quote.Visible(b.name), err)
}

// eachBook visits the ledgers under some static keys that are wanted, as their text tells.
func (t *Table) eachBook(static []string, isWanted func(text string) bool, visit func(*book) error) error {
	if ledger.In(t.metadata.Properties) == "" {
		return nil
	}
	c, parts, err := t.under(static)
	if err != nil {
		return err
	}

	for _, p := range parts {
		if !isWanted(p.loads) {
			continue
		}
		b, err := c.open(p)
		if err == nil {
			err = visit(b)
		}
		if err != nil {
			return t.wrap(err)
		}
	}
	return nil
}

// Loads implements [table.SelfListing].
func (t *Table) Loads(static []string) (loads []ledger.Outcome, err error) {
	err = t.eachBook(static, func(text string) bool { return text != "" }, func(b *book) error {
		for _, e := range b.Entries() {
			loads = append(loads, ledger.Outcome{Partition: b.name, Entry: e})
		}
		return nil
	})
	return loads, err
}

// Loaded implements [table.Loadable].
func (t *Table) Loaded(static []string, mode ledger.Mode, isWanted func(ledger.Entry) bool) ([][]ledger.Outcome, error) {
	hasWanted := func(text string) bool {
		entries, _ := ledger.Decode(text) // a damaged one stops only a load into that partition
		return slices.ContainsFunc(entries, isWanted)
	}

	var found []ledger.Outcome
	err := t.eachBook(static, hasWanted, func(b *book) error {
		skipped, err := b.Skipped(mode, isWanted, b.mayLack)
		for _, e := range skipped {
			found = append(found, ledger.Outcome{Partition: b.name, Entry: e, Action: ledger.Skipped})
		}
		return err
	})
	whole, _ := ledger.WholeDeliveries(found, func(name string) string { return name })
	return whole, err
}

// CanRemove implements [table.Loadable].
func (*Table) CanRemove() bool { return true }
