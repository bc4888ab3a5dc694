package javaregex

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// Java's own answers are among the recorded queries of the root package.

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "10000")
	timeLimit = 300 * time.Millisecond
	os.Exit(m.Run())
}

func checkEnginesAgree(t interface{ Fatalf(string, ...any) }, pattern, text string) {
	re, err := Compile(pattern, 0)
	if err != nil {
		return
	}
	all, _ := re.FindAll([]byte(text))
	whole, _ := re.Match([]byte(text))
	wantAll, allErr := re.backtrack(re.anywhere, []byte(text), true)
	wantWhole, wholeErr := re.backtrack(re.whole, []byte(text), false)
	if allErr == nil && wholeErr == nil && (!reflect.DeepEqual(all, wantAll) || !reflect.DeepEqual(whole, append(wantWhole, nil)[0])) {
		t.Fatalf("%q on %q gives %v and %v; by backtracking, %v and %v", pattern, text, all, whole, wantAll, wantWhole)
	}
}

func TestTheLinearEngineEqualsTheBacktrackingOne(t *testing.T) {
	atom := rapid.SampledFrom([]string{"a", "b", "é", ".", "[^a]", `\w`, `\|`, "(a|ab)", "(b*)", "(.*)", "(?:a|(b))", "([^|]*)", "(.+?)", "^", "$", `\b`, "|", "(?m)", "(?i)", "(?s)"})
	quantifier := rapid.SampledFrom([]string{"", "", "", "*", "+", "?", "*?", "{1,2}"})
	rapid.Check(t, func(t *rapid.T) {
		var pattern string
		for range rapid.IntRange(1, 5).Draw(t, "atoms") {
			pattern += atom.Draw(t, "atom") + quantifier.Draw(t, "quantifier")
		}
		checkEnginesAgree(t, pattern, rapid.StringOfN(rapid.RuneFrom([]rune("aabAé| \n\r")), 0, 7, -1).Draw(t, "text"))
	})
}

func TestEndlessBacktrackingFails(t *testing.T) {
	re, err := Compile(`((a+)+)\1b`, 0)
	if err == nil {
		_, err = re.Match([]byte(strings.Repeat("a", 60) + "cb"))
	}
	if err == nil || !strings.Contains(err.Error(), "backtracks too much") {
		t.Errorf("got %v", err)
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	for _, open := range []string{"(", "["} {
		if _, err := Compile(strings.Repeat(open, 100_000), 0); err == nil || !strings.Contains(err.Error(), "nests more than") {
			t.Errorf("got %v", err)
		}
	}
}

func FuzzPatterns(f *testing.F) {
	f.Add(`(?i)(?<n>[a-c&&[^b]]++)\k<n>\Q.\E\p{L}{1,2}?$`, "aa.é")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if utf8.ValidString(text) && len(pattern) < 60 {
			checkEnginesAgree(t, pattern, text)
		}
	})
}

func TestStepsEqualTheLinearEngine(t *testing.T) {
	atom := rapid.SampledFrom([]string{"a", "ab", "é", "蜂", ".", "(?s:.)", "[^a]", "[^é]", "[a-é]", `\w`, `\S`, `\|`, "(?i:a)", "(?iu:k)", "^", "$"})
	quantifier := rapid.SampledFrom([]string{"", "", "*", "*", "+", "?", "*?", "+?", "??", "{2}", "{1,2}", "{0,2}?", "{2,}"})
	frame := rapid.SampledFrom([]string{"%s", "%s", "(%s)", "(%s)", "(%s)?", "(-|%s)", "(?:(%s)|(.*))", "(%s|)"})
	matched := 0
	rapid.Check(t, func(t *rapid.T) {
		var pattern string
		for range rapid.IntRange(1, 4).Draw(t, "atoms") {
			pattern += fmt.Sprintf(frame.Draw(t, "frame"), atom.Draw(t, "atom")+quantifier.Draw(t, "quantifier"))
		}
		re, err := Compile(pattern, 0)
		if err != nil || re.steps() == nil {
			return
		}
		for range 8 {
			text := []byte(rapid.StringOfN(rapid.RuneFrom([]rune("aaabAé蜂|-\n\u212A")), 0, 6, -1).Draw(t, "text"))
			got, _ := re.Match(text)
			if want, _ := re.first(re.whole, text); !reflect.DeepEqual(got, want) {
				t.Fatalf("%q on %q gives %v, want %v", pattern, text, got, want)
			}
			matched += min(len(got), 1)
			first, _ := re.Find(text)
			all, _ := re.FindAll(text)
			gotFirst, _ := re.AppendMatches(nil, text, false)
			if gotAll, _ := re.AppendMatches(nil, text, true); !slices.Equal(gotFirst, first) || !slices.Equal(gotAll, slices.Concat(all...)) {
				t.Fatalf("%q is found in %q at %v and %v, want %v and %v", pattern, text, gotFirst, gotAll, first, all)
			}
		}
	})
	if matched < 1000 {
		t.Errorf("only %d texts matched", matched)
	}
}

func TestStepsFallBackToTheLinearEngine(t *testing.T) {
	re, _ := Compile("(.*)a(.*)a(.*)a(.*)a(.*)b|(a*)", DotAll)
	text := []byte(strings.Repeat("a", 5000))
	if match, err := re.Match(text); re.steps() == nil || err != nil || match[len(match)-1] != len(text) {
		t.Errorf("got %v, %v", match, err)
	}
	if match, err := re.AppendMatches(nil, text, false); re.searcher() == nil || err != nil || match[len(match)-1] != len(text) {
		t.Errorf("the search got %v, %v", match, err)
	}
}

func TestRunsOfOneClassEqualTheLinearEngine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.SampledFrom([]string{"[ab]", `\s`, `\w`, "(?i)a"}).Draw(t, "class") + rapid.SampledFrom([]string{"", "+"}).Draw(t, "quantifier")
		text := []byte(rapid.StringOf(rapid.RuneFrom([]rune("aabAé蜂 -\n"))).Draw(t, "text"))
		re, _ := Compile(pattern, 0)
		want, _ := re.FindAll(text)
		if got, _ := re.AppendMatches([]int{7}, text, true); !re.searcher().isOneRun() || !slices.Equal(got[1:], slices.Concat(want...)) {
			t.Fatalf("%q is found in %q at %v, want %v", pattern, text, got[1:], want)
		}
	})
}
