package graph

import (
	"context"
	"time"

	"headwater/annotations"
	"headwater/catalog"
	"headwater/catalog/search"
	"headwater/discovery"
)

func patience(waitSeconds *int) *time.Duration {
	if waitSeconds == nil {
		return nil
	}
	return new(time.Duration(min(*waitSeconds, maxWaitSeconds)) * time.Second)
}

func searchRequest(text string, first, waitSeconds *int) discovery.Request {
	if first == nil {
		first = new(search.MaxHits)
	}
	return discovery.Request{Text: text, Limit: *first, Patience: patience(waitSeconds)}
}

func (r queryResolver) Search(ctx context.Context, text string, first *int, filter *discovery.Filter, waitSeconds *int) ([]*discovery.Hit, error) {
	return r.Finder.Search(ctx, searchRequest(text, first, waitSeconds), orZero(filter))
}

func (r queryResolver) SearchFunctions(ctx context.Context, text string, first, waitSeconds *int) ([]*discovery.Function, error) {
	return r.Finder.SearchFunctions(ctx, searchRequest(text, first, waitSeconds))
}

func (r queryResolver) SearchIndex(ctx context.Context, waitSeconds *int) (*discovery.Status, error) {
	return r.Finder.Status(ctx, patience(waitSeconds))
}

func (r mutationResolver) RebuildSearchIndex(ctx context.Context) (*discovery.Status, error) {
	return r.Finder.Rebuild(ctx)
}

func (r queryResolver) Tags(ctx context.Context) ([]*annotations.Label, error) {
	return r.Annotations.Labels(ctx, annotations.Tag)
}

func (r queryResolver) Glossary(ctx context.Context) ([]*annotations.Label, error) {
	return r.Annotations.Labels(ctx, annotations.Term)
}

func (r mutationResolver) Annotate(ctx context.Context, input annotations.Edit) (*catalog.Table, error) {
	return r.Annotations.Annotate(ctx, input)
}

func (r mutationResolver) DefineTag(ctx context.Context, name string, description *string, propagates *bool) (*annotations.Label, error) {
	return r.Annotations.Define(ctx, annotations.Tag, name, description, propagates)
}

func (r mutationResolver) DeleteTag(ctx context.Context, name string) (*annotations.Label, error) {
	return r.Annotations.Delete(ctx, annotations.Tag, name)
}

func (r mutationResolver) DefineTerm(ctx context.Context, name, description string) (*annotations.Label, error) {
	return r.Annotations.Define(ctx, annotations.Term, name, &description, nil)
}

func (r mutationResolver) DeleteTerm(ctx context.Context, name string) (*annotations.Label, error) {
	return r.Annotations.Delete(ctx, annotations.Term, name)
}

func (r tableResolver) sheet(ctx context.Context, t *catalog.Table) (annotations.Sheet, error) {
	if r.hides(ctx, t) {
		return nil, nil
	}
	return r.Annotations.Sheet(t.Name)
}

func (r tableResolver) Annotation(ctx context.Context, t *catalog.Table) (*annotations.Annotation, error) {
	sheet, err := r.sheet(ctx, t)
	return new(sheet.Column("")), err
}

func (r tableResolver) ColumnAnnotations(ctx context.Context, t *catalog.Table) ([]*annotations.Annotation, error) {
	sheet, err := r.sheet(ctx, t)
	return sheet.Columns(), err
}

func (r tableResolver) InheritedTags(ctx context.Context, t *catalog.Table) ([]*annotations.InheritedTag, error) {
	if r.hides(ctx, t) {
		return nil, nil
	}
	return r.Annotations.Inherited(ctx, t.Name)
}
