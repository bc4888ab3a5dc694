package feed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/table/hive"
	"github.com/skep/skep/schema"
)

// listedFile is a file, and the key=value folders that it was found in.
type listedFile struct {
	storage.Entry
	keys, values []string
}

// listFiles returns the files that some paths, directories or patterns name, without duplicates.
//
// The folders that count are those below the deepest directory that all the paths spell out. So a pattern gives the same
// columns as its directory does, whether skep or the shell expands it. A declared key counts at any depth.
func listFiles(ctx context.Context, store storage.Store, paths []string, declared []catalog.Column, listing storage.Listing) (files []listedFile, _ error) {
	listing.Plain = storage.PlainDirs{}
	seen := map[string]bool{}
	var shared []string
	for i, given := range paths {
		pattern, err := resolveInput(given)
		if err != nil {
			return nil, UsageError{err}
		}
		entries, err := expand(ctx, store, pattern, listing)
		if _, nested := errors.AsType[*storage.SubdirectoryError](err); nested {
			return nil, Usagef("%w; to read the files at every depth, give %s", err, quote.String(storage.Join(given, "**")))
		} else if err != nil {
			return nil, err
		}

		// One file of a governed table can be read as a file. Several would be taken for the table.
		if len(paths) > 1 && entries[0].Location == pattern && !entries[0].IsPipe() {
			if err = listing.Plain.Check(ctx, store, storage.Dir(pattern)); err != nil {
				return nil, err
			}
		}

		if i == 0 {
			shared = levelsOf(pattern)
		}
		for _, entry := range entries {
			shared = commonStart(shared, strings.Split(entry.Path(), "/"))
			if !seen[entry.Location] {
				files = append(files, listedFile{Entry: entry})
				seen[entry.Location] = true
			}
		}
		shared = commonStart(shared, levelsOf(pattern))
	}

	for i := range files {
		files[i].findKeys(len(shared), declared)
	}
	return files, nil
}

// levelsOf splits a location as [storage.Entry.Path] would have it, with an archive as a folder.
func levelsOf(location string) []string {
	if archive, members, found := storage.SplitMembers(location); found {
		location = storage.Join(archive, members)
	}
	return strings.Split(strings.TrimSuffix(location, "/"), "/")
}

func commonStart(a, b []string) []string {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return a[:n]
}

// findKeys reads the folders of the file's path, from a depth on, and above it those of the declared keys.
func (f *listedFile) findKeys(depth int, declared []catalog.Column) {
	levels := strings.Split(f.Path(), "/")
	archive := strings.Count(f.File(), "/")
	for i, level := range slices.Backward(levels[:len(levels)-1]) {
		key, value, isLevel := parseFolder(level)
		isNeeded := !slices.Contains(f.keys, key) && slices.ContainsFunc(declared, func(c catalog.Column) bool { return c.Name == key })
		if isLevel && key != "" && i != archive && (i >= depth || isNeeded) {
			f.keys, f.values = slices.Insert(f.keys, 0, key), slices.Insert(f.values, 0, value)
		}
	}
}

// parseFolder is [hive.ParseLevel], but for escapes of UTF-8. Hive never writes those, and pyarrow and DuckDB do.
func parseFolder(name string) (key, value string, isLevel bool) {
	key, value, isLevel = hive.ParseLevel(name)
	escapedKey, escapedValue, _ := strings.Cut(name, "=")
	if text, err := url.PathUnescape(escapedKey); err == nil && utf8.ValidString(text) {
		key = strings.ToLower(text)
	}
	if text, err := url.PathUnescape(escapedValue); err == nil && utf8.ValidString(text) {
		value = text
	}
	return key, value, isLevel
}

