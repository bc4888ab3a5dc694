package feed

import (
	"github.com/skep/skep/internal/catalog/ledger"
	"github.com/skep/skep/internal/value/vec"
)

// A file that a table has had whole, by the same recipe and checks, is known by the digest of its stored bytes. It need
// not be decoded. This only saves time: any other file is read, and then judged.

// unreadFile is such a file, and its entries.
type unreadFile struct {
	verdict  *FileVerdict
	outcomes []ledger.Outcome
}

type nameAndRecipe struct{ name, recipe string }

// leaveOutLoaded takes those files out of the input. One that had rejects stays if they are to be written again.
func (l *load) leaveOutLoaded(keepsRejects bool) error {
	in := l.input
	if l.Overwrite || !l.isByFile || (l.mayVary() && (l.Replace || !l.isStatic)) {
		return nil
	}

	wanted, uses := map[nameAndRecipe]bool{}, map[string]int{}
	for i := range in.entries {
		if name := l.sourceName(i); name != "" {
			wanted[nameAndRecipe{name, l.recipeOf(i, i+1)}] = true
			uses[ledger.File{Name: name}.PlainName()]++
		}
	}
	loaded, err := l.into.Loaded(l.static, l.mode(), func(e ledger.Entry) bool {
		// A file that is left out would be replaced by another input of its name, and not be seen to clash with that.
		mayClash := l.Replace && uses[e.Files[0].PlainName()] > 1
		return len(e.Files) == 1 && !mayClash && wanted[nameAndRecipe{e.Name(), e.Recipe}]
	})
	if err != nil {
		return err
	}

	found := map[nameAndRecipe][][]ledger.Outcome{}
	for _, outcomes := range loaded {
		if e := outcomes[0].Entry; e.Checks == l.checks && (e.Rejected == 0 || !keepsRejects) {
			key := nameAndRecipe{e.Name(), e.Recipe}
			found[key] = append(found[key], outcomes)
		}
	}

	var kept []int
	for i := range in.entries {
		if isLoaded, err := l.recognise(i, found[nameAndRecipe{l.sourceName(i), l.recipeOf(i, i+1)}]); err != nil {
			return err
		} else if !isLoaded {
			kept = append(kept, i)
		}
	}
	in.entries, in.partitions = vec.Pick(in.entries, kept), vec.Pick(in.partitions, kept)
	return nil
}

// recognise reports whether a file is one of some deliveries of its name and recipe.
func (l *load) recognise(index int, deliveries [][]ledger.Outcome) (bool, error) {
	if deliveries == nil {
		return false, nil
	}

	in, entry := l.input, l.input.entries[index]
	in.store.keepUnrepeatable(entry)
	file, m := in.peek(index), in.newMeasure()
	if err := m.readWhole(file); err != nil {
		return false, err
	}

	digest := m.forLedger().Stored
	for _, outcomes := range deliveries {
		if e := outcomes[0].Entry; e.Files[0].Stored == digest {
			l.unread = append(l.unread, unreadFile{outcomes: outcomes, verdict: &FileVerdict{
				File: escapeForJSON(file.Name), Name: in.fileName(index), Size: new(m.size), SHA256: m.digest(sha256Name),
				Records: e.Records, Rejected: e.Rejected, Unread: true,
			}})
			l.verdict.Records, l.verdict.Rejected = l.verdict.Records+e.Records, l.verdict.Rejected+e.Rejected
			in.store.drop(entry)
			return true, nil
		}
	}
	return false, nil
}

// addUnread adds those files to a verdict that has been reached.
func (l *load) addUnread() {
	v := l.verdict
	for _, file := range l.unread {
		v.Files = append(v.Files, file.verdict)
		if v.Passed {
			v.addLoads(file.outcomes)
		}
	}
}
