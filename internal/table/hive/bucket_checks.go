package hive

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/schema"
)

// laterBucket matches Hive's name for a file of any bucket but the first, whose name a plain file may have too.
var laterBucket = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(0+[1-9]\d*)_\d`) })

// checkBuckets refuses a partition whose files are bucketed in another way than the table says. Hive's joins and samples
// would miss rows.
func (t *Table) checkBuckets(part catalog.Partition, dir string) error {
	if part.HasOwnBuckets {
		return catalog.Unsupported(fmt.Errorf("partition %s has another CLUSTERED BY than its table; drop it first, or use %s",
			quote.Visible(part.Name), option.Server))
	}
	if t.Bucketing == nil || !t.External || t.Shared {
		return nil
	}

	// A DDL of skep's own may describe a cluster's directory wrongly, as by leaving out the version of the hash.
	entries, _ := t.Store.List(t.env.Context, dir) // it may be missing, or one file
	entries = slices.DeleteFunc(entries, func(e storage.Entry) bool { return e.IsDir || !laterBucket().MatchString(e.Name()) })
	if len(entries) == 0 {
		return nil
	}
	largest := slices.MaxFunc(entries, func(a, b storage.Entry) int { return int(a.Size - b.Size) })
	if isRight, err := t.startsInItsBucket(part, largest); isRight || err != nil {
		return err
	}
	return t.wrap(fmt.Errorf("%s has rows of other buckets; give the table the CLUSTERED BY and the '%s' that it has in Hive "+
		"or, if Hive no longer reads it, ALTER TABLE ... NOT CLUSTERED", quote.Visible(largest.Location), tabledef.BucketingVersion))
}

// startsInItsBucket reports whether the first rows of a file belong in the bucket that its name gives.
func (t *Table) startsInItsBucket(part catalog.Partition, file storage.Entry) (bool, error) {
	b, err := t.newBucketer()
	if err != nil {
		return false, err
	}
	format, err := t.formatOf(part, fileformat.Reading)
	if err != nil {
		return false, err
	}

	scanner := format.Scan(t.env.Peek(t.Store, []storage.Entry{file}), datasource.ScanRequest{Projection: b.columns, Context: t.env.Context})
	defer scanner.Close()
	batch, err := scanner.NewCursor().Next()
	if batch == nil {
		return err == nil, t.wrap(err)
	}

	buckets := schema.NewVector(schema.Type{Kind: schema.BigInt})
	b.appendBuckets(buckets, batch.Vectors, batch.Len)
	named, _ := strconv.ParseInt(laterBucket().FindStringSubmatch(file.Name())[1], 10, 64) // one too long matches no row
	return !slices.ContainsFunc(buckets.Ints, func(bucket int64) bool { return bucket != named }), nil
}

// checkUpdatable refuses an update that would leave rows in the wrong bucket, or out of order.
func (t *Table) checkUpdatable(columns []int, dir string) error {
	if t.Bucketing == nil {
		return nil
	}
	if entries, _ := t.Store.List(t.env.Context, dir); !t.Shared && !slices.ContainsFunc(entries, func(e storage.Entry) bool {
		return laterBucket().MatchString(e.Name())
	}) {
		return nil // plain files, as older releases wrote
	}
	return t.RefuseClusterKeys(columns)
}

// RefuseClusterKeys refuses an update of a column of CLUSTERED BY or SORTED BY.
func (t *Table) RefuseClusterKeys(columns []int) error {
	for _, position := range columns {
		if name := t.Columns[position].Name; t.Bucketing != nil && slices.Contains(t.Bucketing.Names(), name) {
			return fmt.Errorf("the buckets go by %s, so it cannot be updated; INSERT the rows anew, and DELETE the old", quote.Visible(name))
		}
	}
	return nil
}
