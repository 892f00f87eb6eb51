package server

import (
	"errors"
	"io"
	"log/slog"
	"net/http"

	"headwater/internal/access"
	"headwater/internal/requestlog"
	"headwater/internal/store"
	"headwater/server/metrics"
	"headwater/server/odps"
)

// sendHealth fails while the server takes no new work, so that a balancer sends it none.
func (s *server) sendHealth(w http.ResponseWriter, _ *http.Request) {
	code, status := http.StatusServiceUnavailable, "ok"
	switch err := s.Store.Err(); {
	case s.Engine.Load().Draining:
		status = "stopping"
	case errors.Is(err, store.ErrDiskFull):
		status = "disk full"
	case err != nil:
		status = "store failed"
	default:
		code = http.StatusOK
	}
	writeJSON(w, code, map[string]string{"status": status})
}

func (s *server) addMetricsRoute(routes *router, counts *metrics.Metrics) {
	send := counts.Handler(s.Services)
	routes.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		if err := access.Check(r.Context(), access.ReadMetadata, ""); err != nil {
			writeError(w, http.StatusForbidden, err)
			return
		}
		send.ServeHTTP(w, r)
	})
}

// observe logs and counts the requests to next, by the pattern that the first of muxes has for them.
func observe(next http.Handler, counts *metrics.Metrics, muxes ...*router) http.Handler {
	route := func(r *http.Request) string {
		if odps.Signed(r) {
			return "maxcompute"
		}
		for _, mux := range muxes {
			if _, pattern := mux.Handler(r); pattern != "" && pattern != "/" {
				return pattern
			}
		}
		return "other"
	}
	return requestlog.Handler(requestlog.Config{Route: route, Answered: counts.RequestAnswered}, next)
}

// sendBackup is a POST, so that no link can start one.
func (s *server) sendBackup(w http.ResponseWriter, r *http.Request) {
	sendFile(w, "headwater-backup.tar", func(file io.Writer) error {
		err := s.Backups.Write(r.Context(), file)
		if err != nil && !errors.Is(err, access.ErrDenied) && r.Context().Err() == nil {
			slog.Error("a backup failed", "error", err)
		}
		return err
	})
}
