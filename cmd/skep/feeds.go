package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skep/skep"
	"github.com/skep/skep/console"
	verdicts "github.com/skep/skep/report"
)

const filesHelp = `
A FILE is a path, a directory, a pattern, - for standard input, or an sftp://, hdfs://, viewfs:// or s3:// URL.
Under a directory, key=value folders are columns. With no FILE, the DDL's LOCATION is read.
With no DDL, the files are the table t, whose layout is guessed as sniff does.`

const ddlHelp = "the `FILE` with the CREATE TABLE that describes the files"

// checkFlags are the flags that check and convert share.
type checkFlags struct {
	sessionFlags
	check      skep.CheckOptions
	target     skep.Target
	layout     skep.Layout
	ddl, toDDL oneFile
	queries    []string
	job        string
}

// oneFile is a flag that names one file. Two different files are an error, since one of them would be ignored.
type oneFile struct {
	name string
	err  error // kept until the command runs and can report it
}

func (f *oneFile) String() string { return f.name }
func (*oneFile) Type() string     { return "string" }

func (f *oneFile) Set(name string) error {
	if f.name != "" && f.name != name {
		f.err = usagef("both %s and %s are given as the DDL; give one, and let it SOURCE any other",
			console.Escape(f.name), console.Escape(name))
	}
	f.name = cmp.Or(f.name, name)
	return nil
}

// tolerance names the kind of a flag's value for its help.
type tolerance struct{ *skep.Tolerance }

func (tolerance) Type() string { return "N" }

func (f *checkFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.job, "job", "",
		"take flags from this TOML `FILE`, by their long names, and the inputs from its key files; the command line wins")
	flags.Var(&f.ddl, "ddl", ddlHelp)
	flags.Func("wait",
		"wait up to this `TIME`, such as 2h, for the files and the control file to be there and to stop changing", f.setWait)
	flags.StringArrayVar(&f.check.Expect, "expect", nil,
		"a `CONDITION` that each file must meet, over its aggregates, the arrays header, trailer and control, and "+
			"file_name, file_size, file_md5 and file_sha256")
	flags.StringVar(&f.check.Control, "control", "", "the `FILE` whose fields are the array control")
	flags.StringArrayVar(&f.check.RejectIf, "reject-if", nil, "reject each row that meets this `CONDITION`")
	flags.Var(tolerance{&f.check.MaxRejects}, "max-rejects", "tolerate `N` rejected records, or a share such as 0.1%")
	flags.StringVar(&f.check.Rejects, "rejects", "",
		"write each problem and its record to this `FILE`, as JSON Lines that only you may read")
	flags.StringVar(&f.check.Report, "report", "", "write the verdict to this `FILE`, as JSON")
	addLayoutFlags(command, &f.layout)
	f.sessionFlags.add(flags)
	command.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		f.check.Report = cmp.Or(f.check.Report, reportFlag(os.Args))
		f.replaceOldReport(command, nil, err)
		return command.Parent().FlagErrorFunc()(command, err)
	})
}

func (f *checkFlags) setWait(text string) (err error) {
	if f.check.Wait, err = time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", ""))); err != nil || f.check.Wait < 0 {
		return errors.New("give hours, minutes or seconds, such as 24h, 1h30m or 90s")
	}
	return nil
}

// reportFlag finds --report in a command line whose parsing stopped before it.
func reportFlag(args []string) string {
	for i, arg := range args {
		if name, found := strings.CutPrefix(arg, "--report="); found {
			return name
		}
		if arg == "--report" && i+1 < len(args) {
			return args[i+1]
		}
	}
	return ""
}

func (f *checkFlags) replaceOldReport(command *cobra.Command, files []string, failure error) {
	in := skep.Input{Paths: files, DDL: f.ddl.name}
	if err := f.check.ReportFailure(command.Context(), in, f.target, failure); err != nil {
		command.PrintErrln("warning:", err)
	}
}

