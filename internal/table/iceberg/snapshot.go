package iceberg

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go"
)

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

func (c *commit) writeSnapshot(m *metadata, ch *change, now int64) (*snapshot, error) {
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
	if len(ch.doomed) > 0 {
		if manifests, err = c.without(ch.doomed, m, manifests, &removed); err != nil {
			return nil, err
		}
	}
	if ch.added != nil {
		own, err := c.writeManifest(m, c.spec, iceberg.ManifestContentData, func(w *iceberg.ManifestWriter) (err error) {
			for i := 0; i < len(ch.added) && err == nil; i++ {
				added.add(ch.added[i])
				err = w.Add(iceberg.NewManifestEntry(iceberg.EntryStatusADDED, &c.id, nil, nil, ch.added[i]))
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

// without returns some manifests without some of their files.
func (c *commit) without(
	doomed map[string]entry, m *metadata, manifests []iceberg.ManifestFile, removed *tally,
) (kept []iceberg.ManifestFile, _ error) {
	entries, err := c.entries(manifests)
	if err != nil {
		return nil, err
	}

	isDoomed := func(e iceberg.ManifestEntry) bool { return doomed[e.DataFile().FilePath()].DataFile != nil }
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

// summary has the totals only if the parent's has.
func (c *commit) summary(parent *snapshot, added, removed tally) map[string]string {
	summary := map[string]string{"operation": "append", "engine-name": "skep"}
	if removed != (tally{}) {
		summary["operation"] = "overwrite"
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
