package hive

import (
	"fmt"
	"slices"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/exec/sorter"
	"github.com/skep/skep/internal/sql/function"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// bucketer gives rows their buckets, as Hive does.
type bucketer struct {
	columns []int // the positions of the keys
	count   int64
	hasher  function.Hasher
}

func (t *Table) newBucketer() (*bucketer, error) {
	isMurmur, dialect := t.Storage.HashesByMurmur(), t.env.Settings[tabledef.Dialect]
	b := &bucketer{count: t.Bucketing.Buckets, hasher: function.NewHasher(isMurmur, t.env.Zone, dialect == "" || dialect == tabledef.Hive2)}

	for i, name := range t.Bucketing.Names() {
		position := vec.IndexOf(t.DataColumns(), name)
		if position < 0 {
			return nil, t.wrap(fmt.Errorf("it is clustered by %s, and has no such column", quote.Visible(name)))
		}

		column, isKey := t.Columns[position], i < len(t.Bucketing.Columns)
		switch {
		case isKey && isMurmur && !function.HasMurmurHash(column.Type):
			return nil, t.wrap(fmt.Errorf("%s cannot be a key, since Hive puts equal BINARY values in different buckets; "+
				"cluster by another column, or set '%s'='1'", quote.Visible(name), tabledef.BucketingVersion))
		case column.IsInstant, !isKey && vec.IsComposite(column.Type.Kind):
			return nil, catalog.Unsupported(t.wrap(fmt.Errorf("skep cannot bucket or sort by %s, of type %s; use %s",
				quote.Visible(name), quote.Visible(column.TypeName()), option.Server)))
		case isKey:
			b.columns = append(b.columns, position)
		}
	}
	return b, nil
}

// appendBuckets takes the vectors of the keys.
func (b *bucketer) appendBuckets(buckets *schema.Vector, keys []*schema.Vector, rows int) {
	for row := range rows {
		vec.AppendInt(buckets, int64(b.hasher.Hash(keys, row)&(1<<31-1))%b.count)
	}
}

// bucketName is how Hive's name for a file of a bucket starts.
func bucketName(bucket int) string { return fmt.Sprintf("%06d_0", bucket) }

// clusteredRows are those of a bucketed table. They are sorted by partition, bucket and SORTED BY, so that one file is
// written at a time.
type clusteredRows struct {
	*bucketer
	sorted  sorter.Spilling
	outputs []*output
	numbers map[*output]int64 // each one's place in outputs
	// slots is the last column of the sorted rows: the output's number times the count of buckets, plus the bucket.
	slots *schema.Vector
}

func (s *sink) newClustered() (*clusteredRows, error) {
	b, err := s.newBucketer()
	if err != nil {
		return nil, err
	}

	slot := schema.Column{Type: schema.Type{Kind: schema.BigInt}}
	keys := []sorter.Key{{Column: len(s.columns)}}
	for _, column := range s.Bucketing.Sorted {
		keys = append(keys, sorter.Key{Column: vec.IndexOf(s.columns, column.Name), Descending: column.Descending, NullsFirst: !column.Descending})
	}
	return &clusteredRows{
		bucketer: b, numbers: map[*output]int64{}, slots: schema.NewVector(slot.Type),
		sorted: sorter.Spilling{Columns: append(slices.Clip(s.columns), slot), Keys: keys, MaxBytes: int64(maxHeldBytes)},
	}, nil
}

func (s *sink) cluster(batch *schema.Batch) error {
	c, data := s.clustered, batch.Vectors[:len(s.columns):len(s.columns)]
	outputs, err := s.router.route(batch.Vectors[len(data):], batch.Len, s.outputFor)
	if err != nil {
		return err
	}

	c.slots.Truncate(0)
	c.appendBuckets(c.slots, vec.Pick(data, c.columns), batch.Len)
	for _, out := range outputs {
		if _, isNumbered := c.numbers[out]; !isNumbered {
			c.numbers[out], c.outputs = int64(len(c.outputs)), append(c.outputs, out)
		}
		first := c.numbers[out] * c.count
		for _, row := range out.selected {
			c.slots.Ints[row] += first
		}
	}
	return c.sorted.Add(&schema.Batch{Columns: c.sorted.Columns, Vectors: append(data, c.slots), Len: batch.Len})
}

// writeClustered writes the rows so far. Every partition among them gets a file for each bucket.
func (s *sink) writeClustered() error {
	c, part := s.clustered, schema.NewBatch(s.columns)
	current := int64(0) // the slots before it are complete
	advanceTo := func(slot int64) error {
		for ; current < slot; current++ {
			if err := s.endBucket(c.outputs[current/c.count], int(current%c.count)); err != nil {
				return err
			}
		}
		return nil
	}

	err := c.sorted.Drain(s.env.Context, func(batch *schema.Batch) error {
		slots := batch.Vectors[len(s.columns)].Ints
		for from, to := 0, 0; from < batch.Len; from = to {
			to, _ = slices.BinarySearch(slots, slots[from]+1)
			if err := advanceTo(slots[from]); err != nil {
				return err
			}

			part.Reset()
			for i, v := range part.Vectors {
				vec.AppendRange(v, batch.Vectors[i], from, to)
			}
			out := c.outputs[current/c.count]
			part.Len, out.bucket = to-from, int(current%c.count)
			if err := s.write(out, part); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}

	err = advanceTo(int64(len(c.outputs)) * c.count)
	c.outputs, c.numbers = nil, map[*output]int64{}
	return err
}

// endBucket closes a bucket's file. Outside ACID an empty bucket has one too, since Hive finds a bucket by its file's place.
func (s *sink) endBucket(out *output, bucket int) error {
	if out.file == nil && s.Versions != nil {
		return nil
	}
	if out.bucket = bucket; out.file == nil {
		if err := s.write(out, schema.NewBatch(s.columns)); err != nil {
			return err
		}
	}
	return s.closeFile(out)
}
