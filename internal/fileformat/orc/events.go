package orc

import (
	"errors"
	"fmt"
	"slices"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/fileformat/orc/orcpb"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Each row in a file of a full ACID table is an event: five columns, and then a struct with the table's row. A format
// of such files gives the struct's members as its columns, and the five after them.

const rowField = "row"

// errEvents is the error for such a file where a plain one is expected.
var errEvents = errors.New("it is a file of a full ACID table, whose other files may delete its rows; name the table, or its directory")

// holdsEvents reports whether a root is that of such a file.
func (n *node) holdsEvents() bool {
	return slices.Equal(n.names, append(vec.Names(tabledef.EventColumns()), rowField)) &&
		n.children[tabledef.EventColumnCount].t.Kind == schema.Struct
}

// findRows makes the struct of an event's row the root, if the file has events.
func (f *file) findRows() {
	if !f.root.holdsEvents() {
		return
	}
	f.events, f.root = f.root, f.root.children[tabledef.EventColumnCount]
	f.root.raise()
}

func (n *node) raise() {
	n.depth--
	for _, child := range n.children {
		child.raise()
	}
}

// checkEvents refuses a file with events where plain rows are expected, and the other way round.
func (f *file) checkEvents(expected bool) error {
	switch {
	case f.at == nil || expected == (f.events != nil):
		return nil
	case expected:
		return errors.New("it has the name of a file of ACID's events, and holds plain rows")
	}
	return errEvents
}

// eventField returns the field of one of the columns that follow the table's, or nil.
func (s *fileScan) eventField(parent *node, position int) *node {
	if own := len(s.format.columns) - tabledef.EventColumnCount; parent == s.file.root && s.file.events != nil && position >= own {
		return s.file.events.children[position-own]
	}
	return nil
}

// storedColumns nests the table's columns in an event.
func storedColumns(columns []schema.Column) []schema.Column {
	own := len(columns) - tabledef.EventColumnCount
	return append(slices.Clone(columns[own:]), schema.Column{Name: rowField, Type: schema.StructOf(columns[:own]...)})
}

// eventWriter takes events in the order of their rows' ids. All in one file have one operation.
type eventWriter struct {
	*writer
	row schema.Vector
}

func (w *eventWriter) Write(batch *schema.Batch) error {
	stored := w.format.columns
	own := len(stored[tabledef.EventColumnCount].Type.Children)
	event := batch.Vectors[own : own+tabledef.EventColumnCount]

	w.row = schema.Vector{Type: stored[tabledef.EventColumnCount].Type, Nulls: w.row.Nulls[:0], Children: batch.Vectors[:own]}
	for _, operation := range event[tabledef.EventOperation].Ints[:batch.Len] {
		w.row.Nulls, w.operation = append(w.row.Nulls, operation == tabledef.DeleteEvent), operation
	}
	return w.writer.Write(&schema.Batch{Columns: stored, Vectors: append(slices.Clone(event), &w.row), Len: batch.Len})
}

// lastKey returns a stripe's entry in the index by which Hive splits a file of events.
func lastKey(rows *schema.Batch) string {
	last := func(column int) int64 { return rows.Vectors[column].Ints[rows.Len-1] }
	return fmt.Sprintf("%d,%d,%d;", last(tabledef.EventOrigin), last(tabledef.EventBucket), last(tabledef.EventRow))
}

func (w *writer) eventMetadata() []*orcpb.UserItem {
	var counts [3]int
	counts[w.operation] = w.rows
	return []*orcpb.UserItem{
		{Name: new("hive.acid.key.index"), Value: append([]byte{}, w.keys...)},
		{Name: new("hive.acid.stats"), Value: fmt.Appendf(nil, "%d,%d,%d", counts[0], counts[1], counts[2])},
		{Name: new("hive.acid.version"), Value: []byte("2")},
	}
}
