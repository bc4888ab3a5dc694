package compress

import (
	"bytes"
	"compress/flate"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
)

func deflate(data []byte, level int) []byte {
	var out bytes.Buffer
	w, _ := flate.NewWriter(&out, level)
	_, _ = w.Write(data[:len(data)/3])
	_ = w.Flush()
	_, _ = w.Write(data[len(data)/3:])
	_ = w.Close()
	return out.Bytes()
}

// skewed has rare bytes, and so long codes, and repeats at every distance.
func skewed(random *rand.Rand, size int) (data []byte) {
	spread := 1 + 40*random.Float64()
	for len(data) < size {
		if len(data) == 0 || random.IntN(4) > 0 {
			data = append(data, byte(random.ExpFloat64()*spread))
			continue
		}
		from := max(len(data)-1-random.IntN(1<<random.IntN(16)), 0)
		for i := range random.IntN(1 << random.IntN(10)) {
			data = append(data, data[from+i])
		}
	}
	return data
}

// The standard library is the reference implementation.
func wantAsTheLibrary(t *testing.T, block []byte) {
	const limit = 1 << 20
	want, wantErr := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(block)), limit+1))
	got, err := expandDeflate([]byte("kept"), block, limit)
	if isValid := wantErr == nil && len(want) <= limit; isValid != (err == nil) || (isValid && string(got) != "kept"+string(want)) {
		t.Fatalf("got %d bytes and %v, want %d and %v", len(got)-4, err, len(want), wantErr)
	}
}

func TestInflateAgreesWithTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		data := skewed(random, random.IntN(1<<random.IntN(19)))
		block := deflate(data, random.IntN(12)-2)
		wantAsTheLibrary(t, block)
		if _, err := expandDeflate(nil, block, len(data)); err != nil {
			t.Fatalf("%d bytes are not within that limit: %v", len(data), err)
		}
		if _, err := expandDeflate(nil, block, len(data)-1); len(data) > 0 && !errors.Is(err, errTooLarge) {
			t.Fatalf("past the limit, the error is %v", err)
		}

		wantAsTheLibrary(t, block[:random.IntN(len(block))])
		block[random.IntN(min(len(block), 1<<random.IntN(12)))] ^= 1 << random.IntN(8)
		wantAsTheLibrary(t, block)
	}
}

func FuzzInflate(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, size := range []int{0, 20, 900} {
		f.Add(deflate(skewed(random, size), 6))
	}
	f.Fuzz(wantAsTheLibrary)
}
