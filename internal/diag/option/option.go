// Package option names the options that messages tell the user to set. A message formats one with %s, and so shows its
// name in the public package, unless the program has renamed it, as the command does to its flags.
package option

import (
	"cmp"
	"fmt"
	"maps"
	"sync/atomic"
)

// Name is an option, or an operation. Format it only as the message arises: a package's variables are set before the
// program can rename it.
type Name struct{ inGo string }

// The options of a session.
var (
	Warehouse  = Name{"Open's dir"}
	Server     = Name{"Options.Server"}
	Metastores = Name{"Options.Metastores"}
	ReadOnly   = Name{"Options.ReadOnly"}
	Settings   = Name{"Options.Settings"}
	Variables  = Name{"Options.Variables"}
	Variable   = Name{"Options.Variables[name]"} // one of them, with its value
)

// The operations.
var (
	Check     = Name{"Check"}
	Convert   = Name{"Convert"}
	Sniff     = Name{"Sniff"}
	OpenFiles = Name{"OpenFiles"}
	Open      = Name{"Open"}
	RunFirst  = Name{"Session.RunScripts"}
)

// The options of Check.
var (
	DDL        = Name{"Input.DDL"}
	Expect     = Name{"CheckOptions.Expect"}
	RejectIf   = Name{"CheckOptions.RejectIf"}
	MaxRejects = Name{"CheckOptions.MaxRejects"}
	Control    = Name{"CheckOptions.Control"}
	Rejects    = Name{"CheckOptions.Rejects"}
	Report     = Name{"CheckOptions.Report"}
	Wait       = Name{"CheckOptions.Wait"}
)

// The options of Convert.
var (
	To                    = Name{"Target.Path"}
	ToDDL                 = Name{"Target.DDL"}
	Format                = Name{"Target.Format"}
	Spreadsheet           = Name{"Target.Spreadsheet"}
	Engine                = Name{"Target.Engine"}
	Query                 = Name{"Target.Query"}
	PartitionBy           = Name{"Target.PartitionBy"}
	ByPosition            = Name{"Target.ByPosition"}
	AllowDefaultPartition = Name{"Target.AllowDefaultPartition"}
	Header                = Name{"Target.Header"}
	Trailer               = Name{"Target.Trailer"}
	Into                  = Name{"Target.Into"}
	IntoWarehouse         = Name{"Target.Warehouse"}
	Partition             = Name{"Target.Partition"}
	Overwrite             = Name{"Target.Overwrite"}
	Replace               = Name{"Target.Replace"}
	Append                = Name{"Target.Append"}
	ToControl             = Name{"Target.Control"}
	ControlText           = Name{"Target.ControlText"}
)

// What is known of files that have no DDL.
var (
	Encoding        = Name{"Layout.Encoding"}
	Delimiter       = Name{"Layout.Delimiter"}
	RecordDelimiter = Name{"Layout.RecordDelimiter"}
	Widths          = Name{"Layout.Widths"}
	Quote           = Name{"Layout.Quote"}
	Escapes         = Name{"Layout.Escapes"}
	Comment         = Name{"Layout.Comment"}
	HeaderLines     = Name{"Layout.HeaderLines"}
	TrailerLines    = Name{"Layout.TrailerLines"}
	SkipMatching    = Name{"Layout.SkipMatching"}
	PadRows         = Name{"Layout.PadRows"}
	DateOrder       = Name{"Layout.DateOrder"}
	DecimalMark     = Name{"Layout.DecimalMark"}
	Types           = Name{"Layout.Types"}
	Accept          = Name{"Layout.Accept"}
	Records         = Name{"Layout.Records"}
	Sheet           = Name{"Layout.Sheet"}
)

// The options of Sniff, Lint and a printer.
var (
	Limit            = Name{"SniffOptions.Limit"}
	LintWarehouse    = Name{"LintOptions.Warehouse"}
	PrintSpreadsheet = Name{"Printer.Spreadsheet"}
)

var renamed atomic.Pointer[map[string]string]

// Rename sets what the whole process calls the options, by their names in Go.
func Rename(names map[string]string) { renamed.Store(new(maps.Clone(names))) }

func (n Name) String() string {
	if names := renamed.Load(); names != nil {
		return cmp.Or((*names)[n.inGo], n.inGo)
	}
	return n.inGo
}

// Sentinel returns an error for a package's variable. It formats the names each time that it is shown.
func Sentinel(format string, names ...any) error { return &sentinel{format, names} }

type sentinel struct {
	format string
	names  []any
}

func (s *sentinel) Error() string { return fmt.Sprintf(s.format, s.names...) }
