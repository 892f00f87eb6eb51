package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"headwater/internal/store"
)

const (
	// tokenMark starts every user's token, so that scanners of secrets can be taught to find them.
	tokenMark           = "hwt_"
	maxTokens           = 100
	maxDescriptionBytes = 1000
)

// ErrNoSuchToken is wrapped by the error for an id that no token of a user whom the caller manages has.
var ErrNoSuchToken = errors.New("no such token")

// Token is what is kept of a bearer token.
type Token struct {
	ID string `json:"id"`
	// Digest is the token's SHA-256. A token is 256 random bits, so a slow or salted hash would add nothing.
	Digest      string    `json:"digest"`
	Description string    `json:"description,omitempty"`
	Created     time.Time `json:"created"`
	// Expires is nil for a token that lasts until it is revoked.
	Expires *time.Time `json:"expires,omitempty"`
}

// IssuedToken is a new token with its secret, which cannot be had again.
type IssuedToken struct {
	Token
	User   string
	Secret string
}

func digest(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func (u *User) token(id string) *Token {
	for i := range u.Tokens {
		if u.Tokens[i].ID == id {
			return &u.Tokens[i]
		}
	}
	return nil
}

func (users *Users) isPast(deadline *time.Time) bool {
	return deadline != nil && !users.now().Before(*deadline)
}

// notAfterCaller brings a new credential's expiry forward to that of the token that it is made with.
func notAfterCaller(ctx context.Context, expires *time.Time) (*time.Time, error) {
	c := callerOf(ctx)
	u, err := c.user()
	if err != nil {
		return nil, err
	}
	if t := u.token(c.token); t != nil && t.Expires != nil && (expires == nil || t.Expires.Before(*expires)) {
		return t.Expires, nil
	}
	return expires, nil
}

// CreateToken makes a token for a user, or for the empty name the caller. Only an admin of the server
// may make another's. One's own lasts no longer than the token that it is made with.
func (users *Users) CreateToken(ctx context.Context, name, description string, expires *time.Time) (*IssuedToken, error) {
	if err := checkLasting(ctx, SignIn, ""); err != nil {
		return nil, err
	}
	if name == "" && Is(ctx, Admin) {
		return nil, errors.New("name the user: the admin token is no user's, and there is only one")
	}
	u, err := users.Get(ctx, cmp.Or(name, From(ctx).Name))
	if err == nil && Is(ctx, u.Principal()) {
		expires, err = notAfterCaller(ctx, expires)
	} else {
		err = cmp.Or(Check(ctx, Administer, ""), err)
	}
	switch {
	case err != nil:
		return nil, err
	case len(description) > maxDescriptionBytes:
		return nil, fmt.Errorf("a token's description may have at most %d bytes", maxDescriptionBytes)
	case users.isPast(expires):
		return nil, fmt.Errorf("a token cannot expire at %s, which has passed", expires.Format(time.RFC3339))
	}
	issued := &IssuedToken{User: u.Name, Secret: tokenMark + rand.Text() + rand.Text()}
	issued.Token = Token{ID: rand.Text()[:12], Description: description, Expires: expires}
	_, err = users.change(ctx, u.Name, func(tx *store.Tx, u *User) error {
		if len(u.Tokens) >= maxTokens {
			u.Tokens = slices.DeleteFunc(u.Tokens, func(t Token) bool { return users.isPast(t.Expires) })
		}
		if len(u.Tokens) >= maxTokens {
			return fmt.Errorf("%s has %d tokens, which is the limit; revoke one first", u.Name, maxTokens)
		}
		issued.Created = tx.Time()
		kept := issued.Token
		kept.Digest = digest(issued.Secret)
		u.Tokens = append(u.Tokens, kept)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return issued, nil
}

// RevokeToken ends a token at once, with the sessions and links made with it. Callers may revoke
// their own, and admins of the server anyone's.
func (users *Users) RevokeToken(ctx context.Context, id string) (*Token, error) {
	if err := checkLasting(ctx, SignIn, ""); err != nil {
		return nil, err
	}
	list, err := users.List(ctx)
	if err != nil {
		return nil, err
	}
	for _, u := range list {
		if t := u.token(id); t != nil {
			_, err := users.change(ctx, u.Name, func(_ *store.Tx, u *User) error {
				u.Tokens = slices.DeleteFunc(u.Tokens, func(t Token) bool { return t.ID == id })
				return nil
			})
			return t, err
		}
	}
	// What was given is not repeated, in case it is a token and not its id.
	return nil, fmt.Errorf("%w; `headwater user token list` shows the ids", ErrNoSuchToken)
}
