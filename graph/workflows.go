package graph

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"headwater/catalog"
	"headwater/graph/generated"
	"headwater/graph/model"
	"headwater/internal/access"
	"headwater/workflow"
	"headwater/workflow/definition"
	"headwater/workflow/parameter"
)

type (
	workflowResolver        struct{ *Services }
	workflowNodeResolver    struct{ *Services }
	workflowVersionResolver struct{ *Services }
)

func (r resolver) Workflow() generated.WorkflowResolver         { return workflowResolver(r) }
func (r resolver) WorkflowNode() generated.WorkflowNodeResolver { return workflowNodeResolver(r) }
func (r resolver) WorkflowVersion() generated.WorkflowVersionResolver {
	return workflowVersionResolver(r)
}

func (r queryResolver) Workflows(ctx context.Context) ([]*workflow.Workflow, error) {
	return r.Scheduler.Workflows(ctx)
}

func (r queryResolver) Workflow(ctx context.Context, name string) (*workflow.Workflow, error) {
	return r.Scheduler.Workflow(ctx, name)
}

func workflowFiles(inputs []*model.WorkflowFileInput) (files definition.Files, err error) {
	files = definition.Files{}
	for _, file := range inputs {
		switch {
		case (file.Text == nil) == (file.Base64 == nil):
			return nil, fmt.Errorf("%s needs either text or base64", file.Path)
		case file.Text != nil:
			files[file.Path] = []byte(*file.Text)
		default:
			if files[file.Path], err = base64.StdEncoding.DecodeString(*file.Base64); err != nil {
				return nil, fmt.Errorf("%s: %w", file.Path, err)
			}
		}
	}
	return files, nil
}

func (r queryResolver) CheckWorkflow(ctx context.Context, inputs []*model.WorkflowFileInput) (*workflow.Report, error) {
	files, err := workflowFiles(inputs)
	if err != nil {
		return nil, err
	}
	return r.Scheduler.Check(ctx, files)
}

func (r mutationResolver) CommitWorkflow(ctx context.Context, inputs []*model.WorkflowFileInput, message *string) (*workflow.Report, error) {
	files, err := workflowFiles(inputs)
	if err != nil {
		return nil, err
	}
	return r.Scheduler.Commit(ctx, files, orZero(message))
}

func (r mutationResolver) DeployWorkflow(ctx context.Context, name string, version *int, environment workflow.Environment, dryRun bool) (*workflow.Deployment, error) {
	return r.Scheduler.Deploy(ctx, name, orZero(version), environment, dryRun)
}

func (r mutationResolver) UndeployWorkflow(ctx context.Context, name string) (*workflow.Workflow, error) {
	if err := r.Scheduler.Undeploy(ctx, name); err != nil {
		return nil, err
	}
	return r.Scheduler.Workflow(ctx, name)
}

func (r mutationResolver) FreezeNodes(ctx context.Context, name string, nodes []string, frozen bool) (*workflow.Workflow, error) {
	if err := r.Scheduler.Freeze(ctx, name, nodes, frozen); err != nil {
		return nil, err
	}
	return r.Scheduler.Workflow(ctx, name)
}

func (r queryResolver) PreviewParameter(ctx context.Context, expression string, scheduled time.Time, timeZone *string) (value string, err error) {
	if err := access.Check(ctx, access.SignIn, ""); err != nil {
		return "", err
	}
	zone := r.Zone
	if timeZone != nil {
		if zone, err = time.LoadLocation(*timeZone); err != nil {
			return "", err
		}
	}
	return parameter.Evaluate(expression, parameter.Run{Scheduled: scheduled.In(zone), WorkflowID: "0", NodeID: "0", InstanceID: "0"})
}

func (r workflowResolver) Nodes(ctx context.Context, w *workflow.Workflow) ([]*workflow.Node, error) {
	return r.Scheduler.Nodes(ctx, w)
}

func (r workflowResolver) Versions(_ context.Context, w *workflow.Workflow) ([]*workflow.Version, error) {
	return r.Scheduler.Versions(w)
}

func (r workflowResolver) Runs(ctx context.Context, w *workflow.Workflow, first *int) ([]*workflow.Run, error) {
	limit, err := pageSize(first)
	if err != nil {
		return nil, err
	}
	return r.Scheduler.Runs(ctx, w.Name, limit)
}

func (workflowNodeResolver) Parameters(_ context.Context, n *workflow.Node) ([]*model.KeyValue, error) {
	return keyValues(n.Parameters), nil
}

func (r workflowVersionResolver) Files(ctx context.Context, version *workflow.Version) (list []*model.WorkflowFile, err error) {
	files, err := r.Scheduler.Files(ctx, version)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		file := &model.WorkflowFile{Path: path}
		if content := files[path]; utf8.Valid(content) {
			file.Text = new(string(content))
		} else {
			file.Base64 = new(base64.StdEncoding.EncodeToString(content))
		}
		list = append(list, file)
	}
	return list, err
}

func (r tableResolver) Producer(ctx context.Context, t *catalog.Table) (*workflow.Node, error) {
	return r.Scheduler.Producer(ctx, t.Name)
}
