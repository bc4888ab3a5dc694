package acid

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

func TestAKeeperKeepsTheCommittedRowsThatAreNotDeleted(t *testing.T) {
	const aborted = 2
	random := rand.New(rand.NewPCG(3, 9))
	for range 500 {
		pages, events := &pageCursor{set: &idSet{pages: map[rowID]*page{}}}, schema.NewBatch(tabledef.EventColumns())
		id, share, breaks := rowID{1, encodeBucket(0, 0), random.Int64N(2000)}, random.Float64(), random.IntN(3)

		var want []int32
		for row := range int32(1 + random.IntN(1500)) {
			if id.row++; random.IntN(1000) < breaks {
				*[]*int64{&id.origin, &id.bucket, &id.row}[random.IntN(3)]++
			}
			for i, value := range []int64{tabledef.InsertEvent, id.origin, id.bucket, id.row, id.origin} {
				vec.AppendInt(events.Vectors[i], value)
			}

			if random.Float64() < share {
				word, bit := pages.find(id, true)
				*word |= bit
			} else if id.origin != aborted {
				want = append(want, row)
			}
		}

		keep := eventKeeper(file{}, &pageCursor{set: pages.set}, newValidity(committed(100, 0, aborted)))
		if got, err := keep(nil, events.Vectors); err != nil || !slices.Equal(got, want) {
			t.Fatalf("it keeps %v, %v; want %v", got, err, want)
		}
	}
}
