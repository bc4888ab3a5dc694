package avro

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/evolve"
	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// maxEmptyItems limits the rows and items of a block that take no bytes, as nulls do.
const maxEmptyItems = 1 << 20

// maxNesting keeps a record that contains itself from exhausting the stack.
const maxNesting = 1000

// decoder turns a file's schema into functions that read its values as a table's types. It holds their state.
type decoder struct {
	format *format
	times  timeRules
	unread string // the first field that is skipped

	in         rowgroup.Bytes
	itemsLeft  int64
	nesting    int                 // of the record that is being skipped, in itself
	extraBytes int                 // of memory that the current row takes, beyond its bytes in the file
	problem    *datasource.Problem // the first in the current field of the row
}

// readFunc appends the next value to a vector.
type readFunc func(dst *schema.Vector)

func (d *decoder) start(block []byte, rows int64) {
	d.in, d.itemsLeft = block, int64(len(block))+maxEmptyItems
	d.count(rows)
}

// count checks a number of rows or items against the size of the block.
func (d *decoder) count(n int64) {
	if n < 0 || n > d.itemsLeft {
		rowgroup.Corrupt("a block counts more values than it can hold")
	}
	d.itemsLeft -= n
}

func (d *decoder) takeExtraBytes() (n int) {
	n, d.extraBytes = d.extraBytes, 0
	return n
}

func (d *decoder) note(problem *datasource.Problem) { d.problem = cmp.Or(d.problem, problem) }

func (d *decoder) long() int64 {
	n, size := binary.Varint(d.in)
	if size <= 0 {
		rowgroup.Corrupt("a number has too many digits, or runs past the end of its block")
	}
	d.in = d.in[size:]
	return n
}

func (d *decoder) index(count int) int64 {
	i := d.long()
	if uint64(i) >= uint64(count) {
		rowgroup.Corrupt("a union or an enum has no choice number %d", i)
	}
	return i
}

// eachItem reads an array or a map, which is runs of items. A negative count is followed by the run's size.
func (d *decoder) eachItem(read func()) {
	for count := d.long(); count != 0; count = d.long() {
		if count < 0 {
			count = -count
			d.long()
		}
		d.count(count)
		for range count {
			read()
		}
	}
}

func (d *decoder) skip(n *node) {
	switch n.kind {
	case booleanKind:
		d.in.Take(1)
	case intKind, longKind, enumKind:
		d.long()
	case floatKind:
		d.in.Take(4)
	case doubleKind:
		d.in.Take(8)
	case bytesKind, stringKind, fixedKind:
		d.bytes(n)
	case unionKind:
		d.skip(n.branches[d.index(len(n.branches))])
	case recordKind:
		for _, f := range n.fields {
			d.skip(f.node)
		}
	case selfKind:
		if d.nesting++; d.nesting > maxNesting {
			rowgroup.Corrupt("a record holds others of its own type over %d deep", maxNesting)
		}
		d.skip(n.item)
		d.nesting--
	case arrayKind:
		d.eachItem(func() { d.skip(n.item) })
	case mapKind:
		d.eachItem(func() {
			d.in.Take(d.long())
			d.skip(n.item)
		})
	}
}

// step reads one field of a record into a column or a member, or makes up one that the file lacks.
type step struct {
	target int // -1 to skip the field
	read   readFunc
}

// compileRow returns a function that reads a row's projected columns.
func (d *decoder) compileRow(root *node, projection []int) (func(*rowgroup.Batch), error) {
	var declared []field
	if d.format.declared != nil && len(d.format.declared.withoutNull().fields) == len(d.format.columns) {
		declared = vec.Pick(d.format.declared.withoutNull().fields, projection)
	}
	steps, err := d.compileFields(root.withoutNull(), vec.Pick(d.format.columns, projection), declared, "")
	return func(b *rowgroup.Batch) {
		if root.kind == unionKind && root.branches[d.index(len(root.branches))].kind == nullKind {
			for _, v := range b.Vectors[:len(projection)] {
				v.AppendNull()
			}
			return
		}
		for _, s := range steps {
			if s.target < 0 {
				s.read(nil)
			} else if s.read(b.Vectors[s.target]); d.problem != nil {
				b.Report(s.target, evolve.AppendAt(nil, d.problem, b.Len)...)
				d.problem = nil
			}
		}
	}, err
}

