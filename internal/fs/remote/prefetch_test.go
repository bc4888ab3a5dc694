package remote

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestNearExtentsShareARequestAndLongOnesAreCut(t *testing.T) {
	const far, size = 10 * maxGapBytes, 10 * pieceBytes
	var got []extent
	for _, p := range piecesOf([]extent{{far, far + pieceBytes + 5}, {900, 1000}, {7, 7}, {-3, 10}, {size - 1, size + 9}}, size) {
		got = append(got, p.extent)
	}
	want := []extent{{0, 1000}, {far, far + pieceBytes}, {far + pieceBytes, far + pieceBytes + 5}, {size - 1, size}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPrefetchingChangesNoByte(t *testing.T) {
	random, file := rand.NewChaCha8([32]byte{}), make([]byte, 3*pieceBytes+7)
	_, _ = random.Read(file)
	pick := rand.New(random).Int64N
	_, store := startS3(t, map[string]string{"t": string(file)})
	opened, _, err := store.Open(t.Context(), "s3://feeds/t")
	check(t, err)
	defer func() { check(t, opened.Close()) }()
	source := opened.(*reader)

	size := int64(len(file))
	for range 5 {
		start := pick(size / 8)
		drop := source.Prefetch([]extent{{start, start + pick(size)}, {size - pick(size/8), size}})
		for range 40 {
			offset := pick(size)
			got := make([]byte, 1+pick(min(size-offset, 600_000)))
			if _, err := source.ReadAt(got, offset); err != nil || !bytes.Equal(got, file[offset:][:len(got)]) {
				t.Fatalf("%d bytes at %d are wrong, or %v", len(got), offset, err)
			}
		}
		if drop(); len(source.pieces.all) > 0 {
			t.Fatalf("%d pieces are kept", len(source.pieces.all))
		}
	}
}
