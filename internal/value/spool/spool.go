// Package spool keeps batches in a temporary file.
package spool

import (
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"unsafe"

	"github.com/skep/skep/schema"
)

// Spool is a file that has no name, so it goes with the process. It is made on first use.
type Spool struct {
	// Dir holds it. The default is the system's temporary directory.
	Dir string

	file    *os.File
	size    int64
	encoded []byte
}

// Extent is the place of one batch.
type Extent struct{ offset, size int64 }

func wrap(err error) error {
	if err != nil {
		return fmt.Errorf("cannot spill: %w; set TMPDIR to a directory with room", err)
	}
	return nil
}

func (s *Spool) create() (err error) {
	if s.Dir != "" {
		if err = os.MkdirAll(s.Dir, 0o700); err != nil {
			return err
		}
	}
	if s.file, err = os.CreateTemp(s.Dir, "skep-"); err != nil {
		return err
	}
	return os.Remove(s.file.Name())
}

// Put stores a batch.
func (s *Spool) Put(batch *schema.Batch) (Extent, error) {
	if s.file == nil {
		if err := s.create(); err != nil {
			return Extent{}, wrap(err)
		}
	}

	s.encoded = binary.NativeEndian.AppendUint64(s.encoded[:0], uint64(batch.Len))
	for _, v := range batch.Vectors {
		s.encoded = appendVector(s.encoded, v)
	}
	written, err := s.file.Write(s.encoded)
	s.size += int64(written)
	return Extent{s.size - int64(written), int64(written)}, wrap(err)
}

// Replay passes on some stored batches, which have the given columns. Each is valid until the next.
func (s *Spool) Replay(ctx context.Context, extents []Extent, columns []schema.Column, each func(*schema.Batch) error) error {
	batch := schema.NewBatch(columns)
	for _, at := range extents {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := s.Read(at, batch); err != nil {
			return err
		}
		if err := each(batch); err != nil {
			return err
		}
	}
	return nil
}

// Read makes a batch hold a stored one.
func (s *Spool) Read(at Extent, batch *schema.Batch) error {
	s.encoded = slices.Grow(s.encoded[:0], int(at.size))[:at.size]
	if _, err := s.file.ReadAt(s.encoded, at.offset); err != nil {
		return wrap(err)
	}

	batch.Len = int(binary.NativeEndian.Uint64(s.encoded))
	rest := s.encoded[8:]
	for _, v := range batch.Vectors {
		rest = readVector(rest, v)
	}
	return nil
}

// Close frees the file. The spool can then be used again.
func (s *Spool) Close() {
	if s.file != nil {
		_ = s.file.Close() // its data is of no more use
	}
	s.file, s.size = nil, 0
}

func appendVector(dst []byte, v *schema.Vector) []byte {
	dst = appendSlice(appendSlice(appendSlice(dst, v.Nulls), v.Ints), v.Floats)
	dst = appendSlice(appendSlice(appendSlice(dst, v.Decimals), v.Offsets), v.Data)
	for _, child := range v.Children {
		dst = appendVector(dst, child)
	}
	return dst
}

func readVector(src []byte, v *schema.Vector) []byte {
	src = readSlice(readSlice(readSlice(src, &v.Nulls), &v.Ints), &v.Floats)
	src = readSlice(readSlice(readSlice(src, &v.Decimals), &v.Offsets), &v.Data)
	for _, child := range v.Children {
		src = readVector(src, child)
	}
	return src
}

// plain is a type with no pointers, so its memory can be copied as bytes.
type plain interface {
	bool | byte | int | int64 | float64 | schema.Int128
}

func bytesOf[T plain](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T))))
}

func appendSlice[T plain](dst []byte, values []T) []byte {
	return append(binary.NativeEndian.AppendUint64(dst, uint64(len(values))), bytesOf(values)...)
}

func readSlice[T plain](src []byte, values *[]T) []byte {
	length := int(binary.NativeEndian.Uint64(src))
	*values = slices.Grow((*values)[:0], length)[:length]
	return src[8+copy(bytesOf(*values), src[8:]):]
}
