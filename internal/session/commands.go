package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/exec/program"
	"github.com/skep/skep/internal/fs/dfs"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/sql/hiveql"
)

// print sends text that is not rows to Options.Stdout. Without that, the text is a result with a row for each line.
func (st *statement) print(produce func(io.Writer) error) error {
	if st.options.Stdout != nil {
		return produce(st.options.Stdout)
	}
	var text strings.Builder
	if err := produce(&text); err != nil || text.Len() == 0 {
		return err
	}
	return st.list("output", strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n"))
}

// runCommand runs ! or DFS. The script's reader has checked that they are allowed.
func runCommand(st *statement, tree *hiveql.Command) error {
	if tree.IsDFS {
		if err := checkClientSettings(st, tree.Words); err != nil {
			return err
		}
		return st.actor.runDFS(st, tree.Words)
	}

	if slices.Contains([]string{"connect", "set", "run", "record", "outputformat"}, tree.Words[0]) {
		return fmt.Errorf("skep does not support Beeline's !%s; use flags, SOURCE, or ! and a program", tree.Words[0])
	}
	return st.actor.do(func() error {
		return st.print(func(out io.Writer) error { return runProgram(st, tree.Words, out) })
	})
}

func runProgram(st *statement, words []string, out io.Writer) error {
	cmd := exec.CommandContext(st.ctx, words[0], words[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = out, cmp.Or(st.options.Stderr, out), time.Second
	if err := cmd.Start(); err != nil {
		return program.StartError(words[0], err)
	}
	if err := cmd.Wait(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return cmp.Or(context.Cause(st.ctx), fmt.Errorf("%s failed with %w", quote.Excerpt(words[0]), err))
	}
	return nil
}

func runDFS(st *statement, words []string) error {
	return st.print(func(out io.Writer) error { return dfsShell(st, out).Run(words) })
}

// checkClientSettings refuses a -D of dfs that cannot be ignored.
func checkClientSettings(st *statement, words []string) error {
	settings, _ := dfs.CutSettings(words)
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		if err := st.checkFixed(key, value); err != nil {
			return err
		}
	}
	return nil
}

func dfsShell(st *statement, out io.Writer) *dfs.Shell {
	guard := st.env.Guard
	return &dfs.Shell{
		Context: st.ctx, Store: guard.Store, Out: out, TrashInterval: st.settings[storage.TrashSetting],
		Locate: guard.Locate, LocateHere: guard.LocateHere, CheckAttributes: guard.CheckAttributes,
		CheckRemoval: func(location string) error {
			if err := st.stored.CheckPath(location, catalog.Removed, st.database); err != nil {
				return err
			}
			return guard.CheckRemoval(location)
		},
	}
}

// runResource runs ADD, LIST and DELETE. Only files are of use, to programs.
func runResource(st *statement, tree *hiveql.Resource) error {
	if tree.Kind != "file" {
		if tree.Verb == "add" && st.options.Server == nil {
			st.notice("ADD %s does nothing here: skep runs no Java, unpacks nothing for programs, and has the common formats built in", strings.ToUpper(tree.Kind))
		}
		return nil
	}
	if tree.Verb == "list" {
		return st.list("resource", st.added)
	}
	if tree.Verb == "delete" && tree.Paths == nil {
		st.added = nil
	}
	for _, given := range tree.Paths {
		location, err := storage.Resolve(given)
		if err != nil {
			location = storage.WithoutPasswords(given) // it fails where it is used, since it may be only for a Java function
		}
		st.added = slices.DeleteFunc(st.added, func(other string) bool { return path.Base(other) == path.Base(location) })
		if tree.Verb == "add" {
			st.added = append(st.added, location)
		}
	}
	return nil
}

// addedFile returns the location of the added file that a program would know by some name, or "".
func (s *Session) addedFile(name string) string {
	if i := slices.IndexFunc(s.added, func(location string) bool { return path.Base(location) == path.Clean(name) }); i >= 0 {
		return s.added[i]
	}
	return ""
}

// copyAddedFiles returns a new directory with a copy of each added file. As on a cluster, each can be run.
func copyAddedFiles(st *statement) (string, error) {
	dir, err := os.MkdirTemp(st.scratch.dir, "files-")
	if err != nil {
		return "", err
	}
	st.mu.Lock()
	st.scratchDirs = append(st.scratchDirs, dir)
	st.mu.Unlock()
	shell := &dfs.Shell{Context: st.ctx, Store: st.options.Store, Locate: storage.Resolve, LocateHere: storage.Resolve}
	for _, location := range st.added {
		if err = shell.Run([]string{"-get", location, dir}); err != nil {
			return "", fmt.Errorf("ADD FILE: %w", errors.Unwrap(err))
		}
	}
	return dir, filepath.WalkDir(dir, func(name string, _ fs.DirEntry, err error) error { return cmp.Or(err, os.Chmod(name, 0o700)) })
}

// acceptIgnored accepts a statement that only tunes a cluster.
func acceptIgnored(st *statement, tree *hiveql.Ignored) error {
	if st.stored.Traits().Shared && (tree.Compaction == "major" || tree.Compaction == "minor") {
		return requestCompaction(st, tree)
	}
	if st.stored.Traits().Shared {
		return catalog.Unsupported(fmt.Errorf("%s is for Hive itself; run it with %s", tree.What, option.Server))
	}
	if tree.Table != nil {
		if _, err := st.find(*tree.Table, toRead); err != nil {
			return err
		}
	}
	st.notice("%s does nothing here: it only matters on a cluster", tree.What)
	return nil
}
