package skep

// Layout is what you know of text files that have no DDL. What it leaves out is guessed, and a doubt names the field
// that settles it. The zero value leaves out everything.
type Layout struct {
	// Encoding names the charset. By default it is that of the byte-order mark, or UTF-8.
	Encoding string
	// Delimiter parts the fields, and RecordDelimiter ends each record. Escapes such as \t and \001 are read. With the
	// Delimiter "none", each record is one value.
	Delimiter, RecordDelimiter string
	// Widths are those of the fields in characters, if they have no delimiter.
	Widths []int
	// Quote is the character that may enclose a field. Escapes is "delimiters" if a backslash protects one, or "dump" if \t
	// is a tab too. Comment is the text that starts a line which is no data. Each may be "none".
	Quote, Escapes, Comment string
	// HeaderLines is the number of lines above the first row, among which may be the names of the columns.
	// TrailerLines is the number below the last, without blank ones.
	HeaderLines, TrailerLines *int
	// SkipMatching is a regular expression. A record in which it is found is no row.
	SkipMatching string
	// PadRows reads the last fields as NULL where a row leaves them out.
	PadRows bool
	// DateOrder is "day-first", "month-first" or "year-first", and DecimalMark is "." or ",". Each decides for a
	// column that can be read both ways. A column that can only be read the other way is a doubt.
	DateOrder, DecimalMark string
	// Types has the types of some columns, such as "DECIMAL(12,2)", by their names.
	Types map[string]string
	// Accept has the topics on which the guess is to be kept despite a doubt, such as "header". The doubt names its own.
	Accept []string
	// Records is the path of the rows in a document: $.data in JSON, and /orders/order, or just order, in XML.
	Records string
	// Sheet is the name of a workbook's sheet, or its number from 1.
	Sheet string
}
