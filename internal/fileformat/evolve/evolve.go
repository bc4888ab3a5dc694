// Package evolve reads a file that has its own schema as a table that may have another, which is schema evolution.
// It matches fields with columns, converts values, and finds one schema for several files.
package evolve

import (
	"github.com/segmentio/asm/ascii"

	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/diag/wording"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/value/cast"
	"github.com/skep/skep/internal/value/charset"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// IndexByName finds a field in any letter case, or returns -1. It fails if two fields match, and neither does exactly.
// The remedy is the property that makes the format read by position, or is empty.
func IndexByName(fields []string, name, byPosition string) (int, error) {
	// Case folding alone does not match İ with the i that lower-casing makes of it.
	matches := func(field string) bool { return strings.EqualFold(field, name) || strings.ToLower(field) == name }
	if exact := slices.Index(fields, name); exact >= 0 {
		return exact, nil
	}
	i := slices.IndexFunc(fields, matches)
	switch {
	case i < 0 || !slices.ContainsFunc(fields[i+1:], matches):
		return i, nil
	case byPosition == "":
		return i, errors.New("the file has two fields of that name, but for letter case")
	}
	return i, fmt.Errorf("the file has two fields of that name, but for letter case; set '%s'='true' to read by position", byPosition)
}

// Missing is the problem of each row in a column that is none of a file's fields.
func Missing(name string, fields []string) *datasource.Problem {
	return &datasource.Problem{Kind: datasource.BadValue, Detail: "the file has no " + quote.Visible(name) + wording.Suggest(name, fields)}
}

// BadKey is the problem of a map that has lost an entry to [vec.DropBadKeys].
func BadKey() *datasource.Problem {
	return &datasource.Problem{Kind: datasource.CutValue, Detail: "the map has a key that is NULL or repeated"}
}

// Problem describes a value that does not fit a type exactly.
func Problem(status scalar.Status, value string, t schema.Type) *datasource.Problem {
	kind, detail := datasource.BadValue, "the value is not a valid %s"
	if status == scalar.Truncated {
		kind, detail = datasource.CutValue, "the value does not fit %s whole"
	}
	return &datasource.Problem{Kind: kind, Value: value, Detail: fmt.Sprintf(detail, t)}
}

// Mismatch is the error for a field that has no conversion to the table's type.
func Mismatch(stored string, declared schema.Type) error {
	return fmt.Errorf("the file's %s cannot be read as %s; correct the table's type", quote.Visible(stored), quote.Visible(declared.String()))
}

// NewCaster returns the caster for a file's values.
func NewCaster(zone *time.Location) *cast.Caster {
	return &cast.Caster{Zone: zone, Storing: true, Copying: true}
}

// Convert casts a row of a file's values to the table's type. An integer that does not fit is NULL, as in Hive's readers, though a
// cast would wrap it.
func Convert(caster *cast.Caster, dst, src *schema.Vector, row int) *datasource.Problem {
	status := caster.Append(dst, src, row)
	if status == scalar.Exact {
		return nil
	} else if vec.IsInteger(src.Type.Kind) && vec.IsInteger(dst.Type.Kind) {
		dst.Truncate(dst.Len() - 1)
		dst.AppendNull()
		status = scalar.Invalid
	}
	return Problem(status, src.Text(row), dst.Type)
}

// KeepsOrder reports whether a conversion preserves the order of values, so that bounds which fit the new type still hold.
func KeepsOrder(stored, declared schema.Type) bool {
	return stored.Equal(declared) || cast.IsLossless(stored, declared) || (vec.IsInteger(stored.Kind) && vec.IsInteger(declared.Kind)) ||
		(stored.Kind == schema.String && declared.Kind == schema.Varchar)
}

// AppendText adds text that should be UTF-8 to a vector of any text type. Each invalid byte becomes U+FFFD.
func AppendText(dst *schema.Vector, text []byte) scalar.Status {
	valid, status := utf8.Valid(text), scalar.Exact
	if !valid {
		text = []byte(string([]rune(string(text))))
	}
	switch dst.Type.Kind {
	case schema.Varchar:
		text, status = scalar.Truncate(text, dst.Type.Length)
	case schema.Char:
		text, status = scalar.FitChar(text, dst.Type.Length)
	}
	if vec.AppendBytes(dst, text); !valid {
		return scalar.Truncated
	}
	return status
}

// AppendDecimal adds digits / 10^scale to a vector of decimals, unless it is Invalid. It rounds as Hive does.
func AppendDecimal(dst *schema.Vector, digits scalar.Int128, scale int64) scalar.Status {
	status := scalar.Exact
	switch t := dst.Type; {
	case scale < -scalar.MaxPrecision || scale > 2*scalar.MaxPrecision:
		return scalar.Invalid
	case scale == int64(t.Scale):
		if !digits.Fits(t.Precision) {
			return scalar.Invalid
		}
	case scale >= 0 && scale < int64(t.Scale):
		shifted, fits := scalar.Shifted(digits, t.Scale-int(scale)), false
		if digits, fits = shifted.Fit(t.Precision); !fits {
			return scalar.Invalid
		}
	default:
		if digits, status = scalar.ParseDecimal([]byte(DecimalText(digits, scale)), t.Precision, t.Scale); status == scalar.Invalid {
			return status
		}
	}
	vec.AppendDecimal(dst, digits)
	return status
}

// DecimalText formats digits / 10^scale.
func DecimalText(digits scalar.Int128, scale int64) string {
	if scale >= 0 && scale <= scalar.MaxPrecision {
		return string(scalar.AppendDecimal(nil, digits, int(scale)))
	}
	return fmt.Sprintf("%sE%d", digits.Big(), -scale)
}

// AppendAt adds a problem in a row to a list.
func AppendAt(problems []datasource.Problem, problem *datasource.Problem, row int) []datasource.Problem {
	problems = append(problems, *problem)
	problems[len(problems)-1].Row = row
	return problems
}

// AppendMissing adds NULLs for a field that a file lacks. It returns a problem for each, unless missing is nil.
func AppendMissing(dst *schema.Vector, n int, missing *datasource.Problem) (problems []datasource.Problem) {
	for row := range n {
		if dst.AppendNull(); missing != nil {
			problems = AppendAt(problems, missing, row)
		}
	}
	return problems
}

// Settle ends a value whose conversion had a status. It adds NULL for an Invalid one, and returns nil for an Exact one.
func Settle(dst *schema.Vector, status scalar.Status, value func() string) *datasource.Problem {
	if status == scalar.Exact {
		return nil
	}
	if status == scalar.Invalid {
		dst.AppendNull()
	}
	return Problem(status, value(), dst.Type)
}

// ReadsAs returns the type in which to read a stored one for a declared one. If that is another, a cast must follow. It fails
// if there is none.
func ReadsAs(stored, declared schema.Type) (schema.Type, error) {
	switch {
	case vec.HoldsBytes(stored.Kind) && vec.HoldsBytes(declared.Kind) && stored.Kind != schema.Char,
		stored.Kind == schema.Decimal && declared.Kind == schema.Decimal,
		vec.IsInteger(stored.Kind) && vec.IsInteger(declared.Kind) && stored.Kind <= declared.Kind:
		return declared, nil
	case stored.Kind == schema.Timestamp && vec.IsText(declared.Kind):
		return stringType, nil // which keeps nanoseconds
	case !cast.Possible(stored, declared):
		return stored, Mismatch(stored.String(), declared)
	}
	return stored, nil
}

// IsExactText reports whether the bytes of a vector, from a row on, are surely values of its type. It checks them all in one call.
// Each value is then UTF-8, unless one starts inside a character.
func IsExactText(v *schema.Vector, first int) bool {
	if kind := v.Type.Kind; kind == schema.Binary || kind == schema.Char {
		return kind == schema.Binary
	}
	start := v.Offsets[first]
	for i, end := range v.Offsets[first+1:] {
		if v.Type.Kind == schema.Varchar && end-v.Offsets[first+i] > v.Type.Length {
			return false
		}
	}
	if ascii.Valid(v.Data[start:]) {
		return true
	}
	startsInside := func(offset int) bool { return offset < len(v.Data) && !utf8.RuneStart(v.Data[offset]) }
	return charset.UTF8.Clean(v.Data[start:]) && !slices.ContainsFunc(v.Offsets[first:], startsInside)
}