func (f *checkFlags) run(command *cobra.Command, files []string) error {
	files, err := f.applyJob(command, files)
	if err == nil {
		err = f.complete(command)
	}
	if err != nil {
		f.replaceOldReport(command, files, err)
		return err
	}

	in, converts := skep.Input{Paths: files, DDL: f.ddl.name, Layout: f.layout}, command.Name() == "convert"
	var verdict *verdicts.Verdict
	err = f.progress.during(func() (err error) {
		if converts {
			verdict, err = skep.Convert(command.Context(), in, f.target, f.check)
		} else {
			verdict, err = skep.Check(command.Context(), in, f.check)
		}
		return err
	})
	if err != nil && !errors.Is(err, skep.ErrFailed) {
		return err
	}

	// The verdict goes to standard output, unless this run converts, or writes its rejects or its report there.
	out := os.Stdout
	if converts || f.check.Rejects == standard || f.check.Report == standard {
		out = os.Stderr
	}
	if out == os.Stderr && f.silent && verdict.Passed && verdict.Rejected == 0 {
		return nil
	}
	_, unprinted := fmt.Fprint(out, verdict)
	return cmp.Or(err, unprinted)
}

// complete sets the options that no flag sets by itself.
func (f *checkFlags) complete(command *cobra.Command) (err error) {
	f.target.DDL, f.target.Query = f.toDDL.name, strings.Join(f.queries, "")
	f.target.Terminal = isTerminal(os.Stdout)

	if len(f.queries) > 1 {
		return usagef("give -e once")
	}
	if err := cmp.Or(f.ddl.err, f.toDDL.err); err != nil {
		return err
	}
	// An empty value, as from a shell variable that is not set, must not turn a flag off.
	for _, name := range []string{"control", "execute", "partition-by", "partition", "header", "trailer", "to-control"} {
		flag := command.Flags().Lookup(name)
		if flag != nil && flag.Changed && strings.Trim(flag.Value.String(), `[]"`) == "" {
			return usagef("--%s is empty", name)
		}
	}

	f.check.Options, err = f.options()
	if f.target.Into != "" || f.target.Query != "" {
		f.target.Warehouse = chooseCatalog(f.target.Warehouse, &f.check.Options)
	}
	f.check.Stdout = f.progress.writerFor(os.Stdout) // a closed pipe fails the run
	return err
}

func newCheck() *cobra.Command {
	var f checkFlags
	command := &cobra.Command{
		Use:   "check [--ddl t.hql] FILE...",
		Short: "Read every column of every record, and give a verdict",
		Long: "check exits with 1 if a record does not fit the table, or a file does not meet a condition.\n" +
			filesHelp,
		Example: "  skep check --ddl feed.hql feed.gz --expect 'count(*) = trailer[1]' --rejects bad.jsonl",
		RunE:    f.run,
	}
	f.add(command)
	return command
}

