package server

import (
	"errors"
	"net/http"
	"strconv"

	"headwater/lineage/diagram"
	"headwater/workflow"
)

// addWorkflowRoutes names each format, since the console's pages lie under /workflows too.
func (s *server) addWorkflowRoutes(routes *router) {
	for _, format := range []diagram.Format{diagram.SVG, diagram.PNG, diagram.DOT, diagram.Mermaid} {
		routes.HandleFunc("GET /workflows/{name}/diagram."+string(format), func(w http.ResponseWriter, r *http.Request) {
			picture, err := s.drawWorkflow(r, format)
			switch {
			case errors.Is(err, workflow.ErrNotFound):
				writeError(w, http.StatusNotFound, err)
			case err != nil:
				writeError(w, http.StatusBadRequest, err)
			default:
				w.Header().Set("Content-Type", format.ContentType())
				w.Header().Set("Cache-Control", "no-store")
				_, _ = w.Write(picture) // the only failure left is a client that has gone
			}
		})
	}
}

func (s *server) drawWorkflow(r *http.Request, format diagram.Format) (_ []byte, err error) {
	run := 0
	if text := r.FormValue("run"); text != "" {
		if run, err = strconv.Atoi(text); err != nil {
			return nil, errors.New("run must be the number of a backfill or a test")
		}
	}
	w, err := s.Scheduler.Workflow(r.Context(), r.PathValue("name"))
	if err != nil {
		return nil, err
	}
	graph, err := s.Scheduler.Picture(r.Context(), w, r.FormValue("date"), run)
	if err != nil {
		return nil, err
	}
	return s.Diagrams.Render(r.Context(), graph, format)
}
