package acceptance

import (
	"errors"
	"os"
	"testing"

	"github.com/skep/skep/internal/fs/storage"
)

// beijing is 北京 in GBK, which is not UTF-8.
const beijing = "\xb1\xb1\xbe\xa9"

func (h *house) wantMissing(name string) {
	h.t.Helper()
	if _, err := os.Lstat(h.path(name)); !errors.Is(err, os.ErrNotExist) {
		h.t.Errorf("%s exists, or cannot be examined: %v", name, err)
	}
}

func TestAMissingSourceDoesNotEmptyTheTarget(t *testing.T) {
	h := newHouse(t)
	h.run("CREATE TABLE pay (id INT) PARTITIONED BY (dt INT); INSERT INTO pay VALUES (7, 1)")
	for _, c := range [][2]string{{"TEMPORARY EXTERNAL", "late"}, {"EXTERNAL", "late.dat"}, {"EXTERNAL", "late_*"}, {"EXTERNAL", "in/*/feed"}} {
		h.run("RESET; DROP TABLE src; CREATE " + c[0] + " TABLE src (id INT) LOCATION '${dir}/" + c[1] + "'")
		for _, script := range []string{
			"SELECT count(*) FROM src", "ANALYZE TABLE src COMPUTE STATISTICS",
			"INSERT OVERWRITE TABLE pay PARTITION (dt=1) SELECT id FROM src", "INSERT INTO pay SELECT count(*), 1 FROM src",
			"CREATE TABLE counted AS SELECT count(*) n FROM src", "INSERT OVERWRITE DIRECTORY '${dir}/out' SELECT count(*) FROM src",
			"DELETE FROM pay WHERE id NOT IN (SELECT id FROM src)", "UPDATE pay SET id = 8 WHERE id IN (SELECT id FROM src)",
			"MERGE INTO pay USING (SELECT count(*) n FROM src) s ON id = n WHEN NOT MATCHED THEN INSERT VALUES (n, 1)",
		} {
			if _, err := h.ask(script); !errors.Is(err, storage.ErrUnreachable) {
				t.Errorf("with %s missing, %s gives %v", c[1], script, err)
			}
		}
		h.wantMissing(c[1])
		h.wantMissing("out")
		h.want("SHOW TABLES", "pay", "src")
		h.want("SELECT id FROM pay", "7")
	}
	h.wantWarning("SET skep.strict=false; INSERT OVERWRITE TABLE pay PARTITION (dt=1) SELECT id FROM src", "does not exist")
	h.want("SELECT id FROM pay")
}

func TestALostDirectoryIsNotAnEmptyOne(t *testing.T) {
	h := newHouse(t)
	h.run(`CREATE TABLE plain AS SELECT 1 n; CREATE TABLE counts (n BIGINT); CREATE TABLE unused (n INT) PARTITIONED BY (k INT);
		CREATE TABLE parted (n INT) PARTITIONED BY (k INT); INSERT INTO parted VALUES (1, 1), (2, 2)`)
	for _, dir := range []string{"plain", "parted/k=2", "unused"} {
		check(t, os.RemoveAll(h.path("warehouse/"+dir)))
	}

	h.wantError("INSERT INTO counts SELECT count(*) FROM plain", "warehouse/plain", "make the directory")
	h.wantError("INSERT INTO counts SELECT count(*) FROM parted", "parted/k=2")
	h.want("SELECT * FROM counts")
	h.want("SELECT n FROM parted WHERE k = 1", "1")
	h.want("SELECT count(*) FROM unused", "0")
	h.want("dfs -mkdir ${dir}/warehouse/plain; SELECT count(*) FROM plain", "0")
	h.want("INSERT OVERWRITE TABLE parted PARTITION (k=2) VALUES (3); SELECT n FROM parted", "1", "3")
}

func TestAWriteCreatesAMissingLocation(t *testing.T) {
	h := newHouse(t)
	h.want("CREATE EXTERNAL TABLE t (n INT) LOCATION '${dir}/new/v1.0'; INSERT INTO t VALUES (1); SELECT * FROM t", "1")
	h.wantFiles("new", map[string]string{"v1.0/000000_0": "1\n"})
}

