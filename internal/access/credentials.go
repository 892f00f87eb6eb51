package access

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// SignatureParameter is the part of a query string that SignLink adds.
const SignatureParameter = "signature"

// Credentials checks bearer tokens, and issues and checks sessions and links. Those stand for the
// caller who made them, and end with that caller's token. They are signed with the admin token, so
// changing that ends them all.
//
// Each check returns ctx with the credential's holder as its caller, and whether there is one.
type Credentials struct {
	token string
	users *Users
}

// NewCredentials takes the admin token, which must not be empty.
func NewCredentials(token string, users *Users) *Credentials {
	return &Credentials{token: token, users: users}
}

// Token checks the admin token or a user's.
func (c *Credentials) Token(ctx context.Context, token string) (context.Context, bool) {
	// Only digests are compared, so the time taken says nothing about a token.
	shown := digest(token)
	if hmac.Equal([]byte(shown), []byte(digest(c.token))) {
		return With(ctx, Admin), true
	}
	found, _ := c.users.byDigest.Load(shown)
	holder, _ := found.(caller)
	return holder.admit(ctx)
}

func (c caller) admit(ctx context.Context) (context.Context, bool) {
	if _, err := c.user(); err != nil {
		return ctx, false
	}
	return c.into(ctx), true
}

// NewSession returns a cookie value that stands for the caller until expires.
func (c *Credentials) NewSession(ctx context.Context, expires time.Time) string {
	return c.sign("session", callerOf(ctx), expires)
}

// Session checks a cookie value from NewSession.
func (c *Credentials) Session(ctx context.Context, value string) (context.Context, bool) {
	return c.signer("session", value).admit(ctx)
}

// SignLink returns link with a signature that lets anyone read exactly that path and query until
// expires, and see there what the caller would.
func (c *Credentials) SignLink(ctx context.Context, link url.URL, expires time.Time) string {
	query := link.Query()
	query.Set(SignatureParameter, c.sign(linkSubject(link.Path, query), callerOf(ctx), expires))
	link.RawQuery = query.Encode()
	return link.String()
}

// Link checks a link from SignLink, whose holder is read-only.
func (c *Credentials) Link(ctx context.Context, link *url.URL) (context.Context, bool) {
	query := link.Query()
	holder := c.signer(linkSubject(link.Path, query), query.Get(SignatureParameter))
	holder.ReadOnly = true
	return holder.admit(ctx)
}

func linkSubject(path string, query url.Values) string {
	query = maps.Clone(query)
	query.Del(SignatureParameter)
	return "link " + url.PathEscape(path) + "?" + query.Encode()
}

// sign returns DEADLINE.HOLDER.MAC, where the holder is "admin", or the ids of a user and their token.
func (c *Credentials) sign(subject string, by caller, expires time.Time) string {
	holder := by.ID + "-" + by.token
	if by.Principal == Admin {
		holder = Admin.Name
	}
	claim := strconv.FormatInt(expires.Unix(), 10) + "." + holder
	return claim + "." + c.mac(claim, subject)
}

func (c *Credentials) mac(claim, subject string) string {
	mac := hmac.New(sha256.New, []byte(c.token))
	mac.Write([]byte(claim + " " + subject))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// signer returns who signed subject, or the zero caller if nobody did or the time has run out.
func (c *Credentials) signer(subject, signature string) caller {
	deadline, rest, _ := strings.Cut(signature, ".")
	holder, mac, _ := strings.Cut(rest, ".")
	seconds, err := strconv.ParseInt(deadline, 10, 64)
	if err != nil || c.users.isPast(new(time.Unix(seconds, 0))) || !hmac.Equal([]byte(mac), []byte(c.mac(deadline+"."+holder, subject))) {
		return caller{}
	}
	if holder == Admin.Name {
		return caller{Principal: Admin}
	}
	id, token, _ := strings.Cut(holder, "-")
	u := c.users.withID(id)
	if u == nil {
		return caller{}
	}
	return caller{Principal: u.Principal(), users: c.users, token: token}
}
