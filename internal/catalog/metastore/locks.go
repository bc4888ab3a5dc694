package metastore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	api "github.com/beltran/gohive/hive_metastore"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/hadoop"
)

// lockSet is the locks that one transaction has in the metastore, where Hive's own DbTxnManager keeps its.
type lockSet struct {
	client *Client
	held   []catalog.Lock
	alone  map[catalog.Name]int64 // the shared locks that have requests of their own
	// agent is stored with each lock, so that a later run on this machine can tell that this one has died.
	agent     string
	endAgent  func(isClean bool)
	isInDoubt bool // a lock may be left

	writes      []catalog.RowWrite // those of the transaction
	isCommitted bool

	mu          sync.Mutex
	ids         []int64 // of the locks that are outside the transaction
	txn         int64   // the metastore's own transaction, or 0
	stopBeating func()
}

const agentPrefix = "skep:"

// covers reports whether a lock adds nothing. A lock on a table is what keeps its database from being dropped.
func (s *lockSet) covers(lock catalog.Lock) bool {
	if lock.Of.Database == "" || (lock.Of.Table == "" && !lock.Exclusive) {
		return true
	}
	return slices.ContainsFunc(s.held, func(held catalog.Lock) bool {
		encloses := held.Of == lock.Of || held.Of == catalog.Name{Database: lock.Of.Database}
		return encloses && (held.Exclusive || !lock.Exclusive)
	})
}

// request asks for some locks at once, beside some components. It returns the id of the request if that has to wait, and otherwise 0.
func (s *lockSet) request(components []*api.LockComponent, locks ...catalog.Lock) (waiting int64, _ error) {
	for _, exclusive := range []bool{true, false} {
		for _, lock := range locks {
			if lock.Exclusive == exclusive && !s.covers(lock) {
				s.held, components = append(s.held, lock), append(components, componentOf(lock))
			}
		}
	}
	c := s.client
	if _, err := c.version(); err != nil || components == nil || c.lacksLocks { // it logs in
		return 0, err
	}

	request := &api.LockRequest{Component: components, User: c.user, Hostname: hostname(), AgentInfo: s.sign()}
	if s.txn != 0 {
		request.Txnid = new(s.txn)
	}
	var result api.ThriftHiveMetastoreLockResult
	if err := c.change("lock", &api.ThriftHiveMetastoreLockArgs{Rqst: request}, &result); err != nil {
		return 0, s.explain(err)
	}

	if s.txn == 0 {
		s.keep(func() { s.ids = append(s.ids, result.Success.Lockid) })
	}
	if s.txn == 0 && len(locks) == 1 && !locks[0].Exclusive {
		if s.alone == nil {
			s.alone = map[catalog.Name]int64{}
		}
		s.alone[locks[0].Of] = result.Success.Lockid
	}
	if result.Success.State != api.LockState_ACQUIRED {
		return result.Success.Lockid, nil
	}
	return 0, nil
}

// sign returns the agent's name for the metastore.
func (s *lockSet) sign() string {
	if s.agent == "" {
		s.agent, s.endAgent = commit.Sign()
	}
	return agentPrefix + s.agent
}

func hostname() string {
	host, _ := os.Hostname() // it is only shown
	return cmp.Or(host, "unknown")
}

func componentOf(lock catalog.Lock) *api.LockComponent {
	component := api.NewLockComponent()
	component.Dbname, component.Level = lock.Of.Database, api.LockLevel_DB
	if lock.Of.Table != "" {
		component.Tablename, component.Level = &lock.Of.Table, api.LockLevel_TABLE
	}

	component.Type, component.OperationType = api.LockType_SHARED_READ, api.DataOperationType_SELECT
	if lock.Exclusive {
		component.Type, component.OperationType = api.LockType_EXCLUSIVE, api.DataOperationType_NO_TXN
	}
	return component
}

// explain returns nil if a request has failed because the metastore keeps no locks at all.
func (s *lockSet) explain(failure error) error {
	isUnanswered := func(err error) bool {
		return s.client.ctx.Err() != nil || (errors.Is(err, storage.ErrUnreachable) && !errors.Is(err, errUnknownMethod))
	}
	if isUnanswered(failure) {
		s.isInDoubt = true
		return failure
	}

	if _, err := s.list(); err == nil || isUnanswered(err) {
		return fmt.Errorf("cannot take a lock: %w", failure)
	}
	s.client.lacksLocks = true
	return nil
}

func (s *lockSet) list() ([]*api.ShowLocksResponseElement, error) {
	var result api.ThriftHiveMetastoreShowLocksResult
	if err := s.client.call("show_locks", &api.ThriftHiveMetastoreShowLocksArgs{Rqst: &api.ShowLocksRequest{}}, &result); err != nil {
		return nil, err
	}
	return result.Success.Locks, nil
}

// await waits until a request is granted. The transaction must have no other.
func (s *lockSet) await(id int64) error {
	const maxPause = 2 * time.Second
	c, told := s.client, ""

	for pause := 20 * time.Millisecond; ; pause = min(2*pause, maxPause) {
		holder, err := s.releaseDead(id)
		if err != nil {
			return err
		}

		var result api.ThriftHiveMetastoreCheckLockResult
		if err = c.call("check_lock", &api.ThriftHiveMetastoreCheckLockArgs{Rqst: &api.CheckLockRequest{Lockid: id}}, &result); err != nil {
			return err
		}
		if result.Success.State == api.LockState_ACQUIRED {
			return nil
		}

		if holder != "" && holder != told {
			c.messages.Notice("waiting for " + holder)
			told = holder
		}
		select {
		case <-c.ctx.Done():
			return context.Cause(c.ctx)
		case <-time.After(pause):
		}
	}
}

