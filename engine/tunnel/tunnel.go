// Package tunnel moves rows between MaxCompute's clients and tables or results, in sessions.
//
// A session is a record in the store and a folder. An upload's folder has a Parquet file for each
// block that arrived whole, and one commit publishes the rows, the task and the session's end. A
// download's folder has hard links to the files of one moment.
package tunnel

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"headwater/catalog"
	"headwater/engine"
	"headwater/engine/tunnel/wire"
	"headwater/engine/warehouse"
	"headwater/internal/store"
)

const (
	// DefaultLifetime is that of MaxCompute's sessions.
	DefaultLifetime = 24 * time.Hour

	// SessionPrefix and an id are the key of a Session, as JSON.
	SessionPrefix = "t/s/"

	sweepInterval = 10 * time.Minute
)

var sessionID = regexp.MustCompile(`^[a-z2-7]{26}$`)

// Refusal is a request that cannot be met. Code is MaxCompute's, from which clients choose an exception.
type Refusal struct{ Code, Message string }

func (r *Refusal) Error() string { return r.Message }

// Refuse returns a *Refusal.
func Refuse(code, format string, args ...any) error {
	return &Refusal{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Config holds what a Tunnel works with.
type Config struct {
	// Dir is the tunnel's own folder, on the warehouse's file system.
	Dir       string
	Warehouse *warehouse.Warehouse
	Jobs      *engine.Engine
	// Lifetime is how long a session lasts from its start.
	Lifetime time.Duration
}

// Tunnel holds the sessions of one data folder.
type Tunnel struct {
	Config
	life    context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup

	mu sync.Mutex
	// busy has a channel for each session that is being changed, which is closed afterwards.
	busy map[string]chan struct{}
}

// Session is an upload or a download.
type Session struct {
	ID      string    `json:"id"`
	Expires time.Time `json:"expires"`
	// Subject is the table's full name, or the id of the job whose result is read.
	Subject string `json:"subject"`
	Project string `json:"project"`
	// Table is as it was at the start. It is nil for a result.
	Table     *catalog.Table `json:"table,omitempty"`
	Partition []string       `json:"partition,omitempty"`

	Upload          bool `json:"upload,omitempty"`
	Overwrite       bool `json:"overwrite,omitempty"`
	CreatePartition bool `json:"createPartition,omitempty"`
	Committed       bool `json:"committed,omitempty"`

	// Cut says that a result has more rows than the session gives.
	Cut bool `json:"cut,omitempty"`
	// Source is what a download reads, with paths inside the session's folder.
	Source Source `json:"source,omitzero"`
}

// Open starts the sweep of expired sessions.
func Open(config Config) (*Tunnel, error) {
	config.Lifetime = cmp.Or(config.Lifetime, DefaultLifetime)
	if err := os.MkdirAll(config.Dir, 0o700); err != nil {
		return nil, err
	}
	t := &Tunnel{Config: config, busy: map[string]chan struct{}{}}
	t.life, t.stop = context.WithCancel(context.Background())
	t.workers.Go(t.keepSweeping)
	return t, nil
}

// Close interrupts the commits that are running, and waits for them.
func (t *Tunnel) Close() {
	t.mu.Lock()
	t.stop()
	t.mu.Unlock()
	t.workers.Wait()
}

// hold waits for its turn to change a session.
func (t *Tunnel) hold(ctx context.Context, id string) (release func(), err error) {
	for {
		t.mu.Lock()
		other, done := t.busy[id], make(chan struct{})
		if err = t.life.Err(); other == nil && err == nil {
			t.busy[id] = done
			t.workers.Add(1)
		}
		t.mu.Unlock()
		if err != nil {
			return nil, err
		}
		if other == nil {
			return func() {
				t.mu.Lock()
				defer t.mu.Unlock()
				delete(t.busy, id)
				close(done)
				t.workers.Done()
			}, nil
		}
		select {
		case <-other:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (t *Tunnel) folder(id string) string { return filepath.Join(t.Dir, id) }

// start gives s an id and a folder, lets fill prepare both, and stores it together with what change adds.
func (t *Tunnel) start(ctx context.Context, s *Session, fill func() error, change func(*store.Tx) error) error {
	s.ID, s.Expires = strings.ToLower(rand.Text()), t.Warehouse.Now().Add(t.Lifetime)
	release, err := t.hold(ctx, s.ID)
	if err != nil {
		return err
	}
	defer release()
	if err = os.Mkdir(t.folder(s.ID), 0o700); err == nil && fill != nil {
		err = fill()
	}
	if err == nil {
		err = t.Warehouse.Store.Commit(ctx, func(tx *store.Tx) error {
			if change != nil {
				return errors.Join(change(tx), save(tx, *s))
			}
			return save(tx, *s)
		})
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(t.folder(s.ID)))
	}
	return nil
}

func save(tx *store.Tx, s Session) error {
	encoded, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return tx.Set([]byte(SessionPrefix+s.ID), encoded)
}

// find returns nil for a session that has expired or never was.
func (t *Tunnel) find(id string) (*Session, error) {
	if !sessionID.MatchString(id) {
		return nil, nil
	}
	snapshot := t.Warehouse.Store.Snapshot()
	defer snapshot.Close()
	encoded, err := snapshot.Get([]byte(SessionPrefix + id))
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	var s Session
	if err == nil {
		err = json.Unmarshal(encoded, &s)
	}
	if err != nil || t.Warehouse.Now().After(s.Expires) {
		return nil, err
	}
	return &s, nil
}

func (t *Tunnel) keepSweeping() {
	ticker := time.NewTicker(max(min(sweepInterval, t.Lifetime), time.Second))
	defer ticker.Stop()
	for {
		if err := t.Sweep(t.life); err != nil && t.life.Err() == nil {
			slog.Warn("cannot remove expired tunnel sessions", "error", err)
		}
		select {
		case <-ticker.C:
		case <-t.life.Done():
			return
		}
	}
}

// Sweep removes the sessions that have expired, and the folders that a crash left without one.
func (t *Tunnel) Sweep(ctx context.Context) error {
	entries, err := os.ReadDir(t.Dir)
	for _, entry := range entries {
		if sessionID.MatchString(entry.Name()) {
			err = errors.Join(err, t.removeIfExpired(ctx, entry.Name()))
		}
	}
	return err
}

func (t *Tunnel) removeIfExpired(ctx context.Context, id string) error {
	release, err := t.hold(ctx, id)
	if err != nil {
		return err
	}
	defer release()
	if s, err := t.find(id); s != nil || err != nil {
		return err
	}
	if err := t.Warehouse.Store.Commit(ctx, func(tx *store.Tx) error { return tx.Delete([]byte(SessionPrefix + id)) }); err != nil {
		return err
	}
	return os.RemoveAll(t.folder(id))
}

// Columns returns columns of a table as they travel.
func Columns(columns []catalog.Column) []wire.Column {
	planned := (&catalog.Table{Columns: columns}).ForPlanning().Columns
	described := make([]wire.Column, len(planned))
	for i, c := range planned {
		described[i] = wire.Column{Name: c.Name, Type: c.Type, NotNull: c.NotNull}
	}
	return described
}
