package table

import (
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// filteredCursor leaves out the rows that its files' filters hide. Its batches end with the offsets, and lack the marks.
type filteredCursor struct {
	datasource.Cursor
	group *fileGroup

	file   int
	keep   Keeper // of that file; nil before the first
	kept   []int32
	read   schema.Batch
	picked *schema.Batch
}

func (c *filteredCursor) Next() (*schema.Batch, error) {
	for {
		batch, err := c.Cursor.Next()
		if batch == nil || err != nil {
			return nil, err
		}
		if c.keep == nil || c.file != c.File() {
			c.file = c.File()
			if c.keep, err = c.group.splits[c.file].Filter(); err != nil {
				return nil, err
			}
		}

		offsets := len(batch.Vectors) - 1
		data := offsets - len(c.group.format.Marks)
		if c.kept, err = c.keep(c.kept[:0], batch.Vectors[data:]); err != nil {
			return nil, err
		}
		if len(c.kept) == 0 {
			continue
		}

		c.read.Columns = append(append(c.read.Columns[:0], batch.Columns[:data]...), batch.Columns[offsets])
		c.read.Vectors = append(append(c.read.Vectors[:0], batch.Vectors[:data]...), batch.Vectors[offsets])
		if c.read.Len = batch.Len; len(c.kept) == batch.Len {
			return &c.read, nil
		}
		if c.picked == nil {
			c.picked = schema.NewBatch(c.read.Columns)
		}
		c.picked.Reset()
		vec.AppendSelectedRows(c.picked, &c.read, c.kept)
		return c.picked, nil
	}
}
