//go:build system

package main

import "testing"

// writeEveryType writes t.hql and t.dat, which has a row of edge values and a row of NULLs.
func (u user) writeEveryType() {
	u.write("t.hql", `CREATE TABLE t (ti TINYINT, si SMALLINT, i INT, bi BIGINT, f FLOAT, d DOUBLE, small DECIMAL(6,2), wide DECIMAL(38,4), ok BOOLEAN,
		s STRING, v VARCHAR(4), raw BINARY, day DATE, at TIMESTAMP, list ARRAY<INT>, pairs MAP<STRING,INT>, part STRUCT<a:INT,b:STRING>)
		ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' COLLECTION ITEMS TERMINATED BY ',' MAP KEYS TERMINATED BY '='`)
	u.write("t.dat", `-128|32767|-1|9007199254740993|0.5|1e300|-12.50|-1234567890123456789012345678901234.5678|true|百億||AP8=|0001-01-01|2024-02-29 23:59:59.123456|1,\N|k=2|3,x
\N|\N|\N|\N|\N|\N|\N|\N|\N|\N|\N|\N|\N|\N|\N|\N|\N
`)
}

func TestOthersReadTheParquet(t *testing.T) {
	u := newUser(t)
	u.writeEveryType()
	u.exits(0, "convert", "--ddl", "t.hql", "t.dat", "--to", "t.parquet")
	got := output(t, project(t, "bin/venv/bin/python"), "testdata/read_parquet.py", u.dir+"/t.parquet")
	if want := readFile(t, "testdata/read_parquet.out"); got+"\n" != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestTheParquetOfOthersIsRead(t *testing.T) {
	u := newUser(t)
	output(t, project(t, "bin/venv/bin/python"), "testdata/write_parquet.py", u.dir)
	u.want("5000\n", "query", "delta.parquet", "-e", "SELECT count(*) FROM t WHERE narrow = wide")
	u.want("[1,1,1,1,1,1,1]\n", "query", "small_pages.parquet", "-e", "SELECT * FROM t")
	u.want("Ankara\n", "query", "dotted.parquet", "-e", "SELECT * FROM t")
	u.want("09:30:00.25\tP14M3DT4.5S\t123e4567-e89b-12d3-a456-426614174000\n", "query", "foreign.parquet", "-e", "SELECT t.t, i, u[0] FROM t")
	u.want(`{"B":1,"a":[1.5,null],"t":"2024-01-02 03:04:05.5+00:00"}
{"B":"x","z":"2020-01-01"}
{"B":2}
7
NULL
`, "query", "shredded.parquet", "-e", "SELECT v FROM t")
	u.want("0123456789abcdef\t3600000\tNULL\n", "--strict", "-e",
		"CREATE EXTERNAL TABLE t (u BINARY, m INT, n DATE) STORED AS PARQUET LOCATION 'annotated.parquet'; SELECT * FROM t")
	u.want("1\t0\n", "query", "annotated.parquet", "-e", "SELECT count(*), count(n) FROM t WHERE n IS NULL")
}
