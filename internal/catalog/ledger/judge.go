package ledger

import (
	"fmt"
	"slices"
	"time"

	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
)

// Ledger is the entries of one partition, indexed by the names and the contents of their files.
type Ledger struct {
	entries           []*Entry
	byName, byContent map[string][]*Entry
	isRemoved         map[*Entry]bool
}

// New returns an empty ledger.
func New() *Ledger {
	return &Ledger{byName: map[string][]*Entry{}, byContent: map[string][]*Entry{}, isRemoved: map[*Entry]bool{}}
}

// Add adds an entry after the others.
func (l *Ledger) Add(e Entry) {
	l.entries = append(l.entries, &e)
	for _, file := range e.Files {
		if file.Name != "" {
			l.byName[file.PlainName()] = append(l.byName[file.PlainName()], &e)
		}
		l.byContent[file.Content] = append(l.byContent[file.Content], &e)
	}
}

// Take removes the entries that match, and returns them.
func (l *Ledger) Take(matches func(Entry) bool) (taken []Entry) {
	for _, e := range l.entries {
		if !l.isRemoved[e] && matches(*e) {
			l.isRemoved[e], taken = true, append(taken, *e)
		}
	}
	return taken
}

// Stamp gives a time to the entries that a load has added, once all its sources have been judged.
func (l *Ledger) Stamp(now time.Time) {
	for _, e := range l.entries {
		if e.Time.IsZero() {
			e.Time = now
		}
	}
}

// Entries returns them all, the oldest first.
func (l *Ledger) Entries() []Entry { return l.live(l.entries) }

func (l *Ledger) live(some []*Entry) (entries []Entry) {
	for _, e := range some {
		if !l.isRemoved[e] {
			entries = append(entries, *e)
		}
	}
	return entries
}

// Find returns the latest entry of the very same source, or nil.
func (l *Ledger) Find(s Source) *Entry {
	for _, e := range slices.Backward(l.live(l.byContent[s.Files[0].Content])) {
		if e.ID() == s.ID() {
			return &e
		}
	}
	return nil
}

// OtherVersions returns the entries that a source is a resend of. Those of a pipe have its content, and no name either.
func (l *Ledger) OtherVersions(s Source) (others []Entry) {
	id, seen := s.ID(), map[*Entry]bool{}
	for _, file := range s.Files {
		candidates := l.byName[file.PlainName()]
		if file.Name == "" {
			candidates = l.byContent[file.Content]
		}

		for _, e := range candidates {
			isResent := file.Name != "" || e.Files[0].Name == ""
			if isResent && !seen[e] && !l.isRemoved[e] && e.ID() != id {
				others = append(others, *e)
			}
			seen[e] = true
		}
	}
	return others
}

// Lacks reports whether an entry's rows may be gone: its files have changed, and the partition has too few rows.
type Lacks func(Entry) (bool, error)

// IsNeeded reports whether the partition is to get the rows of an entry. It fails if only the user can say.
func (l *Ledger) IsNeeded(e Entry, mode Mode, mayLack Lacks) (bool, error) {
	same := l.Find(e.Source)
	if same == nil && mode == Append {
		return true, nil
	}
	if same == nil {
		return true, l.checkNew(e.Source, e.Rows > 0)
	}

	isLacking, err := mayLack(*same)
	if err == nil && isLacking && mode != Append {
		return false, same.mayBeGone()
	}
	return isLacking, err
}

// Skipped returns the wanted entries whose sources a load would skip.
func (l *Ledger) Skipped(mode Mode, isWanted func(Entry) bool, mayLack Lacks) (skipped []Entry, _ error) {
	for _, e := range l.Entries() {
		if !isWanted(e) || l.Find(e.Source).Stem != e.Stem || (mode == Replace && l.OtherVersions(e.Source) != nil) {
			continue
		}
		if isLacking, err := mayLack(e); err != nil {
			return nil, err
		} else if !isLacking {
			skipped = append(skipped, e)
		}
	}
	return skipped, nil
}

