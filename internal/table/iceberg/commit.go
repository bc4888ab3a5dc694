package iceberg

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"github.com/skep/skep/internal/catalog/tabledef"
	journal "github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/diag/option"
)

// commit turns the files of a write into a snapshot. It implements [catalog.MetadataCommit].
type commit struct {
	*Table
	written    *newFiles
	spec       *iceberg.PartitionSpec
	uuid       string
	id         int64 // of the snapshot
	added      []iceberg.DataFile
	overwrites bool

	attempts  int
	dataFiles int // how many of the new files have rows, once it has been attempted
}

func (t *Table) newCommit() *commit {
	return &commit{
		Table: t, written: &newFiles{files: t.files, dirs: map[string]bool{}},
		spec: t.metadata.spec(t.metadata.SpecID), uuid: uuid.NewString(), id: 1 + rand.Int64N(1<<62),
	}
}

// changesRows is false for an overwrite of a partitioned table with no rows, which replaces no partition.
func (c *commit) changesRows() bool {
	return c.added != nil || (c.overwrites && c.spec.IsUnpartitioned())
}

func (c *commit) Discard() { c.written.removeFrom(0) }

func (c *commit) Next(current string) (properties map[string]string, err error) {
	if c.attempts++; c.attempts == 1 {
		c.dataFiles = len(c.written.locations)
	}
	c.written.removeFrom(c.dataFiles)

	m := c.metadata
	if current != m.path {
		if m, err = c.readMetadata(current); err != nil {
			return nil, err
		}
		if m.UUID != c.metadata.UUID {
			return nil, journal.ChangedMeanwhile(c.Describe())
		}
	}

	next := maps.Clone(m.fields)
	now := max(time.Now().UnixMilli(), m.Updated)
	properties = map[string]string{"uuid": m.UUID}
	if c.changesRows() {
		s, err := c.writeSnapshot(m, now)
		if err != nil {
			return nil, err
		}
		if err = addSnapshot(next, m, s); err != nil {
			return nil, err
		}
		summary, _ := json.Marshal(s.Summary) // plain data
		maps.Copy(properties, map[string]string{
			"current-snapshot-id": fmt.Sprint(s.ID), "current-snapshot-timestamp-ms": fmt.Sprint(s.Time),
			"current-snapshot-summary": string(summary), "snapshot-count": fmt.Sprint(len(m.Snapshots) + 1),
		})
	}

	if properties[tabledef.MetadataLocation], err = c.writeMetadata(next, m, now); err != nil {
		return nil, err
	}
	return properties, c.written.sync()
}

func (m *metadata) pathFor(name string) string {
	dir := cmp.Or(m.Properties["write.metadata.path"], strings.TrimSuffix(m.Location, "/")+"/metadata")
	return strings.TrimSuffix(dir, "/") + "/" + name
}

// tally counts files, their rows and their bytes, by their content.
type tally [3]struct{ files, rows, bytes int64 }

func (t *tally) add(file iceberg.DataFile) {
	own := &t[file.ContentType()]
	own.files, own.rows, own.bytes = own.files+1, own.rows+file.Count(), own.bytes+file.FileSizeBytes()
}

