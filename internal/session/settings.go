package session

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/diag/wording"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/compress"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/table/acid"
	"github.com/skep/skep/internal/table/hive"
	"github.com/skep/skep/internal/value/javatime"
)

// The settings that skep acts on. Any other valid setting is only stored, for ${hiveconf:name}.
const (
	strictMode            = "skep.strict"
	threadCount           = "skep.threads"
	memoryLimit           = "skep.memory.limit"
	dateFormatter         = "hive.datetime.formatter"
	maxInput              = "skep.max.input.size"
	timeZone              = "hive.local.time.zone"
	nullsLast             = "hive.default.nulls.last"
	groupByPosition       = "hive.groupby.position.alias"
	substituteVariables   = "hive.variable.substitute"
	qualifiedLabels       = "hive.resultset.use.unique.column.names"
	printHeader           = "hive.cli.print.header"
	ignoreErrors          = "hive.cli.errors.ignore"
	quotedIdentifiers     = "hive.support.quoted.identifiers"
	integersAreSeconds    = "hive.int.timestamp.conversion.in.seconds"
	compatibility         = "hive.compat"
	keysShownApart        = "hive.display.partition.cols.separately"
	ignoreMissing         = "hive.exec.drop.ignorenonexistent"
	errorOnEmptyPartition = "hive.error.on.empty.partition"
	managedFormat         = "hive.default.fileformat.managed"
	partialConsumption    = "hive.exec.script.allow.partial.consumption"

	variablePrefix = "hivevar:"
)

var deprecatedNames = map[string]string{
	"mapred.output.compression.codec":     tabledef.OutputCodec,
	"mapred.input.dir.recursive":          hive.RecursiveSetting,
	"hive.groupby.orderby.position.alias": groupByPosition,
}

// sessionChecks return each value in canonical form, or say what is wrong with it. The file formats add their own checks.
var sessionChecks = map[string]func(string) (string, error){
	strictMode: tabledef.CheckBool, nullsLast: tabledef.CheckBool, groupByPosition: tabledef.CheckBool, tabledef.CompressOutput: tabledef.CheckBool,
	substituteVariables: tabledef.CheckBool, printHeader: tabledef.CheckBool, qualifiedLabels: tabledef.CheckBool,
	hive.RecursiveSetting: tabledef.CheckBool, createAsAcid: tabledef.CheckBool, createAsInsertOnly: tabledef.CheckBool,
	acid.CommittedSetting: tabledef.CheckBool,
	tabledef.TargetEngine: tabledef.ParseEngine,
	threadCount:           tabledef.CheckNumber(1, 1024),
	memoryLimit:           checkWith(parseMemory),
	maxInput:              checkWith(parseBytes),
	tabledef.Dialect:      checkIs(tabledef.Hive2, tabledef.Hive3, tabledef.Hive4),
	timeZone:              checkWith(parseZone),

	ignoreErrors: tabledef.CheckBool, integersAreSeconds: tabledef.CheckBool, keysShownApart: tabledef.CheckBool, ignoreMissing: tabledef.CheckBool,
	errorOnEmptyPartition: tabledef.CheckBool, partialConsumption: tabledef.CheckBool,
	"hive.cli.print.escape.crlf": tabledef.CheckBool,
	hive.ExtensionSetting:        checkExtension,
	quotedIdentifiers:            checkIs("column", "none"),
	dateFormatter:                checkIs("SIMPLE", "DATETIME"),
	compatibility:                checkIs("0.12", "0.13", "latest"),
}

func checkWith[T any](parse func(string) (T, error)) func(string) (string, error) {
	return func(text string) (string, error) {
		_, err := parse(text)
		return text, err
	}
}

func checkIs(allowed ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		if i := slices.IndexFunc(allowed, func(value string) bool { return strings.EqualFold(text, value) }); i >= 0 {
			return allowed[i], nil
		}
		return "", errors.New("skep supports only " + cmp.Or(strings.Join(allowed, " or "), "no value"))
	}
}

func checkExtension(text string) (string, error) {
	if codec, err := compress.ForFile(text); codec != nil || err != nil || strings.ContainsAny(text, "/\x00") {
		return "", fmt.Errorf("it can hold no slash, and no extension of a compression; for that set %s", tabledef.CompressOutput)
	}
	return text, nil
}

