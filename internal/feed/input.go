// Package feed works on files in place, with no warehouse: it checks them against a table's DDL, converts them, and
// lets queries read them. An output appears atomically, and only if every input has passed.
package feed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/session"
	"github.com/skep/skep/internal/sniff"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/table/acid"
	"github.com/skep/skep/internal/table/iceberg"
	"github.com/skep/skep/schema"
)

// Standard is the name of standard input or output.
const Standard = "-"

const standardInput = "/dev/stdin"

// UsageError is a mistake in the command, and not in the data.
type UsageError struct{ error }

func (e UsageError) Unwrap() error { return e.error }

// Usagef makes a UsageError.
func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// Input is some files, and the table that describes them.
type Input struct {
	ctx     context.Context
	session *session.Session
	store   *copyingStore
	table   *catalog.Table // its partition keys are those that folders give
	listed  []listedFile
	entries []storage.Entry // those of them that are to be read
	// partitions has the name of each entry's partition, which is "" if the table has no keys.
	partitions []string
	trees      map[string]*commit.Tree // those that are locked for reading, by root
	// boundFor is the load that will take the rows as they are. It may be nil.
	boundFor   *table.Mapping
	isDeclared bool   // by a DDL of its own
	name       string // of the table, if it is not
	// control has the fields of the control file once that has been read, for a job that starts again.
	control []string

	sniffing   sniff.Options
	guess      *guess // nil unless the files are text with no DDL
	isAttached bool
	iceberg    *iceberg.Listing // nil unless the files are such a table's, and are to be checked
}

func newInput(ctx context.Context, s *session.Session, hints sniff.Hints) (*Input, error) {
	options, err := sniff.NewOptions(hints)
	return &Input{ctx: ctx, session: s, name: allFiles, sniffing: options}, hintsAsUsage(err)
}

// Open reads the DDL in a file, and finds the files that the paths or patterns name, without the control file. With no paths it
// uses the table's location. With no DDL the table is named t, and is found from the files, unless the target is a text table
// of the session's catalog, which then describes them. An extract has no files. The caller must close the input.
func (o Options) Open(ctx context.Context, s *session.Session, ddl string, paths []string) (_ *Input, err error) {
	in, err := newInput(ctx, s, o.Hints)
	if err != nil {
		return nil, err
	}
	in.isDeclared, in.sniffing.ForCheck = ddl != "", !o.isQuery
	in.name, in.sniffing.SharesHints = cmp.Or(o.tableName, allFiles), o.tableName != ""
	if ddl == "" && len(paths) == 0 && o.Target.Query != "" {
		return in, cmp.Or(in.refuseHints("no file is named"), in.openNothing(o))
	}

	if ddl != "" {
		if err = in.refuseHints("the DDL gives this one's"); err != nil {
			return nil, err
		}
		if in.table, err = declare(ctx, s, ddl); err != nil {
			return nil, err
		}
		if len(paths) == 0 && in.table.Location != "" {
			paths = []string{in.table.Location}
		}
	}
	if len(paths) == 0 {
		return nil, ErrNoFiles
	}
	if o.Wait > 0 {
		if err = s.Do(ctx, func(job *session.Job) error { return o.await(job, append(slices.Clip(paths), o.Control)) }); err != nil {
			return nil, err
		}
	}

	err = s.Do(ctx, func(job *session.Job) error {
		if o.Target.Into != "" && ddl == "" {
			if err := in.describeBy(job, o.Target, paths); err != nil {
				return err
			}
		}
		if o.onlyLists {
			_, err := in.find(job, paths, "")
			return err
		}
		return in.open(job, paths, o.Control)
	})
	if err != nil {
		in.Close()
		return nil, err
	}
	return in, nil
}

// openNothing makes the input of an extract, whose query reads only the catalog's tables.
func (in *Input) openNothing(o Options) error {
	switch {
	case o.Target.Into != "":
		return Usagef("name the files to load; to fill one table from another, use INSERT")
	case o.Expect != nil || o.RejectIf != nil || o.Wait > 0:
		return Usagef("%s, %s and %s are about input files, and none is named", option.Expect, option.RejectIf, option.Wait)
	}

	unused := catalog.Column{Column: schema.Column{Name: "unused", Type: textType}}
	in.table = &catalog.Table{Name: "t", Columns: []catalog.Column{unused}}
	return in.session.Do(in.ctx, func(job *session.Job) error {
		in.store = &copyingStore{Store: job.Store(), ctx: in.ctx}
		return nil
	})
}

// describeBy takes what the table to be loaded says of the files.
func (in *Input) describeBy(job *session.Job, t Target, paths []string) error {
	into, err := job.Find(t.Into)
	if err != nil {
		return err
	}
	resolved, err := job.Env().Formats.Resolve(into.Storage)
	if err != nil {
		return err
	}

	if resolved.Info.IsDefault && in.sniffing.Given() == nil && !namesDocuments(paths, resolved.NamesFields() || len(into.Columns) == 1) {
		job.Env().Notice(fmt.Sprintf(
			"text is read in the layout of %s; %s gives another", quote.Visible(into.FullName()), option.DDL))
		in.table = &catalog.Table{Database: into.Database, Name: into.Name, Columns: into.Columns, Storage: into.Storage}
	} else if t.Query == "" {
		in.boundFor, _ = t.mapLoad(in.session, into.WithStaticKeys(t.staticKeys())) // the load reports any mistake
	}
	return nil
}

