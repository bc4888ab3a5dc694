package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/skep/skep"
	"github.com/skep/skep/console"
)

// scriptFlags are the flags of the commands that run statements and print rows.
type scriptFlags struct {
	sessionFlags
	sql, files, initFiles    []string
	database, format, report string
	spreadsheet, verbose     bool
	beeline                  beelineFlags
}

func (f *scriptFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVarP(&f.sql, "execute", "e", nil, "run this `SQL`")
	flags.StringArrayVarP(&f.files, "file", "f", nil, "run the script in this `FILE`; - is standard input")
	flags.StringArrayVarP(&f.initFiles, "init", "i", nil, "run the script in this `FILE` first")
	flags.StringVar(&f.format, "format", "",
		"print rows as hive, table, csv, tsv, jsonl, json or arrow (default table on a terminal, and else hive)")
	flags.BoolVar(&f.spreadsheet, "spreadsheet", false, spreadsheetHelp)
	flags.Bool("strict", false, "fail at the first record or value that does not fit its table")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "print each statement before it runs")
	flags.StringVar(&f.report, "report", "", "write what each statement did to this `FILE`, as JSON")
	f.sessionFlags.add(flags)
	completeFlag(command, "format", "hive", "table", "csv", "tsv", "jsonl", "json", "arrow")
}

func (f *scriptFlags) sessionOptions(flags *pflag.FlagSet) (skep.Options, error) {
	options, err := f.options()
	if err != nil {
		return options, err
	}

	options.ScriptReport = f.report
	if flags.Changed("strict") {
		options.Settings["skep.strict"] = flags.Lookup("strict").Value.String()
	}
	if f.verbose {
		options.OnStatement = func(statement string) { echo(options.Stderr, statement) }
	}
	if strings.EqualFold(f.format, "arrow") {
		options.Stdout = options.Stderr // text would break the stream
	}
	return options, nil
}

func echo(stderr io.Writer, statement string) {
	if console.MayHoldSecret(statement) {
		statement = "-- a statement that may hold a secret"
	}
	for line := range strings.Lines(statement) {
		line = strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")
		_, _ = fmt.Fprintln(stderr, console.Escape(line)) // a failure there cannot be reported
	}
}

const spreadsheetHelp = "write CSV for a spreadsheet: with a byte-order mark, and ' before text that could pass for " +
	"a formula"

func newCommand() *cobra.Command {
	var f scriptFlags
	var warehouse, server string
	var readOnly bool
	command := &cobra.Command{
		Use:   "skep [-e SQL | -f FILE] [flags]",
		Short: "Read, write, check and query Hive text tables",
		Long: `skep runs HiveQL on Hive text tables with any delimiters and charset, with no JVM.

With neither -e nor -f it reads a script from standard input, or on a terminal starts a shell.
Rows go to standard output, and everything else to standard error.
Exit status: 0 done, 1 bad data or a failed statement, 2 usage, 3 a file or server could not be reached.`,
		Example: `  skep -f job.hql
  skep convert sales.csv --to sales.parquet
  skep sniff feed.gz > feed.hql
  skep convert --ddl feed.hql feed.gz --to feed.parquet`,
		Version:       skep.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) > 0 {
				meant := console.Suggest(args[0], []string{"sniff", "check", "convert", "query", "lint"})
				return usagef("unexpected argument %s%s", console.Quote(args[0]),
					cmp.Or(meant, "; give a script with -f, or SQL with -e"))
			}
			return nil
		},
		RunE: func(command *cobra.Command, _ []string) error {
			if err := f.beeline.apply(&f.sessionFlags); err != nil {
				return err
			}
			options, err := f.sessionOptions(command.Flags())
			if err != nil {
				return err
			}
			if command.Flags().Changed("server") {
				// An empty value, as from a shell variable that is not set, must be refused, and not run here.
				options.Server, options.User = cmp.Or(server, "hive2://"), f.beeline.user
			}

			options.ReadOnly = readOnly
			dir := chooseCatalog(warehouse, &options)
			session, err := skep.Open(dir, options)
			if err != nil {
				return err
			}
			return f.run(command.Context(), session)
		},
	}
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usagef("%w", err) })
	f.add(command)
	flags := command.Flags()
	flags.StringVar(&warehouse, "warehouse", "",
		"the `DIR` that holds tables (default $SKEP_WAREHOUSE, or ./skep-warehouse)")
	flags.StringVar(&f.database, "database", "", "start in this `DB`")
	flags.StringVarP(&server, "server", "u", "",
		"run on HiveServer2 or Spark's Thrift server, at a `URL` such as hive2://HOST:10000/DB; "+
			"with --metastore, only what skep cannot")
	f.addMetastore(flags, "work on the tables of a Hive metastore")
	flags.BoolVar(&readOnly, "read-only", false, "refuse every change to those tables")
	f.beeline.add(flags)
	flags.Bool("version", false, "print the version")
	command.AddCommand(newSniff(), newCheck(), newConvert(), newQuery(), newLint())
	for _, c := range append(command.Commands(), command) {
		c.Flags().SortFlags = false
	}
	return command
}

