package sniff

import (
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
)

// findNulls sets the null markers. In a typed column every word for NULL is one. In a text column, where it could be a value, it
// is one only if the file gives another sign.
func (g *Guess) findNulls(columns []*column, r *reading) {
	var inTyped, inText []string
	for _, c := range columns {
		if c.isTyped() {
			inTyped = union(inTyped, c.markers)
		} else {
			inText = union(inText, c.markers)
		}
	}
	var shared []string // for every column
	for _, word := range nullWords {
		if (slices.Contains(inTyped, word) && !isCodeInText(word, columns)) || (slices.Contains(inText, word) && r.meansNullInText(word)) {
			shared = append(shared, word)
		}
	}
	// In CSV, as in skep's own, an empty field is NULL. In other files it is the empty string, as it is in Hive.
	all := shared
	if r.escapes != noEscapes && r.survey.sum(func(p *profile) int64 { return p.nulls }) > 0 {
		all = union([]string{hiveNull}, shared)
	} else if (r.isCSV() || r.quote != "") && !slices.Contains(shared, hiveNull) && r.escapes == noEscapes {
		all = union([]string{""}, shared)
	}
	more := all
	if len(all) > 0 && r.fixedCount() == 0 {
		if more = all[1:]; all[0] != hiveNull {
			g.Properties[tabledef.NullFormat] = all[0]
		}
	}
	if len(more) > 0 {
		g.Properties[tabledef.NullFormats] = tabledef.JoinList(more)
	}
	for _, c := range columns {
		if c.isTyped() && len(union(all, c.markers)) > len(all) {
			own := slices.DeleteFunc(slices.Clone(c.markers), func(word string) bool { return slices.Contains(all, word) })
			g.Properties[tabledef.ForColumn(tabledef.NullFormats, c.name)] = tabledef.JoinList(union(more, own))
		}
	}

	if words := slices.DeleteFunc(union(shared, inTyped), func(word string) bool { return word == hiveNull && r.field != "," }); len(words) > 0 {
		g.note("Read as NULL: %s.", listValues(words))
	}
	kept := slices.DeleteFunc(inText, func(word string) bool { return slices.Contains(shared, word) || !slices.Contains(nullWords, word) })
	if len(kept) > 0 {
		g.note("Read as text in STRING columns: %s. To make such a value NULL, add it to '%s'.", listValues(kept), tabledef.NullFormats)
	}
}

// meansNullInText reports whether a word is a marker though no typed column has it. A CSV with empty fields has those for NULL.
func (r *reading) meansNullInText(word string) bool {
	isCommaCSV := (r.field == "," || r.isOneColumn()) && r.header != nil && r.escapes == noEscapes
	if word == hiveNull {
		return !isCommaCSV || r.survey.sum(func(p *profile) int64 { return p.nulls + p.empties }) == 0
	}
	return !isCommaCSV && strings.EqualFold(strings.Trim(word, "()<>"), "null")
}

// isCodeInText reports whether a word stands among codes of its own form in a text column, as Namibia's NA does.
func isCodeInText(word string, columns []*column) bool {
	return slices.ContainsFunc(columns, func(c *column) bool {
		return !c.isTyped() && slices.Contains(c.markers, word) && word == "NA" && c.hasCodesLike(word)
	})
}

func (c *column) hasCodesLike(word string) bool {
	return slices.ContainsFunc(c.examples, func(value string) bool { return len(value) == len(word) && outline(value) == outline(word) })
}

// union returns the items of a, and then those of b that a lacks.
func union(a, b []string) []string {
	all := slices.Clone(a)
	for _, item := range b {
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}

func listValues(values []string) string {
	var quoted []string
	for _, value := range values {
		quoted = append(quoted, quote.String(value))
	}
	return strings.Join(quoted, ", ")
}
