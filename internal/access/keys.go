package access

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"headwater/internal/secret"
	"headwater/internal/store"
)

const (
	keyPrefix     = "k/a/" // + id: Key as JSON
	maxKeyIDBytes = 128
)

// ErrNoSuchKey is wrapped by the error for an id that was never given out, or that has ended.
var ErrNoSuchKey = errors.New("no such access key")

// Key is a pair with which MaxCompute's clients sign their requests. The secret is stored encrypted,
// and not hashed, since checking a signature needs it.
type Key struct {
	ID          string    `json:"id"`
	Secret      string    `json:"-"`
	Sealed      []byte    `json:"sealed"`
	Owner       Principal `json:"owner"`
	Description string    `json:"description,omitempty"`
	Created     time.Time `json:"created"`
	// Expires is that of the token that the key was made with, and nil if that had none.
	Expires *time.Time `json:"expires,omitempty"`
	// Job is set in a job's credential, which is never stored.
	Job string `json:"-"`
}

// Token is a job's credential as a bearer token.
func (k Key) Token() string { return k.ID + "." + k.Secret }

// Keys holds the access keys, and the credentials of running jobs.
type Keys struct {
	store  *store.Store
	users  *Users
	sealer *secret.Sealer
	// lent has a Key for the id of each job credential.
	lent sync.Map
}

// NewKeys returns the keys that are stored beside users.
func NewKeys(users *Users, sealer *secret.Sealer) *Keys {
	return &Keys{store: users.store, users: users, sealer: sealer}
}

// SignIn returns a context whose operations run as the key's owner, and for its job.
func (k *Keys) SignIn(ctx context.Context, key Key) context.Context {
	return caller{Principal: key.Owner, users: k.users, key: key.ID, job: key.Job}.into(ctx)
}

func newKey(owner Principal) Key {
	return Key{ID: "HW" + rand.Text()[:22], Secret: rand.Text() + rand.Text()[:14], Owner: owner}
}

// Create makes a key with the caller's rights.
func (k *Keys) Create(ctx context.Context, description string) (*Key, error) {
	if len(description) > maxDescriptionBytes {
		return nil, fmt.Errorf("a key's description may have at most %d bytes", maxDescriptionBytes)
	}
	expires, err := notAfterCaller(ctx, nil)
	if err = cmp.Or(checkLasting(ctx, SignIn, ""), err); err != nil {
		return nil, err
	}
	key := newKey(From(ctx))
	key.Expires, key.Sealed = expires, k.sealer.Seal([]byte(key.Secret))
	return &key, k.store.Commit(ctx, func(tx *store.Tx) error {
		key.Description, key.Created = description, tx.Time()
		encoded, err := json.Marshal(key)
		if err != nil {
			return err
		}
		return tx.Set([]byte(keyPrefix+key.ID), encoded)
	})
}

// mayManage lets callers see and revoke their own keys, and administrators all.
func mayManage(ctx context.Context, key Key) bool {
	return Is(ctx, key.Owner) || Check(ctx, Administer, "") == nil
}

// List returns the keys that the caller may manage, oldest first, without their secrets.
func (k *Keys) List(ctx context.Context) (keys []*Key, err error) {
	if err := Check(ctx, SignIn, ""); err != nil {
		return nil, err
	}
	err = k.store.View(func(r store.Reader) error {
		return r.Scan(store.Range{Prefix: []byte(keyPrefix)}, func(_, encoded []byte) error {
			var key Key
			err := json.Unmarshal(encoded, &key)
			if mayManage(ctx, key) {
				keys = append(keys, &key)
			}
			return err
		})
	})
	slices.SortFunc(keys, func(a, b *Key) int { return a.Created.Compare(b.Created) })
	return keys, err
}

// Revoke ends a key at once, and returns it without its secret.
func (k *Keys) Revoke(ctx context.Context, id string) (*Key, error) {
	if err := checkLasting(ctx, SignIn, ""); err != nil {
		return nil, err
	}
	var key Key
	return &key, k.store.Commit(ctx, func(tx *store.Tx) (err error) {
		if key, err = readKey(tx, id); err != nil {
			return err
		}
		if !mayManage(ctx, key) {
			return fmt.Errorf("%w: key %s is another's", ErrDenied, id)
		}
		return tx.Delete([]byte(keyPrefix + id))
	})
}

// Lend returns a credential for a job, which works until end is called.
func (k *Keys) Lend(owner Principal, job string) (key Key, end func()) {
	key = newKey(owner)
	key.Job = job
	k.lent.Store(key.ID, key)
	return key, func() { k.lent.Delete(key.ID) }
}

// Find returns the key or job credential with an id, for a signature to be checked against.
func (k *Keys) Find(id string) (Key, error) {
	if key, ok := k.lent.Load(id); ok {
		return key.(Key), nil
	}
	snapshot := k.store.Snapshot()
	defer snapshot.Close()
	key, err := readKey(snapshot, id)
	if err != nil {
		return Key{}, err
	}
	if k.users.isPast(key.Expires) {
		return Key{}, fmt.Errorf("%w: %s has expired", ErrNoSuchKey, id)
	}
	plain, err := k.sealer.Unseal(key.Sealed)
	key.Secret = string(plain)
	return key, err
}

// JobToken returns the job credential whose Token this is.
func (k *Keys) JobToken(token string) (Key, bool) {
	id, _, shaped := strings.Cut(token, ".")
	if !shaped {
		return Key{}, false
	}
	if key, ok := k.lent.Load(id); ok && hmac.Equal([]byte(key.(Key).Token()), []byte(token)) {
		return key.(Key), true
	}
	return Key{}, false
}

func deleteKeysOf(tx *store.Tx, owner Principal) error {
	var theirs [][]byte
	err := tx.Scan(store.Range{Prefix: []byte(keyPrefix)}, func(name, encoded []byte) error {
		var key Key
		err := json.Unmarshal(encoded, &key)
		if key.Owner == owner {
			theirs = append(theirs, slices.Clone(name))
		}
		return err
	})
	for _, name := range theirs {
		err = errors.Join(err, tx.Delete(name))
	}
	return err
}

func readKey(r store.Reader, id string) (key Key, err error) {
	id = id[:min(len(id), maxKeyIDBytes)]
	encoded, err := r.Get([]byte(keyPrefix + id))
	if errors.Is(err, store.ErrNotFound) {
		return key, fmt.Errorf("%w: %q", ErrNoSuchKey, id)
	}
	if err == nil {
		err = json.Unmarshal(encoded, &key)
	}
	return key, err
}
