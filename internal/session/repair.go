package session

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/diag/wording"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/sql/hiveql"
)

// pathValidation is Hive's setting for whether MSCK passes over a directory that cannot be a partition.
const pathValidation = "hive.msck.path.validation"

// runRepair runs MSCK. It changes no file.
func runRepair(st *statement, tree *hiveql.Repair) error {
	mode := toRead
	if tree.Add || tree.Drop {
		mode = toWrite
	}
	t, err := st.findTable(tree.TableName, mode)
	if err != nil || t.PartitionKeys == nil {
		return err
	}
	if err = t.CheckNoStrayRows(nil); err != nil {
		return err
	}
	discovery, err := t.Discover()
	if err != nil {
		return err
	}
	var missing []catalog.Partition
	parts, err := t.Parts()
	if err != nil {
		return err
	}
	known, byName := map[string]bool{}, map[string]catalog.Partition{}
	for _, part := range parts {
		byName[part.Name] = part
		exists, err := storage.Exists(st.ctx, t.Store, t.Dir(part))
		known[t.Dir(part)] = true
		if err != nil {
			return err
		} else if !exists {
			missing = append(missing, part)
		}
	}
	ignored := slices.Concat(discovery.Unreadable, discovery.Ignored)
	unknown := slices.DeleteFunc(discovery.Found, func(found catalog.Partition) bool {
		part, exists := byName[found.Name]
		if exists && !known[found.Location] {
			ignored = append(ignored, fmt.Sprintf("%s is not read, since that partition lies in %s", quote.Visible(found.Location), quote.Visible(t.Dir(part))))
		}
		return exists || known[found.Location]
	})
	skips := slices.Contains([]string{"skip", "ignore"}, strings.ToLower(st.settings[pathValidation]))
	if len(discovery.Unreadable) > 0 && (st.env.Strict || (tree.Add && !skips)) {
		return fmt.Errorf("%s; no query would see its rows, so move them, or SET %s=skip", discovery.Unreadable[0], pathValidation)
	}
	if len(ignored) > 0 {
		st.warn(fmt.Sprintf("%s under the table's location cannot be a partition; the first: %s", wording.Count(len(ignored), "name"), ignored[0]))
	}
	unknownAction, missingAction := "found", "found"
	if tree.Add {
		unknownAction = "added"
	}
	if tree.Drop {
		missingAction = "dropped"
	}
	reportRepair(st, unknown, "not in the catalog", unknownAction)
	reportRepair(st, missing, "with no directory", missingAction)
	if !tree.Add && !tree.Drop {
		return nil
	}

	var edits []catalog.Edit
	if tree.Add {
		edits = catalog.PutPartitions(t.Table, unknown...)
	}
	if tree.Drop {
		edits = append(edits, catalog.DeletePartitions(t.Table, missing...)...)
	}
	return st.edit(t.Txn, edits...)
}

func reportRepair(st *statement, parts []catalog.Partition, problem, action string) {
	if len(parts) > 0 {
		st.notice("%s %s %s, such as %s", action, wording.Count(len(parts), "partition"), problem, quote.Visible(parts[0].Name))
	}
}
