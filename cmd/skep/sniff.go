package main

import (
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/skep/skep"
	"github.com/skep/skep/console"
)

func newSniff() *cobra.Command {
	var options skep.SniffOptions
	var limit string
	command := &cobra.Command{
		Use:   "sniff FILE [--encoding NAME]",
		Short: "Print a CREATE TABLE that reads a file, or all the files of a folder",
		Long: "sniff guesses a file's delimiters, header, trailer, columns and types, and tests the guess on the " +
			"file.\n" +
			"Where another reading is likely, a comment that starts with Doubt says what to change.",
		Example: "  skep sniff feed.gz --encoding GBK > feed.hql",
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usagef("name one file, directory or pattern to examine")
			}
			return sniff(command, args[0], options, limit)
		},
	}
	addLayoutFlags(command, &options.Layout)
	command.Flags().StringVar(&options.Table, "table", "", "the `NAME` of the table (default the file's)")
	command.Flags().StringVar(&limit, "limit", "",
		"test the guess on this `SIZE` of each file's text, such as 100MB, or on all (default 1GiB)")
	return command
}

func sniff(command *cobra.Command, path string, options skep.SniffOptions, limit string) (err error) {
	var f sessionFlags
	if options.Options, err = f.options(); err != nil {
		return err
	}
	if options.Limit, err = parseLimit(limit); err != nil {
		return err
	}

	var ddl string
	var doubts []string
	err = f.progress.during(func() (err error) {
		ddl, doubts, err = skep.Sniff(command.Context(), path, options)
		return err
	})
	if err != nil {
		return err
	}

	if isTerminal(os.Stdout) {
		ddl = console.EscapeLines(ddl)
	} else if len(doubts) > 0 {
		command.PrintErrf("warning: the DDL has %s, in its comments; read them before you rely on it\n",
			count(len(doubts), "doubt"))
	}
	_, err = fmt.Print(ddl)
	return err
}

func parseLimit(limit string) (int64, error) {
	switch strings.ToLower(limit) {
	case "":
		return 0, nil
	case "all":
		return math.MaxInt64, nil
	}
	size, err := humanize.ParseBytes(limit)
	if err != nil || size == 0 {
		return 0, usagef("--limit %s is neither a size, such as 100MB, nor all", console.Quote(limit))
	}
	return int64(min(size, math.MaxInt64)), nil
}
