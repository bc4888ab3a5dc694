package storage

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/skep/skep/internal/diag/quote"
)

// SubdirectoryError reports a directory among data files. Skipping it could silently leave out data.
type SubdirectoryError struct{ Location string }

func (e *SubdirectoryError) Error() string {
	return quote.Visible(e.Location) + " is a directory where data files were expected"
}

// Listing says which files under a directory are data.
type Listing struct {
	Recursive bool // include the files in subdirectories
	// WholeArchives lists an archive as the file that it is, without opening it.
	WholeArchives bool
	// Governed lists a directory that a log governs, which is otherwise a *GovernedError. Its files are not its rows.
	Governed bool
	// Acid, if set, returns the files that hold the rows of a directory with the bases and deltas of Hive's ACID.
	Acid func(dir string) ([]Entry, error)
	// Plain saves looking above the same directories again.
	Plain PlainDirs
}

// DataFiles returns the file at a location or, for a directory, its files that are not hidden, sorted by name. If the
// location does not exist literally, it may be a glob pattern with *, **, ?, [a-z] and {a,b}. A pattern that
// matches nothing returns an error that matches fs.ErrNotExist.
//
// An archive stands for its members that are not hidden, at any depth. A pattern after its name and [MemberMark] picks some.
func DataFiles(ctx context.Context, store Store, location string, listing Listing) ([]Entry, error) {
	pattern, members := location, ""
	if NamesMembers(ctx, store, location) {
		pattern, members, _ = SplitMembers(location)
	}
	files, err := lister{Store: store, Listing: listing}.storedFiles(ctx, pattern)
	if err != nil || listing.WholeArchives {
		return files, err
	}
	files, err = withMembers(ctx, store, files, members, listing)
	if noMatch, ok := errors.AsType[errNoMatch](err); ok {
		err = Failed("read", location, noMatch)
	}
	return files, err
}

// lister finds the files that a location names.
type lister struct {
	Store
	Listing
	asShell bool // see Glob
}

func (l lister) storedFiles(ctx context.Context, location string) (files []Entry, _ error) {
	if l.Plain == nil {
		l.Plain = PlainDirs{}
	}
	matches, err := l.glob(ctx, location)
	if err != nil {
		return nil, err
	}
	if len(matches) == 0 {
		return nil, Failed("read", location, errNoMatch{})
	}

	isDeep := matches[0].Location != location && slices.Contains(strings.Split(location, "/"), anyDepth)
	entered := map[string]bool{}
	for _, match := range matches {
		found := []Entry{match}
		switch {
		case !match.IsDir:
		case isDeep:
			found, err = l.filesAtAnyDepth(ctx, match, entered)
		default:
			found, err = l.filesUnder(ctx, match.Location)
		}
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	if !isDeep {
		return files, nil
	}

	// ** can match a file, and also each folder above it.
	slices.SortFunc(files, func(a, b Entry) int { return strings.Compare(a.Location, b.Location) })
	return slices.CompactFunc(files, func(a, b Entry) bool { return a.Location == b.Location }), nil
}

// filesAtAnyDepth returns the files under a directory, but for those in the folders that have been entered before.
func (l lister) filesAtAnyDepth(ctx context.Context, dir Entry, entered map[string]bool) (files []Entry, _ error) {
	if entered[dir.Location] {
		return nil, nil
	}
	folders, err := l.foldersFrom(ctx, dir, nil)
	if err != nil {
		return nil, err
	}
	for _, folder := range folders {
		entered[folder.Location] = true
		entries, err := l.list(ctx, folder.Location)
		if err != nil {
			return nil, err
		}
		files = append(files, slices.DeleteFunc(entries, func(entry Entry) bool { return entry.IsDir })...)
	}
	return files, nil
}

// list returns the entries of a directory that can be data.
func (l lister) list(ctx context.Context, dir string) ([]Entry, error) {
	entries, err := l.List(ctx, dir)
	if err != nil || l.asShell {
		return entries, err
	}
	if l.Acid != nil && slices.ContainsFunc(entries, func(entry Entry) bool { return governedBy(entry.Name(), entry.IsDir) == acid }) {
		return l.Acid(dir)
	}
	if !l.Governed {
		if err = RefuseGoverned(ctx, l.Store, entries); err != nil {
			return nil, err
		}
		if err = l.Plain.CheckAbove(ctx, l.Store, dir); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(entries, func(entry Entry) bool { return IsHidden(entry.Name()) || isLZOIndex(entry) }), nil
}

type errNoMatch struct {
	example string // a member that the archive does have, if any
}

func (e errNoMatch) Error() string {
	if e.example != "" {
		return "it matches no member; the archive has others, such as " + quote.Visible(e.example)
	}
	return "it matches no data file"
}

func (errNoMatch) Is(target error) bool { return target == fs.ErrNotExist }

func (l lister) filesUnder(ctx context.Context, dir string) (files []Entry, err error) {
	entries, err := l.list(ctx, dir)
	for i := 0; i < len(entries) && err == nil; i++ {
		switch entry := entries[i]; {
		case !entry.IsDir:
			files = append(files, entry)
		case l.Recursive || IsUnionDir(entry.Name()):
			var inner []Entry
			inner, err = l.filesUnder(ctx, entry.Location)
			files = append(files, inner...)
		case HoldsData(ctx, l.Store, entry.Location):
			err = &SubdirectoryError{entry.Location}
		}
	}
	return files, err
}

// IsUnionDir reports whether a folder is one in which Tez puts the rows of a branch of UNION ALL. They belong to the
// directory above it.
func IsUnionDir(name string) bool { return strings.HasPrefix(name, "HIVE_UNION_SUBDIR_") }

// isLZOIndex reports whether a file only says where Hadoop can split another.
func isLZOIndex(entry Entry) bool { return strings.HasSuffix(entry.Name(), ".lzo.index") }

// HoldsData reports whether there is, or may be, a file that is not hidden anywhere under a directory.
func HoldsData(ctx context.Context, store Store, dir string) bool {
	entries, err := store.List(ctx, dir)
	return IgnoreMissing(err) != nil || slices.ContainsFunc(entries, func(entry Entry) bool {
		return !IsHidden(entry.Name()) && (!entry.IsDir || entry.IsLink || HoldsData(ctx, store, entry.Location))
	})
}

// Expand is like DataFiles, but fails if there are no files, or if one is to be opened and cannot be.
func Expand(ctx context.Context, store Store, pattern string, listing Listing) ([]Entry, error) {
	files, err := DataFiles(ctx, store, pattern, listing)
	if err == nil && len(files) == 0 {
		err = Failed("read", pattern, errNoMatch{})
	}
	for _, file := range files {
		if file.Unreadable != nil && !listing.WholeArchives {
			return nil, file.Unreadable
		}
	}
	return files, err
}
