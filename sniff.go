package skep

import (
	"cmp"
	"context"

	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/feed"
	"github.com/skep/skep/internal/sniff"
)

// SniffOptions configure [Sniff]. The zero value is valid.
type SniffOptions struct {
	Options

	// Layout is what you know of the files.
	Layout Layout
	// Encoding is short for Layout.Encoding.
	Encoding string
	// Table is the name in the DDL. By default it is the file's.
	Table string
	// Limit is how many bytes of each file's text the guess is tested on. Zero means 1 GiB, and math.MaxInt64 all.
	Limit int64
}

// Sniff returns a CREATE TABLE that reads a file, or all the files of a directory or a pattern. It guesses the
// delimiters, header, trailer, columns and types, and tests the guess on the data.
//
// Each doubt is another likely reading, with what to change for it. The DDL also has them as comments. Settle them
// before you rely on it.
func Sniff(ctx context.Context, path string, options SniffOptions) (ddl string, doubts []string, err error) {
	if err := options.refuseCluster(); err != nil {
		return "", nil, err
	}
	if options.Limit < 0 {
		return "", nil, usagef("%s cannot be negative", option.Limit)
	}
	options.Layout.Encoding = cmp.Or(options.Layout.Encoding, options.Encoding)

	s, err := open("", options.Options, nil)
	if err != nil {
		return "", nil, err
	}
	ddl, doubts, err = feed.Sniff(ctx, s.session, path, options.Table, sniff.Hints(options.Layout), options.Limit)
	return ddl, doubts, exported(cmp.Or(err, s.Close()))
}