// compileFields matches a record with columns or members. Declared has their fields in the table's schema, or is nil.
func (d *decoder) compileFields(record *node, members []schema.Column, declared []field, path string) ([]step, error) {
	names, steps := record.fieldNames(), make([]step, len(record.fields))
	for i := 0; i < len(names) && d.format.ids != nil; i++ {
		if record.fields[i].id == 0 {
			return nil, errors.New("its fields have no ids, and skep applies no name mapping to Avro; rewrite the table's files in Spark")
		}
		names[i] = d.format.ids.NameOf(record.fields[i].id, names[i])
	}

	for i, member := range members {
		var own field
		if len(declared) == len(members) {
			own = declared[i]
		}
		at, err := evolve.IndexByName(names, member.Name, "")
		if at < 0 {
			at = slices.IndexFunc(names, func(name string) bool { return slices.Contains(own.aliases, name) })
		}
		if err == nil && at >= 0 && steps[at].read == nil {
			steps[at].target = i
			steps[at].read, err = d.compile(record.fields[at].node, member.Type, own.node, path+names[at]+".")
		} else if err == nil {
			steps = append(steps, step{i, d.compileMissing(member, own, names)})
		}
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", quote.Visible(member.Name), err)
		}
	}
	for i, f := range record.fields {
		if steps[i].read == nil {
			steps[i] = step{-1, func(*schema.Vector) { d.skip(f.node) }}
			d.unread = cmp.Or(d.unread, path+f.name)
		}
	}
	return steps, nil
}

// compileMissing gives a field that the file lacks its default in the table's schema, or else NULL.
func (d *decoder) compileMissing(member schema.Column, own field, names []string) readFunc {
	if value := d.defaultOf(own, member.Type); value != nil {
		size := vec.Size(value)
		return func(dst *schema.Vector) {
			vec.AppendFrom(dst, value, 0)
			d.extraBytes += size
		}
	}
	var missing *datasource.Problem
	if !d.format.missingIsNull {
		missing = evolve.Missing(member.Name, names)
	}
	return func(dst *schema.Vector) {
		dst.AppendNull()
		d.note(missing)
	}
}

// defaultOf returns a field's default as a vector of one row, or nil if it has none that is valid.
func (d *decoder) defaultOf(f field, t schema.Type) *schema.Vector {
	if !f.hasDefault {
		return nil
	}
	value := schema.NewVector(t)
	if f.fallback == nil {
		value.AppendNull()
		return value
	}

	own := &decoder{format: d.format, times: d.times}
	err := rowgroup.Catch(title, func() error {
		read, err := own.compile(f.node, t, nil, "")
		if err == nil {
			own.start(f.fallback, 1)
			read(value)
		}
		return err
	})
	if err != nil || own.problem != nil {
		return nil
	}
	sortEntries(value)
	return value
}

// sortEntries orders the entries of each map in a vector by key. The library encodes those of a default in a random order.
func sortEntries(v *schema.Vector) {
	for _, child := range v.Children {
		sortEntries(child)
	}
	if v.Type.Kind != schema.Map {
		return
	}

	keys := v.Children[0]
	order := make([]int32, keys.Len())
	for i := range order {
		order[i] = int32(i)
	}
	for row := range v.Len() {
		slices.SortFunc(order[v.Offsets[row]:v.Offsets[row+1]], func(a, b int32) int {
			return bytes.Compare(keys.Bytes(int(a)), keys.Bytes(int(b)))
		})
	}
	for i, child := range v.Children {
		v.Children[i] = schema.NewVector(child.Type)
		vec.AppendSelected(v.Children[i], child, order)
	}
}

