package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/skep/skep"
	"github.com/skep/skep/console"
)

const filesKey = "files"

var (
	pathKeys = []string{filesKey, "ddl", "to-ddl", "to", "control", "to-control", "rejects", "report", "warehouse"}
	// hiveQLKeys have their variables replaced as they are parsed.
	hiveQLKeys = []string{"execute", "expect", "reject-if", "header", "trailer", "control-text", "partition"}
	// pairKeys hold name=value, and the command line wins name by name.
	pairKeys = []string{"define", "hivevar", "hiveconf"}
	// Each of rivals is one choice. If the command line makes it, the job has no say.
	rivals = [][]string{{"replace", "append", "overwrite"}, {"metastore", "warehouse"}}
)

// job is a file of flags.
type job struct {
	file   string
	values map[string][]string
}

func (j *job) errorf(format string, args ...any) error {
	return usagef("%s: %w", console.Escape(j.file), fmt.Errorf(format, args...))
}

func readJob(file string) (*job, error) {
	j := &job{file: file, values: map[string][]string{}}
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, j.errorf("%w", errors.Unwrap(err))
	}

	var document map[string]any
	err = toml.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &document)
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := located.Position()
		return nil, j.errorf("line %d, column %d: %w; text needs quotes, and a backslash stays one only in '...'", line, column, err)
	} else if err != nil {
		return nil, j.errorf("%w", err)
	}

	for _, given := range slices.Sorted(maps.Keys(document)) {
		key := strings.ReplaceAll(strings.ToLower(given), "_", "-")
		if _, isRepeated := j.values[key]; isRepeated {
			return nil, j.errorf("%s is given twice", console.Quote(key))
		}
		if hasFloat(document[given]) {
			return nil, j.errorf("%s has a number with a point; put it in quotes, so that its digits stay as they are",
				console.Quote(given))
		}
		if isTable(document[given]) && key != "partition" && key != "type" && !slices.Contains(pairKeys, key) {
			return nil, j.errorf("%s cannot be a table; write each flag at the top, as name = value", console.Quote(given))
		}
		j.values[key] = textsOf(document[given])
	}
	return j, nil
}

func isTable(value any) bool {
	_, is := value.(map[string]any)
	return is
}

func hasFloat(value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, hasFloat)
	case map[string]any:
		return hasFloat(slices.Collect(maps.Values(value)))
	}
	_, is := value.(float64)
	return is
}

// textsOf returns a value as the command line would give it. A table is name=value for each key.
func textsOf(value any) (texts []string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			texts = append(texts, textsOf(item)...)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			joint := map[bool]string{true: ".", false: "="}[isTable(value[name])] // TOML splits a bare name at its dots
			for _, text := range textsOf(value[name]) {
				texts = append(texts, name+joint+text)
			}
		}
	default:
		texts = []string{fmt.Sprint(value)}
	}
	return texts
}

// applyJob sets the flags that the job file has and the command line lacks, and returns the inputs.
func (f *checkFlags) applyJob(command *cobra.Command, files []string) ([]string, error) {
	flags := command.Flags()
	if !flags.Changed("job") {
		return files, nil
	}
	j, err := readJob(f.job)
	if err != nil {
		return files, err
	}

	j.yieldTo(flags, f.target.Partition)
	f.defines = slices.Concat(j.values["define"], j.values["hivevar"], f.defines)
	f.settings = slices.Concat(j.values["hiveconf"], f.settings)
	options, err := f.options()
	if err != nil {
		return files, err
	}

	// All keys are tried, so that a mistake in one still leaves the report to be replaced.
	var first error
	for _, key := range slices.Sorted(maps.Keys(j.values)) {
		if key != filesKey {
			first = cmp.Or(first, j.set(flags, key, options))
		} else if len(files) == 0 {
			files, err = j.resolve(key, options)
			first = cmp.Or(first, err)
		}
	}
	return files, cmp.Or(f.spareJob(), first)
}

// spareJob refuses an output in place of the job file.
func (f *checkFlags) spareJob() error {
	own, _ := os.Stat(f.job) // it has been read
	for _, output := range []*string{&f.check.Report, &f.check.Rejects, &f.target.Path, &f.target.Control} {
		if other, err := os.Stat(*output); err == nil && os.SameFile(own, other) {
			*output = ""
			return usagef("%s is the job file, and also an output; choose another name", console.Escape(f.job))
		}
	}
	return nil
}

// yieldTo drops what the command line has decided. It takes that one's static partition keys.
func (j *job) yieldTo(flags *pflag.FlagSet, partition []string) {
	keyOf := func(pair string) string {
		key, _, _ := strings.Cut(pair, "=")
		return strings.ToLower(strings.TrimSpace(key))
	}
	var kept []string
	for _, pair := range strings.Split(strings.Join(j.values["partition"], ","), ",") {
		if pair != "" && !slices.ContainsFunc(partition, func(given string) bool { return keyOf(given) == keyOf(pair) }) {
			kept = append(kept, pair)
		}
	}

	for _, choice := range rivals {
		if slices.ContainsFunc(choice, flags.Changed) {
			maps.DeleteFunc(j.values, func(key string, _ []string) bool { return slices.Contains(choice, key) })
		}
	}
	maps.DeleteFunc(j.values, func(key string, _ []string) bool { return flags.Changed(key) && !slices.Contains(pairKeys, key) })
	if partition != nil {
		j.values["partition"] = kept
	}
}

// set passes over the keys that only convert has, so that check can try the same job.
func (j *job) set(flags *pflag.FlagSet, key string, options skep.Options) error {
	flag := flags.Lookup(key)
	switch {
	case flag == nil:
		return j.checkKnown(key)
	case slices.Contains(pairKeys, key):
		return nil
	}

	values, err := j.resolve(key, options)
	if err != nil {
		return err
	}
	if _, isList := flag.Value.(pflag.SliceValue); !isList && key != "type" && len(values) != 1 {
		return j.errorf("%s takes one value", key)
	}
	for _, value := range values {
		if err = flags.Set(key, value); err != nil {
			return j.errorf("%w", err)
		}
	}
	return nil
}

func (j *job) checkKnown(key string) error {
	known := []string{filesKey}
	newConvert().Flags().VisitAll(func(flag *pflag.Flag) { known = append(known, flag.Name) })
	if slices.Contains(known, key) {
		return nil
	}
	return j.errorf("there is no flag %s%s", console.Quote(key),
		cmp.Or(console.Suggest(key, known), "; skep convert --help lists their long names"))
}

// resolve returns a key's values with their variables replaced, and paths that start from the job's directory.
func (j *job) resolve(key string, options skep.Options) (values []string, err error) {
	for _, value := range j.values[key] {
		if strings.Contains(value, "${") && !slices.Contains(hiveQLKeys, key) {
			if value, err = options.Substitute(value); err != nil {
				return nil, j.errorf("%s: %w", key, err)
			}
		}

		isRelative := value != "" && value != standard && !filepath.IsAbs(value) && !strings.Contains(value, ":/")
		if dir := filepath.Dir(j.file); isRelative && dir != "." && slices.Contains(pathKeys, key) {
			value = dir + "/" + value
		}
		values = append(values, value)
	}
	return values, nil
}
