package writable

import (
	"math"
	"testing"

	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/value/scalar"
)

func TestVLongs(t *testing.T) {
	for n, want := range map[int64]string{
		0: "\x00", 127: "\x7f", -112: "\x90", 128: "\x8f\x80", -113: "\x87\x70", 256: "\x8e\x01\x00", -257: "\x86\x01\x00",
		math.MaxInt64: "\x88\x7f\xff\xff\xff\xff\xff\xff\xff", math.MinInt64: "\x80\x7f\xff\xff\xff\xff\xff\xff\xff",
	} {
		in := rowgroup.Bytes(want)
		if got, back := scalar.AppendVLong(nil, n), VLong(&in); string(got) != want || back != n || len(in) > 0 {
			t.Errorf("%d is written as %x, and %x is read as %d", n, got, want, back)
		}
	}
}

func TestTextWithHivesDelimiterIsNoRCFile(t *testing.T) {
	for _, text := range []string{"RCF\x01", "RCF\x01name\n", "RCF\x01\x01third field\n"} {
		if IsRCFile([]byte(text)) {
			t.Errorf("%q passes for an RCFile", text)
		}
	}
}