// releaseDead releases the locks of this machine's dead runs, and describes a lock that is still in a request's way.
func (s *lockSet) releaseDead(id int64) (holder string, _ error) {
	locks, err := s.list()
	if err != nil {
		return "", err
	}

	dead, transactions := map[int64]string{}, map[int64]int64{}
	for _, other := range locks {
		if agent, isSkep := strings.CutPrefix(other.GetAgentInfo(), agentPrefix); isSkep && commit.HasDied(agent) {
			dead[other.Lockid], transactions[other.Lockid] = agent, other.GetTxnid()
		} else if holder == "" && other.Lockid < id && s.conflictsWith(other) {
			holder = quote.Visible(fmt.Sprintf("lock %d on %s, which %s holds on %s", other.Lockid,
				strings.TrimSuffix(other.Dbname+"."+other.GetTablename(), "."), other.User, other.Hostname))
		}
	}

	for other := range dead {
		if txn := transactions[other]; txn > 0 {
			err = s.client.abort(txn)
		} else {
			err = s.unlock(other)
		}
		if err != nil {
			return "", err
		}
		s.client.messages.Warn(fmt.Sprintf("lock %d was left by a run of skep that has died, and is now released", other))
	}
	for _, agent := range dead {
		commit.Forget(agent)
	}
	return holder, nil
}

func (s *lockSet) conflictsWith(other *api.ShowLocksResponseElement) bool {
	isWrite := slices.ContainsFunc(s.writes, func(own catalog.RowWrite) bool {
		isSame := nameOf(own.Table) == catalog.Name{Database: other.Dbname, Table: other.GetTablename()}
		return isSame && (own.Change == catalog.Overwrites || other.Type != api.LockType_SHARED_READ)
	})
	return isWrite || slices.ContainsFunc(s.held, func(own catalog.Lock) bool {
		meets := own.Of.Table == other.GetTablename() || own.Of.Table == "" || other.GetTablename() == ""
		return own.Of.Database == other.Dbname && meets && (own.Exclusive || other.Type == api.LockType_EXCLUSIVE)
	})
}

// keep sends heartbeats for what add adds to the set, until that is released. They have a connection of their own, since a call can be slow.
func (s *lockSet) keep(add func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if add(); s.stopBeating != nil {
		return
	}

	ctx, stop := context.WithCancel(context.WithoutCancel(s.client.ctx))
	s.stopBeating = stop
	beats := s.client.another(ctx)
	go func() {
		defer panics.Catch(new(error)) // Commit sends one too
		defer beats.hangUp()
		for interval := heartbeatInterval(); ; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(interval):
				_ = s.renew(beats) // Commit reports it, if it lasts
			}
		}
	}()
}

// heartbeatInterval is well within hive.txn.timeout, which is five minutes unless hive-site.xml says otherwise.
func heartbeatInterval() time.Duration {
	const longest = 20 * time.Second
	site, _ := hadoop.LoadHive() // ParseAddresses has reported any error
	text := cmp.Or(site["metastore.txn.timeout"], site["hive.txn.timeout"])

	for _, spelling := range []string{text, text + "s"} {
		if timeout, err := time.ParseDuration(spelling); err == nil && timeout > 0 {
			return min(timeout/4, longest)
		}
	}
	return longest
}

// renew fails if a lock has been lost.
func (s *lockSet) renew(over *link) error {
	s.mu.Lock()
	var beats []*api.HeartbeatRequest
	for _, id := range s.ids {
		beats = append(beats, &api.HeartbeatRequest{Lockid: &id, Txnid: new(int64(0))})
	}
	if s.txn != 0 {
		beats = append(beats, &api.HeartbeatRequest{Lockid: new(int64(0)), Txnid: new(s.txn)})
	}
	s.mu.Unlock()

	for _, beat := range beats {
		args := &api.ThriftHiveMetastoreHeartbeatArgs{Ids: beat}
		if err := over.call("heartbeat", args, &api.ThriftHiveMetastoreHeartbeatResult{}); err != nil {
			return fmt.Errorf("cannot renew this run's lock, so skep has changed nothing; run this again: %w", err)
		}
	}
	return nil
}

func (s *lockSet) unlock(id int64) error {
	var result api.ThriftHiveMetastoreUnlockResult
	err := s.client.call("unlock", &api.ThriftHiveMetastoreUnlockArgs{Rqst: &api.UnlockRequest{Lockid: id}}, &result)
	if result.O1 != nil {
		return nil // it is gone already
	}
	return err
}

// releaseShared releases the shared lock on a table, unless it was granted with others. The set still counts it as held.
func (s *lockSet) releaseShared(name catalog.Name) error {
	id, isAlone := s.alone[name]
	if !isAlone {
		return nil
	}
	delete(s.alone, name)

	s.mu.Lock()
	s.ids = slices.DeleteFunc(s.ids, func(other int64) bool { return other == id })
	s.mu.Unlock()
	return s.unlock(id)
}

// releaseAll leaves a lock that it cannot release to the next run on this machine, or to the metastore's timeout.
func (s *lockSet) releaseAll() (err error) {
	if s.agent == "" {
		return nil
	}
	if s.stopBeating != nil {
		s.stopBeating()
	}

	defer s.client.uncancelled()()
	for _, id := range s.ids {
		if err = s.unlock(id); err != nil {
			err = fmt.Errorf("lock %d stays until it times out, or skep runs here again: %w", id, err)
			break
		}
	}
	if err == nil && s.txn != 0 {
		if err = s.endTransaction(); err != nil {
			err = fmt.Errorf("transaction %d stays open until it times out: %w", s.txn, err)
		}
	}
	s.endAgent(err == nil && !s.isInDoubt)
	s.agent = ""
	return err
}
