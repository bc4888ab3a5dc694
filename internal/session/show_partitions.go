package session

import (
	"fmt"
	"time"

	"github.com/skep/skep/internal/catalog/ledger"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/table/hive"
)

// partitionList is the partitions that a SHOW has asked for.
type partitionList interface {
	names() ([]string, error)
	loads() ([]ledger.Outcome, error)
}

// showPartitions runs SHOW PARTITIONS and SHOW LOADS.
func showPartitions(st *statement, tree *hiveql.Show) error {
	e, err := st.findEntry(tree.TableName, toRead)
	if err != nil || (e.kind() != nil && e.isRehearsed()) {
		return err
	}
	opened, err := st.open(e, staticKeys(tree.Partition)...)
	if err != nil {
		return err
	}

	var list partitionList = catalogued{st.layoutOf(e), tree.Partition}
	if own, listsItself := opened.(table.SelfListing); listsItself {
		static, err := partitionLevels(own.Definition(), tree.Partition)
		if err != nil {
			return err
		}
		list = selfListed{own, static}
	}
	if tree.What == "loads" && e.View != nil {
		return hiveql.Errorf(tree.Pos, "%s is a view, so nothing is loaded into it", e.FullName())
	} else if tree.What == "loads" {
		return showLoads(st, list)
	}

	if t := opened.Definition(); t.PartitionKeys == nil && !t.HasHiddenKeys {
		return hiveql.Errorf(tree.Pos, "%s is not partitioned", t.FullName())
	}
	names, err := list.names()
	if err != nil {
		return err
	}
	return st.list("partition", names)
}

func showLoads(st *statement, list partitionList) error {
	loads, err := list.loads()
	if err != nil {
		return err
	}

	var rows [][]string
	for _, load := range loads {
		e := load.Entry
		rows = append(rows, []string{
			quote.Visible(e.Name()), load.Partition, fmt.Sprint(e.Rows), fmt.Sprint(e.Records), fmt.Sprint(e.Rejected),
			e.Time.In(st.env.Zone).Format(time.DateTime), quote.Visible(e.User),
			quote.Visible(e.Contents()), quote.Visible(e.Recipe),
		})
	}
	return st.lines([]string{"source", "partition", "rows", "records", "rejected", "loaded_at", "user", "digest", "recipe"}, rows)
}

type selfListed struct {
	table  table.SelfListing
	static []string
}

func (l selfListed) names() ([]string, error)         { return l.table.PartitionNames(l.static) }
func (l selfListed) loads() ([]ledger.Outcome, error) { return l.table.Loads(l.static) }

type catalogued struct {
	table *hive.Table
	spec  []hiveql.PartitionValue
}

func (l catalogued) names() (names []string, _ error) {
	if l.spec == nil {
		return l.table.PartitionNames()
	}
	parts, err := partitionsMatching(l.table, l.spec)
	for _, part := range parts {
		names = append(names, part.Name)
	}
	return names, err
}

func (l catalogued) loads() (loads []ledger.Outcome, _ error) {
	t := l.table
	if err := settle(t.Txn, t.Table); err != nil {
		return nil, err
	}
	parts, err := partitionsMatching(t, l.spec)
	if err != nil {
		return nil, err
	}

	for _, part := range parts {
		entries, err := t.Loads(part)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			loads = append(loads, ledger.Outcome{Partition: part.Name, Entry: e})
		}
	}
	return loads, nil
}
