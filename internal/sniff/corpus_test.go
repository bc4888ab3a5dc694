package sniff

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// The corpus is tables as people and programs save them. Each is made from known parts, so its rows are known.

type maker struct{ *rand.Rand }

func (m maker) pick(choices ...string) string { return choices[m.IntN(len(choices))] }

type corpusColumn struct {
	name     string
	value    func(row int) string
	isAmount bool
}

func (m maker) column() corpusColumn {
	switch m.IntN(12) {
	case 0:
		return corpusColumn{name: m.pick("id", "No.", "ref", "k"), value: func(row int) string { return fmt.Sprint(1001 + row) }}
	case 1, 2:
		return corpusColumn{m.pick("qty", "Units sold", "q1", "n"), func(int) string { return fmt.Sprint(1 + m.IntN(400)) }, true}
	case 3:
		return corpusColumn{name: m.pick("price", "Net (EUR)", "x1", "tmax"), value: func(int) string { return fmt.Sprintf("%.2f", m.Float64()*900-100) }}
	case 4:
		return corpusColumn{name: m.pick("lat", "p.value", "beta"), value: func(int) string { return m.pick(fmt.Sprint(m.Float64()), fmt.Sprint(m.Float64()), "NA", "") }}
	case 5:
		return corpusColumn{name: m.pick("day", "Booked on", "dt"), value: func(int) string { return fmt.Sprintf("2024-%02d-%02d", 1+m.IntN(12), 1+m.IntN(28)) }}
	case 6:
		return corpusColumn{name: m.pick("city", "Origin", "hub"), value: func(int) string { return m.pick("Oslo", "Rome", "San José", "Lima", "Rye", "New York") }}
	case 7:
		return corpusColumn{name: m.pick("sku", "Part", "lot_no"), value: func(int) string { return fmt.Sprintf("%c%d-%02d", 'A'+m.IntN(5), m.IntN(9), m.IntN(99)) }}
	case 8:
		return corpusColumn{name: m.pick("email", "Contact"), value: func(int) string { return fmt.Sprintf("u%d@example.org", m.IntN(999)) }}
	case 9:
		return corpusColumn{name: m.pick("status", "stage", "Outcome"), value: func(int) string { return m.pick("open", "closed", "on hold", "unknown") }}
	case 10:
		return corpusColumn{name: m.pick("zip", "branch"), value: func(int) string { return fmt.Sprintf("%05d", m.IntN(30000)) }}
	}
	return corpusColumn{name: m.pick("note", "Why", "remarks"), value: func(int) string {
		return m.pick("", "", "late, again", "see the letter; call back", `a 5" pipe`, "fine", "two\nlines")
	}}
}

type corpusFile struct {
	text        string
	rows, width int
}

func (m maker) file() corpusFile {
	delimiter, columns := m.pick(",", ",", ",", ";", "\t", "|"), make([]corpusColumn, 2+m.IntN(7))
	names := make([]string, len(columns))
	for i := 0; i < len(columns); {
		if columns[i] = m.column(); !slices.Contains(names, columns[i].name) {
			names[i] = columns[i].name
			i++
		}
	}
	line := func(cells ...string) string {
		for i, cell := range cells {
			if strings.ContainsAny(cell, delimiter+"\"\n") {
				cells[i] = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
			}
		}
		return strings.Join(cells, delimiter) + "\n"
	}
	isPadded := m.IntN(2) == 0 // as a spreadsheet does
	aside := func(cells ...string) string {
		for isPadded && len(cells) < len(columns) {
			cells = append(cells, "")
		}
		return line(cells...)
	}

	var text string
	hasHeader, rows := m.IntN(8) > 0, []int{3, 8, 40, 200}[m.IntN(4)]
	switch m.IntN(12) {
	case 0:
		text = aside("Quarterly returns for the northern region") + aside("")
	case 1:
		if hasHeader {
			text = aside("Station report") + aside("Exported:", "2024-05-01") + aside("")
		}
	case 2:
		text = "# made by the nightly job\n# do not edit\n"
	}
	if hasHeader {
		text += line(names...)
	}

	sums := make([]int, len(columns))
	for row := range rows {
		cells := make([]string, len(columns))
		for i, c := range columns {
			if cells[i] = c.value(row); c.isAmount {
				var n int
				_, _ = fmt.Sscan(cells[i], &n)
				sums[i] += n
			}
		}
		if cells[0] == "" {
			cells[0] = "NA"
		}
		if last := len(cells) - 1; row == 0 && cells[last] == "" {
			cells[last] = "NA" // or else each row might just end in a delimiter
		}
		text += line(cells...)
	}

	switch m.IntN(14) {
	case 0:
		text += aside("") + aside("Source: the office of weights and measures, as amended in May")
	case 1:
		if len(columns) > 2 {
			text += line("T", fmt.Sprint(rows))
		}
	case 2:
		text += fmt.Sprintf("(%d rows)\n", rows)
	case 3:
		if at := slices.IndexFunc(columns[1:], func(c corpusColumn) bool { return c.isAmount }); at >= 0 {
			total := make([]string, len(columns))
			total[0], total[at+1] = "Total", fmt.Sprint(sums[at+1])
			text += line(total...)
		}
	}
	return corpusFile{text, rows, len(columns)}
}

// TestCorpus judges the weights of the signals. No file may be misread in silence, and few may stop.
func TestCorpus(t *testing.T) {
	const files, mostStopped = 2000, 25

	m, stopped, wrong := maker{rand.New(rand.NewPCG(5, 6))}, 0, 0
	for range files {
		file := m.file()
		g := guessOf(t, file.text, Hints{})
		if rows, _ := readAll(t, g, []byte(file.text)); g.Doubts != nil {
			stopped++
		} else if len(rows) != file.rows || len(g.Columns) != file.width {
			wrong++
			t.Errorf("%d rows of %d columns, not %d of %d, in %.200q ... %q", len(rows), len(g.Columns), file.rows, file.width, file.text, file.text[max(len(file.text)-100, 0):])
		}
	}
	if t.Logf("of %d files, %d stop and %d are misread", files, stopped, wrong); stopped > mostStopped {
		t.Fail()
	}
}
