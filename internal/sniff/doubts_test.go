package sniff

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestSkippedComments(t *testing.T) {
	const columns = "sku STRING, n BIGINT"
	testExamples(t, []example{
		{name: "every row", file: "order,total\n#1001,5\n#1002,6\n# end of export\n", columns: "order STRING, total STRING", doubt: "2 rows, from '#1001,5'", note: "3 lines"},
		{name: "some rows", file: "sku,n\nS1,1\n#S2,2\n# note\nS3,3\n", columns: columns, rows: "S1|1¶S3|3", doubt: "1 row, from '#S2,2'"},
		{name: "remarks", file: "#version,2\n#by Jo\nsku,n\nS1,1\n# S2,2\nS3,3\n", columns: columns, rows: "S1|1¶S3|3", note: "3 lines"},
		{name: "inside a value", file: "sku,n\n\"S\n#1\",1\n# note\nS3,3\n", columns: columns, rows: "S\n#1|1¶S3|3", note: ": 1 line."},
		{name: "errors", file: "sku,n\n1,1\n#REF!,2\n3,3\n#DIV/0!,4\n5,5\n", columns: columns, rows: "1|1¶#REF!|2¶3|3¶#DIV/0!|4¶5|5"},
		{name: "an error among comments", file: "# note\nid,n\n1,1\n#VALUE!,2\n3,3\n", columns: "id BIGINT, n BIGINT", rows: "1|1¶3|3", doubt: "'#VALUE!,2'"},
		{name: "other fields", file: "#Fields: a b\n1 2\n3 4\n#Fields: b a\n6 5\n", columns: "a BIGINT, b BIGINT", rows: "1|2¶3|4¶6|5", doubt: "to 'b a'"},
		{name: "the same fields", file: "#Fields: a b\n1 2\n3 4\n#Fields: a b \n5 6\n", columns: "a BIGINT, b BIGINT", rows: "1|2¶3|4¶5|6"},
	})
}

func TestMergedRows(t *testing.T) {
	const columns = "id BIGINT, item STRING, n BIGINT"
	testExamples(t, []example{
		{name: "inches", file: "id,item,n\n1,nut,2\n2,\"Big,3\n3,nut,4\n4,pipe 6\",5\n5,x,6\n", columns: columns, rows: "1|nut|2¶2|Big,3\n3,nut,4\n4,pipe 6|5¶5|x|6", doubt: "quotes join lines"},
		{name: "ditto marks", file: "id,item,n\r\n1,nut,2\r\n2,\",3\r\n3,\",5\r\n5,x,6\r\n", columns: columns, rows: "1|nut|2¶2|,3\r\n3,|5¶5|x|6", doubt: "quotes join lines"},
		{name: "an address", file: "name,address\nAnn,\"1 Elm St\nRye, NY\"\nBo,x\n", columns: "name STRING, address STRING", rows: "Ann|1 Elm St\nRye, NY¶Bo|x"},
		{name: "a list", file: "id,note\n1,\"a\nb,c\"\n2,x\n", columns: "id BIGINT, note STRING", rows: "1|a\nb,c¶2|x"},
	})
}

func TestTotals(t *testing.T) {
	const columns, table, rows = "item STRING, note STRING, paid DECIMAL(18,2)", "item;note;paid\na;x;1.000,25\nb;y;-2,50\n", "a|x|1000.25¶b|y|-2.50"
	testExamples(t, []example{
		{name: "unlabelled", file: table + ";;997,75\n", columns: columns, rows: rows + "¶∅|∅|997.75", doubt: "TrailerLines 1"},
		{name: "above a trailer", file: table + ";;997,75\nEnd of report\n", columns: columns, rows: rows + "¶∅|∅|997.75", doubt: "TrailerLines 2"},
		{name: "not the sum", file: table + ";;997,76\n", columns: columns, rows: rows + "¶∅|∅|997.76"},
		{name: "a key adds up", file: "id,name\n1,a\n2,b\n3,\n", columns: "id BIGINT, name STRING", rows: "1|a¶2|b¶3|∅"},
		{name: "subtotals", file: table + ";Subtotal;997,75\nc;z;1,00\n;Subtotal;1,00\n", columns: columns, rows: rows + "¶∅|Subtotal|997.75¶c|z|1.00", doubt: "Subtotal"},
	})
}

