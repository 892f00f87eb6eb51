package server

import (
	"errors"
	"log/slog"
	"net/http"

	"github.com/felixge/httpsnoop"

	"headwater/internal/access"
	"headwater/internal/audit"
	"headwater/tasks_history"
)

// router is a ServeMux that can list its routes.
type router struct {
	*http.ServeMux
	patterns []string
	audit    *audit.Log
}

func newRouter(log *audit.Log) *router { return &router{ServeMux: http.NewServeMux(), audit: log} }

func (m *router) Handle(pattern string, handler http.Handler) {
	m.patterns = append(m.patterns, pattern)
	m.ServeMux.Handle(pattern, handler)
}

func (m *router) HandleFunc(pattern string, handler http.HandlerFunc) { m.Handle(pattern, handler) }

// audited adds a route whose calls leave an entry in the audit log. A table in its path is their target.
func (m *router) audited(pattern, action string, handler http.Handler) {
	m.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		entry := audit.Entry{Action: action, Channel: audit.HTTP, Target: r.URL.Query().Get("name")}
		if table := r.PathValue("table"); table != "" {
			entry.Target, entry.Detail = tasks_history.TableName("", table), r.URL.Query().Get("partition")
			entry.Project = tasks_history.ProjectOf(entry.Target)
		}
		ctx, attempt := m.audit.Begin(r.Context(), entry)
		// It stays so if the handler breaks the connection off.
		cause := errors.New("the answer was cut short")
		defer func() {
			if err := attempt.End(cause); err != nil {
				slog.Error("cannot write to the audit log", "action", action, "error", err)
			}
		}()
		switch status := httpsnoop.CaptureMetrics(handler, w, r.WithContext(ctx)).Code; {
		case status == http.StatusForbidden:
			cause = access.ErrDenied
		case status >= http.StatusBadRequest:
			cause = errors.New(http.StatusText(status))
		default:
			cause = nil
		}
	})
}
