// Package ledger is the record of which source files a partition has had, and the rules by which a load is judged
// against it. A catalog keeps it as text, with the partition. docs/loads.md has the rules and the format.
package ledger

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skep/skep/internal/fileformat/compress"
)

// File is one input of a load.
type File struct {
	// Name is empty for a pipe, which is known only by its content.
	Name string
	// Content is the XXH3-128 of its bytes after decompression, and Stored of those before.
	Content, Stored string
}

// PlainName is the name under which a resend is known, however that is compressed.
func (f File) PlainName() string {
	if codec, _ := compress.ForFile(f.Name); codec != nil {
		return f.Name[:len(f.Name)-len(codec.Extension)]
	}
	return f.Name
}

func (f File) String() string {
	if f.Name == "" {
		return "-"
	}
	return f.Name
}

// Source is what a load takes or skips as a whole: one file, or all those whose rows a query mixes.
type Source struct {
	Files []File
	// Recipe is a digest of all else that shapes its rows, and Checks of the conditions that it has met.
	Recipe, Checks    string
	Records, Rejected int64
}

// Name lists its files.
func (s Source) Name() string { return s.list(File.String) }

// Contents lists their digests.
func (s Source) Contents() string { return s.list(func(f File) string { return f.Content }) }

func (s Source) list(part func(File) string) string {
	parts := make([]string, len(s.Files))
	for i, file := range s.Files {
		parts[i] = part(file)
	}
	return strings.Join(parts, " + ")
}

// ID is the same for two sources just if they have the same names, content and recipe.
func (s Source) ID() string { return Digest(s.Name(), s.Contents(), s.Recipe) }

// Digest returns a short name for some texts. What is stored depends on it, so it must never change.
func Digest(texts ...string) string {
	hash := sha256.New()
	for _, text := range texts {
		_, _ = fmt.Fprintf(hash, "%d:%s", len(text), text) // it cannot fail
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

// Entry says that a partition has had a source.
type Entry struct {
	Source
	Rows int64 // in this partition
	// Spread is a digest of the names of all the partitions that the source feeds.
	Spread string
	// Stem starts the names of the files that hold the rows, and Bytes is their size. It is empty if they hold others too.
	Stem  string
	Bytes int64
	Time  time.Time
	User  string
}

// Spread returns an entry's, given the names of the partitions in any order.
func Spread(partitions []string) string { return Digest(slices.Sorted(slices.Values(partitions))...) }

// Version is the same for the entries that one delivery has left in several partitions.
func (e Entry) Version() string { return e.ID() + e.Spread }

// Mode says what a load does with a source whose name or content a partition has had.
type Mode int

// The modes.
const (
	Refuse Mode = iota
	Replace
	Append
)

// Outcome is what a load did with a source's rows in one partition.
type Outcome struct {
	Partition string
	Entry     Entry
	Action    Action
}

// Action is the kind of an outcome.
type Action string

// The actions.
const (
	Loaded  Action = "loaded"
	Skipped Action = "skipped"
	Removed Action = "removed"
)

// WholeDeliveries groups outcomes by version. It returns the groups that have every partition that the version fed, and
// the number of all groups. It takes a partition's name in a Spread, given that in an outcome.
func WholeDeliveries(outcomes []Outcome, canonical func(string) string) (whole [][]Outcome, all int) {
	byVersion := map[string][]Outcome{}
	for _, outcome := range outcomes {
		version := outcome.Entry.Version()
		byVersion[version] = append(byVersion[version], outcome)
	}

	for _, group := range byVersion {
		var fed []string
		for _, outcome := range group {
			fed = append(fed, canonical(outcome.Partition))
		}
		if Spread(fed) == group[0].Entry.Spread {
			whole = append(whole, group)
		}
	}
	return whole, len(byVersion)
}
