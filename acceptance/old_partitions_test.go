package acceptance

import (
	"slices"
	"strings"
	"testing"
)

func TestAlterReachesOldPartitionsAsInHive(t *testing.T) {
	h := newHouse(t)
	for _, want := range recordings(t, "alter") {
		if found := differences(h, want); found != nil {
			t.Errorf("%s\n%s", want.SQL, strings.Join(found, "\n"))
		}
	}
}

// Hive writes such rows in the table's layout and reads them in the partition's, and so loses them.
func TestNewRowsInAnOldPartitionReadBack(t *testing.T) {
	for _, format := range []string{"textfile", "sequencefile", "rcfile", "orc", "parquet", "avro", "jsonfile"} {
		t.Run(format, func(t *testing.T) {
			h := newHouse(t)
			h.run("CREATE TABLE t (n INT, s STRING) PARTITIONED BY (k INT) STORED AS " + format + `;
				INSERT INTO t VALUES (65, 'a', 1), (66, 'b', 2), (67, 'c', 3), (68, 'd', 4), (69, 'e', 4), (70, 'f', 5), (71, 'g', 5);
				ALTER TABLE t CHANGE n n STRING; ALTER TABLE t ADD COLUMNS (extra INT); ALTER TABLE t SET FILEFORMAT ORC`)

			h.run(`DELETE FROM t WHERE n = '68'; UPDATE t SET n = '72' WHERE s = 'g';
				INSERT INTO t PARTITION (k=1) VALUES ('7', 'into', 1); INSERT OVERWRITE TABLE t PARTITION (k=2) VALUES ('text', 'over', 2)`)
			want := []string{"65|a|NULL|1", "7|into|1|1", "text|over|2|2", "67|c|NULL|3", "69|e|NULL|4", "70|f|NULL|5", "72|g|NULL|5"}
			if format != "sequencefile" && format != "rcfile" { // which refuse to rewrite a record that lacks a field
				h.run("UPDATE t SET extra = 3 WHERE k = 3")
				want[3] = "67|c|3|3"
			}
			if got := h.run("SELECT * FROM t ORDER BY k, n"); !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
			if file := h.files("warehouse/t")["k=2/000000_0"]; !strings.HasPrefix(file, "ORC") {
				t.Errorf("the overwritten partition holds %q", file)
			}
		})
	}
}

func TestAValueThatAnOldPartitionCannotHoldIsRefused(t *testing.T) {
	for _, format := range []string{"textfile", "rcfile"} {
		h := newHouse(t)
		h.run("CREATE TABLE t (n INT) PARTITIONED BY (k INT) STORED AS " + format + "; INSERT INTO t VALUES (65, 1); ALTER TABLE t CHANGE n n STRING")
		for _, statement := range []string{"INSERT INTO t VALUES ('abc', 1)", "INSERT INTO t VALUES ('007', 1)", "UPDATE t SET n = '1.5'"} {
			h.wantError(statement, "column n: the partition still has the type int", "INSERT OVERWRITE")
		}
		h.want("INSERT OVERWRITE TABLE t SELECT * FROM t; INSERT INTO t VALUES ('007', 1); SELECT n FROM t ORDER BY n", "007", "65")
	}
}

func TestAnOldTextPartitionTakesAWiderNumber(t *testing.T) {
	h := newHouse(t)
	h.want(`CREATE TABLE t (n INT) PARTITIONED BY (k INT); INSERT INTO t VALUES (1, 1); ALTER TABLE t CHANGE n n BIGINT;
		INSERT INTO t VALUES (3000000000, 1); SELECT n FROM t ORDER BY n`, "1", "3000000000")
}

func TestAnOldValueThatTheNewTypeCannotHoldIsAProblem(t *testing.T) {
	h := newHouse(t)
	h.run("CREATE TABLE t (n STRING, m INT) PARTITIONED BY (k INT); INSERT INTO t VALUES ('x', 1, 1); ALTER TABLE t CHANGE n n INT")
	h.wantWarning("SELECT n FROM t", "column n: a value of the partition's string does not fit the table's int")
	h.wantError("SET skep.strict=true; SELECT n FROM t", "does not fit")
	h.wantError("ALTER TABLE t CHANGE m m ARRAY<INT>; SELECT m FROM t", "int cannot be read as the table's array<int>")
}

func TestLoadIntoAnOldPartition(t *testing.T) {
	h := newHouse(t)
	h.write("commas", "2,b\n")
	h.write("bars", "3|c\n")
	h.run("CREATE TABLE t (n INT, s STRING) PARTITIONED BY (k INT)" + commas + `; INSERT INTO t VALUES (1, 'a', 1);
		ALTER TABLE t SET SERDEPROPERTIES ('field.delim'='|')`)
	h.want("LOAD DATA LOCAL INPATH '${dir}/commas' INTO TABLE t PARTITION (k=1); SELECT * FROM t", "1|a|1", "2|b|1")
	h.wantError("SHOW CREATE TABLE t FOR HIVE", "partition k=1 has another format")
	h.want("LOAD DATA LOCAL INPATH '${dir}/bars' OVERWRITE INTO TABLE t PARTITION (k=1); SELECT * FROM t", "3|c|1")
	h.run("ALTER TABLE t ADD COLUMNS (extra INT); ALTER TABLE t SET SERDEPROPERTIES ('serialization.null.format'=''); SHOW CREATE TABLE t FOR HIVE")
}

func TestAnOldPartitionKeepsItsHeaderTrailerAndColumnProperties(t *testing.T) {
	h := newHouse(t)
	h.write("warehouse/t/k=1/f", "born\n2/1/2024\nend\n")
	h.run(`CREATE TABLE t (born DATE) PARTITIONED BY (k INT)
		TBLPROPERTIES ('skip.header.line.count'='1', 'skip.footer.line.count'='1', 'skep.date.formats.born'='d/M/yyyy'); MSCK REPAIR TABLE t`)
	h.want(`ALTER TABLE t CHANGE born since DATE; ALTER TABLE t ADD COLUMNS (note STRING); ALTER TABLE t SET TBLPROPERTIES ('skep.trim.note'='true');
		SELECT *, BLOCK__OFFSET__INSIDE__FILE FROM t`, "2024-01-02|NULL|1|5")
	if shown := h.run("DESCRIBE t PARTITION (k=1)"); shown[0] != "born|date|" {
		t.Errorf("the partition is described as %q", shown)
	}
}

func TestRepairStopsAtRowsThatNoPartitionWouldRead(t *testing.T) {
	for dir, cause := range map[string]string{"k=x": "not a value for the partition column", "k=01": "is the same partition as"} {
		h := newHouse(t)
		h.write("tree/k=1/f", "1\n")
		h.write("tree/"+dir+"/f", "1\n")
		h.wantError("CREATE EXTERNAL TABLE t (n INT) PARTITIONED BY (k INT) LOCATION '${dir}/tree'; MSCK REPAIR TABLE t", cause, "validation=skip")
		h.wantWarning("SET hive.msck.path.validation=skip; MSCK REPAIR TABLE t", cause)
		h.want("SELECT * FROM t", "1|1")
	}
}
