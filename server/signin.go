package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"headwater/graph"
	"headwater/internal/access"
	"headwater/internal/audit"
	"headwater/internal/requestlog"
)

const (
	sessionCookie   = "headwater_session"
	sessionLifetime = 7 * 24 * time.Hour
	maxSignInBytes  = 4096
)

var errNoCredential = errors.New("no valid credential: send a token as `Authorization: Bearer` " +
	"(commands read HEADWATER_TOKEN), or open the sign-in link that `headwater serve` prints")

var errDeadLink = errors.New("this link has expired or was altered, or its maker's token has ended")

var errWrongToken = errors.New("that token is wrong, has expired or was revoked")

// SignInLink returns an address that signs a browser in as the admin. It holds a session, not the token.
func SignInLink(base url.URL, credentials *access.Credentials) string {
	link := base.JoinPath("session")
	admin := access.With(context.Background(), access.Admin)
	link.RawQuery = url.Values{"key": {credentials.NewSession(admin, time.Now().Add(sessionLifetime))}}.Encode()
	return link.String()
}

func (s *server) requireCredential(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller, ok := s.identify(r)
		if !ok {
			if token, _ := bearerToken(r); token != "" {
				s.noteSignIn(r.Context(), errWrongToken)
			}
			if r.URL.Query().Has(access.SignatureParameter) {
				refuse(w, errDeadLink)
			} else {
				refuse(w, errNoCredential)
			}
			return
		}
		requestlog.Note(caller, "user", access.From(caller).Name)
		ctx := graph.WithBaseURL(caller, s.baseURL(r))
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// identify returns the request's context, with its caller.
func (s *server) identify(r *http.Request) (context.Context, bool) {
	if token, ok := bearerToken(r); ok {
		if key, ok := s.Keys.JobToken(token); ok {
			return s.Keys.SignIn(r.Context(), key), true
		}
		return s.Credentials.Token(r.Context(), token)
	}
	if cookie, err := r.Cookie(sessionCookie); err == nil {
		if ctx, ok := s.Credentials.Session(r.Context(), cookie.Value); ok {
			return ctx, true
		}
	}
	if isRead(r) {
		return s.Credentials.Link(r.Context(), r.URL)
	}
	return r.Context(), false
}

func bearerToken(r *http.Request) (string, bool) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.TrimSpace(token), strings.EqualFold(scheme, "Bearer")
}

func (s *server) noteSignIn(ctx context.Context, refusal error) {
	s.Audit.Note(ctx, audit.Entry{Action: "signIn", Channel: audit.HTTP, Target: access.CredentialFrom(ctx)}, refusal)
}

func refuse(w http.ResponseWriter, err error) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	writeError(w, http.StatusUnauthorized, err)
}

func (s *server) signInByLink(w http.ResponseWriter, r *http.Request) {
	key := r.URL.Query().Get("key")
	holder, ok := s.Credentials.Session(r.Context(), key)
	if !ok {
		err := errors.New("this sign-in link is wrong or has expired: open / and enter a token")
		s.noteSignIn(r.Context(), err)
		refuse(w, err)
		return
	}
	s.noteSignIn(holder, nil)
	s.setSession(w, r, key, sessionLifetime)
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

func (s *server) signInByToken(w http.ResponseWriter, r *http.Request) {
	var body struct{ Token string }
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		writeError(w, http.StatusBadRequest, fmt.Errorf(`the body must be {"token": "..."}: %w`, err))
		return
	}
	holder, ok := s.Credentials.Token(r.Context(), strings.TrimSpace(body.Token))
	if !ok {
		s.noteSignIn(r.Context(), errWrongToken)
		refuse(w, errWrongToken)
		return
	}
	s.noteSignIn(holder, nil)
	s.setSession(w, r, s.Credentials.NewSession(holder, time.Now().Add(sessionLifetime)), sessionLifetime)
	w.WriteHeader(http.StatusNoContent)
}

func (s *server) signOut(w http.ResponseWriter, r *http.Request) {
	s.setSession(w, r, "", -time.Second)
	w.WriteHeader(http.StatusNoContent)
}

func (s *server) setSession(w http.ResponseWriter, r *http.Request, value string, lifetime time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: sessionCookie, Value: value, Path: "/", MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: s.baseURL(r).Scheme == "https",
	})
}
