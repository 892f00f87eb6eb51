package server

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"path"
	"strings"

	"headwater/internal/access"
	"headwater/lineage"
	"headwater/lineage/diagram"
	"headwater/lineage/report"
	"headwater/sql/diag"
	"headwater/tasks_history"
)

func (s *server) addLineageRoutes(routes *router) {
	routes.HandleFunc("GET /lineage/{file...}", func(w http.ResponseWriter, r *http.Request) {
		if err := s.sendLineage(w, r); err != nil {
			writeError(w, lineageStatus(err), err)
		}
	})
	routes.HandleFunc("GET /lineage.csv", s.exportLineage)
	routes.HandleFunc("GET /lineage.json", s.exportLineage)
}

func lineageStatus(err error) int {
	_, unknownName := errors.AsType[*diag.Diagnostic](err)
	switch {
	case unknownName:
		return http.StatusNotFound
	case errors.Is(err, lineage.ErrInvalidQuery):
		return http.StatusBadRequest
	case errors.Is(err, diagram.ErrTooSlow):
		return http.StatusUnprocessableEntity
	default:
		return http.StatusInternalServerError
	}
}

func (s *server) sendLineage(w http.ResponseWriter, r *http.Request) error {
	file := r.PathValue("file")
	extension := strings.ToLower(path.Ext(file))
	q := lineage.ColumnQuery{Query: lineage.Query{Table: strings.TrimSuffix(file, path.Ext(file))}}
	format, notPicture := diagram.ParseFormat(extension)
	if notPicture == nil {
		q.Depth, q.Fold = new(report.PictureDepth), true
	} else if extension != ".json" && extension != ".csv" {
		return fmt.Errorf("%w: the address must end in .svg, .png, .dot, .mmd, .json or .csv", lineage.ErrInvalidQuery)
	}
	if err := s.Lineage.CheckName(r.Context(), tasks_history.TableName("", q.Table)); err != nil {
		return err
	}
	q.Sight = access.SightOf(r.Context())
	values := r.URL.Query()
	values.Del(access.SignatureParameter)
	if err := report.Parse(&q, values, s.Zone); err != nil {
		return err
	}
	w.Header().Set("Cache-Control", "private, no-cache")
	if notPicture == nil {
		return s.sendPicture(w, r, q, format)
	}
	document, err := report.Walk(r.Context(), s.Lineage, q, s.Zone)
	if err != nil {
		return err
	}
	addWarnings(w, document.Diagnostics)
	if extension == ".json" {
		writeJSON(w, http.StatusOK, document)
		return nil
	}
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	return document.WriteCSV(w)
}

func (s *server) sendPicture(w http.ResponseWriter, r *http.Request, q lineage.ColumnQuery, format diagram.Format) error {
	picture, err := report.Picture(r.Context(), s.Store, s.Lineage, q)
	if err != nil {
		return err
	}
	if err := s.Quality.Mark(r.Context(), picture); err != nil {
		return err
	}
	file, err := s.Diagrams.Render(r.Context(), picture, format)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", format.ContentType())
	// An SVG is a document of this origin, made from users' text.
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; sandbox")
	_, _ = w.Write(file) // the only failure left is a client that has gone
	return nil
}

func addWarnings(w http.ResponseWriter, warnings []*diag.Diagnostic) {
	for _, warning := range warnings {
		w.Header().Add(report.WarningHeader, mime.QEncoding.Encode("utf-8", warning.Text()))
	}
}

func (s *server) exportLineage(w http.ResponseWriter, r *http.Request) {
	values := r.URL.Query()
	export := report.Export{Index: s.Lineage, Project: values.Get("project"), Zone: s.Zone}
	values.Del("project")
	sight, denied := access.CheckListing(r.Context(), export.Project)
	q := lineage.ColumnQuery{Query: lineage.Query{Sight: sight}}
	err := cmp.Or(denied, report.Parse(&q, values, s.Zone))
	if err == nil && (q.Column != "" || q.Direction != "" || q.Depth != nil || q.Limit != 0 || q.Influences) {
		err = errors.New("an export takes only project, view, from, to, fold and hideContradicted")
	}
	if err != nil {
		writeError(w, http.StatusBadRequest, err)
		return
	}
	export.Query = q.Query
	write, extension := export.WriteCSV, path.Ext(r.URL.Path)
	if extension == ".json" {
		write = export.WriteJSON
	}
	w.Header().Set("Trailer", report.WarningHeader)
	sendFile(w, "lineage"+extension, func(file io.Writer) error {
		warnings, err := write(r.Context(), file)
		addWarnings(w, warnings)
		return err
	})
}