// Knows reports whether there is an entry of a source, or of another version of it.
func (l *Ledger) Knows(s Source) bool { return l.Find(s) != nil || l.OtherVersions(s) != nil }

// MarkReplaced adds to a set the versions that one of a load's sources replaces. Its own is among them if its rows may vary.
func (l *Ledger) MarkReplaced(versions map[string]bool, s Source, all []Source, mayVary bool) error {
	others := l.OtherVersions(s)
	if same := l.Find(s); same != nil && mayVary {
		others = append(others, *same)
	}
	for _, e := range others {
		if err := e.checkCoveredBy(all); err != nil {
			return err
		}
		versions[e.Version()] = true
	}
	return nil
}

// ReplacesNothing is the notice for a source that no ledger knows.
func (s Source) ReplacesNothing() string {
	return quote.Visible(s.Name()) + " has no earlier version in the partitions that it feeds, so it replaces nothing"
}

// checkNew fails if a source that has no entry of its own is a resend, or has the content of another.
func (l *Ledger) checkNew(s Source, hasRows bool) error {
	for _, file := range s.Files {
		for _, e := range l.live(l.byContent[file.Content]) {
			if twin := e.otherNameOf(file); twin != nil && hasRows {
				return e.sameContent(file, *twin)
			}
		}
	}

	others := l.OtherVersions(s)
	if others == nil {
		return nil
	}

	old, difference := others[len(others)-1], "with other content"
	switch {
	case len(old.Files) > 1 || len(s.Files) > 1:
		difference = "by another query, or among other files"
	case old.Contents() == s.Contents():
		difference = "with another DDL, query, rule or variable"
	}
	if old.Time.IsZero() {
		return fmt.Errorf("two of the inputs are named %s; rename one, or load both with %s",
			quote.Visible(old.Name()), option.Append)
	}
	return fmt.Errorf("%s was loaded %s %s; %s swaps its rows for these, and %s keeps both",
		quote.Visible(old.Name()), old.when(), difference, option.Replace, option.Append)
}

// otherNameOf returns the entry's file that has the content of another, but not its name, or nil.
func (e Entry) otherNameOf(file File) *File {
	for _, own := range e.Files {
		if own.Content == file.Content && own.Name != file.Name {
			return &own
		}
	}
	return nil
}

func (e Entry) sameContent(file, twin File) error {
	origin := "which is among the inputs too"
	if !e.Time.IsZero() {
		origin = "which was loaded " + e.when()
	}
	return fmt.Errorf("%s has the same content as %s, %s; leave it out, or add its rows again with %s",
		quote.Visible(file.String()), quote.Visible(twin.String()), origin, option.Append)
}

func (e Entry) when() string {
	return "at " + e.Time.Format(time.RFC3339) + " by " + quote.Visible(e.User)
}

// mayBeGone is the error for an entry whose partition has too few rows.
func (e Entry) mayBeGone() error {
	return fmt.Errorf("%s was loaded %s, but the files have changed since, and there are fewer rows than were loaded, "+
		"so its rows may be gone; add them again with %s, or load all the files again with %s",
		quote.Visible(e.Name()), e.when(), option.Append, option.Overwrite)
}

// Inseparable is the error for an entry that is to be replaced, and has no files of its own.
func (e Entry) Inseparable() error {
	return fmt.Errorf("the rows of %s have been merged or rewritten, so they cannot be told from the others; "+
		"load all the files again with %s", quote.Visible(e.Name()), option.Overwrite)
}

// checkCoveredBy fails if an entry that is to be replaced also has the rows of a file that is not among some sources.
func (e Entry) checkCoveredBy(sources []Source) error {
	if len(e.Files) == 1 {
		return nil
	}

	given := map[string]bool{}
	for _, s := range sources {
		for _, file := range s.Files {
			given[file.PlainName()] = true
		}
	}
	for _, file := range e.Files {
		if !given[file.PlainName()] {
			return fmt.Errorf("a query mixed the rows of %s, so they can only be replaced together; add %s to the inputs, or use %s",
				quote.Visible(e.Name()), quote.Visible(file.String()), option.Overwrite)
		}
	}
	return nil
}
