package function

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/skep/skep/schema"
)

// formatGeneral prints some significant digits, with an exponent only if the number is large or small. It keeps trailing zeros.
func (d directive) formatGeneral(f float64, digits int) string {
	d.conversion, d.precision = map[string]string{"g": "e", "G": "E"}[d.conversion], digits-1
	text := d.formatFloat(f)
	exponent, _ := strconv.Atoi(text[strings.LastIndex(text, d.conversion)+1:]) // it has been printed
	if exponent < -4 || exponent >= digits {
		return text
	}
	d.conversion, d.precision = "f", digits-1-exponent
	return d.formatFloat(f)
}

var hexParts = regexp.MustCompile(`^(-?0x\d)\.?(\w*?)p\+?(-?)0?(\d+)$`)

func hexFloat(f float64, upper bool) string {
	parts := hexParts.FindStringSubmatch(strconv.FormatFloat(f, 'x', -1, 64))
	text := parts[1] + "." + cmp.Or(parts[2], "0") + "p" + parts[3] + parts[4]
	if upper {
		return strings.ToUpper(text)
	}
	return text
}

// javaHashCode differs from Hive's hash only for a string, which it takes as UTF-16.
func javaHashCode(v *schema.Vector, row int) (code int32) {
	if v.Type.Kind != schema.String {
		return NewHasher(false, time.UTC, false).java(v, row)
	}
	for _, unit := range utf16.Encode([]rune(v.Text(row))) {
		code = 31*code + int32(unit)
	}
	return code
}

var timeLayouts = map[byte]string{
	'H': "15", 'I': "03", 'l': "3", 'M': "04", 'S': "05", 'p': "pm", 'B': "January", 'b': "Jan", 'h': "Jan", 'A': "Monday", 'a': "Mon",
	'Y': "2006", 'y': "06", 'j': "002", 'm': "01", 'd': "02", 'e': "2", 'R': "15:04", 'T': "15:04:05", 'r': "03:04:05 PM", 'D': "01/02/06", 'F': "2006-01-02",
}

// formatTime prints what a letter after %t stands for.
func formatTime(t time.Time, letter byte) string {
	switch letter {
	case 'k':
		return strconv.Itoa(t.Hour())
	case 'L':
		return fmt.Sprintf("%03d", t.Nanosecond()/1e6)
	case 'N':
		return fmt.Sprintf("%09d", t.Nanosecond()/1e6*1e6) // Java's formatter takes only the milliseconds
	case 'C':
		return fmt.Sprintf("%02d", t.Year()/100)
	}
	return t.Format(timeLayouts[letter])
}
