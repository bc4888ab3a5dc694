package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
)

// GovernedError reports a directory whose rows only a log can tell: it also holds files that were replaced or never
// committed, and its own readers would not see a file that the log lacks.
type GovernedError struct {
	Dir, Kind string
	Sign      string // the name in Dir that gives it away
}

func (e *GovernedError) Error() string {
	if e.Kind == acid {
		return fmt.Sprintf("%s belongs to %s, since it has %s, and this work needs the table itself; name that, with %s",
			quote.Visible(e.Dir), e.Kind, quote.Visible(e.Sign), option.Metastores)
	}
	if e.Kind == iceberg {
		return fmt.Sprintf("%s belongs to %s, since it has %s, and its files alone are not its rows; query that directory itself, or name the table, with %s",
			quote.Visible(e.Dir), e.Kind, quote.Visible(e.Sign), option.Metastores)
	}
	return fmt.Sprintf("%s belongs to %s, since it has %s, and skep does not read the log that says which files hold its rows; "+
		"use the engine that wrote it, as with %s, or export its rows to a plain directory",
		quote.Visible(e.Dir), e.Kind, quote.Visible(e.Sign), option.Server)
}

// tableLog is how a kind of table shows itself in its root directory.
type tableLog struct {
	kind, dir string
	// holds, if set, must match a name in dir, which could otherwise be any folder of that name.
	holds string
}

const hudi, iceberg, acid = "a Hudi table", "an Iceberg table", "a Hive ACID table, full or insert-only"

var tableLogs = []tableLog{
	{kind: "a Delta Lake table", dir: "_delta_log"},
	{kind: hudi, dir: ".hoodie"},
	{kind: "a Spark streaming sink", dir: "_spark_metadata"},
	{kind: iceberg, dir: "metadata", holds: "[v0-9]*[0-9a-fz].metadata.json*"},
	{kind: "a Paimon table", dir: "schema", holds: "schema-[0-9]*"},
	{kind: "a Paimon table", dir: "snapshot", holds: "snapshot-[0-9]*"},
}

func (l tableLog) isMarkedBy(name string) bool {
	matched, _ := path.Match(l.holds, name) // the patterns are constants
	return matched || l.holds == ""
}

// acidName matches the bases and deltas of a Hive transactional table, whose log is the metastore's list of valid writes.
// Their ids have seven digits or more, and are not days, as in delta_20240101_20240102.
var acidName = sync.OnceValue(func() *regexp.Regexp {
	const id = `(\d{7}|[^2\D]\d{7,}|2[1-9]\d{6,})`
	return regexp.MustCompile(`^(base_` + id + `|(delete_)?delta_` + id + `_` + id + `(_\d+)?)(_v\d+)?$`)
})

// layoutName matches the folders that such tables put between their root and their files: partitions, dates, Iceberg's
// data and its hashes, Paimon's buckets, and Delta's random prefixes.
var layoutName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`=|^(data|bucket-\w+|[\d-]+|[[:alnum:]]{2})$`)
})

// governedBy returns the kind of table that a folder or a file beside the data gives away by its name alone, or "".
func governedBy(name string, isDir bool) string {
	switch {
	case strings.HasPrefix(name, ".hoodie_partition_metadata"):
		return hudi
	case isDir && (strings.HasPrefix(name, "base_") || strings.Contains(name, "delta_")) && acidName().MatchString(name):
		return acid
	}
	return ""
}

// RefuseGoverned returns a *GovernedError if the entries of a directory show that a log governs it.
func RefuseGoverned(ctx context.Context, store Store, entries []Entry) error {
	for _, entry := range entries {
		name := entry.Name()
		if kind := governedBy(name, entry.IsDir); kind != "" {
			return &GovernedError{Dir(entry.Location), kind, name}
		}
		for _, log := range tableLogs {
			if entry.IsDir && name == log.dir {
				if err := log.refuse(ctx, store, Dir(entry.Location)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// refuse returns a *GovernedError if root has this log.
func (l tableLog) refuse(ctx context.Context, store Store, root string) error {
	dir := Join(root, l.dir)
	entry, err := store.Stat(ctx, dir)
	found := err == nil && entry.IsDir
	if found && l.holds != "" {
		var entries []Entry
		entries, err = store.List(ctx, dir)
		found = slices.ContainsFunc(entries, func(entry Entry) bool { return l.isMarkedBy(entry.Name()) })
	}

	switch {
	case found:
		return &GovernedError{root, l.kind, l.dir}
	case errors.Is(err, fs.ErrPermission):
		return nil // a user may be shut out of the directories above their own
	}
	return IgnoreMissing(err)
}

// PlainDirs is the directories that are known to hold no log, so that the partitions of a table look above them only
// once. It may be nil.
type PlainDirs map[string]bool

// CheckAbove returns a *GovernedError if a directory, which need not exist, is a part of a table whose log is above it.
func (plain PlainDirs) CheckAbove(ctx context.Context, store Store, dir string) error {
	if !plain[Dir(dir)] {
		dir = Real(dir)
	}
	for ; layoutName().MatchString(path.Base(dir)) && dir != Dir(dir); dir = Dir(dir) {
		if err := plain.checkRoot(ctx, store, Dir(dir)); err != nil {
			return err
		}
	}
	return nil
}

// Check is CheckAbove, and also looks in the directory itself, without listing it.
func (plain PlainDirs) Check(ctx context.Context, store Store, dir string) error {
	if err := plain.checkRoot(ctx, store, dir); err != nil {
		return err
	}
	return plain.CheckAbove(ctx, store, dir)
}

func (plain PlainDirs) checkRoot(ctx context.Context, store Store, dir string) error {
	if plain[dir] {
		return nil
	}
	for _, log := range tableLogs {
		if err := log.refuse(ctx, store, dir); err != nil {
			return err
		}
	}
	if plain != nil {
		plain[dir] = true
	}
	return nil
}

// refuseGovernedMembers is RefuseGoverned for an archive, given the names of all its members and of those to be read.
func refuseGovernedMembers(location string, all, selected []string) error {
	roots := map[string]*GovernedError{}
	for _, name := range all {
		levels := strings.Split(name, "/")
		for i, level := range levels {
			isDir := i < len(levels)-1
			kind := governedBy(level, isDir)
			for _, log := range tableLogs {
				if isDir && level == log.dir && log.isMarkedBy(levels[i+1]) {
					kind = log.kind
				}
			}
			if kind != "" {
				root := path.Join(".", strings.Join(levels[:i], "/"))
				roots[root] = &GovernedError{location + MemberMark + root, kind, level}
			}
		}
	}

	for i := 0; i < len(selected) && len(roots) > 0; i++ {
		for dir := selected[i]; dir != path.Dir(dir); {
			if dir = path.Dir(dir); roots[dir] != nil {
				return roots[dir]
			}
		}
	}
	return nil
}
