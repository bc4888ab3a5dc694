package session

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/table/hive"
	"github.com/skep/skep/internal/value/cast"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// insertion is one write of a statement, checked and ready to run.
type insertion struct {
	hiveql.Pos
	*table.Mapping
	to     writable
	writer *table.Inserter // nil until it begins

	query  *plan.Query
	values [][]*schema.Vector // the cells of VALUES if query is nil; each vector has one row
}

// policy returns what SQL does with rows that do not suit their table.
func (st *statement) policy() table.Policy {
	caster := cast.Caster{Zone: st.settings.zone(), Storing: true, Version: st.version(), KeepsScale: st.version() >= 4}
	if st.version() >= 3 {
		caster.Zone = time.UTC
	}
	return table.Policy{Caster: caster}
}

// newInsertion maps a write, to the columns of the statement's list if it has one.
func newInsertion(at hiveql.Pos, t writable, spec table.WriteSpec, listed []*hiveql.Name) (*insertion, error) {
	for _, name := range listed {
		spec.Listed = append(spec.Listed, name.Name)
	}

	m, err := table.Map(t.Table, spec)
	if wrong, inList := errors.AsType[*table.ListError](err); inList && listed != nil {
		at = listed[wrong.Index].Pos
	}
	if err != nil {
		return nil, &hiveql.Error{Pos: at, Err: err}
	}
	return &insertion{Pos: at, Mapping: m, to: t}, nil
}

// checkKeysListed refuses a list of columns that lacks a dynamic key, unless the PARTITION clause names that.
func (in *insertion) checkKeysListed(clause []hiveql.PartitionValue) error {
	for i := len(in.Columns) - in.KeyCount; i < len(in.Columns); i++ {
		key := in.Columns[i].Name
		if in.Sources[i] < 0 && !slices.ContainsFunc(clause, func(v hiveql.PartitionValue) bool { return v.Key == key }) {
			return hiveql.Errorf(in.Pos, "the list of columns lacks the partition column %s", quote.Visible(key))
		}
	}
	return nil
}

func (in *insertion) takeQuery(q *plan.Query) error {
	in.query = q
	return in.accept(q.Columns)
}

func (in *insertion) accept(inputs []schema.Column) error {
	if err := in.Accept(inputs); err != nil {
		return &hiveql.Error{Pos: in.Pos, Err: err}
	}
	return nil
}

// begin starts the writer, which the caller must abort.
func (in *insertion) begin(st *statement) (err error) {
	if err = st.checkEditable(in.to.entry, in.WriteSpec); err != nil {
		return err
	}
	if st.env.Strict {
		in.OnLoss = table.StopIfStrict
	}
	in.writer, err = table.NewInserter(in.to.kind, in.Mapping, writing{st})
	return err
}

// deliver writes all the rows, and leaves them pending in the table's transaction.
func (in *insertion) deliver(st *statement) (_ table.Pending, err error) {
	if err = in.begin(st); err != nil {
		return table.Pending{}, err
	}
	defer in.writer.Abort()

	if in.query == nil {
		err = in.writer.WriteValues(in.values)
	} else {
		err = st.run(in.query, in.writer.Write)
	}
	if err != nil {
		return table.Pending{}, err
	}
	return in.writer.Finish()
}

func runInsert(st *statement, tree *hiveql.Insert) error {
	var insertions []*insertion
	for _, target := range tree.Targets {
		in, err := prepareInsert(st, target)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(insertions, in.conflictsWith) {
			return hiveql.Errorf(target.Pos, "two INSERTs of one statement write to the same place; join them with UNION ALL")
		}

		var existing []catalog.Partition
		if target.IfNotExists && target.Partition != nil {
			if err = refuseIceberg(in.to.Table, "IF NOT EXISTS"); err != nil {
				return &hiveql.Error{Pos: target.Pos, Err: err}
			}
			if existing, err = in.to.Txn.PartitionsByName(in.to.Table, []string{strings.Join(in.Static, "/")}); err != nil {
				return err
			}
		}
		if len(existing) == 0 {
			insertions = append(insertions, in)
		}
	}
	return writeInsertions(st, insertions...)
}

// sharesWriterWith reports whether two insertions can write through one writer, which overwrites each partition only once.
func (in *insertion) sharesWriterWith(other *insertion) bool {
	return in.to.Name != "" && in.to.FullName() == other.to.FullName() && in.Operation == other.Operation
}

func (in *insertion) conflictsWith(other *insertion) bool {
	replacesSamePartition := in.Operation == table.Overwrite && !slices.Contains(in.Static, "") && slices.Equal(in.Static, other.Static)
	if in.sharesWriterWith(other) && !replacesSamePartition {
		return false
	}
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	for i := range min(len(in.Static), len(other.Static)) {
		if differ(in.Static[i], other.Static[i]) {
			return false
		}
	}
	return storage.Real(in.to.Location) == storage.Real(other.to.Location)
}

