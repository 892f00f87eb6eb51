// Package server is Headwater's HTTP surface: sign-in, routes and their limits.
package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"headwater/graph"
	"headwater/internal/access"
	"headwater/internal/audit"
	"headwater/internal/store"
	"headwater/server/metrics"
	"headwater/server/odps"
)

const (
	maxGraphQLBytes = 64 << 20
	// DefaultMaxUpload is the usual Config.MaxUpload.
	DefaultMaxUpload = 100 << 30
)

// Config is what the routes need.
type Config struct {
	Services *graph.Services
	// Console serves the console's static files, which need no credential.
	Console http.Handler
	// PublicURL is the address in the links that the server gives out. When nil, each request's own is used.
	PublicURL *url.URL
	// Metrics may be nil, for counts of the routes alone.
	Metrics *metrics.Metrics
	// MaxUpload bounds the bytes of a file of rows or history. Zero is no limit.
	MaxUpload int64
}

// Handler serves all routes.
type Handler struct {
	http.Handler
	// Open and Guarded are the patterns of the routes that need no credential, and of those that do.
	Open, Guarded []string
}

type server struct {
	*graph.Services
	publicURL *url.URL
	maxUpload int64
}

// guardedRoots are the first parts of paths that never fall to the console, even where no route matches.
var guardedRoots = []string{"api", "graphql", "lineage", "metrics"}

// New returns the handler of all routes.
func New(config Config) *Handler {
	s := &server{Services: config.Services, publicURL: config.PublicURL, maxUpload: cmp.Or(config.MaxUpload, math.MaxInt64)}
	counts := cmp.Or(config.Metrics, metrics.New())

	guarded := newRouter(s.Audit)
	guarded.Handle("/graphql", limitBody(maxGraphQLBytes, graph.NewHandler(s.Services)))
	s.addIngestRoutes(guarded)
	s.addTableRoutes(guarded)
	s.addResourceRoutes(guarded)
	s.addLineageRoutes(guarded)
	s.addWorkflowRoutes(guarded)
	s.addMetricsRoute(guarded, counts)
	guarded.audited("POST /api/v1/backup", "backup", http.HandlerFunc(s.sendBackup))
	signedIn := s.requireCredential(guarded)

	routes := newRouter(s.Audit)
	routes.HandleFunc("GET /healthz", s.sendHealth)
	routes.HandleFunc("GET /session", s.signInByLink)
	routes.Handle("POST /session", limitBody(maxSignInBytes, http.HandlerFunc(s.signInByToken)))
	routes.HandleFunc("DELETE /session", s.signOut)
	routes.HandleFunc(odps.LogviewRoute, odps.Logview)
	maxCompute := odps.New(s.Services, s.baseURL)
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if odps.Signed(r) {
			maxCompute.ServeHTTP(w, r)
			return
		}
		root, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		if _, pattern := guarded.Handler(r); pattern == "" && isRead(r) && !slices.Contains(guardedRoots, root) {
			config.Console.ServeHTTP(w, r)
		} else {
			signedIn.ServeHTTP(w, r)
		}
	})
	return &Handler{observe(s.protect(routes), counts, routes, guarded), routes.patterns, guarded.patterns}
}

func isRead(r *http.Request) bool { return r.Method == http.MethodGet || r.Method == http.MethodHead }

// protect keeps other sites' pages from using a browser's session, and from reading or framing answers.
func (s *server) protect(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	if s.publicURL != nil { // a proxy may not pass the Host header on
		_ = origins.AddTrustedOrigin(s.publicURL.String()) // it is a scheme and a host
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("X-Frame-Options", "DENY")
		w.Header().Set("Referrer-Policy", "same-origin")
		judged := r
		if r.Header.Get("Upgrade") != "" { // a WebSocket opens with GET, and can then send mutations
			judged = &http.Request{Method: http.MethodPost, Host: r.Host, URL: r.URL, Header: r.Header}
		}
		if origins.Check(judged) != nil {
			writeError(w, http.StatusForbidden, errors.New("a page of another site may not call this server"))
			return
		}
		next.ServeHTTP(w, r.WithContext(audit.WithAddress(r.Context(), r.RemoteAddr)))
	})
}

func limitBody(maxBytes int64, next http.Handler) http.Handler {
	limited := http.MaxBytesHandler(next, maxBytes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength > maxBytes {
			writeError(w, http.StatusRequestEntityTooLarge, fmt.Errorf("the request is %d bytes, and the limit is %d", r.ContentLength, maxBytes))
			return
		}
		limited.ServeHTTP(w, r)
	})
}

func (s *server) baseURL(r *http.Request) url.URL {
	if s.publicURL != nil {
		return *s.publicURL
	}
	if r.TLS != nil {
		return url.URL{Scheme: "https", Host: r.Host}
	}
	return url.URL{Scheme: "http", Host: r.Host}
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	// The only failure left is a client that has gone.
	_ = json.NewEncoder(w).Encode(body)
}

// writeError answers in GraphQL's form, so that clients read every error in one way.
func writeError(w http.ResponseWriter, status int, err error) {
	switch tooLarge, _ := errors.AsType[*http.MaxBytesError](err); {
	case errors.Is(err, access.ErrDenied):
		status = http.StatusForbidden
	case errors.Is(err, store.ErrDiskFull):
		status = http.StatusInsufficientStorage
	case tooLarge != nil:
		status, err = http.StatusRequestEntityTooLarge, fmt.Errorf("the request is larger than the limit of %d bytes", tooLarge.Limit)
	}
	writeJSON(w, status, map[string]any{"errors": []map[string]string{{"message": err.Error()}}})
}
