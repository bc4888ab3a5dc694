package acceptance

import (
	"fmt"
	"testing"

	"github.com/skep/skep/internal/exec/engine"
)

// newStarHouse has sales that are enough for a join to pass its keys to them.
func newStarHouse(t *testing.T, format string) *house {
	h := newHouse(t)
	h.write("warehouse/numbers/data", numbered(120_000, "%d", "\n"))
	h.run(fmt.Sprintf(`CREATE TABLE numbers (n INT);
		CREATE TABLE sales (id INT, item BIGINT, code STRING, paid DECIMAL(9,2)) PARTITIONED BY (day INT) STORED AS %[1]s;
		INSERT INTO sales PARTITION (day) SELECT n, nullif(n %% 1013, 7), concat('c', n %% 50), n %% 300, nullif(n %% 6, 5) FROM numbers;
		CREATE TABLE items STORED AS %[1]s AS SELECT smallint(nullif(n, 3)) item, n %% 20 maker, concat('c', n) code FROM numbers WHERE n < 1000;
		CREATE TABLE makers STORED AS %[1]s AS SELECT n maker, n %% 7 AS day, n * 1000000000000 far FROM numbers WHERE n < 20`, format))
	return h
}

func TestJoinsThatPassTheirKeysGiveTheSameRows(t *testing.T) {
	const totals = "SELECT count(*), sum(hash(s.id, s.paid)), sum(hash(i.maker)) "
	queries := []string{
		totals + "FROM sales s, items i, makers m WHERE s.item = i.item AND i.maker = m.maker AND m.day = 3",
		totals + "FROM sales s JOIN items i ON s.code = i.code WHERE i.maker = 2",
		totals + "FROM sales s JOIN items i ON s.item = i.item WHERE i.maker = 99",
		totals + "FROM sales s JOIN items i ON s.item <=> i.item WHERE i.maker = 3",
		totals + "FROM sales s JOIN makers i ON s.day = i.day WHERE i.maker IN (1, 5)",
		totals + "FROM sales s JOIN makers i ON s.item = i.far WHERE i.maker < 9",
		totals + "FROM (SELECT * FROM sales LIMIT 5000) s JOIN items i ON s.item = i.item WHERE i.maker = 2",
		totals + "FROM (SELECT item, row_number() OVER (ORDER BY id) id, paid FROM sales) s JOIN items i ON s.item = i.item WHERE i.maker = 2",
		totals + "FROM (SELECT item, max(id) id, sum(paid) paid FROM sales GROUP BY item) s JOIN items i ON s.item = i.item WHERE i.maker = 2",
		totals + "FROM (SELECT item, id, paid FROM sales UNION ALL SELECT 2, n, 1 FROM numbers) s JOIN items i ON s.item = i.item WHERE i.maker = 2",
		totals + "FROM sales s JOIN (SELECT item, maker FROM items WHERE maker = 2 UNION ALL SELECT 9, 9) i ON s.item = i.item",
		"SELECT s.id, i.code FROM sales s JOIN items i ON s.item = i.item WHERE i.maker = 2 ORDER BY i.code LIMIT 200",
		"SELECT count(*) FROM sales WHERE item IN (SELECT item FROM items WHERE maker = 3)",
		"SELECT count(*) FROM sales WHERE item NOT IN (SELECT item FROM items WHERE maker = 4)",
		"SELECT count(*) FROM sales s WHERE item IN (SELECT item FROM items i WHERE maker > 9 AND i.maker = s.paid) OR id < 5",
		"SELECT count(*) FROM sales s LEFT SEMI JOIN items i ON s.item = i.item AND i.maker = 2",
		"SELECT count(*) FROM items i LEFT SEMI JOIN sales s ON s.item = i.item AND s.id < 400 WHERE i.maker = 2",
	}
	for _, kind := range []string{"LEFT", "RIGHT", "FULL"} {
		queries = append(queries,
			totals+"FROM sales s "+kind+" JOIN items i ON s.item = i.item AND i.maker = 2",
			totals+"FROM (SELECT * FROM items WHERE maker = 3) i "+kind+" JOIN sales s ON s.item = i.item",
			totals+"FROM makers m "+kind+" JOIN sales s ON m.maker = s.id JOIN items i ON s.item = i.item WHERE i.maker = 2")
	}

	for _, format := range []string{"TEXTFILE", "PARQUET", "ORC"} {
		h := newStarHouse(t, format)
		for _, query := range queries {
			h.want(query, h.runWithout(query, engine.JoinKeys)...)
		}
	}
}

func TestAJoinLeavesOutThePartitionsThatItCannotMatch(t *testing.T) {
	h := newStarHouse(t, "PARQUET")
	h.write("warehouse/sales/day=2/000000_0", "not Parquet")
	const query = "SELECT count(*) FROM sales s JOIN makers m ON s.day = m.day WHERE m.maker = "
	h.want(query+"1", "20000")
	h.want(query+"99", "0")
	h.wantError(query+"2", "not a whole Parquet file")
}

func TestAQueryOfWithThatIsUsedTwiceGivesTheSameRows(t *testing.T) {
	h := newStarHouse(t, "ORC")
	const with = `WITH daily AS (SELECT day, code, sum(paid) total, count(*) n, sum(double(paid) / 7) share FROM sales GROUP BY day, code),
		exact AS (SELECT day, item, sum(paid) total FROM sales GROUP BY day, item),
		kinds AS (SELECT 'a' kind, day, total FROM exact UNION ALL SELECT 'b', maker, count(*) FROM items GROUP BY maker) `
	for _, query := range []string{
		"SELECT a.code, a.total - b.total, b.share FROM daily a JOIN daily b ON a.code = b.code WHERE a.day = 1 AND b.day = 3 ORDER BY 2 LIMIT 7",
		"SELECT a.item, a.total, b.total FROM exact a JOIN exact b ON a.item = b.item + 1 WHERE a.day = 1 AND b.day = 3 ORDER BY a.total LIMIT 70",
		"SELECT count(*), sum(total) FROM exact a WHERE day = 2 AND total > (SELECT avg(total) FROM exact b WHERE b.item = a.item)",
		"SELECT count(*), sum(a.total), sum(b.total) FROM kinds a JOIN kinds b ON a.day = b.day WHERE a.kind = 'a' AND b.kind = 'b'",
		"SELECT code FROM daily WHERE day = 1 UNION ALL SELECT code FROM daily WHERE day IS NULL",
		"SELECT count(*) FROM (SELECT * FROM exact LIMIT 3) a, (SELECT * FROM exact LIMIT 5) b",
	} {
		h.want(with+query, h.runWithout(with+query, engine.CommonTables)...)
	}
}
