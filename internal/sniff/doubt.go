package sniff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
)

// Topic is what a doubt is about. A user accepts a guess by its topic.
type Topic string

// The topics.
const (
	aboutCharset   Topic = "charset"
	aboutDelimiter Topic = "delimiter"
	aboutQuotes    Topic = "quotes"
	aboutEscapes   Topic = "escapes"
	aboutComments  Topic = "comments"
	aboutHeader    Topic = "header"
	aboutTrailer   Topic = "trailer"
	aboutRows      Topic = "rows" // some records among them may be none
	aboutDates     Topic = "dates"
	aboutDecimals  Topic = "decimals"
	aboutColumns   Topic = "columns"
	aboutRecords   Topic = "records" // which part of a document holds the rows
	aboutSheet     Topic = "sheet"
	aboutProblems  Topic = "problems"
)

// Topics lists them all.
var Topics = []Topic{
	aboutCharset, aboutDelimiter, aboutQuotes, aboutEscapes, aboutComments, aboutHeader, aboutTrailer, aboutRows,
	aboutDates, aboutDecimals, aboutColumns, aboutRecords, aboutSheet, aboutProblems,
}

// Doubt is another likely reading of a file, which would change a value or the count of rows.
type Doubt struct {
	Topic Topic
	// File is set if the guess is of several.
	File string
	// Text says what was guessed.
	Text   string
	Remedy Remedy
}

// Remedy is the way to the other reading.
type Remedy struct {
	// When is the case for it, such as "if it is a row". With no Option, it is all the advice.
	When   string
	Option option.Name
	// Value is the option's. One in capitals, such as NAME, is for the user to fill in.
	Value string
}

func give(when string, name option.Name, value any) Remedy {
	return Remedy{when, name, fmt.Sprint(value)}
}

// String returns one line.
func (d Doubt) String() string {
	text := d.Text
	if d.File != "" {
		text = quote.Visible(d.File) + ": " + text
	}
	if d.Topic == "" {
		return text
	}

	if d.Remedy.When != "" {
		text += "; " + d.Remedy.When
	}
	if d.Remedy.Option != (option.Name{}) {
		text += strings.TrimSpace(fmt.Sprintf(", give %s %s", d.Remedy.Option, asArgument(d.Remedy.Value)))
	}
	return fmt.Sprintf("%s; to keep the guess, give %s %s", text, option.Accept, d.Topic)
}

// asArgument returns a value as it is typed in a shell.
func asArgument(value string) string {
	if !strings.ContainsFunc(value, func(r rune) bool { return !isWordChar(r) && !strings.ContainsRune("-_=", r) }) {
		return value
	}
	return "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
}

// findings are what there is to say of a file.
type findings struct {
	// Notes report what was seen and settled. Each is one line.
	Notes  []string
	Doubts []Doubt

	options *Options
}

// excerpt is a record or a value of the file, in quotes.
type excerpt string

func excerptOf[T string | []byte](data T) excerpt { return excerpt(quote.Excerpt(data)) }

func (f *findings) format(format string, args ...any) string {
	for i, arg := range args {
		if _, isData := arg.(excerpt); isData && f.options.HidesData {
			args[i] = "'...'"
		}
	}
	return fmt.Sprintf(format, args...)
}

func (f *findings) note(format string, args ...any) {
	f.Notes = append(f.Notes, f.format(format, args...))
}

// doubt adds a doubt, unless a hint has answered it. One that the user accepts is a note.
func (f *findings) doubt(topic Topic, remedy Remedy, format string, args ...any) {
	switch text := f.format(format, args...); {
	case f.options.gives(remedy.Option):
	case slices.Contains(f.options.Accept, string(topic)):
		f.Notes = append(f.Notes, "Accepted: "+text+".")
	default:
		f.Doubts = append(f.Doubts, Doubt{Topic: topic, Text: text, Remedy: remedy})
	}
}

func (f *findings) add(other findings) {
	f.Notes, f.Doubts = append(f.Notes, other.Notes...), append(f.Doubts, other.Doubts...)
}

// FirstDoubts returns the doubts that can go to a log. While the header is in doubt, the names in the others may be data.
func (f *findings) FirstDoubts() []Doubt {
	isOther := func(d Doubt) bool {
		return d.Topic != aboutHeader && d.Topic != aboutCharset && d.Topic != aboutDelimiter && d.Topic != aboutSheet
	}
	if first := slices.DeleteFunc(slices.Clone(f.Doubts), isOther); len(first) > 0 {
		return first
	}
	return f.Doubts
}
