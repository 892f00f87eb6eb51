package graph

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"headwater/graph/generated"
	"headwater/graph/model"
	"headwater/internal/access"
)

type userResolver struct{}

func (resolver) User() generated.UserResolver { return userResolver{} }

func (queryResolver) Viewer(ctx context.Context) (*access.User, error) { return access.Self(ctx) }

func (r queryResolver) Users(ctx context.Context) ([]*access.User, error) {
	return r.Services.Users.List(ctx)
}

func (r mutationResolver) CreateUser(ctx context.Context, name string, role *access.Role, projects []*model.ProjectRoleInput, runsCode bool) (*access.User, error) {
	wanted := access.User{Name: name, Role: orZero(role), RunsCode: runsCode, Projects: map[string]access.Role{}}
	for _, p := range projects {
		wanted.Projects[p.Project] = p.Role
	}
	return r.Users.Create(ctx, wanted)
}

func (r mutationResolver) RemoveUser(ctx context.Context, name string) (*access.User, error) {
	return r.Users.Remove(ctx, name)
}

func (r mutationResolver) SetRole(ctx context.Context, user string, project *string, role *access.Role) (*access.User, error) {
	// A script's unset variable must not give a role everywhere.
	if project != nil && *project == "" {
		return nil, errors.New("the project's name is empty; leave it out to mean all projects")
	}
	return r.Users.SetRole(ctx, user, orZero(project), orZero(role))
}

func (r mutationResolver) SetRunsCode(ctx context.Context, user string, allowed bool) (*access.User, error) {
	return r.Users.SetRunsCode(ctx, user, allowed)
}

func (r mutationResolver) CreateToken(ctx context.Context, user, description *string, expireTime *time.Time) (*access.IssuedToken, error) {
	return r.Users.CreateToken(ctx, orZero(user), orZero(description), expireTime)
}

func (r mutationResolver) RevokeToken(ctx context.Context, id string) (*access.Token, error) {
	return r.Users.RevokeToken(ctx, id)
}

func (userResolver) Role(_ context.Context, u *access.User) (*access.Role, error) {
	return orNull(u.Role), nil
}

func (userResolver) CreateTime(_ context.Context, u *access.User) (*time.Time, error) {
	return orNull(u.Created), nil
}

func (userResolver) Projects(_ context.Context, u *access.User) (roles []*model.ProjectRole, err error) {
	for _, project := range slices.Sorted(maps.Keys(u.Projects)) {
		roles = append(roles, &model.ProjectRole{Project: project, Role: u.Projects[project]})
	}
	return roles, nil
}
