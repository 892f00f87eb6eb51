package server

import (
	"mime"
	"net/http"
	"os"
	"time"

	"headwater/engine/resource"
)

func (s *server) addResourceRoutes(routes *router) {
	routes.audited("POST /api/v1/uploads", "upload", limitBody(resource.MaxBytes, http.HandlerFunc(s.receiveUpload)))
	routes.HandleFunc("GET /api/v1/projects/{project}/resources/{name}", s.downloadResource)
}

// receiveUpload takes a file, and answers with the digest by which it can be made a resource.
func (s *server) receiveUpload(w http.ResponseWriter, r *http.Request) {
	digest, err := s.Resources.Receive(r.Context(), r.Body)
	if err != nil {
		refuseUpload(w, r, http.StatusBadRequest, err)
		return
	}
	writeJSON(w, http.StatusCreated, map[string]string{"digest": digest})
}

func (s *server) downloadResource(w http.ResponseWriter, r *http.Request) {
	files, err := s.Resources.Files(r.Context(), r.PathValue("project"), r.PathValue("name"))
	if err != nil {
		writeError(w, http.StatusNotFound, err)
		return
	}
	content, err := os.Open(files[0].Path)
	if err != nil {
		writeError(w, http.StatusInternalServerError, err)
		return
	}
	defer content.Close()
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": files[0].Name}))
	w.Header().Set("ETag", `"`+files[0].Digest+`"`)
	http.ServeContent(w, r, "", time.Time{}, content)
}
