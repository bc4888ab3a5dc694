package sniff

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// TestRandomFiles joins pieces that reach each rule, which the fuzzer is slow to find.
func TestRandomFiles(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	for range 600 {
		var content strings.Builder
		delimiter, width := pick(",", ",", ";", "\t", "|", " ", "   ", "||"), 1+r.IntN(4)
		for range 1 + r.IntN(7) {
			cells := make([]string, max(width+[]int{0, 0, 0, 0, 0, 1, -1, -3}[r.IntN(8)], 0))
			for i := range cells {
				cells[i] = pick("", "", " ", "1", "22", "2020", "1.5", "1,5", "1.234", "-", "NA", `\N`, "id", "name", "Total", "T", "H", "#", "# a", "#Fields:",
					`"a"`, `""`, `"`, "'b'", `\`, `\t`, "----", "1/2/2024", "24-01-15", "2024-01-02 03:04", "true", "é", "${x}", "\x1a")
			}
			content.WriteString(strings.Join(cells, delimiter) + pick("\n", "\n", "\n", "\n", "\r\n", "\n\n", ""))
		}
		if checkAnyInput(t, []byte(content.String())) {
			readings(t, content.String())
		}
	}
}
