package console

import (
	"slices"
	"strings"
	"unicode"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/session"
	"github.com/skep/skep/internal/sql/function"
	"github.com/skep/skep/internal/sql/hiveql"
)

// IsComplete reports whether some typed text ends with a whole statement, so that a shell need not read another line.
func IsComplete(text string) bool { return hiveql.IsComplete(text) }

// MayHoldSecret reports whether a script sets something with the name of a secret, or has a password in a URL.
// Keep such a script out of a history or a log.
func MayHoldSecret(script string) bool { return session.MayHoldSecret(script) }

const keywords = `
	ADD ALL ALTER AND ARRAY AS ASC AVRO BETWEEN BIGINT BINARY BOOLEAN BY CASCADE CASE CAST CHANGE CHAR COLLECTION
	COLUMNS COMMENT CREATE CROSS CUBE DATA DATABASE DATABASES DATE DECIMAL DEFINED DELETE DELIMITED DESC DESCRIBE
	DIRECTORY DISTINCT DOUBLE DROP ELSE END ESCAPED EXCEPT EXISTS EXPLAIN EXTERNAL FIELDS FLOAT FORMAT FORMATS
	FORMATTED FROM FULL FUNCTION FUNCTIONS GEEK GROUP GROUPING HAVING IF IN INNER INPATH INSERT INT INTERSECT
	INTERVAL INTO IS ITEMS JOIN JSONFILE KEYS LATERAL LEFT LIKE LIMIT LINES LOAD LOADS LOCAL LOCATION MAP MSCK NOT NULL
	ON OR ORC ORDER OUTER OVER OVERWRITE PARQUET PARTITION PARTITIONED PARTITIONS RCFILE RENAME REPAIR REPLACE RIGHT
	RLIKE ROLLUP ROW SELECT SEMI SEQUENCEFILE SERDE SERDEPROPERTIES SET SHOW SMALLINT SOURCE STORAGE STORED STRING SUMMARIZE
	STRUCT TABLE TABLES TBLPROPERTIES TEMPORARY TERMINATED TEXTFILE THEN TIMESTAMP TINYINT TRUNCATE UNION UPDATE USE
	VALUES VARCHAR VIEW WHEN WHERE WITH
`

// Complete returns the word that is being typed at the end of before, and its possible completions. The whole
// statement starts with before, and tables are those of [skep.Session.Tables]. It suggests the columns of the tables
// that the statement names, or of all tables if it names none.
func Complete(before, statement string, tables map[string][]string) (prefix string, words []string) {
	endsName := func(r rune) bool { return r != '_' && r != '.' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	prefix = before[len(strings.TrimRightFunc(before, func(r rune) bool { return !endsName(r) })):]
	named := strings.FieldsFunc(strings.ToLower(statement), endsName)
	earlier := strings.Fields(strings.ToLower(strings.TrimSuffix(before, prefix)))
	namesATable := slices.ContainsFunc(named, func(name string) bool { return tables[name] != nil })
	beforeTables := []string{"from", "join", "table", "into", "update", "describe"}
	wantsTable := len(earlier) > 0 && slices.Contains(beforeTables, earlier[len(earlier)-1])

	qualifier := prefix[:strings.LastIndexByte(prefix, '.')+1]
	for name, columns := range tables {
		words = append(words, name)
		if wantsTable || (namesATable && !slices.Contains(named, name)) {
			continue
		}
		for _, column := range columns {
			column = quote.Visible(column)
			if strings.ContainsFunc(column, endsName) || hiveql.IsReserved(column) {
				column = quote.Identifier(column)
			}
			words = append(words, qualifier+column)
		}
	}

	typed := strings.ToLower(prefix)
	if !wantsTable || !slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, typed) }) {
		words = slices.Concat(words, strings.Fields(keywords), function.Names())
	}
	words = slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(strings.ToLower(word), typed) })
	slices.SortFunc(words, func(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) })
	return prefix, slices.CompactFunc(words, strings.EqualFold)
}
