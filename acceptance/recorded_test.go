package acceptance

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/skep/skep/internal/sql/function"
)

// recording is one answer from real Hive, as tools/recorder writes it.
type recording struct {
	SQL, Error            string
	Columns, Types, Lines []string
}

var recordedScripts = []string{
	"operators", "maths", "strings", "patterns", "dates", "collections", "aggregates", "queries", "rare",
	"statements", "merge", "hive4", "edges", "unions",
}

func recordings(t *testing.T, script string) []recording { return recordingsOf(t, "2", script) }

// recordingsOf returns the answers of one version of Hive.
func recordingsOf(t *testing.T, version, script string) []recording {
	const root = "../testdata/recorded"
	base, dir := filepath.Join(root, script), map[string]string{"3": "hive3", "4": "hive4"}[version]
	all := readJSONLines[recording](t, filepath.Join(root, dir, script+".jsonl"))
	var asked []string
	for line := range strings.Lines(readText(t, base+".hql")) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "--") {
			asked = append(asked, strings.TrimSuffix(line, ";"))
		}
	}
	if !slices.EqualFunc(asked, all, func(sql string, r recording) bool { return sql == r.SQL }) {
		t.Fatalf("%s.hql has changed since it was recorded; run make record", base)
	}
	return all
}

var endsInOrder = regexp.MustCompile(`(ORDER|SORT) BY ([^()]|\(\*\))*$`)

var madeUpLabel = regexp.MustCompile(`^(_c|\w+_window_|_u)\d+`)

// sameLabel reports whether two column labels match. It ignores generated names, which depend on Hive's plan.
func sameLabel(a, b string) bool {
	return madeUpLabel.ReplaceAllString(a, "_") == madeUpLabel.ReplaceAllString(b, "_")
}

// differences lists how skep's answer differs from a recording, cell by cell.
func differences(h *house, want recording) (found []string) {
	got, err := h.ask(want.SQL)
	if err != nil || want.Error != "" {
		if err == nil || want.Error == "" {
			found = append(found, fmt.Sprintf("skep's error is %v, and Hive's %q", err, want.Error))
		}
		return found
	}
	if !slices.EqualFunc(got.Columns, want.Columns, sameLabel) {
		return []string{fmt.Sprintf("columns are %q, want %q", got.Columns, want.Columns)}
	}
	for i, name := range got.Columns {
		if got.Types[i] != want.Types[i] {
			found = append(found, fmt.Sprintf("%s is %s, want %s", name, got.Types[i], want.Types[i]))
		}
	}
	gotLines, wantLines := joinRows(got.Rows, "\t", strings.Clone), slices.Clone(want.Lines)
	if !endsInOrder.MatchString(want.SQL) {
		slices.Sort(gotLines)
		slices.Sort(wantLines)
	}
	if len(gotLines) != len(wantLines) {
		return append(found, fmt.Sprintf("rows are %q, want %q", gotLines, wantLines))
	}
	for row := range gotLines {
		gotCells, wantCells := strings.Split(gotLines[row], "\t"), strings.Split(wantLines[row], "\t")
		if len(gotCells) != len(wantCells) {
			gotCells, wantCells = gotLines[row:row+1], wantLines[row:row+1]
		}
		for i := range gotCells {
			// After constant folding, Hive prints a decimal without trailing zeros.
			unpadded := strings.HasPrefix(want.Types[min(i, len(want.Types)-1)], "decimal") && strings.Contains(gotCells[i], ".") &&
				strings.TrimSuffix(strings.TrimRight(gotCells[i], "0"), ".") == wantCells[i]
			if gotCells[i] != wantCells[i] && !unpadded {
				found = append(found, fmt.Sprintf("row %d, cell %d is %q, want %q", row+1, i, gotCells[i], wantCells[i]))
			}
		}
	}
	return found
}

func TestRecordedAnswers(t *testing.T) {
	h := newHouse(t)
	h.want(readText(t, "../testdata/recorded/setup.hql"))
	for _, script := range recordedScripts {
		t.Run(script, func(t *testing.T) {
			for _, want := range recordings(t, script) {
				if found := differences(h.in(t), want); found != nil {
					t.Errorf("%s\n%s", want.SQL, strings.Join(found, "\n"))
				}
			}
		})
	}
}

func TestEveryFunctionIsRecorded(t *testing.T) {
	var answered strings.Builder
	for _, script := range recordedScripts {
		for _, r := range recordings(t, script) {
			if r.Error == "" {
				answered.WriteString(strings.ToLower(r.SQL) + "\n")
			}
		}
	}
	named := 0
	for _, name := range function.Names() {
		if name == "median" { // no Hive has it
			continue
		}
		pattern := regexp.QuoteMeta(name)
		if name == "index" {
			pattern = regexp.QuoteMeta("[")
		} else if name[0] >= 'a' && name[0] <= 'z' {
			named++
			pattern = `\b` + name + `\b`
		}
		if !regexp.MustCompile(pattern).MatchString(answered.String()) {
			t.Errorf("no recorded query uses %s", name)
		}
	}
	if named < 170 {
		t.Errorf("there are only %d functions", named)
	}
}

func TestDeliberateDifferences(t *testing.T) {
	h := newHouse(t)
	h.want(readText(t, "../testdata/recorded/setup.hql"))
	ours := regexp.MustCompile(`(?m)^-- skep: (.*)$`).FindAllStringSubmatch(readText(t, "../testdata/recorded/differences.hql"), -1)
	for i, hives := range recordings(t, "differences") {
		if message, fails := strings.CutPrefix(ours[i][1], "error: "); fails {
			h.wantError(hives.SQL, message)
			continue
		}
		got, err := h.ask(hives.SQL)
		if rows := strings.Join(joinRows(got.Rows, "|", strings.Clone), "/"); rows != ours[i][1] || err != nil {
			t.Errorf("%s\n got %q, %v\nwant %q", hives.SQL, rows, err, ours[i][1])
		}
		if slices.Equal(joinRows(got.Rows, "\t", strings.Clone), hives.Lines) && slices.Equal(got.Types, hives.Types) {
			t.Errorf("%s\ngives Hive's answer; move it to another script", hives.SQL)
		}
	}
}
