// Package graph answers the GraphQL API of schema.graphql by calling the packages that do the work.
package graph

import (
	"context"
	"time"

	"headwater/annotations"
	"headwater/backup"
	"headwater/catalog"
	"headwater/discovery"
	"headwater/doctor"
	"headwater/engine"
	"headwater/engine/datasource"
	"headwater/engine/datasync"
	"headwater/engine/resource"
	"headwater/engine/sqljob"
	"headwater/engine/tunnel"
	"headwater/engine/udf"
	"headwater/graph/generated"
	"headwater/graph/model"
	"headwater/impact"
	"headwater/impact/provenance"
	"headwater/impact/repair"
	"headwater/ingest"
	"headwater/ingest/openlineage"
	"headwater/internal/access"
	"headwater/internal/audit"
	"headwater/internal/store"
	"headwater/lineage"
	"headwater/lineage/diagram"
	"headwater/workflow"
	"headwater/workflow/quality"
)

// Services are the parts of a running Headwater that the API and the routes call.
type Services struct {
	Version     string
	Zone        *time.Location
	Credentials *access.Credentials
	Users       *access.Users
	Keys        *access.Keys
	Audit       *audit.Log
	Backups     *backup.Source
	Doctor      *doctor.Doctor
	Store       *store.Store
	Engine      *engine.Engine
	Scheduler   *workflow.Scheduler
	SQL         *sqljob.Runner
	Tunnel      *tunnel.Tunnel
	Resources   *resource.Library
	Workers     *udf.Pool
	Sources     *datasource.Registry
	Syncs       *datasync.Runner
	Quality     *quality.Checker
	Catalog     *catalog.Catalog
	Diagrams    *diagram.Renderer
	Lineage     *lineage.Index
	Provenance  *provenance.Index
	Repairs     *repair.Repairer
	Changes     *impact.Checker
	Importer    *ingest.Importer
	Annotations *annotations.Book
	Finder      *discovery.Finder
	Events      *openlineage.Receiver
}

// resolver has a method for each GraphQL type with computed fields, each beside that type's resolvers.
type resolver struct{ *Services }

type (
	queryResolver        struct{ *Services }
	mutationResolver     struct{ *Services }
	subscriptionResolver struct{ *Services }
)

func (r resolver) Query() generated.QueryResolver               { return queryResolver(r) }
func (r resolver) Mutation() generated.MutationResolver         { return mutationResolver(r) }
func (r resolver) Subscription() generated.SubscriptionResolver { return subscriptionResolver(r) }

func (r queryResolver) Server(ctx context.Context) (*model.Server, error) {
	return &model.Server{Version: r.Version, TimeZone: r.Zone.String()}, access.Check(ctx, access.SignIn, "")
}
