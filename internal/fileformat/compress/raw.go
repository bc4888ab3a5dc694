package compress

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"sync"

	lzo "github.com/anchore/go-lzo"
	"github.com/golang/snappy"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Raw is a compressor of single blocks with no framing, for a file format that has its own. It is safe for concurrent use.
type Raw struct {
	// Append appends a compressed block to dst. It is nil if skep only reads the format.
	Append func(dst, block []byte) []byte
	// Expand appends a decompressed block to dst. It fails if that would be over a limit.
	Expand func(dst, block []byte, limit int) ([]byte, error)
}

// The raw compressors.
var (
	RawDeflate = &Raw{appendDeflate, expandDeflate}
	RawSnappy  = &Raw{appendSnappy, expandSnappy}
	RawLZ4     = &Raw{appendLZ4, expandInPlace(lz4.UncompressBlock)}
	RawZstd    = &Raw{func(dst, block []byte) []byte { return zstdEncoder().EncodeAll(block, dst) }, expandZstd}
	RawLZO     = &Raw{nil, expandInPlace(lzo.Decompress)}
)

var errTooLarge = errors.New("a block expands past its limit")

// deflateLevel packs about as tightly as ORC's own writers do by default.
const deflateLevel = 2

var (
	deflaters = sync.Pool{New: func() any {
		w, _ := flate.NewWriter(nil, deflateLevel) // the level is valid
		return w
	}}

	zstdEncoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest)) // the option is valid
		return e
	})
	zstdDecoders = sync.Pool{New: func() any {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(1<<27)) // the options are valid
		return d
	}}
)

func appendDeflate(dst, block []byte) []byte {
	w, out := deflaters.Get().(*flate.Writer), bytes.NewBuffer(dst)
	defer deflaters.Put(w)
	w.Reset(out)
	_, _ = w.Write(block) // memory cannot fail
	_ = w.Close()
	return out.Bytes()
}

func expandZstd(dst, block []byte, limit int) ([]byte, error) {
	d := zstdDecoders.Get().(*zstd.Decoder)
	defer zstdDecoders.Put(d)
	if err := d.Reset(bytes.NewReader(block)); err != nil {
		return dst, err
	}
	return appendAll(dst, d, limit)
}

// appendAll appends what r holds, and takes memory only as data comes.
func appendAll(dst []byte, r io.Reader, limit int) ([]byte, error) {
	out := bytes.NewBuffer(dst)
	n, err := out.ReadFrom(io.LimitReader(r, int64(limit)+1))
	if n > int64(limit) {
		err = errTooLarge
	}
	return out.Bytes(), err
}

func appendSnappy(dst, block []byte) []byte {
	dst = slices.Grow(dst, snappy.MaxEncodedLen(len(block)))
	return dst[:len(dst)+len(snappy.Encode(dst[len(dst):cap(dst)], block))]
}

func expandSnappy(dst, block []byte, limit int) ([]byte, error) {
	size, err := s2.DecodedLen(block)
	if err != nil {
		return dst, err
	} else if size > min(limit, maxRatio*len(block)) {
		return dst, errTooLarge
	}
	dst = slices.Grow(dst, size)
	_, err = s2.Decode(dst[len(dst):len(dst)+size], block)
	return dst[:len(dst)+size], err
}

func appendLZ4(dst, block []byte) []byte {
	dst = slices.Grow(dst, lz4.CompressBlockBound(len(block)))
	n, _ := lz4.CompressBlock(block, dst[len(dst):cap(dst)], nil) // with that much room it cannot fail
	return dst[:len(dst)+n]
}

// maxRatio is more than Snappy, LZ4 or LZO can expand their input by.
const maxRatio = 256

func expandInPlace(decompress func(block, room []byte) (int, error)) func(dst, block []byte, limit int) ([]byte, error) {
	return func(dst, block []byte, limit int) ([]byte, error) {
		room := min(limit, maxRatio*len(block))
		dst = slices.Grow(dst, room)
		n, err := decompress(block, dst[len(dst):len(dst)+room])
		return dst[:len(dst)+max(n, 0)], err
	}
}

// Expand appends the whole of a compressed stream to dst. It fails if that would be over a limit.
func (c *Codec) Expand(dst, stream []byte, limit int) ([]byte, error) {
	r, err := c.newReader(bufio.NewReaderSize(bytes.NewReader(stream), min(len(stream), 4<<10)))
	if err != nil {
		return dst, noEOF(err)
	}
	defer func() { _ = r.Close() }() // it only repeats what Read has reported
	return appendAll(dst, r, limit)
}

// Append appends data to dst as a whole compressed stream.
func (c *Codec) Append(dst, data []byte) ([]byte, error) {
	out := bytes.NewBuffer(dst)
	w, _ := c.idleWriters.Get().(resettable)
	if w == nil {
		fresh, err := c.NewWriter(out)
		if err != nil {
			return dst, err
		}
		w = fresh.(resettable)
	}
	defer c.idleWriters.Put(w)
	w.Reset(out)
	_, err := w.Write(data)
	err = cmp.Or(err, w.Close())
	return out.Bytes(), err
}

// resettable is a compressor that can start another stream, which costs far less than a new one.
type resettable interface {
	io.WriteCloser
	Reset(io.Writer)
}
