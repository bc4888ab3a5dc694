package sniff

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/compress"
	"github.com/skep/skep/internal/fileformat/text"
)

const exportAsCSV = "export its data as CSV"

// binaryKinds add to those that [text.RefuseContainer] knows. Each starts with its magic, and has its mark near the start.
var binaryKinds = []struct{ magic, mark, name, remedy string }{
	{"<?xml", "urn:schemas-microsoft-com:office:spreadsheet", "a spreadsheet in XML", "save it as CSV"},
	{"%PDF-", "", "a PDF document", exportAsCSV},
	{"SQLite format 3\x00", "", "a SQLite database", exportAsCSV},
	{"\x89HDF\r\n", "", "an HDF5 file", exportAsCSV},
	{"\x89PNG\r\n", "", "a PNG image", "name a file of data"},
	{"\xff\xd8\xff", "", "a JPEG image", "name a file of data"},
	{"GIF8", "\x00", "a GIF image", "name a file of data"},
	{"\x7fELF", "", "a program", "name a file of data"},
}

// refuseBinary returns an error that names the kind of file, if head starts one that is known not to be a text table.
func refuseBinary(head []byte) error {
	if len(head) == 0 {
		return errors.New("it is empty")
	}
	if provider := fileformat.BySignature(head); provider != nil && provider.Info().Extension != "" {
		return fmt.Errorf("it is %s; give it a name that ends in %s", provider.Info().Title, provider.Info().Extension)
	} else if provider != nil {
		return fmt.Errorf("it is %s, which does not name its columns; "+
			"write a DDL with STORED AS %s, and give it with %s",
			provider.Info().Title, strings.ToUpper(provider.Info().Name()), option.DDL)
	}
	if codec := compress.DetectByMagic(head); codec != nil {
		return fmt.Errorf("it holds %s data inside other compression; unpack it once", codec.Name)
	}
	for _, kind := range binaryKinds {
		if bytes.HasPrefix(head, []byte(kind.magic)) && bytes.Contains(head, []byte(kind.mark)) {
			return fmt.Errorf("it is %s, not a text table; %s", kind.name, kind.remedy)
		}
	}
	return text.RefuseContainer(head)
}

// looksBinary reports whether data is full of NULs, or has more kinds of control character than any set of delimiters.
func looksBinary(data []byte) bool {
	const maxKinds, enough = 16, 64 << 10
	data = data[:min(len(data), enough)]
	var counts [' ']int
	controls, kinds := 0, 0
	for _, b := range data {
		if b < ' ' && b != '\t' && b != '\n' && b != '\r' {
			if counts[b] == 0 {
				kinds++
			}
			counts[b]++
			controls++
		}
	}
	return counts[0] > len(data)/4 || (kinds > maxKinds && controls > len(data)/20)
}