func newConvert() *cobra.Command {
	var f checkFlags
	command := &cobra.Command{
		Use:   "convert [--ddl t.hql] FILE... (--to OUT | [--metastore URL] --into TABLE)",
		Short: "Check files, and write them as Parquet, ORC, Avro, CSV, JSON, Excel, Arrow or another layout",
		Long: "convert does all that check does. Rejected records are left out, and OUT appears only if the whole " +
			"run passes.\n" + filesHelp,
		Example: `  skep convert sales.csv --to sales.parquet
  skep convert --ddl feed.hql feed.gz -e 'SELECT *, header[1] AS dt FROM feed' --partition-by dt --to lake
  skep convert --ddl feed.hql sftp://partner/out/feed.gz --expect 'count(*) = trailer[1]' --to feed.parquet --for hive3
  skep convert --ddl feed.hql feed.gz --metastore auto --into ods.pay --partition dt=20240102
  skep convert sales.parquet --to sales.dat.gz --to-ddl partner.hql
  skep convert --job pay.toml -d day=20240102
  skep convert --metastore auto -e 'SELECT * FROM ods.pay WHERE dt = 20240102' --to-ddl partner.hql --to pay.dat`,
		RunE: f.run,
	}
	flags := command.Flags()
	flags.StringVar(&f.target.Path, "to", "",
		"the `FILE` to write, ending in .parquet, .orc, .avro, .csv, .tsv, .jsonl, .json, .xlsx, .arrow or .arrows, and perhaps .gz or .zst; "+
			"- is standard output")
	flags.StringArrayVarP(&f.queries, "execute", "e", nil,
		"write the rows of this `SELECT`, which can use header, trailer, file_name, and the tables of the catalog")
	flags.StringSliceVar(&f.target.PartitionBy, "partition-by", nil,
		"write a directory of key=value folders for these `COLUMNS`, and replace only those that get rows")
	flags.Var(&f.toDDL, "to-ddl", "the `FILE` with the CREATE TABLE that describes the output")
	flags.StringVar(&f.target.Format, "format", "",
		"write parquet, orc, avro, csv, tsv, jsonl, json, xlsx or arrow, whatever the output's name (default csv for -, and parquet "+
			"for partitions)")
	flags.StringVar(&f.target.Header, "header", "",
		"an `EXPRESSION` for the text of the output's first record, which can use aggregates of the rows written")
	flags.StringVar(&f.target.Trailer, "trailer", "", "an `EXPRESSION` for the text of its last record, likewise")
	flags.StringVar(&f.target.Control, "to-control", "", "write this control `FILE` after the output")
	flags.StringVar(&f.target.ControlText, "control-text", "",
		"an `EXPRESSION` for its text, over those aggregates and the output's file_name, file_size, file_md5 and file_sha256")
	flags.StringVar(&f.target.Engine, "for", "",
		"write a binary format's dates and times for this `ENGINE`: hive2, hive3, hive4 or spark")
	flags.StringVar(&f.target.Into, "into", "",
		"load the rows into this `DB.TABLE`; each file goes into a partition once")
	f.addMetastore(flags, "the Hive metastore that has that table, and those of -e")
	flags.StringVar(&f.target.Warehouse, "warehouse", "",
		"the `DIR` that has them otherwise (default $SKEP_WAREHOUSE, or ./skep-warehouse)")
	flags.StringSliceVar(&f.target.Partition, "partition", nil,
		"load into the partition with this `KEY=VALUE`; other keys come from the rows")
	flags.BoolVar(&f.target.Replace, "replace", false, "swap the rows of an earlier file of the same name for this one's")
	flags.BoolVar(&f.target.Append, "append", false, "add the rows although the file's name or content has been loaded")
	flags.BoolVar(&f.target.Overwrite, "overwrite", false, "replace the partitions of that table that get rows")
	flags.BoolVar(&f.target.ByPosition, "by-position", false,
		"pair the columns with those of --to-ddl or --into in order, whatever their names")
	flags.BoolVar(&f.target.AllowDefaultPartition, "allow-default-partition", false,
		"keep a row whose partition key is NULL or empty, in Hive's default partition, in place of rejecting it")
	flags.BoolVar(&f.target.Spreadsheet, "spreadsheet", false, spreadsheetHelp)
	f.add(command)
	completeFlag(command, "format", "parquet", "orc", "avro", "csv", "tsv", "jsonl", "json", "xlsx", "arrow")
	completeFlag(command, "for", "hive2", "hive3", "hive4", "spark")
	return command
}

func newQuery() *cobra.Command {
	var f scriptFlags
	var ddls []string
	var layout skep.Layout
	command := &cobra.Command{
		Use:   "query [--ddl t.hql] FILE... -e SQL",
		Short: "Run SQL on files in place, with no warehouse",
		Long: "query reads the files as the table that the DDL names. With several DDLs, each table is read at its " +
			"LOCATION.\n" + filesHelp,
		Example: `  skep query sales.csv -e 'SELECT max(paid) FROM t'
  skep query --ddl feed.hql 'in/*.gz' -e 'SELECT city, count(*) FROM feed GROUP BY city'`,
		RunE: func(command *cobra.Command, files []string) error {
			ddls = distinct(ddls)
			if len(ddls) > 1 && len(files) > 0 {
				return usagef("with several DDLs, each table is read at its LOCATION; drop %s",
					console.Escape(files[0]))
			}
			readsSQL := f.sql == nil && f.files == nil || slices.Contains(f.files, standard)
			if readsSQL && slices.Contains(files, standard) {
				return usagef("standard input holds the data, so give the SQL with -e or -f")
			}
			options, err := f.sessionOptions(command.Flags())
			if err != nil {
				return err
			}

			inputs := make([]skep.Input, max(len(ddls), 1))
			inputs[0].Paths, inputs[0].Layout = files, layout
			for i, ddl := range ddls {
				inputs[i].DDL = ddl
			}
			session, err := skep.OpenFiles(command.Context(), inputs, options)
			if err != nil {
				return err
			}
			return f.run(command.Context(), session)
		},
	}
	command.Flags().StringArrayVar(&ddls, "ddl", nil, ddlHelp+"; repeat it for more tables")
	addLayoutFlags(command, &layout)
	f.add(command)
	return command
}

// distinct returns names without repeats, in order.
func distinct(names []string) (kept []string) {
	for _, name := range names {
		if !slices.Contains(kept, name) {
			kept = append(kept, name)
		}
	}
	return kept
}