// chooseCatalog lets the environment choose, unless a flag has. It returns the warehouse's directory.
func chooseCatalog(warehouse string, options *skep.Options) string {
	if url := os.Getenv("SKEP_METASTORE"); url != "" && warehouse == "" && options.Server == "" && options.Metastores == nil {
		options.Metastores = []string{url}
	}

	warehouse = cmp.Or(warehouse, os.Getenv("SKEP_WAREHOUSE"))
	options.WarehouseIsDefault = warehouse == ""
	return cmp.Or(warehouse, "skep-warehouse")
}

func (f *scriptFlags) wantsShell() bool {
	return f.sql == nil && f.files == nil && isTerminal(os.Stdin)
}

// scriptsIn leaves each file for the session to read, except for standard input.
func scriptsIn(files []string) (scripts []skep.Script, err error) {
	for _, file := range files {
		script := skep.Script{File: file}
		switch file {
		case "":
			return nil, usagef("the name of a script is empty")
		case standard:
			text, err := io.ReadAll(os.Stdin)
			if err != nil {
				return nil, err
			}
			script = skep.Script{Text: string(text)}
		}
		scripts = append(scripts, script)
	}
	return scripts, nil
}

// initScripts returns what runs before the scripts themselves.
func (f *scriptFlags) initScripts() ([]skep.Script, error) {
	scripts, err := scriptsIn(f.initFiles)
	if f.database != "" {
		use := skep.Script{File: "--database", Text: "USE `" + strings.ReplaceAll(f.database, "`", "``") + "`"}
		scripts = slices.Insert(scripts, 0, use)
	}
	return scripts, err
}

func (f *scriptFlags) scripts() ([]skep.Script, error) {
	files := f.files
	switch {
	case f.sql != nil && f.files != nil:
		return nil, usagef("give -e or -f, not both")
	case f.sql == nil && f.files == nil && !f.wantsShell():
		files = []string{standard}
	}

	first, err := f.initScripts()
	if err != nil {
		return nil, err
	}
	scripts, err := scriptsIn(files)
	for _, sql := range f.sql {
		scripts = append(scripts, skep.Script{Text: sql})
	}
	return append(first, scripts...), err
}

// runner runs scripts, and prints their rows.
type runner struct {
	*skep.Session
	progress *progress
	printer  console.Printer
	// pipeClosed is set once the reader of standard output has gone. Later queries are skipped, but changes still run.
	pipeClosed bool
	rows       int64 // of the last result
}

// run runs the scripts or the shell, and closes the session.
func (f *scriptFlags) run(ctx context.Context, session *skep.Session) (err error) {
	defer func() { err = cmp.Or(err, session.Close()) }()

	r := &runner{Session: session, progress: &f.progress}
	if r.printer, err = f.printer(); err != nil {
		return err
	}
	scripts, err := f.scripts()
	if err != nil {
		return err
	}

	if err := r.run(ctx, scripts...); err != nil || !f.wantsShell() {
		return err
	}
	return r.shell(ctx)
}

func (f *scriptFlags) printer() (console.Printer, error) {
	printer := console.Printer{Terminal: isTerminal(os.Stdout), Spreadsheet: f.spreadsheet}
	printer.Format = cmp.Or(f.format, defaultFormat(f.spreadsheet, printer.Terminal))
	if f.beeline.format != "" && f.format != "" {
		return printer, usagef("give --format or --outputformat, not both")
	}
	if err := f.beeline.configure(&printer); err != nil {
		return printer, err
	}
	if err := printer.Validate(); err != nil {
		return printer, usageError{err}
	}
	return printer, nil
}

func defaultFormat(spreadsheet, terminal bool) string {
	switch {
	case spreadsheet:
		return "csv"
	case terminal:
		return "table"
	}
	return "hive"
}

func (r *runner) run(ctx context.Context, scripts ...skep.Script) error {
	return r.progress.during(func() error { return r.RunScripts(ctx, scripts, r.show) })
}

func (r *runner) show(result *skep.Result) (err error) {
	if r.pipeClosed {
		return nil
	}
	r.printer.Header = r.Setting("hive.cli.print.header") == "true"
	r.printer.EscapeLineBreaks = r.Setting("hive.cli.print.escape.crlf") == "true"
	r.rows, err = r.printer.Print(r.progress.writerFor(os.Stdout), result)
	r.pipeClosed = errors.Is(err, syscall.EPIPE)
	if r.pipeClosed {
		return nil
	}
	return err
}
