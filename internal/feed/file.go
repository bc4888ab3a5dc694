package feed

import (
	"cmp"
	"fmt"
	"io"

	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/render"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/value/spool"
	"github.com/skep/skep/schema"
)

// oneFile is a table that is written as one file, to a draft. It is its own writer.
type oneFile struct {
	table.Writable
	conversion *conversion

	draft   *commit.Draft
	control *controlFile // may be nil
	out     io.Writer
	visible io.Closer // stands between a table's writer and a terminal; may be nil

	format    *table.Format
	options   datasource.WriteOptions
	summaries []*summary
	rows      int64

	// writer is nil while the header waits for the rows, which are in the spool meanwhile.
	writer  datasource.Writer
	spool   spool.Spool
	spooled []spool.Extent
}

func (*oneFile) Reserve(table.Operation) error { return nil }

func (f *oneFile) BeginWrite(spec table.WriteSpec) (_ table.Writer, err error) {
	c := f.conversion
	f.format, f.options = spec.Format, spec.File
	f.options.Name, f.options.Threads = c.Path, c.job.Env().Threads
	headerWaits, err := f.startEnvelope()
	if err != nil {
		return nil, err
	}

	if f.draft, err = c.drafts.start(c.Path, ""); err != nil {
		return nil, err
	}
	f.out = f.draft
	if c.Control != "" {
		if f.control, err = f.startControl(); err != nil {
			return nil, err
		}
		f.out = io.MultiWriter(f.out, f.control)
	}
	if c.terminal && !spec.Format.Info.PrintsLines {
		visible := render.NewVisibleWriter(f.out)
		f.out, f.visible = visible, visible
	}

	if !headerWaits {
		f.writer, err = f.format.NewWriter(f.out, f.options)
	}
	return f, err
}

// startEnvelope reports whether the header needs the rows.
func (f *oneFile) startEnvelope() (headerWaits bool, err error) {
	c := f.conversion
	if c.Header != "" {
		if f.options.Header, err = c.constantHeader(); err != nil {
			return false, err
		}
		headerWaits = f.options.Header == nil
	}

	if headerWaits {
		if f.options.Header, err = f.summarise(option.Header, c.Header, nil); err != nil {
			return false, err
		}
	}
	if c.Trailer != "" {
		f.options.Trailer, err = f.summarise(option.Trailer, c.Trailer, nil)
	}
	return headerWaits, err
}

// summarise returns a function that ends the rows, and returns the text of an expression over them.
func (f *oneFile) summarise(name option.Name, text string, ofOutput func(string) *plan.Expr) (func() (string, error), error) {
	s, err := f.conversion.startSummary(name, text, f.format.Columns, ofOutput)
	if err != nil {
		return nil, err
	}
	f.summaries = append(f.summaries, s)
	return s.result, nil
}

func (f *oneFile) Write(batch *schema.Batch) error {
	f.rows += int64(batch.Len)
	if err := f.store(batch); err != nil {
		return f.wrap(err)
	}

	for _, s := range f.summaries {
		if err := s.send(chunk{Batch: batch}); err != nil {
			return err
		}
	}
	return nil
}

func (f *oneFile) store(batch *schema.Batch) error {
	if f.writer != nil {
		return f.writer.Write(batch)
	}
	extent, err := f.spool.Put(batch)
	f.spooled = append(f.spooled, extent)
	return err
}

func (f *oneFile) writeSpooled() (err error) {
	if f.writer, err = f.format.NewWriter(f.out, f.options); err != nil {
		return err
	}
	return f.spool.Replay(f.conversion.input.env.Context, f.spooled, f.format.Columns, f.writer.Write)
}

func (f *oneFile) Finish() (pending table.Pending, err error) {
	if f.writer == nil {
		if err = f.writeSpooled(); err != nil {
			return pending, f.wrap(err)
		}
	}

	err = f.writer.Close()
	if f.visible != nil {
		err = cmp.Or(err, f.visible.Close())
	}
	if warning := f.writer.Tally().Warning(); warning != "" {
		f.conversion.job.Env().Warn("writing " + quote.Visible(f.conversion.Path) + ": " + warning)
	}
	if err != nil {
		return pending, f.wrap(err)
	}

	if f.control != nil {
		err = f.control.finish()
	}
	return table.Pending{Rows: f.rows}, err
}

// publish puts the control file last, and takes an earlier one away first. So one that is there describes the data beside it.
func (f *oneFile) publish() error {
	if f.control == nil {
		return f.wrap(f.draft.Publish())
	}

	if err := f.control.draft.Vacate(); err != nil {
		return err
	}
	if err := f.draft.Publish(); err != nil {
		return f.wrap(err)
	}
	if err := f.control.draft.Publish(); err != nil {
		return fmt.Errorf("%s is written, but its control file is not; run this again: %w", quote.Visible(f.conversion.Path), err)
	}
	return nil
}

// Abort leaves it to the run to discard its drafts.
func (*oneFile) Abort() {}

func (f *oneFile) stop() {
	for _, s := range f.summaries {
		s.stop()
	}
	f.spool.Close()
}

func (f *oneFile) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("writing %s: %w", quote.Visible(f.conversion.Path), err)
}
