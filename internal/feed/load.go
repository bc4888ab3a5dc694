package feed

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"hash"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/ledger"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/session"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/table/hive"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// load is the part of a conversion that tells a catalog's table where its rows have come from.
type load struct {
	*conversion
	options Options
	// isByFile is set if each file is a source. Otherwise the query mixes their rows, and they are one.
	isByFile bool
	static   []string
	isStatic bool

	recipe, checks string
	usesPaths      bool
	written        int64           // the rows of the sources that have ended
	empty          []ledger.Source // those that have given none
	files          []ledger.File   // the digests of those that have been read
	unread         []unreadFile
}

func newLoad(c *conversion, options Options) *load {
	return &load{conversion: c, options: options, isByFile: c.query == nil || c.query.keepsFilesApart()}
}

func (t Target) mode() ledger.Mode {
	switch {
	case t.Replace:
		return ledger.Replace
	case t.Append:
		return ledger.Append
	}
	return ledger.Refuse
}

func (t Target) operation() table.Operation {
	if t.Overwrite {
		return table.Overwrite
	}
	return table.Append
}

// reserved returns the most that a load may do.
func (t Target) reserved() table.Operation {
	if t.Replace {
		return table.Delete
	}
	return t.operation()
}

// prepare describes the write.
func (l *load) prepare(from []schema.Column) (table.Writable, *table.Mapping, error) {
	if l.query != nil && l.query.scans == 0 {
		return nil, nil, Usagef("the query does not read the files, which are the table %s; "+
			"to fill one table from another, use INSERT", l.input.table.Name)
	}

	if l.input.iceberg != nil && !l.Overwrite {
		return nil, nil, Usagef("the files of an Iceberg table do not show which of its rows are new, so no ledger can follow them; "+
			"give %s, or use INSERT", option.Overwrite)
	}

	target := l.into.Definition()
	m, err := l.mapLoad(l.input.session, target)
	if err != nil {
		return nil, nil, UsageError{err}
	}
	if err = accept(m, from); err != nil && m.KeyCount > 0 && slices.Contains(m.Pair(vec.Names(from)), -1) {
		err = fmt.Errorf("%w; a partition column comes from %s key=value, or from the rows", err, option.Partition)
	}
	if err != nil {
		return nil, nil, err
	}

	if m.Format, m.Suffix, err = l.openFormat(target, nil); err != nil {
		return nil, nil, err
	}
	if (l.Overwrite || l.Replace) && !l.into.CanRemove() {
		return nil, nil, fmt.Errorf("%s and %s: %w", option.Overwrite, option.Replace, storage.ErrNotAtomic)
	}
	if err = l.input.env.Guard.CheckLoad(target.ID()); err != nil {
		return nil, nil, asUsage(err)
	}

	l.static, l.isStatic, m.File.ForHive = m.Static, m.IsStatic(), true
	l.recipe, l.checks = l.digestRecipe(), l.digestChecks()
	l.usesPaths = l.mentions(plan.VirtualColumns()[0].Name)
	l.input.isLoaded = true
	readsOnce := func(file storage.Entry) bool {
		return file.IsPipe() || storage.AbilitiesAt(file.Location).MayDeliverOnce
	}
	if l.options.Report != "" || slices.ContainsFunc(l.input.entries, readsOnce) {
		l.input.useDigest(sha256Name)
	}

	m.Load = &table.Load{Mode: l.mode(), Time: time.Now(), User: userName(), MayVary: l.mayVary(), OldStems: l.oldStems}
	if l.Overwrite && !l.isStatic {
		m.OnNoRows = table.KeepOld
	}
	return l.into, m, nil
}

// endSource tells the table which files its latest rows have come from.
func (l *load) endSource(from, to int) error {
	source := ledger.Source{Recipe: l.recipeOf(from, to), Checks: l.checks}
	for i, file := range l.verdict.Files[from:to] {
		if file.Size == nil {
			return fmt.Errorf("%s has bytes after the end of its data, so its digest is not known", quote.Visible(file.File))
		}
		l.files[from+i].Name = l.sourceName(from + i)
		source.Files = append(source.Files, l.files[from+i])
		source.Records, source.Rejected = source.Records+file.Records, source.Rejected+file.Rejected
	}
	slices.SortFunc(source.Files, func(a, b ledger.File) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Content, b.Content))
	})

	if l.writer.Rows() == l.written {
		l.empty = append(l.empty, source)
	}
	l.written = l.writer.Rows()
	return l.writer.Writer.(table.Loader).EndSource(source)
}

