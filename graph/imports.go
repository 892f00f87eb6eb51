package graph

import (
	"context"
	"fmt"
	"strconv"

	"headwater/graph/generated"
	"headwater/ingest"
	"headwater/internal/access"
)

type importResolver struct{}

func (resolver) Import() generated.ImportResolver { return importResolver{} }

func (importResolver) ID(_ context.Context, imp *ingest.Import) (string, error) {
	return strconv.FormatUint(uint64(imp.ID), 10), nil
}

func (r queryResolver) Imports(ctx context.Context) ([]*ingest.Import, error) {
	// A file may hold tasks of any project, and its problems quote them.
	if sight, err := access.CheckListing(ctx, ""); err != nil || sight.Limited() {
		return nil, err
	}
	return r.Importer.List()
}

func (r mutationResolver) UndoImport(ctx context.Context, id string) (*ingest.Import, error) {
	if err := access.Check(ctx, access.Write, ""); err != nil {
		return nil, err
	}
	number, err := strconv.ParseUint(id, 10, 32)
	if err != nil {
		return nil, fmt.Errorf("%w: %q is not an import's number", ingest.ErrNotFound, id)
	}
	return r.Importer.Undo(ctx, uint32(number))
}