func parseBytes(text string) (int64, error) {
	digits := strings.TrimRight(strings.ToLower(text), "kmgtib ")
	unit := strings.TrimSuffix(strings.TrimSuffix(strings.TrimSpace(strings.ToLower(text[len(digits):])), "b"), "i")
	size, err := strconv.ParseFloat(digits, 64)
	power := slices.Index([]string{"", "k", "m", "g", "t"}, unit)
	size *= float64(int64(1) << (10 * max(power, 0)))
	if err != nil || power < 0 || !(size >= 1 && size < 1<<60) {
		return 0, fmt.Errorf("%s is not a size, such as 512MB or 4GB", quote.Excerpt(text))
	}
	return int64(size), nil
}

func parseMemory(text string) (int64, error) {
	const minBytes = 32 << 20
	size, err := parseBytes(text)
	if err != nil || size < minBytes {
		return 0, fmt.Errorf("%s is not a size of at least 32MB, such as 512MB or 4GB", quote.Excerpt(text))
	}
	return size, nil
}

func parseZone(name string) (*time.Location, error) {
	if name == "" || strings.EqualFold(name, "LOCAL") {
		return time.Local, nil
	}
	return javatime.Zone(name)
}

// settings are checked when they are set, so reading one cannot fail.
type settings map[string]string

func canonicalName(key string) string {
	key = strings.TrimPrefix(key, "hiveconf:")
	return cmp.Or(deprecatedNames[key], key)
}

func (s settings) set(key, value string) (err error) {
	key = canonicalName(key)
	checks := fileformat.SettingChecks()
	maps.Copy(checks, sessionChecks)
	check := checks[key]
	if check != nil || fileformat.AffectsFiles(key) {
		if err = s.checkNoVariable(value); err != nil {
			return fmt.Errorf("setting %s: %w", quote.Visible(key), err)
		}
	}

	switch {
	case check != nil:
		value, err = check(strings.Trim(value, `'"`))
	case strings.HasPrefix(strings.ToLower(key), "skep."):
		err = errors.New("skep has no such setting" + wording.Suggest(key, slices.Sorted(maps.Keys(checks))))
	case strings.HasPrefix(key, "env:"):
		err = errors.New("the environment cannot be set")
	}
	if err != nil {
		return fmt.Errorf("setting %s: %w", quote.Visible(key), err)
	}
	s[key] = value
	return nil
}

// checkNoVariable is for a setting that skep acts on, whose value is used as it stands.
func (s settings) checkNoVariable(value string) error {
	_, unset, err := hiveql.Substitute(value, func(string) (string, bool) { return "", false })
	if len(unset) > 0 && s[substituteVariables] != "false" {
		return noValue(unset[0])
	}
	return err
}

// reset restores the initial values of some settings. Without keys it restores all, and keeps variables, as Hive does.
func (s settings) reset(initial map[string]string, keys []string) {
	applies := func(key, _ string) bool {
		named := func(given string) bool { return canonicalName(given) == canonicalName(key) }
		return slices.ContainsFunc(keys, named) || (len(keys) == 0 && !strings.HasPrefix(key, variablePrefix))
	}
	maps.DeleteFunc(s, applies)
	for key, value := range initial {
		if applies(key, value) {
			_ = s.set(key, value) // Open has checked it
		}
	}
}

// over returns the settings with defaults for those that are unset or empty.
func (s settings) over(defaults map[string]string) settings {
	if len(defaults) == 0 {
		return s
	}
	merged := maps.Clone(s)
	for key, value := range defaults {
		merged[key] = cmp.Or(s[key], value)
	}
	return merged
}

func (s settings) isOn(key string) bool { return s[key] == "true" }

// allowsLoss reports whether the user has turned strict mode off, and so takes a warning where data would be lost.
func (s settings) allowsLoss() bool { return s[strictMode] == "false" }

func (s settings) threads() int {
	n, _ := strconv.Atoi(s[threadCount]) // zero if it is not set
	return cmp.Or(n, runtime.GOMAXPROCS(0))
}

func (s settings) memoryLimit() int64 {
	n, _ := parseBytes(s[memoryLimit]) // zero if it is not set
	return n
}

func (s settings) zone() *time.Location {
	zone, _ := parseZone(s[timeZone])
	return zone
}