func (c *commit) writeSnapshot(m *metadata, now int64) (*snapshot, error) {
	parent := m.current()
	s := &snapshot{ID: c.id, Time: now, SchemaID: &m.SchemaID, Manifests: m.pathFor(fmt.Sprintf("snap-%d-%d-%s.avro", c.id, c.attempts, c.uuid))}
	if parent != nil {
		s.Parent = &parent.ID
	}
	if m.Version > 1 {
		s.Sequence = m.Sequence + 1
	}

	manifests, err := c.manifests(parent)
	if err != nil {
		return nil, err
	}
	var added, removed tally
	if c.overwrites {
		if manifests, err = c.withoutReplaced(m, manifests, &removed); err != nil {
			return nil, err
		}
	}
	if c.added != nil {
		own, err := c.writeManifest(m, c.spec, iceberg.ManifestContentData, func(w *iceberg.ManifestWriter) (err error) {
			for i := 0; i < len(c.added) && err == nil; i++ {
				added.add(c.added[i])
				err = w.Add(iceberg.NewManifestEntry(iceberg.EntryStatusADDED, &c.id, nil, nil, c.added[i]))
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		manifests = slices.Insert(manifests, 0, own)
	}

	var list bytes.Buffer
	if err = iceberg.WriteManifestList(m.Version, &list, s.ID, s.Parent, &s.Sequence, 0, manifests); err != nil {
		return nil, err
	}
	s.Summary = c.summary(parent, added, removed)
	return s, c.written.put(s.Manifests, list.Bytes())
}

func (c *commit) writeManifest(
	m *metadata, spec *iceberg.PartitionSpec, content iceberg.ManifestContent, fill func(*iceberg.ManifestWriter) error,
) (iceberg.ManifestFile, error) {
	columns := m.schema(m.SchemaID)
	for _, s := range append(slices.Clone(m.Schemas), columns) { // the latest that has the columns of the keys
		hasAll := true
		for _, key := range spec.Fields() {
			_, found := s.FindFieldByID(key.SourceID())
			hasAll = hasAll && found
		}
		if hasAll {
			columns = s
		}
	}

	var data bytes.Buffer
	w, err := iceberg.NewManifestWriter(m.Version, &data, *spec, columns, c.id, iceberg.WithManifestWriterContent(content))
	if err != nil {
		return nil, err
	}
	if err = errors.Join(fill(w), w.Close()); err != nil {
		return nil, err
	}

	name := m.pathFor(fmt.Sprintf("%s-m%d-%d.avro", c.uuid, c.attempts, len(c.written.locations)))
	if err = c.written.put(name, data.Bytes()); err != nil {
		return nil, err
	}
	return w.ToManifestFile(name, int64(data.Len()), iceberg.WithManifestFileContent(content))
}

// withoutReplaced returns some manifests without the files that an overwrite replaces. It fails if those are not the ones
// that the statement found, since it would undo another program's write.
func (c *commit) withoutReplaced(m *metadata, manifests []iceberg.ManifestFile, removed *tally) (kept []iceberg.ManifestFile, _ error) {
	entries, doomed, err := c.findReplaced(m, manifests)
	if err != nil {
		return nil, err
	}
	if m != c.metadata {
		found, err := c.manifests(c.snapshot)
		if err != nil {
			return nil, err
		}
		if _, seen, err := c.findReplaced(c.metadata, found); err != nil || !maps.Equal(seen, doomed) {
			return nil, cmp.Or(err, journal.ChangedMeanwhile("the partitions of "+c.Describe()+" that this would replace"))
		}
	}

	isDoomed := func(e iceberg.ManifestEntry) bool { return doomed[e.DataFile().FilePath()] }
	for i, manifest := range manifests {
		if slices.ContainsFunc(entries[i], isDoomed) {
			manifest, err = c.writeManifest(m, m.spec(int(manifest.PartitionSpecID())), manifest.ManifestContent(), func(w *iceberg.ManifestWriter) (err error) {
				for _, e := range entries[i] {
					if isDoomed(e) {
						removed.add(e.DataFile())
						err = cmp.Or(err, w.Delete(e))
					} else {
						err = cmp.Or(err, w.Existing(e))
					}
				}
				return err
			})
			if err != nil {
				return nil, err
			}
		}
		if len(entries[i]) > 0 {
			kept = append(kept, manifest)
		}
	}
	return kept, nil
}

// findReplaced returns the files of each manifest, and the paths of those in the partitions that get rows.
func (c *commit) findReplaced(m *metadata, manifests []iceberg.ManifestFile) (entries [][]iceberg.ManifestEntry, doomed map[string]bool, err error) {
	if entries, err = c.entries(manifests); err != nil {
		return nil, nil, err
	}
	partitions := map[string]bool{}
	for _, file := range c.added {
		partitions[partitionKey(c.spec, file.Partition())] = true
	}

	doomed = map[string]bool{}
	for i, manifest := range manifests {
		spec, err := m.specOf(manifest)
		if err != nil {
			return nil, nil, err
		}
		for _, stored := range entries[i] {
			switch e := newEntry(stored, spec); {
			case c.spec.IsUnpartitioned() || partitions[e.partition]:
				doomed[e.FilePath()] = true
			case spec.ID() != c.spec.ID() && e.ContentType() == iceberg.EntryContentData:
				return nil, nil, fmt.Errorf("%s has files of an earlier partitioning, whose rows an overwrite would leave; "+
					"rewrite them first, or DELETE the rows with %s", c.Describe(), option.Server)
			}
		}
	}
	return entries, doomed, nil
}

// summary has the totals only if the parent's has.
func (c *commit) summary(parent *snapshot, added, removed tally) map[string]string {
	summary := map[string]string{"operation": "append", "engine-name": "skep"}
	if c.overwrites {
		summary["operation"], summary["replace-partitions"] = "overwrite", "true"
	}

	const rows, positions, equalities = iceberg.EntryContentData, iceberg.EntryContentPosDeletes, iceberg.EntryContentEqDeletes
	for _, count := range []struct {
		name, verb string
		more, less int64
	}{
		{"data-files", "deleted", added[rows].files, removed[rows].files},
		{"records", "deleted", added[rows].rows, removed[rows].rows},
		{"files-size", "removed", added[rows].bytes, removed[rows].bytes + removed[positions].bytes + removed[equalities].bytes},
		{"delete-files", "removed", 0, removed[positions].files + removed[equalities].files},
		{"position-deletes", "removed", 0, removed[positions].rows},
		{"equality-deletes", "removed", 0, removed[equalities].rows},
	} {
		if count.more > 0 {
			summary["added-"+count.name] = fmt.Sprint(count.more)
		}
		if count.less > 0 {
			summary[count.verb+"-"+count.name] = fmt.Sprint(count.less)
		}

		before := "0"
		if parent != nil {
			before = parent.Summary["total-"+count.name]
		}
		if total, err := strconv.ParseInt(before, 10, 64); err == nil {
			summary["total-"+count.name] = fmt.Sprint(total + count.more - count.less)
		}
	}
	return summary
}

// edit changes a field of the metadata, which may be missing.
func edit[T any](fields map[string]json.RawMessage, name string, change func(*T)) (err error) {
	var value T
	if stored := fields[name]; stored != nil {
		if err = json.Unmarshal(stored, &value); err != nil {
			return fmt.Errorf("its metadata's %s: %w", name, err)
		}
	}
	change(&value)
	fields[name], err = json.Marshal(value)
	return err
}

func asJSON(value any) json.RawMessage {
	data, _ := json.Marshal(value) // plain data
	return data
}

func addSnapshot(fields map[string]json.RawMessage, m *metadata, s *snapshot) error {
	type object = map[string]json.RawMessage
	if fields["current-snapshot-id"] = asJSON(s.ID); m.Version > 1 {
		fields["last-sequence-number"] = asJSON(s.Sequence)
	}
	return errors.Join(
		edit(fields, "snapshots", func(all *[]json.RawMessage) { *all = append(*all, asJSON(s)) }),
		edit(fields, "snapshot-log", func(all *[]logEntry) { *all = append(*all, logEntry{s.Time, s.ID}) }),
		edit(fields, "refs", func(all *map[string]object) {
			main := object{"type": asJSON("branch")}
			maps.Copy(main, (*all)["main"])
			if main["snapshot-id"] = asJSON(s.ID); *all == nil {
				*all = map[string]object{}
			}
			(*all)["main"] = main
		}),
	)
}

// writeMetadata writes the file that follows m, and returns its path.
func (c *commit) writeMetadata(fields map[string]json.RawMessage, m *metadata, now int64) (string, error) {
	const defaultKept = 100

	version := 0
	if m.path != "" {
		if parts := metadataName().FindStringSubmatch(path.Base(m.path)); parts != nil {
			version, _ = strconv.Atoi(parts[1] + parts[2]) // it has few digits
		}
		version++

		kept, _ := strconv.Atoi(m.Properties["write.metadata.previous-versions-max"])
		if err := edit(fields, "metadata-log", func(all *[]json.RawMessage) {
			*all = append(*all, asJSON(map[string]any{"timestamp-ms": m.Updated, "metadata-file": m.path}))
			*all = (*all)[max(len(*all)-cmp.Or(max(kept, 0), defaultKept), 0):]
		}); err != nil {
			return "", err
		}
	}

	fields["last-updated-ms"] = asJSON(now)
	name := m.pathFor(fmt.Sprintf("%05d-%s.metadata.json", version, uuid.NewString()))
	return name, c.written.put(name, asJSON(fields))
}