func TestFirstRecords(t *testing.T) {
	const (
		columns = "id BIGINT, name STRING, paid BIGINT"
		table   = "id,name,paid\n1,a,2\n2,b,3\n3,c,4\n4,d,5\n5,e,6\n"
		rows    = "1|a|2¶2|b|3¶3|c|4¶4|d|5¶5|e|6"
		texts   = "c1 STRING, c2 STRING"
	)
	testExamples(t, []example{
		{name: "like the values", file: "A1,Bob,pending\nA2,Bob,1\nA3,Bob,2\n", columns: texts + ", c3 STRING", rows: "A1|Bob|pending¶A2|Bob|1¶A3|Bob|2"},
		{name: "an address", file: "a@x.org,unknown\nb@x.org,31\nc@x.org,42\n", columns: texts, rows: "a@x.org|unknown¶b@x.org|31¶c@x.org|42"},
		{name: "letters", file: "a,b,c\n1,b,c\n2,b,c\n", columns: "a BIGINT, b STRING, c STRING", rows: "1|b|c¶2|b|c"},
		{name: "a narrower table", file: "acct,bal\nA,7\nB,8\nC,9\n\n" + table, columns: columns, rows: rows, doubt: "'acct,bal', seems to start another table"},
		{name: "keys and values", file: "Holder,Jo\nAccount,12345\nOpening balance,5\nClosing balance,7\n\n" + table, columns: columns, rows: rows},
		{name: "keys of one word", file: "Inhaber,Max\nKonto,12345\nBLZ,2003\nStand,7\n\n" + table, columns: columns, rows: rows},
		{name: "an empty night", file: "H|20240101\nT|0\n", columns: texts, note: "no rows"},
		{name: "a night with one row", file: "H|20240101\nD|1|a\nT|1\n", columns: "c1 STRING, c2 BIGINT, c3 STRING", rows: "D|1|a"},
		{name: "heads and tails", file: "H,5\nT,7\n", columns: texts, doubt: "'T,7'"},
		{name: "joined with marks", file: "\ufeffid,v\n1,2\n3,4\n\ufeffid,v\n5,6\n", columns: "id STRING, v STRING", rows: "1|2¶3|4¶\ufeffid|v¶5|6", doubt: "header comes again"},
		{name: "joined with no header", file: "\ufeffa,1\nb,2\n\ufeffc,3\n", columns: "c1 STRING, c2 BIGINT", rows: "a|1¶b|2¶\ufeffc|3", doubt: "byte-order mark"},
	})
}

func TestLogsAndDrawnTables(t *testing.T) {
	const (
		entry   = `host.example - - [10/Oct/2024:13:55:01 +0000] "GET /a,b HTTP/1.1" 200 7`
		columns = "host STRING, ident STRING, remote_user STRING, time TIMESTAMP, request STRING, status BIGINT, bytes BIGINT"
		log4j   = "2024-01-01 10:00:01,001 INFO started"
		rule    = "+----+------+\n"
	)
	row := "host.example|-|-|" + time.Unix(1728568501, 0).Format(time.DateTime) + "|GET /a,b HTTP/1.1|200|7"
	testExamples(t, []example{
		{name: "common", file: entry + "\n" + entry + "\n", columns: columns, rows: row + "¶" + row},
		{name: "combined", file: entry + ` "-" "A \"b\" c"` + "\n", columns: columns + ", referer STRING, user_agent STRING", rows: row + `|-|A \"b\" c`},
		{name: "another format", file: "web:80 " + entry + "\n", columns: "line STRING", rows: "web:80 " + entry, doubt: "like a log"},
		{name: "log4j", file: log4j + "\n" + log4j + "\n", columns: "line STRING", rows: log4j + "¶" + log4j, doubt: "like a log"},
		{name: "levels in CSV", file: "2024-01-01 10:00:01,100,INFO\n2024-01-01 10:00:02,200,WARN\n", columns: "c1 TIMESTAMP, c2 BIGINT, c3 STRING", rows: "2024-01-01 10:00:01|100|INFO¶2024-01-01 10:00:02|200|WARN"},
		{name: "a spool", file: "\n  ID NAME  PAY\n---- ----- ---\n   1 KING   10\n   2 A BO  200\n", columns: "id BIGINT, name STRING, pay BIGINT", rows: "1|KING|10¶2|A BO|200"},
		{name: "a rule below words", file: "PET  FOE\n---- ----\ncat  dog\nowl  hen\n", columns: "pet STRING, foe STRING", rows: "cat|dog¶owl|hen"},
		{name: "a box", file: rule + "| id | name |\n" + rule + "|  1 | a b  |\n|  2 | NULL |\n" + rule + "2 rows in set (0.00 sec)\n", columns: "id BIGINT, name STRING", rows: "1|a b¶2|∅"},
	})
}