// oldStems is [table.Load.OldStems]. It reads the files again, unless their SHA-256 is known.
func (l *load) oldStems() (map[string][]ledger.File, error) {
	digests := make([]string, len(l.files))
	for i := range digests {
		if digests[i] = l.verdict.Files[i].SHA256; digests[i] != "" {
			continue
		}

		m := &measure{ctx: l.input.env.Context, hashes: map[string]hash.Hash{sha256Name: sha256.New()}}
		if err := m.readWhole(l.input.peek(i)); err != nil {
			return nil, err
		}
		digests[i] = m.digest(sha256Name)
	}
	return ledger.OldStems(l.files, digests), nil
}

// sourceName returns a file's name in a ledger. It has the folders that are columns, since those tell apart files that go
// to one partition, but not those that are the table's keys.
func (l *load) sourceName(index int) string {
	entry := l.input.entries[index]
	if entry.IsPipe() || entry.Location == standardInput {
		return ""
	}

	folders := slices.DeleteFunc(strings.Split(l.input.partitions[index], "/"), func(folder string) bool {
		key, _, _ := parseFolder(folder)
		return vec.IndexOf(catalog.Plain(l.into.Definition().PartitionKeys), key) >= 0
	})
	return path.Join(append(folders, entry.Name())...)
}

// checkEmptySources keeps a transfer that has failed from removing rows. It takes what the load is about to do.
func (l *load) checkEmptySources(outcomes []ledger.Outcome) error {
	flag := option.Replace
	if l.Overwrite {
		flag = option.Overwrite
	}

	for _, source := range l.empty {
		name := quote.Visible(source.Name())
		losesRows := slices.ContainsFunc(outcomes, func(o ledger.Outcome) bool {
			return o.Action == ledger.Removed && o.Entry.Name() == source.Name()
		})
		switch removes := losesRows || (l.isStatic && (l.Replace || (l.Overwrite && l.written == 0))); {
		case !removes && l.Replace:
			l.input.env.Warn(name + " gives no rows, so it feeds no partition and replaces nothing")
		case !removes:
		case source.Rejected > 0 && source.Rejected == source.Records:
			return fmt.Errorf("every record of %s is rejected, so %s removes nothing; correct the file or its DDL", name, flag)
		case len(l.options.Expect) == 0:
			return fmt.Errorf("%s gives no rows, which may be a failed transfer, so %s removes nothing; if it is meant to be "+
				"empty, show that with %s, such as count(*) = trailer[1]", name, flag, option.Expect)
		}
	}
	return nil
}

func (t Target) mapLoad(s *session.Session, into *catalog.Table) (_ *table.Mapping, err error) {
	spec := table.WriteSpec{Policy: t.policy(), Operation: t.operation()}
	if spec.Static, err = staticLevels(s, into, t.Partition); err != nil {
		return nil, fmt.Errorf("%s: %w", option.Partition, err)
	}
	return table.Map(into, spec)
}

func parseKey(pair string) (name, value string, hasValue bool) {
	name, value, hasValue = strings.Cut(pair, "=")
	return strings.ToLower(strings.TrimSpace(name)), value, hasValue
}

// staticKeys returns the names of those that have values.
func (t Target) staticKeys() (names []string) {
	for _, pair := range t.Partition {
		if name, _, hasValue := parseKey(pair); hasValue {
			names = append(names, name)
		}
	}
	return names
}

// staticLevels returns the directory name of each static key, and "" for the others.
func staticLevels(s *session.Session, t *catalog.Table, pairs []string) (levels []string, err error) {
	keys := catalog.Plain(t.PartitionKeys)
	levels = make([]string, len(keys))
	for _, pair := range pairs {
		if pair, err = s.Substitute(pair); err != nil {
			return nil, err
		}
		if strings.Contains(pair, "${") {
			return nil, fmt.Errorf("%s has a misspelt variable; write ${name}, with no spaces", quote.Excerpt(pair))
		}
		name, value, hasValue := parseKey(pair)
		i := vec.IndexOf(keys, name)
		if !hasValue && t.MayHideKey(name) {
			continue
		}
		if i < 0 || levels[i] != "" {
			return nil, fmt.Errorf("%s is not a partition column of %s, or is given twice; it has %s",
				quote.Excerpt(name), t.FullName(), cmp.Or(quote.Visible(strings.Join(vec.Names(keys), ", ")), "none"))
		}
		if len(value) > 1 && strings.ContainsAny(value[:1], `'"`) && value[0] == value[len(value)-1] {
			value = value[1 : len(value)-1] // as in HiveQL
		}
		if hasValue {
			if levels[i], err = hive.Level(keys[i], value); err != nil {
				return nil, err
			}
		}
	}
	return levels, nil
}
