package engine

import (
	"fmt"

	"headwater/engine/job"
	"headwater/sql/diag"
)

// lane is a queue with workers of its own. Jobs that other jobs submit have one to themselves:
// behind their parents, who wait for them, they could never start.
type lane struct {
	// waiting holds the jobs that no worker has taken.
	waiting []*activeJob
	running int
}

func (e *Engine) laneOf(j job.Job) *lane {
	if j.Parent != "" {
		return &e.children
	}
	return &e.roots
}

// adopt makes spec that of a job which the running job parent submits.
func (e *Engine) adopt(parent string, spec job.Spec) (job.Spec, error) {
	if spec.Kind.IsCode() {
		return spec, fmt.Errorf("a job may not submit a %s job, which could submit others in turn", spec.Kind)
	}
	own, err := e.Spec(&job.Job{ID: parent})
	spec.Parent, spec.Origin = parent, own.Origin
	return spec, err
}

// cancelChildren stops what a job that did not succeed has left running, so that a retry does not meet it.
func (e *Engine) cancelChildren(parent job.Job) {
	if parent.Status == job.Succeeded || parent.Kind == job.SQL {
		return
	}
	var children []*activeJob
	e.mu.Lock()
	for _, a := range e.active {
		if a.Job().Parent == parent.ID {
			children = append(children, a)
		}
	}
	e.mu.Unlock()
	for _, a := range children {
		e.cancel(a, diag.Errorf(job.CodeCancelled, diag.Pos{}, "cancelled, since job %s, which submitted it, did not succeed", parent.ID))
	}
}
