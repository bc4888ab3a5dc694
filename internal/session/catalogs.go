package session

import (
	"context"
	"errors"
	"fmt"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/files"
	"github.com/skep/skep/internal/catalog/metastore"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/catalog/warehouse"
	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/fs/storage"
)

// catalogs are where a session's tables are. This file chooses them, and nothing else knows which kind they are.
type catalogs struct {
	// stored has the tables that outlast the session. A temporary one hides one of those.
	stored, temporary catalog.Catalog
	// loose has the files that are read in place, and writes trees of partitions. It is stored, if nothing else is.
	loose *files.Catalog
}

func (s *Session) openCatalogs() (err error) {
	if s.options.Store == nil {
		s.options.Store = s.remote
	}
	s.loose = files.New(s.options.Store, s.messages())

	if s.stored, err = s.openStored(); err != nil {
		return err
	}

	temporary, err := warehouse.Open(s.scratch.path("tables"), s.stored.Traits().Store, s.messages())
	if err != nil {
		return err
	}
	temporary.BeforeCreate = s.scratch.make
	s.temporary = temporary
	return nil
}

func (s *Session) openStored() (_ catalog.Catalog, err error) {
	options := s.options
	if options.Metastores != nil || options.Server != nil {
		if options.Warehouse != "" {
			if s.declared, err = formatsIn(options.Warehouse, s.messages()); err != nil {
				return nil, err
			}
		}
	}

	var cluster *metastore.Client
	if options.Metastores != nil {
		cluster = metastore.New(options.Metastores, options.Store, s.messages())
		cluster.ReadOnly = options.ReadOnly
	}

	if options.linter != nil {
		s.actor = rehearser{}
	}
	isUndecided, err := s.isUndecided()
	switch {
	case err != nil:
		return nil, err
	case isUndecided:
		return undecided{s.loose}, nil
	case options.linter != nil:
		return options.linter.open(cluster)
	case cluster != nil:
		return cluster, nil
	case options.Server == nil && options.Warehouse != "":
		return openWarehouse(options.Warehouse, options.Store, s.messages())
	}
	return s.loose, nil
}

func openWarehouse(dir string, store storage.Store, messages commit.Messages) (catalog.Catalog, error) {
	root, err := storage.Resolve(dir)
	if err != nil {
		return nil, err
	}
	if storage.IsRemote(root) {
		return nil, fmt.Errorf("%w: the warehouse must be a local directory; a table in it can have a remote LOCATION",
			ErrBadSetting)
	}

	opened, err := warehouse.Open(root, store, messages)
	if err != nil {
		return nil, err
	}
	return opened, nil
}

// formatsIn returns the named formats of a local warehouse. A session on a cluster uses nothing else from it.
func formatsIn(dir string, messages commit.Messages) (_ []tabledef.NamedFormat, err error) {
	local, err := openWarehouse(dir, storage.Local{}, messages)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, local.Close()) }()

	txn, err := local.Begin(context.Background(), catalog.Intent{})
	if err != nil {
		return nil, err
	}
	declared, err := txn.Formats()
	return declared, errors.Join(err, txn.Close())
}

func (s *Session) messages() commit.Messages {
	return commit.Messages{Warn: s.options.Warn, Notice: s.options.Notice}
}

func (c catalogs) closeCatalogs() (err error) {
	for _, opened := range []catalog.Catalog{c.stored, c.temporary} {
		if opened != nil {
			err = errors.Join(err, opened.Close())
		}
	}
	return err
}

// Attach lets queries read some files as a table, in a session with no warehouse. The files are listed by the name of
// their partition, which is "" if there are no keys. The guess may be nil. A second call with the same one replaces the table.
func (s *Session) Attach(definition *catalog.Table, store storage.Store, files map[string][]storage.Entry, guess Guess) error {
	listed := *definition
	listed.Listed = &catalog.Listed{Store: store, Files: files}
	if guess != nil && s.guesses[listed.Name] == guess {
		s.loose.Detach(listed.Name)
	}

	err := s.loose.Attach(&listed)
	if err == nil {
		s.guesses[listed.Name] = guess
	}
	return err
}

// Promise adds a table that is only a name. When a statement first uses it, define must call Attach.
func (s *Session) Promise(name string, define func() error) error {
	return s.loose.Attach(&catalog.Table{Database: catalog.DefaultDatabase, Name: name, Listed: &catalog.Listed{Define: define}})
}