func prepareInsert(st *statement, target *hiveql.InsertTarget) (_ *insertion, err error) {
	var t writable
	if target.Directory == nil {
		if t, err = st.findWritable(target.Table, staticKeys(target.Partition)...); err != nil {
			return nil, err
		}
		if err = checkDynamicKeys(t.Table, target); err != nil {
			return nil, err
		}
	}

	var query *plan.Query
	if target.Query != nil {
		if query, err = st.bind(target.Query); err != nil {
			return nil, err
		}
	}
	if target.Directory != nil {
		directory, err := directoryTable(st, target, query.Columns)
		if err != nil {
			return nil, err
		}
		t = inLayout(directory)
	}

	spec := table.WriteSpec{Policy: st.policy()}
	if spec.Static, err = partitionLevels(t.Table, target.Partition); err != nil {
		return nil, err
	}
	if target.Overwrite {
		spec.Operation = table.Overwrite
	}

	in, err := newInsertion(target.Pos, t, spec, target.Columns)
	if err != nil {
		return nil, err
	}
	if st.settings.isOn(errorOnEmptyPartition) && !in.IsStatic() {
		in.OnNoRows = table.RefuseNone
	}
	if err = in.checkKeysListed(target.Partition); err != nil {
		return nil, err
	}
	if target.Values != nil {
		return in, evaluateValues(st, in, target.Values)
	}

	binder := st.binder()
	for input, column := range in.Filled {
		if i := vec.IndexOf(catalog.Plain(t.Columns), column.Name); i >= 0 && t.Columns[i].IsInstant {
			binder.Instants = append(binder.Instants, input)
		}
	}
	if binder.Instants != nil {
		if err = checkInstants(st, t.Table); err != nil {
			return nil, err
		}
		if query, err = binder.Query(target.Query); err != nil {
			return nil, err
		}
	}
	return in, in.takeQuery(query)
}

// directoryTable returns a table, which is in no catalog, for the target of INSERT OVERWRITE DIRECTORY.
func directoryTable(st *statement, target *hiveql.InsertTarget, columns []schema.Column) (*hive.Table, error) {
	definition := &catalog.Table{Storage: target.Storage.With(nil), External: true}
	for i, column := range columns {
		column.Name = fmt.Sprint("_c", i)
		if column.Type.Kind == schema.Void {
			column.Type.Kind = schema.String
		}
		definition.Columns = append(definition.Columns, catalog.Column{Column: column})
	}
	t, err := openDirectory(st, target.Pos, definition, *target.Directory, target.Local)
	if err != nil {
		return nil, err
	}
	return t, checkDefinition(st, target.Storage.Pos, definition)
}

// openDirectory locks a directory that is no table's, and makes it the location of a definition.
func openDirectory(st *statement, at hiveql.Pos, definition *catalog.Table, given string, isLocal bool) (_ *hive.Table, err error) {
	if definition.Location, err = st.locate(given, isLocal); err != nil {
		return nil, err
	}
	use := catalog.Exported
	if isLocal {
		use = catalog.ExportedLocally
	}
	if err = st.stored.CheckPath(definition.Location, use, st.database); err != nil {
		return nil, &hiveql.Error{Pos: at, Err: err}
	}
	if err = st.env.Guard.CheckOutput(definition.Location); err != nil {
		return nil, &hiveql.Error{Pos: at, Err: err}
	}

	journal := st.stored
	if st.home == "" {
		journal = st.temporary
	}
	if entry, err := journal.Traits().Store.Stat(st.ctx, definition.Location); err == nil && !entry.IsDir {
		return nil, hiveql.Errorf(at, "%s is a file, not a directory", quote.Visible(given))
	}
	if err = journal.Lock(catalog.DirectoryLock(definition.Location)); err != nil {
		return nil, err
	}
	return hive.Open(definition, journal, st.env), nil
}

// writeInsertions runs the insertions, and commits them together.
func writeInsertions(st *statement, insertions ...*insertion) (err error) {
	forcedStrict := false
	for _, in := range insertions {
		if err = in.to.kind.Reserve(in.Operation); err != nil {
			return err
		}
		if !forcedStrict && in.Operation == table.Overwrite && st.settings[strictMode] == "" {
			if forcedStrict, err = st.reads(in.to.Txn, in.to.Table); err != nil {
				return err
			}
		}
	}
	st.env.Strict = st.env.Strict || forcedStrict

	for i, in := range insertions {
		if earlier := slices.IndexFunc(insertions[:i], in.sharesWriterWith); earlier >= 0 {
			in.Continues = insertions[earlier].writer.Writer
		}
		if _, err = in.deliver(st); err != nil {
			return &hiveql.Error{Pos: in.Pos, Err: withSetting(err, forcedStrict)}
		}
	}

	if err = checkDataLoss(st); err != nil {
		return err
	}
	return st.commit()
}

// checkDataLoss stops a statement that would replace files after a problem in their data,
// unless the user has turned strict mode off.
func checkDataLoss(st *statement) error {
	// st.reads cannot see a file that is read through a link.
	if warning := st.env.Log.ProblemInRemovedSource(); warning != "" && st.settings[strictMode] == "" {
		return fmt.Errorf("%s %s", warning, replacesSourceHint)
	}
	return nil
}

const replacesSourceHint = "(this statement would replace the data that it reads, so it is strict; " +
	"SET " + strictMode + "=false lets it go on)"

// withSetting names the setting that a failed write comes from, if the user may not know of it.
func withSetting(err error, forcedStrict bool) error {
	if _, isProblem := errors.AsType[*datasource.StrictError](err); isProblem && forcedStrict {
		return fmt.Errorf("%w %s", err, replacesSourceHint)
	}
	if errors.Is(err, table.ErrNoRows) {
		return fmt.Errorf("%w, and %s is set", err, errorOnEmptyPartition)
	}
	return err
}