// namesDocuments reports whether some paths are all of workbooks, or of JSON or XML that a text table cannot take as it is.
func namesDocuments(paths []string, takesRecords bool) bool {
	return !slices.ContainsFunc(paths, func(name string) bool {
		extension := strings.ToLower(path.Ext(fileformat.WithoutCompression(name)))
		isDocument := extension == ".json" || extension == ".xml"
		_, isWorkbook := fileformat.ByExtension(name).(fileformat.Workbook)
		return !isWorkbook && (!isDocument || takesRecords)
	})
}

// open finds the table from the files if none is declared.
func (in *Input) open(job *session.Job, paths []string, notData string) error {
	if len(paths) == 1 && iceberg.IsMetadata(paths[0]) {
		return in.openIceberg(job, paths[0], nil)
	}
	_, err := in.find(job, paths, notData)
	if _, hasLog := errors.AsType[*storage.GovernedError](err); hasLog && len(paths) == 1 {
		return in.openIceberg(job, paths[0], err)
	} else if err != nil {
		return err
	}
	return in.describe(job)
}

// describe completes the table of the files that have been found.
func (in *Input) describe(job *session.Job) (err error) {
	env, provider := job.Env(), commonFormat(in.entries)
	if !in.isDeclared && in.table.Columns == nil {
		err = in.inferTable(env, provider)
	} else if provider != nil {
		in.readAs(env, provider, false)
	}
	if err != nil {
		return err
	}
	return in.addFolderColumns(env, in.listed)
}

// ErrNoFiles is the error of Open when neither the command nor the DDL says where the files are.
var ErrNoFiles = Usagef("name the files to read, or - for standard input")

// Close lets other processes change the trees that the input is in.
func (in *Input) Close() {
	for _, tree := range in.trees {
		tree.Close()
	}
}

// find sets the entries, and returns them with their folders.
func (in *Input) find(job *session.Job, paths []string, notData string) ([]listedFile, error) {
	in.table = cmp.Or(in.table, &catalog.Table{Database: catalog.DefaultDatabase, Name: in.name})
	ctx, env, store := in.ctx, job.Env(), job.Store()
	in.store = &copyingStore{Store: store, ctx: ctx, tempFile: in.session.TempFile}

	in.trees = map[string]*commit.Tree{}
	if err := in.lockLocalTrees(env, paths); err != nil {
		return nil, err
	}
	files, err := listFiles(ctx, store, paths, in.table.PartitionKeys, storage.Listing{Acid: acid.NewBare(env, store, in.table).Files})
	if err != nil {
		return nil, err
	}
	if location, err := storage.Resolve(notData); err == nil && notData != "" && len(files) > 1 {
		files = slices.DeleteFunc(files, func(file listedFile) bool { return file.Location == location })
	}
	in.listed, in.entries = files, entriesOf(files)
	return files, in.checkRemoteTrees(env)
}

func entriesOf(files []listedFile) (entries []storage.Entry) {
	for _, file := range files {
		entries = append(entries, file.Entry)
	}
	return entries
}

// commonFormat returns the format whose extension every file has, or nil.
func commonFormat(entries []storage.Entry) fileformat.Provider {
	provider := fileformat.ByExtension(entries[0].Location)
	for _, entry := range entries {
		if other := fileformat.ByExtension(entry.Location); other == nil || provider == nil || other.Info().Name() != provider.Info().Name() {
			return nil
		}
	}
	return provider
}

// readAs sets the table's file format. It keeps the DDL's properties only if the DDL names that same format.
// A sheet keeps a header and a trailer that the DDL has, and otherwise its first row names its columns.
func (in *Input) readAs(env *table.Env, format fileformat.Provider, inferred bool) {
	declared := in.table.Storage
	if isStoredAs(env, declared, format.Info().Name()) {
		return
	}

	in.table.Storage = tabledef.StorageDescriptor{StoredAs: format.Info().Name(), Inferred: inferred}
	if _, hasSheets := format.(fileformat.Workbook); hasSheets {
		kept := tabledef.Merge(declared.TableProperties)
		maps.DeleteFunc(kept, func(key, _ string) bool {
			return !slices.Contains([]string{tabledef.SkipHeader, tabledef.SkipFooter, tabledef.HeaderColumns, tabledef.Sheet}, key)
		})
		if in.table.Storage.TableProperties = kept; kept[tabledef.SkipHeader] == "" {
			kept[tabledef.SkipHeader], kept[tabledef.HeaderColumns] = "1", "by-name"
		}
	}
}

func isStoredAs(env *table.Env, storage tabledef.StorageDescriptor, format string) bool {
	resolved, err := env.Formats.Resolve(storage)
	return err == nil && resolved.Info.Name() == format
}

func declare(ctx context.Context, s *session.Session, file string) (*catalog.Table, error) {
	script, err := s.ReadScript(file)
	if err != nil {
		return nil, err
	}
	return s.Declare(ctx, file, script)
}

func resolveInput(given string) (string, error) {
	if given == Standard {
		return standardInput, nil
	}
	return storage.Resolve(given)
}

// Attach lets the session's queries read the files, under the name of their table.
func (in *Input) Attach() error {
	files := map[string][]storage.Entry{}
	for i, entry := range in.entries {
		files[in.partitions[i]] = append(files[in.partitions[i]], entry)
	}

	var guessed session.Guess
	if in.guess != nil {
		guessed = in.guess
	}
	if err := in.session.Attach(in.table, in.store, files, guessed); err != nil {
		return UsageError{err}
	}
	in.isAttached = true
	return nil
}
