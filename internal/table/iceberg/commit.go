package iceberg

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"github.com/skep/skep/internal/catalog/ledger"
	"github.com/skep/skep/internal/catalog/tabledef"
	journal "github.com/skep/skep/internal/commit"
)

// commit turns a change into a snapshot. It implements [catalog.MetadataCommit].
type commit struct {
	*Table
	written *newFiles
	spec    *iceberg.PartitionSpec
	uuid    string
	id      int64 // of the snapshot

	proposal *proposal
	planned  *change           // for the state that the statement found
	audited  map[string]func() // tells of a file of rows, by its path

	isApplied  bool // to the transaction
	deliveries int  // so far
	attempts   int
	dataFiles  int // how many of the new files have rows, once it has been attempted
}

func (t *Table) newCommit() *commit {
	return &commit{
		Table: t, written: &newFiles{files: t.files, dirs: map[string]bool{}}, planned: &change{}, audited: map[string]func(){},
		spec: t.metadata.spec(t.metadata.SpecID), uuid: uuid.NewString(), id: 1 + rand.Int64N(1<<62),
	}
}

func (c *commit) Discard() { c.written.removeFrom(0) }

func (c *commit) Confirm() {
	for _, file := range c.planned.added {
		c.audited[file.FilePath()]()
	}
	for _, path := range slices.Sorted(maps.Keys(c.planned.doomed)) {
		if file, err := c.entryOf(c.planned.doomed[path]); err == nil {
			journal.AuditOf(c.env.Context).NoteRemoved(file)
		}
	}
}

func (c *commit) Next(current string) (properties map[string]string, err error) {
	if c.attempts++; c.attempts == 1 {
		c.dataFiles = len(c.written.locations)
	}
	c.written.removeFrom(c.dataFiles)

	m, ch := c.metadata, c.planned
	if current != m.path {
		if m, ch, err = c.rebase(current); err != nil {
			return nil, err
		}
	}

	next := maps.Clone(m.fields)
	now := max(time.Now().UnixMilli(), m.Updated)
	properties = map[string]string{"uuid": m.UUID}
	if !ch.isEmpty() {
		s, err := c.writeSnapshot(m, ch, now)
		if err != nil {
			return nil, err
		}
		if err = addSnapshot(next, m, s); err != nil {
			return nil, err
		}
		maps.Copy(properties, map[string]string{
			"current-snapshot-id": fmt.Sprint(s.ID), "current-snapshot-timestamp-ms": fmt.Sprint(s.Time),
			"current-snapshot-summary": string(asJSON(s.Summary)), "snapshot-count": fmt.Sprint(len(m.Snapshots) + 1),
		})
	}
	if own := tabledef.Merge(m.Properties); ledger.Put(own, ch.ledgers) {
		next["properties"] = asJSON(own)
	}

	if properties[tabledef.MetadataLocation], err = c.writeMetadata(next, m, now); err != nil {
		return nil, err
	}
	return properties, c.written.sync()
}

// rebase judges the write again, on what another program has committed. It fails unless that comes to the same: it would
// undo the other's write, or repeat it.
func (c *commit) rebase(current string) (*metadata, *change, error) {
	m, err := c.readMetadata(current)
	if err != nil {
		return nil, nil, err
	}
	if m.UUID != c.metadata.UUID {
		return nil, nil, journal.ChangedMeanwhile(c.Describe())
	}

	later := *c.Table
	later.metadata = m
	state, err := later.at(m.current(), m.schema(m.SchemaID))
	if err != nil {
		return nil, nil, err
	}
	ch, err := c.proposal.judge(state)
	if err != nil {
		return nil, nil, c.wrap(err)
	}
	if !ch.isLike(c.planned) {
		return nil, nil, journal.ChangedMeanwhile("the partitions of " + c.Describe() + " that this writes")
	}
	return m, ch, nil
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
