package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// listing gives every path in a warehouse, but for the catalog and the locks.
func listing(t testing.TB, dir string) (paths []string) {
	t.Helper()
	check(t, fs.WalkDir(os.DirFS(filepath.Join(dir, "skep-warehouse")), ".", func(path string, _ fs.DirEntry, err error) error {
		if !strings.HasPrefix(path, ".skep/locks") && !strings.HasPrefix(path, ".skep/catalog.db") {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// recovering is like mustRun, and allows the one warning that reports a recovery.
func recovering(t *testing.T, dir string, args ...string) string {
	t.Helper()
	command, stderr := skepIn(t, dir, args...), &strings.Builder{}
	command.Stderr = stderr
	stdout, err := command.Output()
	if err != nil || !regexp.MustCompile(`^(warning: an earlier change to .* is now (undone|finished)\n)?$`).MatchString(stderr.String()) {
		t.Fatalf("skep %q: %v\n%s", args, err, stderr)
	}
	return string(stdout)
}

func TestKilledAtRandomMoments(t *testing.T) {
	t.Parallel()
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	fill := func(n int) string {
		return fmt.Sprintf("INSERT OVERWRITE TABLE t VALUES (%d, 1), (%[1]d, 2), (%[1]d, 3), (%[1]d, 4);", n)
	}
	mustRun(t, dir, "-e", "CREATE TABLE t (n INT) PARTITIONED BY (k INT);"+fill(0))
	whole, script := listing(t, dir), "SELECT 1;"
	for n := range 300 {
		script += fill(2*n) + "UPDATE t SET n = n + 1;"
	}
	cutInACommit := 0
	for range 200 {
		command := skepIn(t, dir, "-S", "-e", script)
		stdout, err := command.StdoutPipe()
		check(t, err)
		check(t, command.Start())
		_, err = bufio.NewReader(stdout).ReadString('\n')
		check(t, err)
		time.Sleep(time.Duration(random.Int64N(int64(60 * time.Millisecond))))
		check(t, command.Process.Kill())
		_ = command.Wait()
		if !slices.Equal(listing(t, dir), whole) {
			cutInACommit++
		}
		if got := recovering(t, dir, "-e", "SELECT count(*), count(DISTINCT n) FROM t"); got != "4\t1\n" {
			t.Fatalf("the rows and their distinct values are %q", got)
		}
		if got := listing(t, dir); !slices.Equal(got, whole) {
			t.Fatalf("the warehouse holds %q, want %q", got, whole)
		}
	}
	if cutInACommit == 0 {
		t.Error("no kill fell inside a commit")
	}
}

func TestAConversionIsKilledAtRandomMoments(t *testing.T) {
	t.Parallel()
	const partitions = 40
	dir, random := t.TempDir(), rand.New(rand.NewPCG(3, 4))
	var keys []byte
	for k := range partitions {
		keys = fmt.Appendln(keys, k)
	}
	check(t, errors.Join(os.WriteFile(dir+"/keys", keys, 0o666), os.WriteFile(dir+"/t.hql", []byte("CREATE TABLE t (k INT)"), 0o666)))
	convert := func(n int) []string {
		return []string{"convert", "--ddl", "t.hql", "keys", "-e", fmt.Sprintf("SELECT %d AS n, k FROM t", n), "--partition-by", "k", "--to", "lake"}
	}
	mustRun(t, dir, convert(0)...)
	interrupted := 0
	for n := 1; n <= 20 || (interrupted == 0 && n <= 1000); n++ {
		command := skepIn(t, dir, convert(n)...)
		check(t, command.Start())
		ended := make(chan bool, 1)
		go func() { ended <- command.Wait() == nil }()
		// Aim for the moves, which start once the journal lists them.
		for journal := []byte(nil); len(ended) == 0 && !bytes.Contains(journal, []byte(`"out"`)); time.Sleep(100 * time.Microsecond) {
			journal, _ = os.ReadFile(dir + "/lake/.skep-journal")
		}
		time.Sleep(time.Duration(random.Int64N(int64(3 * time.Millisecond))))
		_ = command.Process.Kill() // it may have ended
		<-ended
		if _, err := os.Stat(dir + "/lake/.skep-journal"); err == nil {
			interrupted++
		}
		if got := recovering(t, dir, "query", "lake", "-e", "SELECT count(*), count(DISTINCT n) FROM t"); got != fmt.Sprint(partitions, "\t1\n") {
			t.Fatalf("the rows and their distinct values are %q", got)
		}
		// A run that is killed before or after its journal leaves only its lease, which the next writer takes.
		entries, err := os.ReadDir(dir + "/lake")
		if entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".skep-lease" }); len(entries) != partitions {
			t.Fatalf("the tree holds %v, %v", entries, err)
		}
	}
	if interrupted == 0 {
		t.Error("no kill fell inside a commit")
	}
}

func TestWritersAndReadersInManyProcesses(t *testing.T) {
	t.Parallel()
	const writers, readers, inserts = 8, 3, 15
	dir := t.TempDir()
	mustRun(t, dir, "-e", "CREATE TABLE t (writer INT, n INT) PARTITIONED BY (k INT)")
	var all sync.WaitGroup
	for process := range writers + readers {
		script := strings.Repeat("SELECT writer, n FROM t GROUP BY writer, n HAVING count(*) <> 3;", 3*inserts)
		if process < writers {
			script = ""
			for n := range inserts {
				script += fmt.Sprintf("INSERT INTO t VALUES (%d, %d, 1), (%[1]d, %[2]d, 2), (%[1]d, %[2]d, 3);", process, n)
			}
		}
		all.Go(func() {
			if output, err := skepIn(t, dir, "-S", "-e", script).CombinedOutput(); err != nil || len(output) > 0 {
				t.Errorf("process %d gave %v and %q", process, err, output)
			}
		})
	}
	all.Wait()
	want := fmt.Sprintf("%d\t%d\n", 3*writers*inserts, writers*inserts)
	if got := mustRun(t, dir, "-e", "SELECT count(*), count(DISTINCT writer, n) FROM t"); got != want {
		t.Errorf("the rows and the statements are %q, want %q", got, want)
	}
}

func TestAWriterSaysThatItWaits(t *testing.T) {
	dir := t.TempDir()
	reader, rows, _ := endless(t, dir, "SELECT * FROM t")
	writer := skepIn(t, dir, "-e", "DROP TABLE t")
	stderr, err := writer.StderrPipe()
	check(t, err)
	check(t, writer.Start())
	if line, _ := bufio.NewReader(stderr).ReadString('\n'); line != "notice: waiting for another process to finish with table default.t\n" {
		t.Errorf("the writer said %q", line)
	}
	check(t, rows.Close())
	check(t, reader.Wait())
	check(t, writer.Wait())
}

func TestARunThatIsKilledWhileItWaitsLeavesNoOldReport(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(dir+"/in.csv", []byte("id,day\n1,2024-01-02\n"), 0o666))
	convert := []string{"convert", "-S", "in.csv", "--partition-by", "day", "--to", "lake", "--report", "verdict.json"}
	mustRun(t, dir, convert...)
	lock := flock.New(dir+"/lake", flock.SetFlag(os.O_RDONLY))
	check(t, lock.RLock())
	defer func() { check(t, lock.Close()) }()
	waiting := skepIn(t, dir, slices.Delete(convert, 1, 2)...)
	stderr, err := waiting.StderrPipe()
	check(t, err)
	check(t, waiting.Start())
	if line, _ := bufio.NewReader(stderr).ReadString('\n'); !strings.HasPrefix(line, "notice: waiting for another process") {
		t.Errorf("it said %q", line)
	}
	check(t, waiting.Process.Kill())
	_ = waiting.Wait()
	if report := readFile(t, dir, "verdict.json"); !strings.Contains(report, `"passed": false`) {
		t.Errorf("the report is %s", report)
	}
}

func spreadOver(t testing.TB, partitions, rows int, storage string) string {
	var numbers []byte
	for n := range rows {
		numbers = fmt.Appendln(numbers, n)
	}
	file := filepath.Join(t.TempDir(), "numbers")
	check(t, os.WriteFile(file, numbers, 0o666))
	return fmt.Sprintf(`CREATE EXTERNAL TABLE numbers (n INT) LOCATION '%s'; CREATE TABLE t (n INT, note STRING) PARTITIONED BY (k INT) %s;
		INSERT INTO t SELECT n, 'a note', n %% %d FROM numbers`, file, storage, partitions)
}

func TestThousandsOfPartitionsWithFewOpenFiles(t *testing.T) {
	t.Parallel()
	for _, storage := range []string{"", "STORED AS PARQUET"} {
		dir := t.TempDir()
		command := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -n 100 && exec skep --warehouse "$0" -e "$1"`,
			dir, spreadOver(t, 2000, 200_000, storage)+"; SELECT count(*), count(DISTINCT k) FROM t")
		if output, err := command.CombinedOutput(); err != nil || string(output) != "200000\t2000\n" {
			t.Errorf("%s gave %v and %q", storage, err, output)
		}
	}
}

func peakMegabytes(command *exec.Cmd) float64 {
	return float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
}

// BenchmarkDynamicInsert reports the peak memory of a process that spreads rows over 2,000 partitions.
func BenchmarkDynamicInsert(b *testing.B) {
	for name, storage := range map[string]string{"text": "", "parquet": "STORED AS PARQUET"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				command := skepIn(b, b.TempDir(), "-e", spreadOver(b, 2000, 10_000_000, storage))
				check(b, command.Run())
				b.ReportMetric(peakMegabytes(command), "peak-MB")
			}
		})
	}
}

// BenchmarkOnePartition times a whole process that queries one partition among few, and among many.
func BenchmarkOnePartition(b *testing.B) {
	for _, partitions := range []int{10, 10_000} {
		dir := b.TempDir()
		mustRun(b, dir, "-e", spreadOver(b, partitions, 10*partitions, ""))
		b.Run(fmt.Sprint("among ", partitions), func(b *testing.B) {
			for b.Loop() {
				mustRun(b, dir, "-e", "SELECT sum(n) FROM t WHERE k = 7")
			}
		})
	}
}
