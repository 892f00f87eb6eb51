package graph

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"runtime/debug"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/handler"
	"github.com/99designs/gqlgen/graphql/handler/extension"
	"github.com/99designs/gqlgen/graphql/handler/lru"
	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/coder/websocket"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"headwater/graph/generated"
	"headwater/internal/access"
	"headwater/sql/diag"
)

const (
	keepAliveInterval = 15 * time.Second
	cachedQueries     = 256
	maxQueryTokens    = 1_000_000
)

// NewHandler serves the API. Requests must already carry their principal.
func NewHandler(services *Services) http.Handler {
	h := handler.New(generated.NewExecutableSchema(generated.Config{Resolvers: resolver{services}}))
	h.AddTransport(transport.Websocket{
		KeepAlivePingInterval: keepAliveInterval,
		// The server has checked the origin, and knows the public one, which a proxy may not pass on as Host.
		Implementation: transport.CoderWebsocketImplementation{AcceptOptions: websocket.AcceptOptions{InsecureSkipVerify: true}},
	})
	h.AddTransport(transport.SSE{KeepAlivePingInterval: keepAliveInterval})
	h.AddTransport(transport.POST{})
	h.SetQueryCache(lru.New[*ast.QueryDocument](cachedQueries))
	h.SetParserTokenLimit(maxQueryTokens)
	h.Use(extension.Introspection{})
	h.Use(limits{})
	h.AroundFields(writeEdgesDirectly)
	h.AroundFields(services.auditMutations)
	h.SetErrorPresenter(presentError)
	h.SetRecoverFunc(func(_ context.Context, cause any) error {
		slog.Error("a resolver panicked", "cause", cause, "stack", string(debug.Stack()))
		return fmt.Errorf("internal error: %v", cause)
	})
	return h
}

func presentError(ctx context.Context, err error) *gqlerror.Error {
	presented := graphql.DefaultErrorPresenter(ctx, err)
	if d, ok := errors.AsType[*diag.Diagnostic](err); ok {
		presented.Extensions = map[string]any{"code": d.Code}
	} else if errors.Is(err, access.ErrDenied) {
		presented.Extensions = map[string]any{"code": diag.NoPermission}
	}
	return presented
}

type baseURLKey struct{}

// WithBaseURL says at which address the caller reaches the server, for the links in answers.
func WithBaseURL(ctx context.Context, base url.URL) context.Context {
	return context.WithValue(ctx, baseURLKey{}, base)
}

func baseURL(ctx context.Context) url.URL {
	base, _ := ctx.Value(baseURLKey{}).(url.URL)
	return base
}
