package acid

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/table"
)

func committed(highest, leastOpen int64, except ...int64) catalog.Committed {
	return catalog.Committed{Highest: highest, LeastOpen: leastOpen, Except: except}
}

func TestASnapshotChoosesItsFolders(t *testing.T) {
	const none = math.MaxInt64
	for name, c := range map[string]struct {
		folders, want string // a base of Hive 3's compactor has a star, and the original files are a dot
		writes        catalog.Committed
	}{
		"open, aborted and later writes": {"delta_1_1_0 delta_2_2_0 delta_3_3_0 delta_4_4_0 delta_5_5_0", ". delta_1_1_0 delta_4_4_0", committed(4, 2, 2, 3)},
		"each statement":                 {"delta_1_1_0 delta_1_1_1 delete_delta_1_1_1", ". delta_1_1_0 delta_1_1_1 delete_delta_1_1_1", committed(1, none)},
		"a minor compaction":             {"delta_1_1_0 delta_2_2_0 delta_2_2_1 delta_1_2 delta_3_3_0", ". delta_1_2 delta_3_3_0", committed(3, none)},
		"half of one":                    {"delta_1_1_0 delete_delta_2_2_0 delta_1_2", ". delta_1_2 delete_delta_2_2_0", committed(2, none)},
		"one of a single write":          {"delta_1_1_0 delta_1_1_1 delta_1_1_v5 delta_1_1_v7", ". delta_1_1_v7", committed(1, none)},
		"one that is not committed":      {"delta_1_1_0 delta_2_2_0 delta_1_2_v6 base_2_v99", ". delta_1_1_0 delta_2_2_0", committed(2, none)},
		"the latest base":                {"base_1 base_2 base_2_v5 delta_2_2_0 delete_delta_2_2_0 delta_3_3_0", "base_2_v5 delta_3_3_0", committed(3, none)},
		"an aborted overwrite":           {"base_1 base_2 delta_3_3_0", "base_1 delta_3_3_0", committed(3, none, 2)},
		"an open overwrite":              {"delta_1_1_0 base_2", ". delta_1_1_0", committed(2, 2, 2)},
		"an overwrite after an open one": {"delta_1_1_0 base_2", "base_2", committed(2, 1, 1)},
		"compacted up to an aborted one": {"delta_1_1_0 base_2*", "base_2", committed(2, none, 2)},
		"compacted since the snapshot":   {"delta_1_1_0 base_2*", "run it again", committed(1, none)},
		"only the original files":        {"base_-9223372036854775808", "base_-9223372036854775808", committed(0, none)},
	} {
		dir := t.TempDir()
		for folder := range strings.FieldsSeq(c.folders) {
			folder, isCompacted := strings.CutSuffix(filepath.Join(dir, folder), "*")
			if err := os.Mkdir(folder, 0o777); err != nil {
				t.Fatal(err)
			}
			if !isCompacted {
				continue
			}
			if err := os.WriteFile(folder+"/_metadata_acid", []byte(`{"thisFileVersion":"0","dataFormat":"compacted"}`), 0o666); err != nil {
				t.Fatal(err)
			}
		}

		r := &Reader{Env: &table.Env{Context: t.Context()}, Store: storage.Local{}}
		d, err := r.list(dir)
		if err != nil {
			t.Fatal(err)
		}
		rows, deletes, err := r.choose(d, catalog.Snapshot{Writes: c.writes, Transactions: committed(10, 6, 6)})
		var got []string
		for _, f := range append(rows, deletes...) {
			relative, _ := filepath.Rel(dir, f.location)
			got = append(got, relative)
		}
		if strings.Join(got, " ") != c.want && (err == nil || !strings.HasSuffix(err.Error(), c.want)) {
			t.Errorf("%s: %v and %v, want %s", name, got, err, c.want)
		}
	}
}

func TestASetOfIDsIsAsAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	next := func() rowID { return rowID{random.Int64N(3), random.Int64N(2), random.Int64N(3000) - 100} }
	set, want := &idSet{pages: map[rowID]*page{}}, map[rowID]bool{}

	adding, finding := pageCursor{set: set}, pageCursor{set: set}
	for range 5000 {
		id := next()
		word, bit := adding.find(id, true)
		*word, want[id] = *word|bit, true
	}
	for range 50_000 {
		id := next()
		id.origin += random.Int64N(2)
		if word, bit := finding.find(id, false); (*word&bit != 0) != want[id] {
			t.Fatalf("%v is in the set: %t", id, !want[id])
		}
	}
}
