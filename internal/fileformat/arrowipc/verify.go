package arrowipc

import (
	"encoding/binary"
	"io"

	flatbuffers "github.com/google/flatbuffers/go"
)

// Arrow's library takes memory for any count that a file claims, and follows its fields to any depth. Neither failure can be
// recovered from, so these functions check the metadata first. Like the library, they panic on what is corrupt.

// maxDepth is how deep types may nest.
const maxDepth = 100

// The slots of Arrow's Message.fbs, Schema.fbs and File.fbs that lead to a count.
const (
	messageKind, messageHeader, messageProperties          = 1, 2, 4
	schemaFields, schemaProperties                         = 1, 2
	fieldKind, fieldType, fieldChildren, fieldProperties   = 2, 3, 5, 6
	unionCodes, dictionaryData                             = 1, 1
	batchBuffers, batchViewCounts                          = 2, 4
	footerSchema, footerDictionaries, footerBatches        = 1, 2, 3
	footerProperties                                       = 4
	schemaMessage, dictionaryMessage, batchMessage, aUnion = 1, 2, 3, 14
)

// table is one of FlatBuffers.
type table struct {
	flatbuffers.Table
	// itemsLeft is shared by all those of a buffer. An item takes some of its bytes, unless many point to it.
	itemsLeft *int
}

func rootOf(data []byte) table {
	return table{flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}, new(len(data))}
}

func (t table) offsetOf(slot int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(flatbuffers.VOffsetT(4 + 2*slot)))
}

func (t table) byteIn(slot int) byte { return t.GetByteSlot(flatbuffers.VOffsetT(4+2*slot), 0) }

func (t table) at(reference flatbuffers.UOffsetT) table {
	return table{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(reference)}, t.itemsLeft}
}

func (t table) child(slot int) table {
	if t.offsetOf(slot) == 0 {
		panic("a part of the metadata is missing")
	}
	return t.at(t.Pos + t.offsetOf(slot))
}

// vector returns where each of some items starts.
func (t table) vector(slot, itemBytes int) (items []flatbuffers.UOffsetT) {
	offset := t.offsetOf(slot)
	if offset == 0 {
		return nil
	}
	if *t.itemsLeft -= t.VectorLen(offset); *t.itemsLeft < 0 {
		panic("the metadata claims more items than it has room for")
	}

	for i := range t.VectorLen(offset) {
		items = append(items, t.Vector(offset)+flatbuffers.UOffsetT(i*itemBytes))
	}
	return items
}

func (t table) checkSchema() {
	t.vector(schemaProperties, 0)
	t.checkFields(schemaFields, 0)
}

func (t table) checkFields(slot, depth int) {
	if depth > maxDepth {
		panic("its types nest over 100 deep")
	}
	for _, reference := range t.vector(slot, flatbuffers.SizeUOffsetT) {
		field := t.at(reference)
		if field.vector(fieldProperties, 0); field.byteIn(fieldKind) == aUnion {
			field.child(fieldType).vector(unionCodes, 0)
		}
		field.checkFields(fieldChildren, depth+1)
	}
}

func (t table) checkBatch() {
	buffers := len(t.vector(batchBuffers, 0))
	for _, count := range t.vector(batchViewCounts, flatbuffers.SizeInt64) {
		if t.GetUint64(count) > uint64(buffers) {
			panic("a column claims more buffers than its batch has")
		}
	}
}

func bytesAt(content *io.SectionReader, offset, length int64) []byte {
	if offset < 0 || length < 0 || offset+length > content.Size() {
		panic(io.ErrUnexpectedEOF)
	}

	data := make([]byte, length)
	if _, err := io.ReadFull(io.NewSectionReader(content, offset, length), data); err != nil {
		panic(err)
	}
	return data
}

func lengthAt(content *io.SectionReader, offset int64) int64 {
	return int64(int32(binary.LittleEndian.Uint32(bytesAt(content, offset, flatbuffers.SizeInt32))))
}

// checkMessage takes one that starts with its length, as before Arrow 0.15, or with the marker. It may be the end mark.
func checkMessage(content *io.SectionReader, offset int64) {
	length := lengthAt(content, offset)
	if length == -1 {
		offset += flatbuffers.SizeInt32
		length = lengthAt(content, offset)
	}
	if length == 0 {
		return
	}

	message := rootOf(bytesAt(content, offset+flatbuffers.SizeInt32, length))
	switch message.vector(messageProperties, 0); message.byteIn(messageKind) {
	case schemaMessage:
		message.child(messageHeader).checkSchema()
	case dictionaryMessage:
		message.child(messageHeader).child(dictionaryData).checkBatch()
	case batchMessage:
		message.child(messageHeader).checkBatch()
	}
}

// checkFooter also checks a file's dictionaries, and returns the offsets of its record batches.
func checkFooter(content *io.SectionReader) (batches []int64) {
	const endMagic, blockBytes = "ARROW1", 24
	end := content.Size() - int64(len(endMagic))
	if string(bytesAt(content, end, int64(len(endMagic)))) != endMagic {
		panic(io.ErrUnexpectedEOF)
	}

	end -= flatbuffers.SizeInt32
	length := lengthAt(content, end)
	footer := rootOf(bytesAt(content, end-length, length))
	footer.vector(footerProperties, 0)
	footer.child(footerSchema).checkSchema()

	for _, block := range footer.vector(footerDictionaries, blockBytes) {
		checkMessage(content, footer.GetInt64(block))
	}
	for _, block := range footer.vector(footerBatches, blockBytes) {
		batches = append(batches, footer.GetInt64(block))
	}
	return batches
}
