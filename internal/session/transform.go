package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/exec/program"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// program returns the table of what a TRANSFORM's program prints.
func (st *statement) program(tree *hiveql.Transform, input *plan.Query) (_ plan.Table, err error) {
	if err = st.checkTrusted("TRANSFORM"); err != nil {
		return nil, err
	}

	if err = st.needSurvey(); err != nil { // the program must run only once
		return nil, err
	}

	words := hiveql.SplitWords(tree.Command)
	if len(words) == 0 {
		return nil, errors.New("USING needs a program")
	}
	if err = st.actor.defers(st, input); err != nil {
		return nil, err
	}

	t := &program.Table{
		Text: st.secrets.hide(tree.Command), Output: tree.Columns, Strict: st.env.Strict, MayStopEarly: st.settings.isOn(partialConsumption),
		Prepare: func() (program.Command, error) { return prepareProgram(st, words) },
		Input:   func(ctx context.Context, each func(*schema.Batch) error) error { return st.runIn(ctx, input, each) },
		Notice:  st.env.Notice, OnProblem: writing{st}.Warn,
	}
	if t.NewWriter, err = programInput(st, tree, input.Columns); err != nil {
		return nil, err
	}
	stored := tabledef.StorageDescriptor{SerdeProperties: map[string]string{tabledef.FieldDelim: "\t"}}
	if tree.FromProgram != nil {
		stored = tree.FromProgram.With(nil)
	}
	if t.Output == nil {
		text := schema.Type{Kind: schema.String}
		t.Output = []schema.Column{{Name: "key", Type: text}, {Name: "value", Type: text}}
		stored.TableProperties = map[string]string{tabledef.TakesRest: "true"}
	}
	t.Format, err = programFormat(st, t.Output, stored, fileformat.Reading)
	return t, err
}

// programFormat ignores the session's settings for files, such as compression.
func programFormat(st *statement, columns []schema.Column, stored tabledef.StorageDescriptor, use fileformat.Use) (datasource.Format, error) {
	resolved, err := st.env.Formats.Resolve(stored)
	if err != nil {
		return nil, err
	} else if !resolved.Info.IsDefault {
		return nil, errors.New("a program's rows are text; give a serde for that")
	}
	return resolved.Open(columns, fileformat.Options{Use: use, Zone: st.env.Zone})
}

// programInput returns how rows are written for a program.
func programInput(st *statement, tree *hiveql.Transform, columns []schema.Column) (func(io.Writer) (datasource.Writer, error), error) {
	separator, clause := "\t", tree.ToProgram
	if clause != nil {
		separator = clause.SerdeProperties[tabledef.FieldDelim]
		isPlain := clause.Serde == "" && len(clause.SerdeProperties) == 1 && len(separator) == 1 && tabledef.NumericForm(separator) == separator &&
			!slices.ContainsFunc(columns, func(c schema.Column) bool { return vec.IsComposite(c.Type.Kind) })
		if !isPlain {
			return serdeInput(st, clause, columns)
		}
	}
	return func(out io.Writer) (datasource.Writer, error) {
		return program.NewLineWriter(out, separator, func(row int64, column int) error {
			message := fmt.Sprintf("value %d of row %d for the program %s holds %s or a line break, which splits it; "+
				"replace those, or give ROW FORMAT DELIMITED with ESCAPED BY",
				column, row, quote.Excerpt(st.secrets.hide(tree.Command)), quote.Excerpt(separator))
			if !st.settings.allowsLoss() {
				return fmt.Errorf("%s (SET %s=false lets it go on)", message, strictMode)
			}
			writing{st}.Warn(message)
			return nil
		}), nil
	}, nil
}

func serdeInput(st *statement, clause *hiveql.StorageClause, columns []schema.Column) (func(io.Writer) (datasource.Writer, error), error) {
	columns = slices.Clone(columns)
	for i := range columns {
		columns[i].Name = fmt.Sprint("_col", i)
	}
	format, err := programFormat(st, columns, clause.With(nil), fileformat.Writing)
	if err != nil {
		return nil, err
	}
	return func(out io.Writer) (datasource.Writer, error) {
		return format.NewWriter(out, datasource.WriteOptions{Strict: st.env.Strict})
	}, format.Traits().WriteError
}

// prepareProgram gives a program what it would have on a cluster: the added files in its directory, and the settings in its environment.
func prepareProgram(st *statement, words []string) (command program.Command, err error) {
	command.Words = slices.Clone(words)
	notInName := regexp.MustCompile(`[^A-Za-z0-9]`)
	ofHadoop := regexp.MustCompile(`^(hive|hadoop|mapred|mapreduce|tez|spark|yarn|fs|dfs)\.`)
	for key, value := range st.settings {
		if strings.HasPrefix(key, variablePrefix) || tabledef.NamesSecret(key) || strings.Contains(value, "\x00") {
			continue
		}
		value, err := st.Substitute(value)
		if err != nil && ofHadoop.MatchString(key) {
			continue // such as /tmp/${user.name}, which is for Hadoop to resolve
		} else if err != nil {
			return command, fmt.Errorf("the program gets the setting %s, in which %w", quote.Visible(key), err)
		}
		command.Env = append(command.Env, notInName.ReplaceAllString(key, "_")+"="+value)
	}
	if len(st.added) == 0 {
		return command, nil
	}
	command.Dir, err = copyAddedFiles(st)
	for i, word := range words {
		// As in Hive's local mode, a path that was added names the copy.
		if location, _ := storage.Resolve(word); slices.Contains(st.added, location) || (i == 0 && st.addedFile(word) != "") {
			command.Words[i] = "./" + path.Base(word)
		}
	}
	return command, err
}
