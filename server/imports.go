package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"headwater/ingest"
	"headwater/internal/access"
	"headwater/internal/tabular"
	"headwater/lineage/report"
	"headwater/tasks_history"
)

func (s *server) addIngestRoutes(routes *router) {
	routes.audited("POST /api/v1/imports/history", "importHistory", limitBody(s.maxUpload, importRoute(s.Importer.ImportHistory)))
	routes.audited("POST /api/v1/imports/tables", "importTables", limitBody(s.maxUpload, importRoute(s.Importer.ImportTables)))
	events := limitBody(maxEventBytes, http.HandlerFunc(s.receiveEvents))
	routes.audited("POST /api/v1/lineage", "receiveEvents", events)
	routes.audited("POST /api/v1/lineage/batch", "receiveEvents", events)
	for _, format := range []tabular.Format{tabular.CSV, tabular.TSV, tabular.JSONL, tabular.Parquet, tabular.XLSX} {
		routes.HandleFunc("GET /api/v1/history."+string(format), func(w http.ResponseWriter, r *http.Request) { s.exportHistory(w, r, format) })
	}
}

func importRoute(load func(context.Context, io.Reader, ingest.Options) (*ingest.Import, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		file, err := fileOptions(r.URL.Query())
		if strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
			err = errors.New("send the file itself as the body, not a form")
		}
		if err = cmp.Or(access.Check(r.Context(), access.Write, ""), err); err != nil {
			refuseUpload(w, r, http.StatusBadRequest, err)
			return
		}
		file.Name = cmp.Or(file.Name, "the upload")
		switch imp, err := load(r.Context(), r.Body, ingest.Options{File: file, Project: r.URL.Query().Get("project")}); {
		case errors.Is(err, ingest.ErrUnreadable):
			refuseUpload(w, r, http.StatusUnprocessableEntity, err)
		case err != nil:
			refuseUpload(w, r, http.StatusInternalServerError, err)
		default:
			writeJSON(w, http.StatusOK, imp)
		}
	}
}

func (s *server) exportHistory(w http.ResponseWriter, r *http.Request, format tabular.Format) {
	filter, err := s.taskFilter(r.URL.Query())
	sight, denied := access.CheckListing(r.Context(), filter.Project)
	if filter.Sight, err = sight, cmp.Or(denied, err); err != nil {
		writeError(w, http.StatusBadRequest, err)
		return
	}
	sendFile(w, "tasks_history."+string(format), func(file io.Writer) error { return s.Importer.ExportHistory(r.Context(), file, format, filter) })
}

func (s *server) taskFilter(query url.Values) (tasks_history.Filter, error) {
	filter := tasks_history.Filter{
		InstID: query.Get("instId"), JobID: query.Get("jobId"), Table: query.Get("table"), Reads: query.Get("reads"), Writes: query.Get("writes"),
		Project: query.Get("project"), Owner: query.Get("owner"), Node: query.Get("node"), Text: query.Get("text"),
		Status: tasks_history.Status(strings.ToUpper(query.Get("status"))),
	}
	if filter.Status != "" && filter.Status.MaxCompute() == "" {
		return filter, fmt.Errorf("status is %q; it must be queued, running, succeeded, failed or cancelled", query.Get("status"))
	}
	var fromErr, toErr error
	filter.From, fromErr = report.ParseTime(query.Get("from"), s.Zone)
	filter.To, toErr = report.ParseTime(query.Get("to"), s.Zone)
	return filter, errors.Join(fromErr, toErr)
}
