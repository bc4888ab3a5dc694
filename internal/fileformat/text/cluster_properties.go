package text

import (
	"maps"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
)

// translatable lists the skep.* properties that a cluster can honour. Any other is refused, and so is a new one until it is added here.
var translatable = []string{
	tabledef.Serde, tabledef.Filter, tabledef.GeekSeed, tabledef.EscapeRecordDelim, tabledef.SkipBlank, tabledef.MaxRecordBytes,
	tabledef.Quote, tabledef.TrailingDelim, tabledef.FieldWidths, tabledef.WidthUnit,
}

// isSkepsOwn reports whether a known property has no meaning on a cluster, even with the jar.
func isSkepsOwn(key string) bool {
	_, _, forColumn := tabledef.CutColumn(key)
	return forColumn || (strings.HasPrefix(key, "skep.") && !slices.Contains(translatable, key))
}

// onlyInSkep returns the properties that would make a cluster misread a table, in order.
func onlyInSkep(properties map[string]string) (keys []string) {
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		if tabledef.Known(key) && isSkepsOwn(key) && !isOff(key, properties[key]) {
			keys = append(keys, quote.Visible(key))
		}
	}
	return keys
}

// isOff reports whether a value is the same as not setting the property.
func isOff(key, value string) bool {
	switch property, _, _ := tabledef.CutColumn(key); property {
	case tabledef.SkipCtrlZ, tabledef.JoinShortRecords, tabledef.RepairCutChars, tabledef.EscapeControls, tabledef.Trim,
		tabledef.ImpliedDecimals, tabledef.ZeroPadding, tabledef.PadShortRecords, tabledef.KeepStrayQuotes:
		on, err := tabledef.ParseBool(value)
		return err == nil && !on
	case tabledef.RecordBytes:
		return strings.TrimSpace(value) == "0"
	case tabledef.TimestampFormats:
		return false // even an empty list for one column overrides the table's
	}
	return value == ""
}
