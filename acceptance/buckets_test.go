package acceptance

import "testing"

func TestEachBucketHasItsFile(t *testing.T) {
	h := newHouse(t)
	h.run(`CREATE TABLE t (n INT, s STRING) PARTITIONED BY (k STRING) CLUSTERED BY (n) SORTED BY (s DESC) INTO 3 BUCKETS ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';
INSERT INTO t VALUES (1, 'a', 'x'), (4, NULL, 'x'), (7, 'b', 'x'), (3, 'c', NULL), (6, 'd', ''); INSERT INTO t PARTITION (k='x') VALUES (2, 'e')`)
	const none = "k=__HIVE_DEFAULT_PARTITION__/"
	h.wantFiles("warehouse/t", map[string]string{
		"k=x/000000_0": "", "k=x/000001_0": "7,b\n1,a\n4,\\N\n", "k=x/000002_0": "",
		"k=x/000000_0_copy_1": "", "k=x/000001_0_copy_1": "", "k=x/000002_0_copy_1": "2,e\n",
		none + "000000_0": "6,d\n3,c\n", none + "000001_0": "", none + "000002_0": "",
	})
	h.wantError("UPDATE t SET s = 'z'", "the buckets go by s")

	h.run("INSERT OVERWRITE TABLE t PARTITION (k='x') SELECT n, s FROM t WHERE false")
	h.wantFiles("warehouse/t/k=x", map[string]string{"000000_0": "", "000001_0": "", "000002_0": ""})
	h.wantError("SET skep.dialect=hive3; CREATE TABLE b (x BINARY) CLUSTERED BY (x) INTO 2 BUCKETS; INSERT INTO b SELECT unhex('00')", "BINARY")
}

func TestADDLMustAgreeWithHivesBuckets(t *testing.T) {
	h := newHouse(t)
	files := map[string]string{"000000_0": "1\n", "000001_0": "4\n"}
	for name, content := range files {
		h.write("buckets/"+name, content)
	}
	h.run("CREATE EXTERNAL TABLE t (n INT) CLUSTERED BY (n) INTO 2 BUCKETS LOCATION '${dir}/buckets'")
	h.wantError("INSERT INTO t VALUES (3)", "rows of other buckets", "bucketing_version")
	h.wantError("INSERT OVERWRITE TABLE t VALUES (3)", "rows of other buckets")
	h.wantFiles("buckets", files)
	h.want("ALTER TABLE t SET TBLPROPERTIES ('bucketing_version'='2'); INSERT INTO t VALUES (3); SELECT sum(n) FROM t", "8")
}

func TestPartitionsMoveOnlyBetweenLikeBuckets(t *testing.T) {
	h := newHouse(t)
	h.run(`CREATE TABLE t (n INT) PARTITIONED BY (k INT) CLUSTERED BY (n) INTO 3 BUCKETS TBLPROPERTIES ('bucketing_version'='2');
CREATE TABLE twin LIKE t; CREATE TABLE older (n INT) PARTITIONED BY (k INT) CLUSTERED BY (n) INTO 3 BUCKETS TBLPROPERTIES ('bucketing_version'='1');
INSERT INTO t VALUES (1, 1)`)
	h.wantError("ALTER TABLE older EXCHANGE PARTITION (k=1) WITH TABLE t", "stored in different ways")
	h.want("ALTER TABLE twin EXCHANGE PARTITION (k=1) WITH TABLE t; SELECT n FROM twin", "1")
}
