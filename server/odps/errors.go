package odps

import (
	"cmp"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"time"

	"headwater/engine"
	"headwater/engine/tunnel"
	"headwater/engine/tunnel/wire"
	"headwater/internal/access"
	"headwater/sql/diag"
)

const (
	requestIDHeader = "x-odps-request-id"
	// drainTime is how long the rest of a refused request is read, since clients look at the answer only after sending all.
	drainTime = 30 * time.Second
)

// statuses has the codes whose status is not 400. Clients retry any status from 500 on.
var statuses = map[string]int{
	"Unauthorized": http.StatusUnauthorized, "SignatureNotMatch": http.StatusForbidden,
	"RequestTimeTooSkewed": http.StatusForbidden, "NoPermission": http.StatusForbidden,
	"NoSuchObject": http.StatusNotFound, "NoSuchProject": http.StatusNotFound, "NoSuchTable": http.StatusNotFound,
	"NoSuchPartition": http.StatusNotFound, "NoSuchUpload": http.StatusNotFound, "NoSuchDownload": http.StatusNotFound,
	"MethodNotAllowed": http.StatusMethodNotAllowed, "EntityTooLarge": http.StatusRequestEntityTooLarge,
	"InvalidStateSetting": http.StatusConflict, "ObjectAlreadyExists": http.StatusConflict,
	"StatusConflict": http.StatusConflict, "TableModified": http.StatusConflict,
	"InternalServerError": http.StatusInternalServerError,
}

func invalid(format string, args ...any) error {
	return tunnel.Refuse("InvalidArgument", format, args...)
}

func unsupported(what string) error {
	return tunnel.Refuse("MethodNotAllowed", "%.500s is not supported by Headwater", what)
}

func classify(err error) (code, message string) {
	if refusal, ok := errors.AsType[*tunnel.Refusal](err); ok {
		return refusal.Code, refusal.Message
	}
	problem, _ := errors.AsType[*diag.Diagnostic](err)
	switch {
	case errors.Is(err, access.ErrDenied), errors.Is(err, access.ErrSignedOut):
		return "NoPermission", err.Error()
	case errors.Is(err, engine.ErrNoSuchJob):
		return "NoSuchObject", err.Error()
	case errors.Is(err, wire.ErrChecksum):
		return "ChecksumError", err.Error()
	case errors.Is(err, wire.ErrMalformed):
		return "MalformedDataStream", err.Error()
	case errors.Is(err, wire.ErrValue):
		return "InvalidArgument", err.Error()
	case problem != nil && problem.Code == diag.TableNotFound:
		return "NoSuchTable", problem.Text()
	case problem != nil && problem.Code != diag.Internal:
		return "InvalidArgument", problem.Text()
	}
	return "InternalServerError", err.Error()
}

func writeError(w http.ResponseWriter, r *http.Request, err error) {
	var document struct {
		Code, Message string
		RequestID     string `xml:"RequestId" json:"RequestId"`
		HostID        string `xml:"HostId" json:"HostId"`
	}
	document.Code, document.Message = classify(err)
	document.RequestID, document.HostID = w.Header().Get(requestIDHeader), r.Host
	status := cmp.Or(statuses[document.Code], http.StatusBadRequest)
	if status == http.StatusInternalServerError && r.Context().Err() == nil {
		slog.Error("a MaxCompute call failed", "path", r.URL.Path, "request", document.RequestID, "error", err)
	}
	// Each step fails only on a connection that is gone, or that has no need of it.
	connection := http.NewResponseController(w)
	_ = connection.EnableFullDuplex()
	w.Header().Del("Content-Encoding")
	if r.Header.Get("x-odps-tunnel-version") != "" { // the Java SDK reads only JSON from the tunnel
		write(w, status, "application/json", jsonText(document))
	} else {
		_ = writeXML(w, status, "Error", document)
	}
	_ = connection.Flush()
	if r.ContentLength != 0 {
		_ = connection.SetReadDeadline(time.Now().Add(drainTime))
		_, _ = io.Copy(io.Discard, r.Body)
	}
}
