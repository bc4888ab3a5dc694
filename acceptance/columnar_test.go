package acceptance

import (
	"encoding/binary"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// newColumnarHouse has a table t of several row groups, with dictionaries, plain values and NULLs.
func newColumnarHouse(t *testing.T, format string) *house {
	h := newHouse(t)
	h.write("warehouse/numbers/data", numbered(300_000, "%d", "\n"))
	h.run(`CREATE TABLE numbers (n INT);
		CREATE TABLE t (n INT, small TINYINT, big BIGINT, x DOUBLE, f FLOAT, money DECIMAL(12,2), wide DECIMAL(30,5), day DATE, seen TIMESTAMP, ok BOOLEAN, s STRING, b BINARY)
			PARTITIONED BY (part STRING) STORED AS ` + format + `;
		INSERT INTO t PARTITION (part) SELECT n, nullif(tinyint(n), 3Y), n * 1000003L, CASE n % 1000 WHEN 7 THEN double('NaN') WHEN 8 THEN -0.0D ELSE n / 7 END, n % 9, n % 5000,
			n * 12345678901.5BD, date_add('1500-01-01', n), CAST(n * 1000L AS TIMESTAMP), n % 3 = 0, concat('蜂', n % 977), unhex(hex(n)),
			CASE n % 3 WHEN 0 THEN "it's" WHEN 1 THEN '蜂' END FROM numbers`)
	return h
}

// A strict statement pushes nothing down, so it is the reference.
func TestFiltersAndCodesInTheReadersGiveTheSameAnswers(t *testing.T) {
	const all = "count(*), sum(hash(n, small, big, x, f, money, wide, day, seen, ok, s, b, block__offset__inside__file))"
	for _, format := range []string{"PARQUET", "ORC"} {
		h := newColumnarHouse(t, format)
		h.run("INSERT INTO t PARTITION (part='b') SELECT n, small, big, x, f, money, wide, day, seen, ok, nullif(s, '蜂7'), b FROM t WHERE n > 100")
		for _, query := range []string{
			"SELECT " + all + " FROM t WHERE s = '蜂5'",
			"SELECT " + all + " FROM t WHERE s IS NULL OR (small BETWEEN 1 AND 4 AND ok)",
			"SELECT " + all + " FROM t WHERE big IN (1000003, 150000450000, 299999899997, 5, 6) OR money < 0",
			"SELECT " + all + " FROM t WHERE small <> 7 AND x > 100",
			"SELECT * FROM t WHERE s = '蜂5' AND money > 4000",
			"SELECT upper(s), substr(s, 2, 1), ok, part, count(*), sum(money), max(b) FROM t WHERE f < 7 GROUP BY upper(s), substr(s, 2, 1), ok, part",
			"SELECT sha1(s), small, count(s) FROM t GROUP BY sha1(s), small ORDER BY 3 DESC, 1, 2 LIMIT 50",
			"SELECT n, part FROM t WHERE money >= 4990 ORDER BY small DESC LIMIT 300",
		} {
			h.want(query, h.runWithout("SET skep.strict=true;"+query+"; SET skep.strict=false", fastPaths...)...)
		}
	}
}

func TestAProblemIsFoundUnderAFilter(t *testing.T) {
	h := newHouse(t)
	h.write("warehouse/numbers/data", numbered(30_000, "%d", "\n"))
	h.run("CREATE TABLE numbers (n INT)")
	for _, format := range []string{"PARQUET", "ORC"} {
		h.run(fmt.Sprintf(`CREATE TABLE %[1]s_plain STORED AS %[1]s AS SELECT n %% 100 k, if(n = 20007, 1000, 1) money, if(n = 20007, 'abc', 'a') s FROM numbers;
			CREATE EXTERNAL TABLE %[1]s_narrow (k INT, money DECIMAL(4,2), s VARCHAR(2)) STORED AS %[1]s LOCATION '${dir}/warehouse/%[1]s_plain'`, strings.ToLower(format)))
		for _, query := range []string{"max(money) FROM %s_narrow WHERE k = 7", "max(s) FROM %s_narrow WHERE k = 7", "max(k) FROM %s_narrow WHERE money <> 5"} {
			h.wantWarning(fmt.Sprintf("SELECT "+query, format), "row 20008")
		}
	}
}

func TestADamagedPageFailsAQuery(t *testing.T) {
	h := newHouse(t)
	h.write("warehouse/source/data", numbered(30_000, "row %07d", "\n"))
	h.run("CREATE TABLE source (s STRING); SET parquet.compression=UNCOMPRESSED; CREATE TABLE t STORED AS PARQUET AS SELECT * FROM source")
	h.write("warehouse/t/000000_0", strings.Replace(h.files("warehouse/t")["000000_0"], "row 0025000", "row 0025001", 1))
	h.wantError("SELECT count(DISTINCT s) FROM t", "000000_0", "checksum")
}

func TestAParquetFileThatChangesFailsTheQuery(t *testing.T) {
	h := newHouse(t)
	h.write("warehouse/source/data", numbered(2_000_000, "%d", "\n"))
	h.run("CREATE TABLE source (n BIGINT); CREATE TABLE t STORED AS PARQUET AS SELECT * FROM source")

	var failure error
	for _, err := range h.Query(t.Context(), "SELECT n FROM t") {
		failure = err
		check(t, os.Chtimes(h.path("warehouse/t/000000_0"), time.Time{}, time.Unix(1, 0)))
	}
	if failure == nil || !strings.Contains(failure.Error(), "changed") {
		t.Errorf("got the error %v", failure)
	}
}

// withFooter returns a file with a changed footer.
func withFooter(t *testing.T, file string, change func(*format.FileMetaData)) string {
	opened, err := parquet.OpenFile(strings.NewReader(file), int64(len(file)))
	check(t, err)
	change(opened.Metadata())
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), opened.Metadata())
	check(t, err)
	return file + string(binary.LittleEndian.AppendUint32(encoded, uint32(len(encoded)))) + "PAR1"
}

func TestAggregatesAreNotTakenFromAFooter(t *testing.T) {
	h := newHouse(t)
	h.write("warehouse/source/data", numbered(300_000, "%d", "\n"))
	h.run("CREATE TABLE source (n INT); CREATE TABLE t STORED AS PARQUET AS SELECT n, double(n) x FROM source")
	h.write("warehouse/t/000000_0", withFooter(t, h.files("warehouse/t")["000000_0"], func(footer *format.FileMetaData) {
		for _, group := range footer.RowGroups {
			group.Columns[0].MetaData.Statistics.MaxValue = []byte{0, 0, 0, 1}
			for i := range group.Columns {
				group.Columns[i].MetaData.Statistics.IsMinValueExact = thrift.New(true)
				group.Columns[i].MetaData.Statistics.IsMaxValueExact = thrift.New(true)
			}
		}
	}))
	h.want("SELECT max(n), min(x), max(x) FROM t", "299999|0.0|299999.0")
}
