package acid

import (
	"fmt"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/ledger"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/table"
)

// loaded is the rows that one source has given a partition. They keep their ids through compaction, so a ledger can name them.
type loaded struct {
	write, firstStatement, lastStatement, firstBucket, lastBucket int64
}

const stemForm = "write-%d-%d-%d-%d-%d"

func (l loaded) has(id rowID) bool {
	number, statement := id.bucketNumber(), id.statement()
	return id.origin == l.write && l.firstStatement <= statement && statement <= l.lastStatement && l.firstBucket <= number && number <= l.lastBucket
}

func (t versions) StemOf(files []string) string {
	if !t.isFull {
		return ""
	}
	first, last := t.firstIDs[files[0]], t.firstIDs[files[len(files)-1]]
	return fmt.Sprintf(stemForm, first.origin, first.statement(), last.statement(), first.bucketNumber(), last.bucketNumber())
}

func (t versions) RemoveLoads(part catalog.Partition, entries []ledger.Entry) error {
	if !t.isFull {
		return fmt.Errorf("it is insert-only, so the rows of %s cannot be taken out; load all the files again with %s",
			quote.Visible(entries[0].Name()), option.Overwrite)
	}

	wanted := make([]loaded, len(entries))
	for i, e := range entries {
		l := &wanted[i]
		if _, err := fmt.Sscanf(e.Stem, stemForm, &l.write, &l.firstStatement, &l.lastStatement, &l.firstBucket, &l.lastBucket); err != nil {
			return e.Inseparable()
		}
	}
	change, err := t.Change(table.Delete)
	if err != nil {
		return err
	}

	deletes, found := t.newDeleteWriter(change), make([]int64, len(entries))
	defer deletes.abort()
	err = t.eachID(part, func(id rowID) error {
		for i, l := range wanted {
			if l.has(id) {
				found[i]++
				return deletes.add(t.Dir(part), id)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}

	for i, e := range entries {
		if found[i] != e.Rows {
			return e.Inseparable() // one that has been updated has another id
		}
	}
	return deletes.finish()
}

// eachID visits the current rows of a partition, but for those in plain files.
func (t versions) eachID(part catalog.Partition, visit func(rowID) error) error {
	splits, err := t.Splits(part)
	for i := 0; i < len(splits) && err == nil; i++ {
		if splits[i].Format.Marks != nil {
			err = t.eachIDIn(splits[i], visit)
		}
	}
	return err
}

func (t versions) eachIDIn(split table.Split, visit func(rowID) error) error {
	files := t.env.Peek(t.Store, []storage.Entry{split.File})
	scanner := split.Alone(split.Format.Columns).Scan(files, datasource.ScanRequest{Projection: split.Format.Marks, Context: t.env.Context})
	defer scanner.Close()

	for cursor := scanner.NewCursor(); ; {
		events, err := cursor.Next()
		for row := 0; events != nil && row < events.Len && err == nil; row++ {
			err = visit(idAt(events.Vectors, row))
		}
		if events == nil || err != nil {
			return err
		}
	}
}