// compile returns the reader of a node as a type. Declared is its node in the table's schema, or nil.
func (d *decoder) compile(n *node, t schema.Type, declared *node, path string) (readFunc, error) {
	if declared = cmp.Or(declared, &node{}).withoutNull(); n.kind == unionKind {
		return d.compileUnion(n, t, declared, path)
	}
	composites := map[kind]schema.Kind{recordKind: schema.Struct, arrayKind: schema.Array, mapKind: schema.Map}
	switch composite := composites[n.kind]; {
	case n.kind == nullKind:
		return (*schema.Vector).AppendNull, nil
	case n.kind == selfKind:
		return nil, evolve.Mismatch(n.String(), t)
	case composite == schema.Void && !vec.IsComposite(t.Kind):
		return d.compilePrimitive(n, t)
	case t.Kind == schema.Map && n.logical == "map" && n.kind == arrayKind && len(n.item.fields) == 2:
		return d.compileCollection(n, t, declared, path)
	case composite != t.Kind:
		return nil, evolve.Mismatch(n.String(), t)
	case composite != schema.Struct:
		return d.compileCollection(n, t, declared, path)
	}
	steps, err := d.compileFields(n, t.Children, declared.fields, path)
	return func(dst *schema.Vector) {
		for _, s := range steps {
			s.read(dst.Children[max(s.target, 0)])
		}
		vec.EndComposite(dst)
	}, err
}

func (d *decoder) compileUnion(n *node, t schema.Type, declared *node, path string) (_ readFunc, err error) {
	choices := n.choices()
	isTagged := len(choices) > 1 && vec.HoldsBranches(t, len(choices))
	branches := make([]readFunc, len(n.branches))
	for i := 0; i < len(branches) && err == nil; i++ {
		if tag := slices.Index(choices, n.branches[i]); isTagged && tag >= 0 {
			branches[i], err = d.compileTagged(n.branches[i], t, tag, path)
		} else if own, _ := n.branches[i].hiveType(true); len(choices) > 1 && vec.IsText(t.Kind) && vec.IsComposite(own.Kind) {
			branches[i], err = d.compileAsText(n.branches[i], own, path)
		} else {
			branches[i], err = d.compile(n.branches[i], t, declared, path)
		}
	}
	return func(dst *schema.Vector) { branches[d.index(len(branches))](dst) }, err
}

// compileAsText reads a branch that has parts as its JSON, for a column of text.
func (d *decoder) compileAsText(n *node, own schema.Type, path string) (readFunc, error) {
	read, err := d.compile(n, own, nil, path)
	value, text := schema.NewVector(own), []byte(nil)
	return func(dst *schema.Vector) {
		value.Truncate(0)
		read(value)
		text = value.AppendText(text[:0], 0)
		d.note(evolve.Settle(dst, evolve.AppendText(dst, text), func() string { return string(text) }))
	}, err
}

// compileTagged reads a branch of a union into its own member of a struct.
func (d *decoder) compileTagged(n *node, t schema.Type, tag int, path string) (readFunc, error) {
	read, err := d.compile(n, t.Children[tag].Type, nil, path)
	return func(dst *schema.Vector) {
		read(dst.Children[tag])
		vec.EndUnion(dst, tag)
	}, err
}

func (d *decoder) compileCollection(n *node, t schema.Type, declared *node, path string) (readFunc, error) {
	last := len(t.Children) - 1
	key, item := &node{kind: stringKind}, n.item
	if t.Kind == schema.Map && n.kind == arrayKind { // Iceberg's form for a map whose keys are not strings
		key, item = n.item.fields[0].node, n.item.fields[1].node
	}

	readItem, err := d.compile(item, t.Children[last].Type, declared.item, path)
	var readKey readFunc
	if err == nil && t.Kind == schema.Map {
		readKey, err = d.compile(key, t.Children[0].Type, nil, path)
	}
	itemBytes := 16 * (n.item.nodes + 1)
	return func(dst *schema.Vector) {
		d.eachItem(func() {
			if readKey != nil {
				readKey(dst.Children[0])
			}
			readItem(dst.Children[last])
			if d.extraBytes += itemBytes; d.extraBytes > rowgroup.MaxBytes {
				rowgroup.Corrupt("a row needs over 1 GiB")
			}
		})
		if vec.EndComposite(dst); readKey != nil && vec.DropBadKeys(dst, dst.Len()-1) != nil {
			d.note(evolve.BadKey())
		}
	}, err
}
