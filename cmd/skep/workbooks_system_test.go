//go:build system

package main

import (
	"testing"
)

func TestWorkbooksAndArrowOfOtherPrograms(t *testing.T) {
	u := newUser(t, "TZ=Asia/Shanghai")
	python := project(t, "bin/venv/bin/python") + " " + project(t, "cmd/skep/testdata/workbooks.py")
	u.shell(python + " write")

	const report = "Region,Zip Code,Sold On,Price (€),Count\nNorth,1E5,2024-03-01,1.10,2\nNorth,12345,2024-03-02,0.05,\n" +
		"South,1.10,2024-03-03,1234.50,123456789012345\n"
	u.want(report, "convert", "report.xlsx", "--to", "-")
	u.write("report.hql", u.exits(0, "sniff", "report.xlsx"))
	u.want("3\t1235.65\n", "query", "--ddl", "report.hql", "-e", "SELECT count(*), sum(price) FROM report")

	u.fails(2, "the sheets 'Sheet', 'Days' hold data, and only the first is read; to choose one, give --sheet NAME", "check", "two.xlsx")
	u.want("2\t1904-01-02\n", "query", "two.xlsx", "--sheet", "days", "-e", "SELECT * FROM t")
	u.want("1\n", "query", "two.xlsx", "--sheet", "1", "-e", "SELECT * FROM t")
	u.write("days.hql", "CREATE TABLE t (day DATE, id INT) TBLPROPERTIES ('skep.sheet'='Days')")
	u.want("1904-01-02\t2\n", "query", "--ddl", "days.hql", "two.xlsx", "-e", "SELECT * FROM t")
	u.exits(0, "-e", "CREATE TABLE days (day DATE, id INT)")
	u.exits(0, "convert", "two.xlsx", "--sheet", "2", "--into", "days")
	u.want("1904-01-02\t2\n", "-e", "SELECT * FROM days")

	u.exits(0, "convert", "--to", "out.xlsx", "-e", `SELECT '=1+1' AS f, '007' AS code, 12 AS n, 1234567890123456789 AS long, 1.50 AS d, true AS b,
		DATE '2024-03-01' AS day, TIMESTAMP '2024-03-01 23:59:59.5' AS at, array(1) AS a`)
	const cells = "s:f|s:code|s:n|s:long|s:d|s:b|s:day|s:at|s:a\n" +
		"s:=1+1|s:007|n:12|s:1234567890123456789|n:1.5|b:True|d:2024-03-01 00:00:00|d:2024-03-01 23:59:59.500000|s:[1]\n" +
		"[String, String, Int64, String, Float64, Boolean, Date, Datetime(time_unit='ms', time_zone=None), String]\n"
	if got := u.shell(python + " out.xlsx"); got != cells {
		t.Errorf("openpyxl and Polars read:\n%s", got)
	}

	u.want(`{"userId":18446744073709551615,"kind":"a","run":1.5,"at":"1970-01-01 07:59:59.999","day":"1969-12-31","time":"01:02:03","small":-1.50,`+
		`"wide":"-9999999999999999999999999999999999999999","map":{"k":1},"geo":{"zipCode":[1,null]},"pair":[1,2],"either":{"tag_0":1,"tag_1":null},"nothing":null}`+"\n"+
		`{"userId":null,"kind":null,"run":1.5,"at":null,"day":null,"time":null,"small":null,`+
		`"wide":null,"map":null,"geo":null,"pair":null,"either":{"tag_0":null,"tag_1":"b"},"nothing":null}`+"\n",
		"convert", "types.feather", "--to", "-", "--format", "jsonl")
	for _, file := range []string{"polars.arrow", "polars.arrows"} {
		u.want("over twelve bytes\ta\t[1]\nNULL\tb\t[]\n", "query", file, "-e", "SELECT * FROM t")
	}
}
