package sniff

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"unicode/utf8"

	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/fileformat/compress"
	"github.com/skep/skep/internal/fileformat/datasource"
)

// How much of a file is sampled. Both are multiples of 4, so that neither splits a UTF-16 code unit.
// Tests lower them.
var headBytes, tailBytes int64 = 1 << 20, 256 << 10

// source is a file's decompressed bytes, which can be read many times up to a limit.
type source struct {
	ctx        context.Context
	head, tail []byte // tail is empty if head is the whole file
	// unnamedCodec is set if the file is compressed, and its name does not say so.
	unnamedCodec *compress.Codec

	bytes         io.ReaderAt
	length, limit int64
	// isSample is set if only the head is surveyed. The tail is then nil if the file cannot seek, and length is too short.
	isSample bool
	closers  []io.Closer
}

// onlySample is the limit at which a source does not read a stream beyond its head.
const onlySample = -1

func openSource(ctx context.Context, file datasource.File, limit int64) (_ *source, err error) {
	codec, err := compress.ForFile(file.Name)
	if err != nil {
		return nil, err
	}
	stored, size, err := file.Open()
	if err != nil {
		return nil, err
	}
	s := &source{ctx: ctx, limit: max(limit, headBytes+tailBytes), isSample: limit == onlySample, closers: []io.Closer{stored}}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	buffered := bufio.NewReader(cancellable{ctx, stored})
	if codec == nil {
		start, err := buffered.Peek(16)
		if err != nil && err != io.EOF {
			return nil, err
		}
		codec = compress.DetectByMagic(start)
		s.unnamedCodec = codec
	}
	var stream io.Reader = buffered
	if codec != nil {
		decompressed := codec.NewReader(buffered)
		stream, s.closers = decompressed, append(s.closers, decompressed)
	}
	head := bytes.NewBuffer(make([]byte, 0, min(max(size, 0), headBytes+tailBytes)+2*bytes.MinRead))
	if _, err = head.ReadFrom(io.LimitReader(stream, headBytes+tailBytes+1)); err != nil {
		return nil, err
	}
	s.head = head.Bytes()
	if err = refuseBinary(s.head); err != nil {
		return nil, err
	}
	at, seekable := stored.(io.ReaderAt)
	switch {
	case int64(len(s.head)) <= headBytes+tailBytes:
		s.bytes, s.length, s.isSample = bytes.NewReader(s.head), int64(len(s.head)), false
		return s, nil
	case seekable && codec == nil && size >= int64(len(s.head)):
		s.bytes, s.length = at, size
		s.tail = make([]byte, tailBytes)
		_, err = io.ReadFull(io.NewSectionReader(at, size-tailBytes, tailBytes), s.tail)
	case s.isSample:
		s.bytes, s.length = bytes.NewReader(s.head), int64(len(s.head))
	default:
		err = s.spool(io.MultiReader(bytes.NewReader(s.head), stream))
	}
	s.head = s.head[:headBytes]
	return s, err
}

// spool copies a stream, up to the limit, to a temporary file. It reads on to the end, for the tail.
func (s *source) spool(stream io.Reader) error {
	file, err := os.CreateTemp("", "skep-")
	if err == nil {
		s.bytes, s.closers = file, append(s.closers, file)
		err = os.Remove(file.Name()) // the data stays until the file is closed
	}
	for chunk := make([]byte, tailBytes); err == nil; {
		n, readErr := stream.Read(chunk)
		_, err = file.Write(chunk[:min(int64(n), max(s.limit-s.length, 0))])
		s.length += int64(n)
		s.tail = append(s.tail, chunk[:n]...)
		if surplus := int64(len(s.tail)) - tailBytes; surplus > 3*tailBytes || (readErr == io.EOF && surplus > 0) {
			s.tail = slices.Delete(s.tail, 0, int(surplus))
		}
		if readErr == io.EOF && err == nil {
			return nil
		} else if readErr != nil && err == nil {
			return readErr
		}
	}
	return fmt.Errorf("its text cannot be kept in a temporary file; set TMPDIR, or lower %s: %w", option.Limit, err)
}

func (s *source) close() {
	for _, closer := range slices.Backward(s.closers) {
		_ = closer.Close() // nothing needs to last
	}
}

// isSmall reports whether the head is the whole file.
func (s *source) isSmall() bool { return s.length <= headBytes+tailBytes }

// isCut reports whether the file goes on after what is surveyed.
func (s *source) isCut() bool { return s.length > s.limit || s.isSample }

// sampled returns the source as a sample. It need not be closed.
func (s *source) sampled() *source {
	sample := *s
	sample.isSample = true
	return &sample
}

// open returns the bytes up to the limit.
func (s *source) open() (io.ReadCloser, int64, error) {
	size := min(s.length, s.limit)
	section := io.NewSectionReader(s.bytes, 0, size)
	if _, isRemote := s.bytes.(interface{ ReadsAhead() }); isRemote {
		return io.NopCloser(bufio.NewReaderSize(section, int(min(size, 4<<20)))), size, nil
	}
	return sectionCloser{section}, size, nil
}

type sectionCloser struct{ *io.SectionReader }

func (sectionCloser) Close() error { return nil }

// firstNonASCII returns some text from the first line that is not ASCII. The result is empty if there is no such line.
func (s *source) firstNonASCII() ([]byte, error) {
	opened, _, _ := s.open()
	stream := cancellable{s.ctx, opened}
	for {
		chunk, err := io.ReadAll(io.LimitReader(stream, headBytes))
		if err != nil || len(chunk) == 0 {
			return nil, err
		}
		if at := slices.IndexFunc(chunk, func(b byte) bool { return b >= utf8.RuneSelf }); at >= 0 {
			more, err := io.ReadAll(io.LimitReader(stream, tailBytes))
			return append(chunk[bytes.LastIndexByte(chunk[:at], '\n')+1:], more...), err
		}
	}
}

type cancellable struct {
	ctx context.Context
	io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := context.Cause(c.ctx); err != nil {
		return 0, err
	}
	return c.Reader.Read(p)
}
