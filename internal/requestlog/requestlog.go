// Package requestlog writes one line for each HTTP request, with what its handlers learned about it.
package requestlog

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/felixge/httpsnoop"
)

const (
	// IDHeader tells the client the id under which its request is logged.
	IDHeader = "X-Request-Id"

	idLength     = 12
	maxTextBytes = 256
)

// Config says how requests are told apart.
type Config struct {
	// Route names the route of a request, from a fixed set.
	Route func(*http.Request) string
	// Answered is called after each request.
	Answered func(route string, status int, took time.Duration)
}

type notes struct {
	mu    sync.Mutex
	attrs []slog.Attr
}

type notesKey struct{}

// Note adds to the line of the request that ctx belongs to, if any, unless value is empty or key has been noted.
func Note(ctx context.Context, key, value string) {
	n, ok := ctx.Value(notesKey{}).(*notes)
	if !ok || value == "" {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, attr := range n.attrs {
		if attr.Key == key {
			return
		}
	}
	n.attrs = append(n.attrs, slog.String(key, clip(value)))
}

func clip(text string) string { return text[:min(len(text), maxTextBytes)] }

// Handler logs the requests to next. Query strings, headers and bodies stay out, since credentials travel in all three.
func Handler(config Config, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id, n := rand.Text()[:idLength], &notes{}
		w.Header().Set(IDHeader, id)
		route := config.Route(r)
		answer := httpsnoop.CaptureMetrics(next, w, r.WithContext(context.WithValue(r.Context(), notesKey{}, n)))
		config.Answered(route, answer.Code, answer.Duration)

		level := slog.LevelDebug
		if answer.Code >= http.StatusInternalServerError {
			level = slog.LevelWarn
		} else if answer.Code >= http.StatusBadRequest {
			level = slog.LevelInfo
		}
		if !slog.Default().Enabled(r.Context(), level) {
			return
		}
		n.mu.Lock()
		defer n.mu.Unlock()
		slog.LogAttrs(r.Context(), level, "request", append([]slog.Attr{
			slog.String("request", id), slog.String("method", clip(r.Method)), slog.String("path", clip(r.URL.Path)),
			slog.Int("status", answer.Code), slog.Float64("seconds", answer.Duration.Round(time.Microsecond).Seconds()),
			slog.Int64("bytes", answer.Written), slog.String("client", r.RemoteAddr),
		}, n.attrs...)...)
	})
}
