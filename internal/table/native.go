package table

import (
	"slices"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// CanRepeat implements [plan.FileSource].
func (s *Source) CanRepeat() bool {
	return !slices.ContainsFunc(s.plan.Splits, func(split Split) bool { return split.File.IsPipe() })
}

// Native implements [plan.FileSource].
func (s *Source) Native(request datasource.ScanRequest) *plan.NativeScan {
	if len(s.groups) != 1 || s.env.Strict || slices.Contains(request.Projection, s.offsetColumn()) || !s.CanRepeat() {
		return nil
	}
	group, scan := s.groups[0], &plan.NativeScan{}
	format, isNative := group.format.Format.(datasource.Native)
	if !isNative || group.isFiltered() {
		return nil
	}
	var kept []int
	for i, entry := range group.entries {
		if !entry.IsLocalFile() {
			return nil
		}
		if entry.Size > 0 {
			kept, scan.Paths = append(kept, i), append(scan.Paths, entry.Location)
		}
	}
	if kept == nil {
		return nil
	}

	files := s.env.Peek(s.plan.Store, vec.Pick(group.entries, kept))
	if scan.NativeReader = format.NativeReader(files, s.fileRequest(request)); scan.NativeReader == nil {
		return nil
	}
	scan.Unchanged = func() error {
		for _, file := range kept {
			if err := group.entries[file].CheckUnchanged(); err != nil {
				return err
			}
		}
		return nil
	}

	columns := s.scannedColumns()
	for _, position := range request.Projection {
		if position >= len(s.definition.Columns) {
			values := schema.NewVector(columns[position].Type)
			for _, file := range kept {
				s.appendConstant(values, position, &group.splits[file])
			}
			scan.Constants = append(scan.Constants, values)
		}
	}
	return scan
}
