package fileformat

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/compress"
	"github.com/skep/skep/internal/fileformat/datasource"
)

// WithoutCompression drops the extension of a codec from a file's name.
func WithoutCompression(name string) string {
	if codec, _ := compress.ForFile(name); codec != nil && len(name) > len(codec.Extension) {
		return name[:len(name)-len(codec.Extension)]
	}
	return name
}

// Content is a file's bytes after decompression.
type Content struct {
	*io.SectionReader
	io.Closer
}

// OpenAt opens a file for random access. One that has none, or is compressed as a whole, is copied to a temporary file.
func OpenAt(file datasource.File) (*Content, error) {
	codec, err := compress.ForFile(file.Name)
	if err != nil {
		return nil, err
	}
	source, size, err := file.Open()
	if err != nil {
		return nil, err
	}
	if at, seekable := source.(io.ReaderAt); seekable && size >= 0 && codec == nil {
		return &Content{io.NewSectionReader(at, 0, size), source}, nil
	}
	defer func() { _ = source.Close() }() // nothing was written

	var stream io.Reader = source
	if codec != nil {
		decompressor := codec.NewReader(source)
		defer func() { _ = decompressor.Close() }() // a read has returned any failure
		if stream = decompressor; file.OnDecompressed != nil {
			stream = file.OnDecompressed(stream)
		}
	}

	copied, err := os.CreateTemp("", "skep-")
	if err != nil {
		return nil, err
	}
	unlinked := os.Remove(copied.Name()) // the data stays until the file is closed
	if size, err = io.Copy(copied, stream); cmp.Or(err, unlinked) != nil {
		return nil, fmt.Errorf("%s: %w", quote.Visible(file.Name), errors.Join(err, unlinked, copied.Close()))
	}
	return &Content{io.NewSectionReader(copied, 0, size), copied}, nil
}
