package feed

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/session"
	"github.com/skep/skep/internal/sniff"
	"github.com/skep/skep/internal/value/spelling"
)

// allFiles names the table of files that have no DDL.
const allFiles = "t"

// Tables are the inputs that a session's queries can read.
type Tables struct{ inputs []*Input }

// Attach adds the table of some files. With no DDL, each path is also a table of its own, under its name. Since only
// some of those may be wanted, or make sense, each is found when a statement first uses it.
func (t *Tables) Attach(ctx context.Context, s *session.Session, ddl string, paths []string, hints sniff.Hints) error {
	defers := ddl == "" && len(paths) > 1
	all, err := Options{Hints: hints, isQuery: true, onlyLists: defers}.Open(ctx, s, ddl, paths)
	if err != nil {
		return err
	}

	t.inputs = append(t.inputs, all)
	if defers {
		err = s.Promise(allFiles, func() error {
			if err := s.Do(ctx, all.describe); err != nil {
				return err
			}
			return all.Attach()
		})
	} else {
		err = all.Attach()
	}
	if err != nil || ddl != "" {
		return err
	}

	for name, own := range byTableName(paths) {
		_ = s.Promise(name, func() error { return t.attachOne(ctx, s, name, own, hints) }) // a DDL's table keeps its name
	}
	return nil
}

func (t *Tables) attachOne(ctx context.Context, s *session.Session, name string, paths []string, hints sniff.Hints) error {
	if len(paths) > 1 {
		return Usagef("both %s and %s would be the table %s; rename one, or read them together as %s",
			quote.Visible(paths[0]), quote.Visible(paths[1]), quote.Visible(name), allFiles)
	}

	in, err := Options{Hints: hints, isQuery: true, tableName: name}.Open(ctx, s, "", paths)
	if err != nil {
		return err
	}
	t.inputs = append(t.inputs, in)
	return in.Attach()
}

// byTableName leaves out a pattern, which has no name, and a pipe, which only one table could read.
func byTableName(paths []string) map[string][]string {
	named := map[string][]string{}
	for _, given := range paths {
		base := path.Base(given[strings.LastIndexByte(given, '!')+1:])
		stem := fileformat.WithoutCompression(base)
		name := spelling.Plain(strings.TrimSuffix(stem, path.Ext(stem)))
		if name != "" && name != allFiles && !storage.IsPattern(base) && !isPipe(given) && !slices.Contains(named[name], given) {
			named[name] = append(named[name], given)
		}
	}
	return named
}

// Close lets other processes change the trees that the tables are in.
func (t *Tables) Close() {
	for _, in := range t.inputs {
		in.Close()
	}
	t.inputs = nil
}
