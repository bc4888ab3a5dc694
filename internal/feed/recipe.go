package feed

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog/ledger"
	"github.com/skep/skep/internal/sql/hiveql"
)

// A recipe is a digest of what shapes a file's rows. Ledgers keep it, so what goes into it must never change. It leaves
// out what differs between two runs of one job: spacing, comments, paths, and the variables that nothing uses.

// shapingWords returns those of the query and of the rules.
func (l *load) shapingWords() (words []string) {
	if l.query != nil {
		words = slices.Clone(l.query.Words)
	}

	rules := l.wordsOf(l.options.RejectIf)
	slices.SortFunc(rules, slices.Compare)
	for _, rule := range rules {
		words = append(append(words, ";"), rule...)
	}
	return words
}

func (l *load) wordsOf(conditions []string) (all [][]string) {
	for _, condition := range conditions {
		text, _ := l.input.session.Substitute(condition) // it has been parsed
		all = append(all, hiveql.Words(text))
	}
	return all
}

func (l *load) digestRecipe() string {
	words := l.shapingWords()
	var control []string
	if slices.Contains(words, controlName) {
		control = l.input.eval.control
	}
	return ledger.Digest(
		ledger.Digest(l.input.layoutWords()...), ledger.Digest(words...), ledger.Digest(control...),
		fmt.Sprint(l.ByPosition, l.AllowDefaultPartition),
	)
}

// layoutWords describes the DDL, or else the hints. There are none for the guess, which depends on the files that come along.
func (in *Input) layoutWords() (words []string) {
	if !in.isDeclared {
		return in.sniffing.Words()
	}

	for _, column := range in.table.Columns {
		words = append(words, column.Name, column.TypeName())
	}
	stored := in.table.Storage
	words = append(words, stored.StoredAs, stored.InputFormat, stored.Serde)
	for _, properties := range []map[string]string{stored.SerdeProperties, stored.TableProperties} {
		for _, key := range slices.Sorted(maps.Keys(properties)) {
			if key != "comment" && key != "transient_lastDdlTime" {
				words = append(words, key, properties[key])
			}
		}
	}
	return words
}

// recipeOf returns the recipe of some files. It has their folders and paths, as far as the rows depend on those.
func (l *load) recipeOf(from, to int) string {
	var places []string
	for i := from; i < to; i++ {
		if l.usesPaths {
			places = append(places, l.input.entries[i].Location)
		} else if folders := l.input.partitions[i]; folders != "" {
			places = append(places, folders+"/"+l.input.entries[i].Name())
		}
	}
	if places == nil {
		return l.recipe
	}
	return ledger.Digest(append(slices.Sorted(slices.Values(places)), l.recipe)...)
}

func (l *load) mentions(names ...string) bool {
	return slices.ContainsFunc(l.shapingWords(), func(word string) bool { return slices.Contains(names, word) })
}

// mayVary reports whether the same file and recipe may give other rows another time.
func (l *load) mayVary() bool {
	if l.query != nil && l.query.readsCatalog {
		return true
	}
	return l.mentions("current_date", "current_timestamp", "current_user", "logged_in_user", "rand", "uuid") ||
		strings.Contains(strings.Join(l.shapingWords(), ""), "unix_timestamp()")
}

// digestChecks is [ledger.Source.Checks].
func (l *load) digestChecks() string {
	if len(l.options.Expect) == 0 {
		return ""
	}
	return ledger.Digest(slices.Concat(append(l.wordsOf(l.options.Expect), l.input.eval.control)...)...)
}
