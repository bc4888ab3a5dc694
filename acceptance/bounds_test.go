package acceptance

import (
	"encoding/binary"
	"fmt"
	"math"
	"testing"

	"github.com/parquet-go/parquet-go/format"
)

// Each footer hides the row that the query wants, from skep's reader or from DuckDB's.
func TestParquetBoundsThatMayBeFalseSkipNothing(t *testing.T) {
	h := newHouse(t)
	h.write("warehouse/source/data", numbered(300_000, "%d", "\n"))
	h.run(`CREATE TABLE source (n INT);
		CREATE TABLE t STORED AS PARQUET AS SELECT if(n = 7, -5, n + 100.5D) x, if(n = 7, 'a', concat('m', n)) s FROM source`)
	whole := h.files("warehouse/t")["000000_0"]

	double := func(f float64) []byte { return binary.LittleEndian.AppendUint64(nil, math.Float64bits(f)) }
	const onDouble, onText, recentJava = "x < 0", "s = 'a'", "parquet-mr version 1.13.1 (build db41831)"
	narrow := format.Statistics{MinValue: double(100), MaxValue: double(1e9)}
	for _, c := range []struct {
		writer, where string
		bounds        format.Statistics
		want          string
	}{
		{recentJava, onDouble, narrow, "0"}, // these are believed, which shows that the others could mislead
		{"parquet-cpp-arrow version 11.0.0", onText, format.Statistics{MinValue: []byte("m"), MaxValue: []byte("n")}, "0"},

		{recentJava, onDouble, format.Statistics{MinValue: double(math.NaN()), MaxValue: double(math.NaN())}, "1"},
		{recentJava, onDouble, format.Statistics{MinValue: double(100), MaxValue: double(math.NaN())}, "1"},
		{"parquet-mr version 1.8.1 (build 4aba4da)", onDouble, format.Statistics{Min: narrow.MinValue, Max: narrow.MaxValue}, "1"},
		{"parquet-cpp version 1.3.1", onDouble, narrow, "1"},
		{"github.com/parquet-go/parquet-go version 0.25.1(build )", onDouble, narrow, "1"},
		{"parquet-cpp-arrow version 10.0.1", onText, format.Statistics{MinValue: []byte("m"), MaxValue: []byte("n")}, "1"},
	} {
		h.write("warehouse/t/000000_0", withFooter(t, whole, func(footer *format.FileMetaData) {
			footer.CreatedBy = c.writer
			footer.RowGroups[0].Columns[map[string]int{onDouble: 0, onText: 1}[c.where]].MetaData.Statistics = c.bounds
		}))
		h.want(fmt.Sprintf("-- %s\nSELECT count(*) FROM t WHERE %s", c.writer, c.where), c.want)
	}
}

// Text has no bounds, so it is the reference.
func TestOwnBoundsHideNeitherNaNNorAZero(t *testing.T) {
	h := newHouse(t)
	h.write("warehouse/source/data", numbered(400_000, "%d", "\n"))
	h.run(`CREATE TABLE source (n INT); CREATE TABLE words AS SELECT n, CASE
		WHEN n = 10000 OR n BETWEEN 20000 AND 29999 THEN double('NaN') WHEN n = 10001 THEN -5 WHEN n = 10002 THEN 7000
		WHEN n < 100000 THEN 100 + n % 50 WHEN n < 250000 THEN double('-0.0') ELSE 0 END x FROM source`)

	for _, storage := range []string{"PARQUET", "ORC"} {
		h.run("DROP TABLE IF EXISTS t; CREATE TABLE t STORED AS " + storage + " AS SELECT * FROM words")
		for _, where := range []string{
			"x < 0", "x = 7000", "x > 1e9", "x <> 0", "x = 0", "x >= 0", "x <= double('-0.0')", "x = double('NaN')", "x IN (0, 7000)",
		} {
			const query = "SELECT count(*), sum(n), count(DISTINCT string(x)) FROM %s WHERE %s"
			h.want(fmt.Sprintf(query, "t", where), h.run(fmt.Sprintf(query, "words", where))...)
		}
	}
}