func TestValuesStayWhole(t *testing.T) {
	testExamples(t, []example{
		values("a long integer", ",", "9007199254740992¶9007199254740993¶1.23457E+15", "DECIMAL(38,0)", "9007199254740992¶9007199254740993¶1234570000000000", ""),
		values("a long decimal", ",", "12345678901234.5678¶1e-5", "DECIMAL(38,5)", "12345678901234.56780¶0.00001", ""),
		values("beside NaN", ",", "12345678901234.5678¶NaN", "STRING", "12345678901234.5678¶NaN", ""),
		values("too small", ",", "1.5e-400¶1.5", "STRING", "1.5e-400¶1.5", ""),
		values("printed doubles", ",", "0.30000000000000004¶1.000000000000000021e-02", "DOUBLE", "0.30000000000000004¶0.01", ""),
		values("network paths", "\t", `\\nas\team¶\\nas\news`, "STRING", `\\nas\team¶\\nas\news`, ""),
		values("a path or a dump", "\t", `\\nas\team¶a\\b`, "STRING", `\\nas\team¶a\\b`, "Escapes dump"),
		values("a path in a dump", "\t", `\\\\nas\\team¶a\tb`, "STRING", `\\nas\team¶`+"a\tb", ""),
		values("footnote marks", ",", "(1)¶(2)", "STRING", "(1)¶(2)", ""),
		values("Oracle's times", ",", "17-NOV-23 01.02.03.123456000 PM", "TIMESTAMP", "2023-11-17 13:02:03.123456", ""),
		{name: "debits", file: "id,v\n1,(1)\n2,5\n", columns: "id BIGINT, v BIGINT", rows: "1|-1¶2|5", note: "read as negative"},
		{name: "degrees", file: "price;lat\n1,5;48.137\n2,5;52.520\n", columns: "price DECIMAL(18,1), lat BIGINT", rows: "1.5|48137¶2.5|52520", doubt: "in column lat"},
		{name: "counts", file: "price;n\n1,5;48.137\n2,5;520\n", columns: "price DECIMAL(18,1), n BIGINT", rows: "1.5|48137¶2.5|520", note: "thousands in column n"},
		{name: "no-break spaces", file: "id,name\n1,Ann\u00a0\n2,Bo\n", columns: "id BIGINT, name STRING", rows: "1|Ann\u00a0¶2|Bo", note: "No-break spaces"},
	})
}

func TestPrintedDoublesFit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		f := random.NormFloat64() * math.Pow10(random.IntN(600)-300)
		for _, text := range []string{strconv.FormatFloat(f, 'g', -1, 64), fmt.Sprintf("%.17g", f), strings.ToUpper(fmt.Sprintf("%.18e", f))} {
			if !fitsDouble([]byte(text)) {
				t.Errorf("%s is said not to fit", text)
			}
		}
	}
}

func TestAdviceOnJoinedFilesKeepsRows(t *testing.T) {
	g, err := (Options{}).Text(t.Context(), fileOf("", []byte("id,v\n1,2\n3,4\nid,v\n5,6\n")))
	check(t, err)
	if doubts := fmt.Sprint(g.Doubts); !strings.Contains(doubts, "files were joined") || strings.Contains(doubts, "HeaderLines") {
		t.Error(doubts)
	}
}
