package scalar

import (
	"flag"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "20000")
	os.Exit(m.Run())
}

// checkNumber compares the fast paths with the reference implementations, and those with exact arithmetic.
func checkNumber(t interface{ Fatalf(string, ...any) }, text []byte, precision, scale int) {
	for _, bits := range []int{8, 32, 64} {
		got, status := ParseInt(text, bits)
		if want, wantStatus := parseAnyInt(text, bits); got != want || status != wantStatus {
			t.Fatalf("%q in %d bits is %d %v, and the reference returns %d %v", text, bits, got, status, want, wantStatus)
		}
	}
	got, status := ParseDecimal(text, precision, scale)
	if want, wantStatus := parseAnyDecimal(text, precision, scale); got != want || status != wantStatus {
		t.Fatalf("%q in decimal(%d,%d) is %v %v, and the reference returns %v %v", text, precision, scale, got, status, want, wantStatus)
	}
	if exact, ok := new(big.Rat).SetString(string(text)); ok && status != Invalid && len(text) < 60 {
		rounded, _ := new(big.Rat).SetString(exact.FloatString(scale))
		printed, _ := new(big.Rat).SetString(string(AppendDecimal(nil, got, scale)))
		if printed.Cmp(rounded) != 0 || (status == Exact) != (exact.Cmp(rounded) == 0) {
			t.Fatalf("%q in decimal(%d,%d) is %v %v, want %v", text, precision, scale, printed, status, rounded)
		}
	}
}

func TestNumberParsersMatchTheReferenceImplementations(t *testing.T) {
	numbers := rapid.StringMatching(`[-+]?[0-9]{0,21}(\.[0-9]{0,6})?(e-?[0-9])?[x.]?`)
	rapid.Check(t, func(t *rapid.T) {
		precision := rapid.IntRange(1, MaxPrecision).Draw(t, "precision")
		checkNumber(t, []byte(numbers.Draw(t, "text")), precision, rapid.IntRange(0, precision).Draw(t, "scale"))
	})
}

func TestDatesAgreeWithTheLibrary(t *testing.T) {
	for day := int64(MinDate); day <= MaxDate; day += 17 {
		want := time.Unix(day*86400, 0).UTC().Format(time.DateOnly)
		if back, status := ParseDate([]byte(want)); string(AppendDate(nil, day)) != want || back != day || status != Exact {
			t.Fatalf("day %d is %s, and %s is day %d", day, AppendDate(nil, day), want, back)
		}
	}
}

func FuzzValuesPrintAsTheyParse(f *testing.F) {
	for _, text := range []string{"-1.50", "1e7", "0x1p3", "2020-1-2 3:4:5.120", "aGk", "NaN"} {
		f.Add([]byte(text), uint8(10), uint8(2))
	}
	f.Fuzz(func(t *testing.T, text []byte, precision, scale uint8) {
		if len(text) < 8 || !slices.Contains(text[:len(text)-3], 'e') && !slices.Contains(text[:len(text)-3], 'E') {
			digits := int(precision)%MaxPrecision + 1
			checkNumber(t, text, digits, int(scale)%(digits+1))
		}
		if value, status := ParseFloat(text, 64); status == Exact && !math.IsNaN(value) {
			if back, _ := ParseFloat(AppendFloat(nil, value, 64), 64); back != value {
				t.Fatalf("%q is %v, and comes back as %v", text, value, back)
			}
		}
		if value, status := ParseTimestamp(text, true); status != Invalid {
			if back, _ := ParseTimestamp(AppendTimestamp(nil, value), false); back != value {
				t.Fatalf("%q is %v, and comes back as %v", text, value, back)
			}
		}
		if data, status := AppendFromBase64(nil, text); status != Invalid && len(data) > len(text) {
			t.Fatalf("%q grows to %q", text, data)
		}
	})
}

func TestFastPathParsersMatchTheFullOnes(t *testing.T) {
	texts := rapid.OneOf(rapid.StringMatching(`-?[0-9]{0,18}(\.[0-9]{0,9})?`), rapid.StringMatching(`[-+./:0-9é]{0,12}`),
		rapid.StringMatching(`[0-9]{4}[-/][01][0-9:]-[0-3][0-9]`))
	accepted := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		text, before := []byte(texts.Draw(t, "text")), rapid.SampledFrom([]string{"", "9999999999999999", "----------------", "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff."}).Draw(t, "before")
		data := append([]byte(before), text...)
		agree := func(name string, fast int64, ok bool, full int64, status Status) {
			accepted[name] += int(Bit(ok))
			if ok && (fast != full || status != Exact) {
				t.Fatalf("%s gives %d, and the full parser %d, %v", name, fast, full, status)
			}
		}
		fast, ok := ParseIntFast(data, len(before), len(data))
		full, status := ParseInt(text, 64)
		agree("ParseIntFast", fast, ok, full, status)
		fast, ok = ParseDateFast(data, len(before), len(data))
		full, status = ParseDate(text)
		agree("ParseDateFast", fast, ok, full, status)
		for scale := 1; scale < 10; scale++ {
			fast, _, ok = ParseDecimalFast(data, len(before), len(data), scale)
			wide, status := ParseDecimal(text, MaxPrecision, scale)
			agree("ParseDecimalFast", fast, ok, wide.Big().Int64(), status)
		}
	})
	for name, count := range accepted {
		if count < 100 {
			t.Errorf("%s took only %d texts", name, count)
		}
	}
}

