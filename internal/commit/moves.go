package commit

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/skep/skep/internal/fs/storage"
)

// apply creates the directories, moves old files out, and moves new files in.
func (e Entry) apply(ctx context.Context, store storage.Store) error {
	if err := makeDirs(ctx, store, e.Dirs); err != nil {
		return err
	}
	return e.inSteps(ctx, store, [][]Move{e.Out, e.In}, store.Rename)
}

// inSteps makes some lists of moves. It syncs each before the next, which may reuse the same names.
func (e Entry) inSteps(ctx context.Context, store storage.Store, steps [][]Move, do mover) error {
	if !e.Shared {
		return Claim{}.inSteps(ctx, store, steps, do)
	}

	byClaim := e.byClaim(steps)
	for _, claim := range append([]Claim{{}}, e.Claims...) {
		if own := byClaim[claim.Dir]; own != nil {
			if err := claim.inSteps(ctx, store, own, do); err != nil {
				return err
			}
		}
	}
	return nil
}

// byClaim divides steps by the claimed directory of each move, which is "" if there is none.
func (e Entry) byClaim(steps [][]Move) map[string][][]Move {
	claimed := map[string]bool{}
	for _, claim := range e.Claims {
		claimed[claim.Dir] = true
	}

	divided := map[string][][]Move{}
	for i, moves := range steps {
		for _, m := range moves {
			owner := ""
			for dir := range storage.Upward(m.place()) {
				if claimed[dir] {
					owner = dir
				}
			}
			if divided[owner] == nil {
				divided[owner] = make([][]Move, len(steps))
			}
			divided[owner][i] = append(divided[owner][i], m)
		}
	}
	return divided
}

// inSteps makes the moves of one claim. The directory itself goes aside and comes back, so it keeps its mode, its ACL,
// its quota and its hidden files. After an error it may still be aside.
func (c Claim) inSteps(ctx context.Context, store storage.Store, steps [][]Move, do mover) error {
	if c.Aside != "" {
		err := eachMove(ctx, store, []Move{{From: c.Dir, To: c.Aside}}, store.Rename)
		if errors.Is(err, fs.ErrPermission) {
			c.Aside = "" // as under a sticky bit; the files then move in view, as they do in Hive
		} else if err != nil {
			return err
		}
	}

	for _, moves := range steps {
		moves = slices.Clone(moves)
		for i, m := range moves {
			moves[i].From, moves[i].To = c.whileAside(m.From), c.whileAside(m.To)
		}
		if err := eachMove(ctx, store, moves, do); err != nil {
			return err
		}
	}

	if c.Aside == "" {
		return nil
	}
	return c.bringBack(ctx, store)
}

func (c Claim) bringBack(ctx context.Context, store storage.Store) error {
	return eachMove(ctx, store, []Move{{From: c.Aside, To: c.Dir}}, store.Rename)
}

func (c Claim) whileAside(location string) string {
	if c.Aside == "" || !storage.Within(location, c.Dir) {
		return location
	}
	return c.Aside + strings.TrimPrefix(location, c.Dir)
}

// makeDirs durably creates those of some directories that are missing. Parents must come first.
func makeDirs(ctx context.Context, store storage.Store, dirs []string) error {
	var parents []string
	for _, dir := range dirs {
		if err := store.Mkdir(ctx, dir); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		parents = append(parents, storage.Dir(dir))
	}
	return syncDirs(ctx, store, parents)
}

type mover func(ctx context.Context, from, to string) error

func eachMove(ctx context.Context, store storage.Store, moves []Move, do mover) error {
	var touched []string
	for _, m := range moves {
		if err := do(ctx, m.From, m.To); err != nil {
			return err
		}
		touched = append(touched, storage.Dir(m.From), storage.Dir(m.To))
	}
	return syncDirs(ctx, store, touched)
}

func syncDirs(ctx context.Context, store storage.Store, dirs []string) error {
	const many = 32 // a sync mostly waits, and those that wait together share one flush of the disk

	dirs = sortedSet(dirs)
	if len(dirs) < many {
		for _, dir := range dirs {
			if err := storage.IgnoreMissing(store.SyncDir(ctx, dir)); err != nil {
				return err
			}
		}
		return nil
	}

	var group errgroup.Group
	group.SetLimit(many)
	for _, dir := range dirs {
		group.Go(func() error { return storage.IgnoreMissing(store.SyncDir(ctx, dir)) })
	}
	return group.Wait()
}
