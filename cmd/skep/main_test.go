package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// suiteOf is replaced in the system tests, which confine themselves.
var suiteOf = func(m *testing.M) testscript.TestingM { return m }

func TestMain(m *testing.M) { testscript.Main(suiteOf(m), map[string]func(){"skep": main}) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// TestStories runs each script in testdata. "exits N command..." runs a command that must end with that status.
func TestStories(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				status := 0
				if exit, failed := ts.Exec(args[1], args[2:]...).(*exec.ExitError); failed { //nolint:errorlint // Exec does not wrap
					status = exit.ExitCode()
				}
				if strconv.Itoa(status) != args[0] {
					ts.Fatalf("exit status %d, want %s", status, args[0])
				}
			},
		},
	})
}

func skepIn(t testing.TB, dir string, args ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), "skep", args...)
	command.Dir, command.Env = dir, append(os.Environ(), "SKEP_WAREHOUSE=", "TMPDIR="+dir)
	return command
}

func mustRun(t testing.TB, dir string, args ...string) string {
	t.Helper()
	command, stderr := skepIn(t, dir, args...), &strings.Builder{}
	command.Stderr = stderr
	stdout, err := command.Output()
	if err != nil || strings.Contains(stderr.String(), "warning") {
		t.Fatalf("skep %.200q: %v\n%s", args, err, stderr)
	}
	return string(stdout)
}

func readFile(t testing.TB, parts ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(parts...))
	check(t, err)
	return string(data)
}

func TestRecipes(t *testing.T) {
	filesAfter := map[string]map[string]string{
		"gbk-feed": {"skep-warehouse/shops/000000_0": "1|\x1c\xb0\xd9\x83||\x1c\xb1\xb1\xbe\xa9|\x1c12.50\n" +
			"2|\x1c\xbc\xd7|\xd2\xd2|\x1c\xba\xd3\x96||\x1c3.00\n3|\x1c\xb2\xe8\xd0\xd0|\x1c\xb1\xb1\xbe\xa9|\x1c0.75\n"},
		"record-delimiter": {"skep-warehouse/mail.db/signup/000000_0": "3@#$%tc@example.org@#$%tadded\nlater@#$%n"},
		"double-pipe":      {"skep-warehouse/by_regex/000000_0": "03||Fir\n"},
		"logs":             {"clicks.txt": readFile(t, "../../examples/logs/clicks.txt")},
	}
	for _, name := range []string{"double-pipe", "gbk-feed", "geek", "logs", "record-delimiter"} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			check(t, os.CopyFS(dir, os.DirFS(filepath.Join("../../examples", name))))
			if got, want := mustRun(t, dir, "-f", "run.hql"), readFile(t, dir, "expected.txt"); got != want {
				t.Errorf("got:\n%swant:\n%s", got, want)
			}
			for file, want := range filesAfter[name] {
				if got := readFile(t, dir, file); got != want {
					t.Errorf("%s holds %q, want %q", file, got, want)
				}
			}
		})
	}
}

// runJob runs the script of an example in a copy of them all, and compares what it prints. It returns the example's directory.
func runJob(t *testing.T, name string, env ...string) string {
	examples := t.TempDir()
	check(t, os.CopyFS(examples, os.DirFS("../../examples")))
	command, stderr := exec.CommandContext(t.Context(), "sh", "-e", "run.sh"), &strings.Builder{}
	command.Dir, command.Env, command.Stderr = filepath.Join(examples, name), append(os.Environ(), env...), stderr
	got, err := command.Output()
	if want := readFile(t, command.Dir, "expected.txt"); err != nil || string(got) != want || strings.Contains(stderr.String(), "warning") {
		t.Errorf("got %v and:\n%swant:\n%s%s", err, got, want, stderr)
	}
	if !strings.Contains(readFile(t, "../../docs/feeds.md")+readFile(t, "../../docs/loads.md"), "```sh\n"+readFile(t, command.Dir, "run.sh")+"```") {
		t.Error("the manual does not show the job as it is")
	}
	return command.Dir
}

func TestJobs(t *testing.T) {
	dir := runJob(t, "spreadsheet")
	types := strings.Fields(mustRun(t, dir, "query", "sales.parquet", "-e", "DESCRIBE t"))
	if got := strings.Join(types, " "); !regexp.MustCompile(`^invoice (big)?int customer string zip string sold on date amount decimal\(\d+,2\)$`).MatchString(got) {
		t.Errorf("the columns are %s", got)
	}
	runJob(t, "bank-file")
	runJob(t, "outbound")

	dir = runJob(t, "nightly")
	for _, file := range []string{"pay.toml", "extract.toml", "expected.txt"} {
		if !strings.Contains(readFile(t, "../../docs/loads.md"), "\n"+readFile(t, dir, file)+"```") {
			t.Errorf("the manual does not show %s as it is", file)
		}
	}
}

// endless starts a query of a table whose file never ends, and returns once a row has come.
func endless(t *testing.T, dir, script string) (*exec.Cmd, io.Closer, *strings.Builder) {
	pipe := filepath.Join(dir, "feed")
	check(t, syscall.Mkfifo(pipe, 0o666))
	go func() {
		feed, err := os.OpenFile(pipe, os.O_WRONLY, 0)
		for rows := strings.Repeat("7\x01bee\n", 1000); err == nil; {
			_, err = feed.WriteString(rows)
		}
		_ = feed.Close()
	}()
	command, stderr := skepIn(t, dir, "-e", "CREATE EXTERNAL TABLE t (id INT, name STRING) LOCATION 'feed'; "+script), &strings.Builder{}
	command.Stderr = stderr
	stdout, err := command.StdoutPipe()
	check(t, err)
	check(t, command.Start())
	if line, err := bufio.NewReader(stdout).ReadString('\n'); line != "7\tbee\n" {
		t.Fatalf("the first line is %q, %v\n%s", line, err, stderr)
	}
	return command, stdout, stderr
}

func TestRowsStreamAndAClosedPipeIsQuiet(t *testing.T) {
	dir := t.TempDir()
	command, stdout, stderr := endless(t, dir, "SELECT * FROM t; SELECT count(*) FROM t; CREATE TABLE later (n INT)")
	check(t, stdout.Close())
	if err := command.Wait(); err != nil || stderr.Len() > 0 {
		t.Errorf("got %v and %q, want a quiet end", err, stderr)
	}
	if got := mustRun(t, dir, "-e", "SHOW TABLES"); got != "later\nt\n" {
		t.Errorf("the tables are %q; the rest of the script should have run", got)
	}
}

func TestAnInterruptStopsAQueryAndLeavesNoFiles(t *testing.T) {
	dir := t.TempDir()
	command, _, stderr := endless(t, dir, "SELECT 7, 'bee'; CREATE TEMPORARY TABLE scratch (n INT); CREATE TABLE copy AS SELECT * FROM t ORDER BY name")
	check(t, command.Process.Signal(os.Interrupt))
	_ = command.Wait()
	if command.ProcessState.ExitCode() != 130 || stderr.String() != "error: interrupted\n" {
		t.Errorf("got %v and %q", command.ProcessState, stderr)
	}
	for _, pattern := range []string{"skep-????????????????*", "skep-warehouse/copy", "skep-warehouse/.skep/.skep-*"} {
		if left, _ := filepath.Glob(filepath.Join(dir, pattern)); left != nil {
			t.Errorf("%q are left", left)
		}
	}
}
