package iceberg

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/iceberg-go"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
)

// metadata is one of a table's metadata files.
type metadata struct {
	Version    int               `json:"format-version"`
	UUID       string            `json:"table-uuid"`
	Location   string            `json:"location"`
	Sequence   int64             `json:"last-sequence-number"`
	Updated    int64             `json:"last-updated-ms"`
	Properties map[string]string `json:"properties"`

	Schemas  []*iceberg.Schema       `json:"schemas"`
	SchemaID int                     `json:"current-schema-id"`
	Specs    []iceberg.PartitionSpec `json:"partition-specs"`
	SpecID   int                     `json:"default-spec-id"`

	Snapshots  []snapshot     `json:"snapshots"`
	SnapshotID *int64         `json:"current-snapshot-id"`
	Log        []logEntry     `json:"snapshot-log"`
	Refs       map[string]ref `json:"refs"`

	// Version 1 may have these in place of the lists.
	OnlySchema *iceberg.Schema          `json:"schema"`
	OnlySpec   []iceberg.PartitionField `json:"partition-spec"`

	path   string                     // as the catalog spells it; empty for a table that is being created
	fields map[string]json.RawMessage // all of the file, so that a commit keeps what skep does not know
}

type snapshot struct {
	ID        int64             `json:"snapshot-id"`
	Parent    *int64            `json:"parent-snapshot-id,omitempty"`
	Sequence  int64             `json:"sequence-number,omitempty"`
	Time      int64             `json:"timestamp-ms"`
	Summary   map[string]string `json:"summary"`
	Manifests string            `json:"manifest-list"`
	SchemaID  *int              `json:"schema-id,omitempty"`
}

type logEntry struct {
	Time int64 `json:"timestamp-ms"`
	ID   int64 `json:"snapshot-id"`
}

type ref struct {
	ID   int64  `json:"snapshot-id"`
	Type string `json:"type"`
}

const maxMetadataBytes = 512 << 20

func (f *files) readMetadata(path string) (*metadata, error) {
	content, err := f.read(path)
	if err != nil {
		return nil, err
	}
	m, err := parseMetadata(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", quote.Visible(path), err)
	}
	m.path = path
	return m, nil
}

func parseMetadata(content []byte) (m *metadata, err error) {
	if bytes.HasPrefix(content, []byte{0x1f, 0x8b}) {
		if content, err = gunzip(content); err != nil {
			return nil, err
		}
	}

	m = &metadata{}
	if err = json.Unmarshal(content, &m.fields); err != nil {
		return nil, fmt.Errorf("it is not Iceberg's metadata: %w", err)
	}
	if version := string(m.fields["format-version"]); version != "1" && version != "2" {
		return nil, catalog.Unsupported(fmt.Errorf("it has version %s of Iceberg's format, which may have deletion vectors, default values "+
			"and new types; skep reads versions 1 and 2, so use %s", quote.Excerpt(version), option.Server))
	}
	if err = json.Unmarshal(content, m); err != nil {
		return nil, fmt.Errorf("it is not Iceberg's metadata: %w", err)
	}

	if m.Schemas == nil && m.OnlySchema != nil {
		m.Schemas, m.SchemaID = []*iceberg.Schema{m.OnlySchema}, m.OnlySchema.ID
	}
	if m.Specs == nil {
		m.Specs = []iceberg.PartitionSpec{iceberg.NewPartitionSpec(m.OnlySpec...)}
	}
	if slices.Contains(m.Schemas, nil) || m.schema(m.SchemaID) == nil || m.spec(m.SpecID) == nil {
		return nil, errors.New("it lacks its current schema, or its partitioning")
	}
	if id := m.SnapshotID; id != nil && *id != -1 && m.snapshot(*id) == nil {
		return nil, errors.New("it lacks its current snapshot")
	}
	return m, nil
}

func gunzip(compressed []byte) ([]byte, error) {
	content, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, err
	}
	return readLimited(content)
}

func readLimited(content io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(content, maxMetadataBytes+1))
	if len(data) > maxMetadataBytes {
		return nil, fmt.Errorf("a file of metadata has over %d MiB", maxMetadataBytes>>20)
	}
	return data, err
}

func (m *metadata) schema(id int) *iceberg.Schema {
	for _, s := range m.Schemas {
		if s.ID == id {
			return s
		}
	}
	return nil
}

func (m *metadata) spec(id int) *iceberg.PartitionSpec {
	for i := range m.Specs {
		if m.Specs[i].ID() == id {
			return &m.Specs[i]
		}
	}
	return nil
}

func (m *metadata) snapshot(id int64) *snapshot {
	for i := range m.Snapshots {
		if m.Snapshots[i].ID == id {
			return &m.Snapshots[i]
		}
	}
	return nil
}

// current returns nil if the table has had no rows.
func (m *metadata) current() *snapshot {
	if m.SnapshotID == nil {
		return nil
	}
	return m.snapshot(*m.SnapshotID)
}

// snapshotAt returns the one that was current at an instant.
func (m *metadata) snapshotAt(at time.Time) (*snapshot, error) {
	var found *snapshot
	for _, entry := range m.Log {
		if entry.Time <= at.UnixMilli() {
			found = m.snapshot(entry.ID)
		}
	}
	if found == nil {
		return nil, fmt.Errorf("it has no snapshot as old as %s; that may have expired", at.Format(time.DateTime+" MST"))
	}
	return found, nil
}

// snapshotNamed finds one by its id, or by a branch or a tag. A branch is read with the current schema.
func (m *metadata) snapshotNamed(name string) (_ *snapshot, isBranch bool, _ error) {
	named, isRef := m.Refs[name]
	if !isRef {
		named.ID, _ = strconv.ParseInt(strings.TrimSpace(name), 10, 64) // no snapshot has the id 0
	}
	if found := m.snapshot(named.ID); found != nil {
		return found, named.Type == "branch", nil
	}
	return nil, false, fmt.Errorf("it has no snapshot, branch or tag %s; that may have expired", quote.Excerpt(name))
}

// undone returns, by their ids, the operations of the snapshots that a rollback or a REPLACE has left out of the table's
// history. Where its start has expired, it cannot tell of those that are older.
func (m *metadata) undone() map[int64]string {
	left := map[int64]*snapshot{}
	for i := range m.Snapshots {
		left[m.Snapshots[i].ID] = &m.Snapshots[i]
	}

	var knownFrom int64
	for s := m.current(); s != nil; {
		if delete(left, s.ID); s.Parent == nil {
			knownFrom = 0
			break
		}
		knownFrom, s = s.Time, left[*s.Parent]
	}

	operations := map[int64]string{}
	for id, s := range left {
		if s.Time >= knownFrom {
			operations[id] = cmp.Or(s.Summary["operation"], "unknown")
		}
	}
	return operations
}
