package feed

import (
	"fmt"
	"slices"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/diag/wording"
	"github.com/skep/skep/internal/session"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/value/cast"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// conversion inserts the rows that a check accepts into its target, through the query if there is one.
type conversion struct {
	Target
	job      *session.Job
	input    *checkedInput
	query    *conversionQuery // may be nil
	verdict  *Verdict
	drafts   *drafts
	terminal bool // the output goes to one

	into     table.Loadable // that Into names
	declared *catalog.Table // by DDL

	writer *table.Inserter
	rows   receiver // nil while none are being read
	load   *load    // nil unless the target is a catalog's table
	file   *oneFile // nil unless it is one file
}

// newConversion finds the table that describes the target, and locks it if it is a catalog's.
func (c *checker) newConversion(query *conversionQuery) (_ *conversion, err error) {
	to := &conversion{
		Target: c.Target, job: c.job, input: c.checkedInput, query: query, verdict: c.verdict, drafts: c.drafts,
		terminal: c.Terminal && c.Target.Path == Standard,
	}

	switch {
	case to.Into != "":
		to.into, err = c.job.Target(to.Into, to.staticKeys(), to.reserved())
	case to.DDL != "":
		if to.declared, err = declare(c.ctx, c.session, to.DDL); err == nil {
			err = c.job.Refresh()
		}
	}
	return to, err
}

// policy returns what a conversion does with rows that do not suit their table: it loses nothing.
func (t Target) policy() table.Policy {
	policy := table.Policy{
		Pairing: table.PickByName, Caster: cast.Caster{Storing: true, Copying: true},
		OnLoss: table.RefuseLoss, Remedy: "change the type in " + option.ToDDL.String(),
		RequiresKeys: !t.AllowDefaultPartition,
	}

	if t.Into != "" {
		policy.Pairing, policy.Caster.KeepsScale = table.ByName, true
		policy.Remedy = fmt.Sprintf("CAST it with %s, or reject such rows with %s", option.Query, option.RejectIf)
	}
	if t.ByPosition {
		policy.Pairing = table.InOrder
	}
	return policy
}

// begin matches the columns, and starts the writer.
func (c *conversion) begin(options Options) (err error) {
	from := c.input.columns
	if c.query != nil {
		from = c.query.plan.Columns
	}

	prepare := c.prepareOutput
	if c.into != nil {
		c.load = newLoad(c, options)
		prepare = c.load.prepare
	}
	to, m, err := prepare(from)
	if err != nil {
		return err
	}

	if m.RequiresKeys {
		c.requireKeys(m)
	}
	m.Caster.Zone, m.File.NamesInHeader = c.input.env.Zone, true
	c.writer, err = c.job.Insert(named{to, c.Name()}, m)
	return err
}

// named is a table under the name that the user gave it.
type named struct {
	table.Writable
	name string
}

func (n named) Describe() string { return quote.Visible(n.name) }

// accept pairs the rows' columns with the target's.
func accept(m *table.Mapping, from []schema.Column) error {
	if m.Pairing == table.InOrder && m.CheckCount(len(from)) != nil {
		return Usagef("%s: the input has %s, and the output %d; choose them with %s",
			option.ByPosition, wording.Count(len(from), "column"), len(m.Filled), option.Query)
	}
	if err := m.Accept(from); err != nil {
		return UsageError{err}
	}
	return nil
}

// receiver takes the accepted rows. The caller must stop it, even after finish.
type receiver interface {
	send(chunk) error
	finish() error
	stop()
}

// direct is the receiver of a conversion that has no query.
type direct struct{ writer table.Writer }

func (d direct) send(rows chunk) error { return d.writer.Write(rows.Batch) }
func (direct) finish() error           { return nil }
func (direct) stop()                   {}

// start begins to take the rows of the files from one index up to another.
func (c *conversion) start(from, to int) {
	if c.rows = (direct{c.writer}); c.query != nil {
		c.rows = c.query.start(from, to, c.writer.Write)
	}
}

// finish ends those rows.
func (c *conversion) finish(from, to int) error {
	if err := c.rows.finish(); err != nil || c.load == nil {
		return err
	}
	return c.load.endSource(from, to)
}

func (c *conversion) stop() {
	if c.rows != nil {
		c.rows.stop()
	}
	c.rows = nil
}

// publish commits the rows, and adds their counts to the verdict. After an error the target is as it was, unless the
// error says otherwise.
func (c *conversion) publish() error {
	pending, err := c.writer.Finish()
	if err != nil {
		return err
	}
	if c.load != nil {
		if err = c.load.checkEmptySources(pending.Loads); err != nil {
			return err
		}
	}

	if err = c.job.Commit(); err != nil {
		return err
	}
	if c.file != nil {
		if err = c.file.publish(); err != nil {
			return err
		}
	}

	v := c.verdict
	v.Published, v.Written, v.Partitions = c.Name(), pending.Rows, len(pending.Partitions)
	v.addLoads(pending.Loads)
	return nil
}

func (c *conversion) abort() {
	if c.file != nil {
		c.file.stop()
	}
	if c.writer != nil {
		c.writer.Abort()
	}
}

// prepareOutput defines the table of an output that is in no catalog: one file, or a tree of partitions.
func (c *conversion) prepareOutput(from []schema.Column) (table.Writable, *table.Mapping, error) {
	definition, listed, err := c.outputTable(from)
	if err != nil {
		return nil, nil, err
	}
	m, err := table.Map(definition, table.WriteSpec{
		Operation: table.Overwrite, Static: make([]string, len(definition.PartitionKeys)), Listed: listed, Policy: c.policy(),
	})
	if err != nil {
		return nil, nil, err
	}
	if err = accept(m, from); err != nil {
		return nil, nil, err
	}

	if m.Format, m.Suffix, err = c.outputFormat(definition); err != nil {
		return nil, nil, err
	}
	m.File.Spreadsheet, m.File.Terminal = c.Spreadsheet, c.terminal

	if definition.PartitionKeys != nil {
		tree, err := c.openTree(definition, m.Suffix)
		return tree, m, err
	}
	loose, err := c.job.Loose(definition)
	c.file = &oneFile{Writable: loose, conversion: c}
	return c.file, m, err
}

// outputTable returns the table that describes the output, given the columns of the rows to write. It also returns the
// names of its columns in the order in which they were declared, before the keys moved to the end.
func (c *conversion) outputTable(from []schema.Column) (_ *catalog.Table, listed []string, _ error) {
	definition := &catalog.Table{}
	if declared := c.declared; declared != nil {
		definition.Columns, definition.PartitionKeys = slices.Clone(declared.Columns), declared.PartitionKeys
		definition.Storage, definition.Constraints = declared.Storage, declared.Constraints
	} else if name, repeated := vec.RepeatedName(from); repeated {
		return nil, nil, Usagef("the query has two columns named %s; give one an alias", quote.Visible(name))
	} else {
		for _, column := range from {
			definition.Columns = append(definition.Columns, catalog.Column{Column: column})
		}
	}

	listed = vec.Names(catalog.Plain(definition.AllColumns()))
	if err := partition(definition, c.PartitionBy, from); err != nil {
		return nil, nil, err
	}
	for _, key := range definition.PartitionKeys {
		if !slices.Contains(listed, key.Name) {
			listed = append(listed, key.Name)
		}
	}
	return definition, listed, nil
}