func TestDatesOfDigits(t *testing.T) {
	for digits := int64(-2000); digits < 100_020_000; digits += 1 + digits/40_000_000*6 {
		got := []int64{digits}
		ok := DatesOfDigits(got) == 1
		if want, exists := DateOfDigits(digits); ok != (exists && digits/1_000_000 >= 19 && digits/1_000_000 <= 20) || (ok && got[0] != want) {
			t.Fatalf("%d gives %d, %v; want %d, %v", digits, got, ok, want, exists)
		}
	}
}

func TestFastPathPrintersMatchTheLibrary(t *testing.T) {
	for date := int64(MinDate); date <= MaxDate; date += 1 + (date-MinDate)/400_000 {
		if got, want := string(AppendDate(nil, date)), time.Unix(date*86_400, 0).UTC().Format(time.DateOnly); got != want {
			t.Fatalf("day %d is %s, want %s", date, got, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Int64().Draw(t, "n")
		if rapid.Bool().Draw(t, "near a power of ten") {
			n = n%3 + int64(math.Pow10(rapid.IntRange(0, 18).Draw(t, "power")))*(n>>63|1)
		}
		scale := rapid.IntRange(0, 9).Draw(t, "scale")
		got := string(AppendDecimal(AppendInt([]byte("x"), n), Widen(n), scale))
		if want := "x" + strconv.FormatInt(n, 10) + new(big.Rat).SetFrac(big.NewInt(n), PowerOfTen(scale)).FloatString(scale); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestTheFastPathOfDoubles(t *testing.T) {
	random, taken, kept := rand.New(rand.NewPCG(1, 2)), 0, 0
	for range 300_000 {
		f := random.NormFloat64() * math.Pow10(random.IntN(12)-4)
		text := strconv.FormatFloat(f, 'f', random.IntN(22)-1, 64)
		switch random.IntN(4) {
		case 0:
			text = strconv.FormatFloat(math.Ldexp(1, random.IntN(30)-8), 'f', random.IntN(20), 64) + []string{"", "1", "x"}[random.IntN(3)]
		case 1:
			text = text[:len(text)-1] + string(rune('0'+random.IntN(10)))
		}

		data := []byte(strings.Repeat("9.", 12) + text + ".999999999")
		got, ok := ParseDoubleFast(data, 24, 24+len(text))
		want, status := ParseFloat([]byte(text), 64)
		if ok && (math.Float64bits(got) != math.Float64bits(want) || status != Exact) {
			t.Fatalf("%s is %v, and the full parser gives %v, %v", text, got, want, status)
		}
		_, fraction, _ := strings.Cut(text, ".")
		isKept := status == Exact && PrintsAsFast(want, data, 24, 24+len(text))
		if printed := strconv.FormatFloat(want, 'f', len(fraction), 64); isKept && printed != text {
			t.Fatalf("%s is said to keep its digits, and prints as %s", text, printed)
		}
		taken, kept = taken+int(Bit(ok)), kept+int(Bit(isKept))
	}
	if taken < 150_000 || kept < 80_000 {
		t.Errorf("the parser took only %d, and only %d keep their digits", taken, kept)
	}
}

func TestTheFastPathOfTimestamps(t *testing.T) {
	texts, taken := rapid.StringMatching(`20[0-9]{2}-[01][0-9]-[0-3][0-9][ T:][0-2][0-9][:;0][0-6][0-9]:[0-6][0-9]([.,][0-9x]{0,7})?`), 0
	rapid.Check(t, func(t *rapid.T) {
		text := []byte(texts.Draw(t, "text"))
		got, ok := ParseTimestampFast(text, 0, len(text))
		if want, status := ParseTimestamp(text, true); ok && (got != want || status != Exact) {
			t.Fatalf("it gives %d, and the full parser %d, %v", got, want, status)
		}
		taken += int(Bit(ok))
	})
	if taken < 100 {
		t.Errorf("it took only %d texts", taken)
	}
}