// tezFolder matches the names that Tez has given to the folder for a branch of a union.
var tezFolder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d{1,3}|-ext-\d+)$`) })

// expand returns the files that a location names. Under a directory it enters key=value folders, and Tez's in those.
// Another folder may not be data at all, so it is a [storage.SubdirectoryError].
func expand(ctx context.Context, store storage.Store, pattern string, listing storage.Listing) ([]storage.Entry, error) {
	entries, err := storage.Expand(ctx, store, pattern, listing)
	if _, nested := errors.AsType[*storage.SubdirectoryError](err); !nested {
		return entries, err
	}

	listing.Recursive = true
	if entries, err = storage.Expand(ctx, store, pattern, listing); err != nil {
		return nil, err
	}
	depth := strings.Count(storage.Join(pattern, ""), "/")
	for _, entry := range entries {
		levels := strings.Split(entry.File(), "/")
		if entry.Governor != "" {
			levels = strings.Split(storage.Join(entry.Governor, entry.Name()), "/")
		}
		for i := depth; i < len(levels)-1; i++ {
			isTezs := storage.IsUnionDir(levels[i]) || (tezFolder().MatchString(levels[i]) && strings.Contains(levels[i-1], "="))
			if !isTezs && !strings.Contains(levels[i], "=") {
				return nil, &storage.SubdirectoryError{Location: strings.Join(levels[:i+1], "/")}
			}
		}
	}
	return entries, nil
}

// addFolderColumns makes the table's partition keys those that the files' folders give, and names each file's partition.
func (in *Input) addFolderColumns(env *table.Env, files []listedFile) error {
	first := files[0]
	for _, file := range files {
		if !slices.Equal(file.keys, first.keys) {
			return Usagef("%s and %s are not in the same kind of key=value folders; read them apart",
				quote.Visible(first.Location), quote.Visible(file.Location))
		}
	}
	declared := in.table.PartitionKeys
	if slices.ContainsFunc(declared, func(key catalog.Column) bool { return !slices.Contains(first.keys, key.Name) }) {
		env.Notice("the partition columns of " + in.table.Name + " are left out, since its files do not hold them; key=value folders can give them")
	}
	in.table.PartitionKeys = nil
	in.partitions = make([]string, len(files))
	for level, name := range first.keys {
		key, isNew, err := in.keyFor(env, name, declared)
		if err != nil {
			return err
		}
		if !isNew {
			continue
		}
		if key.Type.Kind == schema.Void {
			key.Type = inferKeyType(files, level)
		}
		in.table.PartitionKeys = append(in.table.PartitionKeys, key)
		for i, file := range files {
			// Hive reads an empty value as the default partition.
			folder, err := hive.Level(key.Column, cmp.Or(file.values[level], hive.DefaultPartition))
			if err != nil {
				return fmt.Errorf("%s: %w", quote.Visible(file.Location), err)
			}
			in.partitions[i] = path.Join(in.partitions[i], folder)
		}
	}
	return nil
}

// keyFor returns the column for a folder's key, which has no type unless the DDL gives one. It reports false if the files hold that column.
func (in *Input) keyFor(env *table.Env, name string, declared []catalog.Column) (key catalog.Column, isNew bool, _ error) {
	isNamed := func(column catalog.Column) bool { return column.Name == name }
	if slices.ContainsFunc(in.table.PartitionKeys, isNamed) {
		return key, false, nil
	}
	if i := slices.IndexFunc(declared, isNamed); i >= 0 {
		return declared[i], true, nil
	}
	i := slices.IndexFunc(in.table.Columns, isNamed)
	if i < 0 {
		return catalog.Column{Column: schema.Column{Name: name}}, true, nil
	}

	// The DDL may be that of the feed which the files were made from, and they then lack this column.
	if held, err := in.filesHold(env, name); held || err != nil || len(in.table.Columns) == 1 {
		return key, false, err
	}
	key = in.table.Columns[i]
	in.table.Columns = slices.Delete(in.table.Columns, i, i+1)
	return key, true, nil
}

// filesHold reports whether the files have a column of the table. Those with no schema of their own have them all.
func (in *Input) filesHold(env *table.Env, column string) (bool, error) {
	resolved, err := env.Formats.Resolve(in.table.Storage)
	if err != nil {
		return false, err
	}
	reader, hasSchema := fileformat.ByExtension(resolved.Info.Extension).(fileformat.SchemaReader)
	if !hasSchema {
		return true, nil
	}

	quiet := *env
	quiet.Meter = nil
	example := map[bool]string{} // a file that has the column, and one that lacks it
	for _, file := range quiet.Files(in.store, in.entries) {
		fields, err := reader.ReadSchema(file)
		if err != nil {
			return false, fmt.Errorf("%s: %w", quote.Visible(file.Name), err)
		}
		if len(fields) > 0 {
			example[slices.ContainsFunc(fields, func(f fileformat.Field) bool { return strings.EqualFold(f.Name, column) })] = file.Name
		}
	}
	if len(example) > 1 {
		return false, Usagef("%s has the column %s, and %s has it only in its folder's name; read them apart, or declare it in PARTITIONED BY",
			quote.Visible(example[true]), quote.Visible(column), quote.Visible(example[false]))
	}
	return example[true] != "", nil
}

// inferKeyType returns BIGINT or DATE if every value at a level is one, and would be printed as it is written. Otherwise it returns STRING.
func inferKeyType(files []listedFile, level int) schema.Type {
	values := map[string]bool{}
	for _, file := range files {
		if value := file.values[level]; value != "" && value != hive.DefaultPartition {
			values[value] = true
		}
	}
	for _, kind := range []schema.Kind{schema.BigInt, schema.Date} {
		key := schema.Column{Name: "k", Type: schema.Type{Kind: kind}}
		fits := len(values) > 0
		for value := range values {
			folder, _ := hive.Level(key, value)
			fits = fits && folder == "k="+value
		}
		if fits {
			return key.Type
		}
	}
	return textType
}

// treeRoots returns the directories that could be the root of a tree that holds a directory: itself, and those above it through key=value folders.
func treeRoots(dir string) []string {
	roots := []string{dir}
	for strings.Contains(path.Base(dir), "=") {
		dir = storage.Dir(dir)
		roots = append(roots, dir)
	}
	return roots
}

// lockLocalTrees keeps conversions out of the local trees that some paths lead into, after undoing any that was interrupted there.
func (in *Input) lockLocalTrees(env *table.Env, paths []string) error {
	for _, given := range paths {
		dir, err := resolveInput(given)
		if err != nil || storage.IsRemote(dir) {
			continue // the listing reports the error
		}
		if dir = in.startOf(dir); dir != "" {
			if err = in.readTrees(env, dir); err != nil {
				return err
			}
		}
	}
	return nil
}

// startOf returns the directory in which the listing of a local path or pattern starts, or "" for a file that is in no partition.
func (in *Input) startOf(location string) string {
	entry, err := in.store.Stat(in.ctx, location)
	dir := storage.Dir(location)
	switch {
	case entry.IsDir:
		return location
	case err != nil && dir != location:
		return in.startOf(dir)
	case strings.Contains(path.Base(dir), "="):
		return dir
	}
	return ""
}

// checkRemoteTrees fails if a remote file is in a tree that is halfway through a change.
func (in *Input) checkRemoteTrees(env *table.Env) error {
	for _, entry := range in.entries {
		if roots := treeRoots(storage.Dir(entry.File())); storage.IsRemote(entry.Location) && len(roots) > 1 {
			if err := in.readTrees(env, roots[len(roots)-1]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (in *Input) readTrees(env *table.Env, dir string) error {
	for _, root := range treeRoots(dir) {
		if root = storage.Real(root); in.trees[root] != nil {
			continue
		}
		tree, err := commit.ReadTree(env.Context, in.store.Store, root, env.Messages)
		if err != nil {
			return err
		}
		in.trees[root] = tree
	}
	return nil
}
