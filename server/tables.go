package server

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"headwater/engine"
	"headwater/engine/sqljob"
	"headwater/internal/tabular"
	"headwater/sql/diag"
)

var headerRules = map[string]tabular.HeaderRule{"": tabular.HeaderOptional, "yes": tabular.HeaderRequired, "no": tabular.HeaderAbsent}

func (s *server) addTableRoutes(routes *router) {
	routes.audited("POST /api/v1/tables/{table}/load", "loadTable", limitBody(s.maxUpload, http.HandlerFunc(s.loadTable)))
	routes.audited("POST /api/v1/tables/{table}/export", "exportTable", http.HandlerFunc(s.exportTable))
	routes.HandleFunc("GET /api/v1/jobs/{job}/{file}", s.downloadResult)
}

// loadTable takes a file, and answers with the job that loads it.
func (s *server) loadTable(w http.ResponseWriter, r *http.Request) {
	load, err := loadRequest(r.PathValue("table"), r.URL.Query())
	if err != nil {
		refuseUpload(w, r, http.StatusBadRequest, err)
		return
	}
	spec, err := s.SQL.Upload(r.Context(), load, r.Body)
	if err != nil {
		refuseUpload(w, r, rowsStatus(err), err)
		return
	}
	j, err := s.Engine.Submit(r.Context(), spec, "")
	if err != nil {
		writeError(w, http.StatusServiceUnavailable, err)
		return
	}
	writeJSON(w, http.StatusAccepted, map[string]string{"jobId": j.ID})
}

func loadRequest(table string, query url.Values) (load sqljob.Load, err error) {
	load = sqljob.Load{Table: table, Partition: query.Get("partition"), Source: query.Get("source")}
	if load.Options, err = fileOptions(query); err != nil {
		return load, err
	}
	var known bool
	if load.Options.Header, known = headerRules[query.Get("header")]; !known {
		return load, fmt.Errorf("header is %q; it must be yes or no", query.Get("header"))
	}
	for name, flag := range map[string]*bool{"overwrite": &load.Overwrite, "skipUnknown": &load.SkipUnknown} {
		value := query.Get(name)
		if *flag = value == "true"; !*flag && value != "" && value != "false" {
			return load, fmt.Errorf("%s is %q; it must be true or false", name, value)
		}
	}
	return load, nil
}

// exportTable is a POST, since it adds a task to history.
func (s *server) exportTable(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	format, err := tabular.ParseFormat(cmp.Or(query.Get("format"), string(tabular.CSV)))
	if err != nil {
		writeError(w, http.StatusBadRequest, err)
		return
	}
	export := sqljob.Export{Table: r.PathValue("table"), Partition: query.Get("partition"), Format: format, Target: query.Get("target")}
	sendFile(w, export.Table+"."+string(format), func(file io.Writer) error { return s.SQL.Export(r.Context(), export, file) })
}

func (s *server) downloadResult(w http.ResponseWriter, r *http.Request) {
	extension, named := strings.CutPrefix(r.PathValue("file"), "result.")
	format, err := tabular.ParseFormat(extension)
	if !named || err != nil {
		writeError(w, http.StatusNotFound, errors.New("ask for result.csv, .tsv, .jsonl, .parquet or .xlsx"))
		return
	}
	j, err := s.Engine.Get(r.Context(), r.PathValue("job"))
	if err != nil {
		writeError(w, rowsStatus(err), err)
		return
	}
	path, err := s.Engine.ResultFile(r.Context(), &j)
	if err != nil {
		writeError(w, http.StatusNotFound, err)
		return
	}
	sendFile(w, "result-"+j.ID+"."+string(format), func(file io.Writer) error {
		return s.SQL.DownloadResult(r.Context(), path, j.Result, format, file)
	})
}

func rowsStatus(err error) int {
	if errors.Is(err, engine.ErrNoSuchJob) || diag.From(err).Code == diag.TableNotFound {
		return http.StatusNotFound
	}
	return http.StatusBadRequest
}

// sendFile answers with the file that write writes. After its first byte, an error breaks the
// connection, so that no client takes a part for the whole.
func sendFile(w http.ResponseWriter, name string, write func(io.Writer) error) {
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	body := &watchedWriter{Writer: w}
	switch err := write(body); {
	case err == nil:
	case body.used:
		panic(http.ErrAbortHandler)
	default:
		w.Header().Del("Content-Disposition")
		writeError(w, rowsStatus(err), err)
	}
}

type watchedWriter struct {
	io.Writer
	used bool
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	w.used = true
	return w.Writer.Write(p)
}