func TestALocationMayBeAPattern(t *testing.T) {
	h := newHouse(t)
	for name, content := range map[string]string{"a1.txt": "1", "a2/part": "2", "b1.txt": "3", "c[1]/part": "4", "c1/part": "5"} {
		h.write("in/"+name, content)
	}
	over := func(pattern string) string {
		return "DROP TABLE t; CREATE EXTERNAL TABLE t (n INT) LOCATION '${dir}/in/" + pattern + "';"
	}
	h.want(over("{a,b}1.txt")+"SELECT * FROM t", "1", "3")
	h.want(over("c[1]")+"SELECT * FROM t", "4")
	h.want(over("a*")+"SELECT * FROM t", "1", "2")
	h.wantError("INSERT INTO t VALUES (9)", "is a pattern")
}

func TestFileNamesNeedNotBeUTF8(t *testing.T) {
	h := newHouse(t)
	h.write(beijing+"/"+beijing, "1\n2\n")
	h.run(`CREATE EXTERNAL TABLE t (n INT) LOCATION '${dir}/\261\261\276\251'; DELETE FROM t WHERE n = 1; INSERT INTO t VALUES (3)`)
	openHouse(t, h.dir).want("SELECT * FROM t ORDER BY n", "2", "3")
	if readText(t, h.path(beijing+"/"+beijing)) != "2\n" {
		t.Error("DELETE did not rewrite the file under its own name")
	}

	h.write("parts/p="+beijing+"/f", "1\n")
	h.wantError("CREATE EXTERNAL TABLE p (n INT) PARTITIONED BY (p STRING) LOCATION '${dir}/parts'; MSCK REPAIR TABLE p", "is not UTF-8")
	h.wantWarning("SET hive.msck.path.validation=skip; MSCK REPAIR TABLE p", "is not UTF-8")
	h.wantError("SET skep.strict=true; MSCK REPAIR TABLE p", "is not UTF-8")
}

func TestAnInsertOnlyDirectoryIsOnlyRead(t *testing.T) {
	h := newHouse(t)
	h.write("t/base_0000005_v0000012/000000_0", "base\n")
	h.run("CREATE TABLE copy (s STRING); CREATE EXTERNAL TABLE t (s STRING) LOCATION '${dir}/t'")
	h.want("SELECT * FROM t", "base")
	for _, statement := range []string{
		"LOAD DATA INPATH '${dir}/t/*' INTO TABLE copy", "INSERT INTO t VALUES ('x')", "INSERT OVERWRITE TABLE t VALUES ('x')", "DELETE FROM t",
	} {
		h.wantError(statement, "Hive ACID table")
	}

	h.write("t/delta_0000003_0000003_0000/000000_0", "compacted\n")
	h.write("t/delta_0000006_0000006_0000/000000_0", "later\n")
	h.run("CREATE EXTERNAL TABLE matched (s STRING) LOCATION '${dir}/t/*'")
	for _, query := range []string{"SELECT * FROM t", "SELECT * FROM matched", "SET mapred.input.dir.recursive=true; SELECT * FROM t"} {
		h.wantError(query, "only its metastore knows", "skep.acid.all.committed")
	}
	h.want("SET skep.acid.all.committed=true; SELECT * FROM t", "base", "later")
}

func TestOverwriteRemovesTheDirectoriesThatItEmpties(t *testing.T) {
	h := newHouse(t)
	h.write("t/HIVE_UNION_SUBDIR_1/000000_0", "1\n")
	h.run("CREATE EXTERNAL TABLE t (n INT) LOCATION '${dir}/t'; SET mapred.input.dir.recursive=true; INSERT OVERWRITE TABLE t SELECT * FROM t")
	h.wantMissing("t/HIVE_UNION_SUBDIR_1")
	h.want("RESET; SELECT * FROM t", "1")
}
