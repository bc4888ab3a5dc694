package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/hadoop/hiveserver"
	"github.com/skep/skep/internal/sql/hiveql"
)

// isLocalSetting reports whether a setting is skep's own, and means nothing to a server.
func isLocalSetting(key string) bool {
	key = canonicalName(key)
	return strings.HasPrefix(key, variablePrefix) || strings.HasPrefix(key, "skep.") || strings.HasPrefix(key, "env:") || strings.HasPrefix(key, "hive.cli.print.") || key == ignoreErrors
}

func (s *Session) connect(ctx context.Context) (err error) {
	if s.server != nil {
		return nil
	} else if s.settings.isOn(strictMode) {
		return errStrictOnServer
	}
	if s.server, err = hiveserver.Connect(ctx, s.options.Server); err != nil {
		return err
	}
	if err = s.server.Run(ctx, "USE "+quote.Identifier(s.database), nil); err == nil {
		err = s.sendInitialSettings(ctx)
	}
	if err != nil {
		s.server.Close()
		s.server = nil // or a shell's next statement would run in another database
	}
	return err
}

func (s *Session) sendInitialSettings(ctx context.Context) (err error) {
	for _, key := range slices.Sorted(maps.Keys(s.options.Settings)) {
		if err == nil && !isLocalSetting(key) {
			err = s.server.Run(ctx, "SET "+key+"="+s.options.Settings[key], nil)
		}
	}
	return err
}

var errStrictOnServer = option.Sentinel(
	"only skep checks data as it reads, so a server cannot be strict; run %s on the files", option.Check)

// runOnServer runs statements on the server. It prepares them all first, so that nothing changes if skep refuses one.
func (s *Session) runOnServer(ctx context.Context, statements []*parsed, each func(*Result) error) error {
	if err := s.connect(ctx); err != nil {
		return err
	}
	rewriter := s.newRewriter(ctx)
	steps := make([]func() error, len(statements))
	for i, p := range statements {
		if p.err != nil {
			continue
		}
		st, err := s.newStatement(ctx, each)
		if err == nil {
			steps[i], err = prepareForServer(st, p, rewriter)
		}
		if err != nil {
			return p.locate(err)
		}
	}
	return s.runEach(ctx, statements, func(i int) error { return steps[i]() })
}

func (s *Session) newRewriter(ctx context.Context) *hiveserver.Rewriter {
	return &hiveserver.Rewriter{
		Translator: hiveserver.Translator{Warn: s.options.Warn}, Database: s.database,
		Describe: func(table string) (string, error) { return s.server.Describe(ctx, table) },
	}
}

func prepareForServer(st *statement, p *parsed, rewriter *hiveserver.Rewriter) (run func() error, err error) {
	rewriter.Formats = st.env.Formats
	step, err := rewriter.Rewrite(p.source.Text, p.Statement)
	runLocally := func() error { return nil }
	switch tree := p.Statement.(type) {
	case *hiveql.CreateFormat:
		_, err = applyDeclaration(st, tree, nil)
		return runLocally, err
	case *hiveql.DropFormat:
		st.undeclare(tree.Name)
		return runLocally, nil
	case *hiveql.Show:
		switch {
		case tree.ForHive:
			return nil, fmt.Errorf("FOR HIVE translates a table of skep's own; drop it, or drop %s", option.Server)
		case tree.What == "loads":
			return nil, fmt.Errorf("only skep reads a ledger; give %s", option.Metastores)
		case tree.What == "storage formats":
			return func() error { return runShow(st, tree) }, nil
		}
	case *hiveql.Summarize:
		return nil, fmt.Errorf("only skep has SUMMARIZE; give %s", option.Metastores)
	case *hiveql.Quit:
		return func() error { return st.dispatch(tree) }, nil
	case *hiveql.Command:
		if !tree.IsDFS {
			return func() error { return runCommand(st, tree) }, nil
		}
	case *hiveql.Reset:
		runLocally = func() error { return errors.Join(st.dispatch(tree), st.sendInitialSettings(st.ctx)) }
	case *hiveql.Set:
		if canonicalName(tree.Key) == strictMode && tree.Value != nil {
			if on, err := tabledef.ParseBool(*tree.Value); on || err != nil {
				return nil, cmp.Or(err, errStrictOnServer)
			}
		}
		switch {
		case isLocalSetting(tree.Key):
			return func() error { return runSet(st, tree) }, nil
		case tree.Value != nil:
			step.SQL = "SET " + tree.Key + "=" + *tree.Value
			step.Quiet = true
			runLocally = func() error { return runSet(st, tree) }
		}
	}
	show := st.each
	if step.Quiet {
		show = nil
	}
	return func() error {
		if err := st.server.Run(st.ctx, step.SQL, show); err != nil {
			return err
		}
		st.database = step.Database
		return runLocally()
	}, err
}
