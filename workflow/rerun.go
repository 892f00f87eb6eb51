package workflow

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"headwater/engine/job"
	"headwater/workflow/definition"
)

// Rerun runs an instance that has ended again, with the code that is deployed now. With descendants,
// the instances of its day that depend on it follow. Either all of them may run again, or none does.
func (s *Scheduler) Rerun(ctx context.Context, id string, descendants bool) (*Instance, error) {
	return s.act(ctx, id, func(first *live) (err error) {
		if !first.State.ended() {
			return errNotEnded(id)
		}
		again := []*live{first}
		if descendants {
			if again, err = s.withDescendants(first); err != nil {
				return err
			}
		}
		for _, l := range again {
			if err := cmp.Or(s.mayChange(ctx, l), s.mayRerun(l)); err != nil {
				return err
			}
		}
		for _, l := range again {
			s.restart(l)
		}
		return nil
	})
}

// RerunSpec returns the job that a rerun of an instance would submit at once, or why there would be none.
func (s *Scheduler) RerunSpec(ctx context.Context, id string) (spec job.Spec, err error) {
	err = s.view(ctx, func() error {
		i, err := s.visibleInstance(ctx, id)
		if err != nil {
			return err
		}
		if !i.State.ended() {
			return errNotEnded(id)
		}
		l := s.wrap(i)
		if err := s.mayRerun(l); err != nil {
			return err
		}
		if _, reason, unrun := s.unrun(l); unrun {
			return fmt.Errorf("instance %s of %s would run no code: %s", id, l.Node, cmp.Or(reason, "it is a zero-load node"))
		}
		for _, parent := range l.Parents {
			if p := s.find(parent); p != nil && !p.Passed() {
				return fmt.Errorf("instance %s of %s would wait for instance %s of %s, which has not passed", id, l.Node, p.ID(), p.Node)
			}
		}
		spec, err = s.jobSpec(l)
		return err
	})
	return spec, err
}

// Descendants returns the instances that a rerun with descendants would run again after this one.
func (s *Scheduler) Descendants(ctx context.Context, of *Instance) (descendants []*Instance, err error) {
	err = s.view(ctx, func() error {
		found, err := s.withDescendants(s.wrap(of))
		for _, l := range found {
			if l.Slot != of.Slot && s.sees(ctx, l.Workflow) {
				descendants = append(descendants, s.present(l.Instance))
			}
		}
		return err
	})
	return descendants, err
}

func errNotEnded(id string) error { return fmt.Errorf("instance %s has not ended; stop it first", id) }

func (s *Scheduler) mayRerun(l *live) error {
	switch v := s.vertex(l); {
	case v == nil:
		return fmt.Errorf("%s cannot run again: %s", l.Node, removedMessage)
	case l.State == Running:
		return fmt.Errorf("instance %s of %s is running; stop it first", l.ID(), l.Node)
	case l.JobIDs != nil && (v.Rerun == definition.Never || v.Rerun == definition.AfterFailure && l.State == Succeeded):
		return fmt.Errorf("instance %s of %s cannot run again, since the node has rerun: %s", l.ID(), l.Node, v.Rerun)
	}
	return nil
}

func (s *Scheduler) restart(l *live) {
	s.adopt(l.Slot)
	l.Forced, l.Retries, l.Interruptions, l.Message, l.StartTime, l.EndTime = true, 0, 0, "", nil, nil
	s.become(l, waiting)
}

// withDescendants leaves out the instances that are waiting anyway.
func (s *Scheduler) withDescendants(first *live) ([]*live, error) {
	day, err := s.readRoster(slices.Collect(maps.Keys(s.workflows)), first.Slot.day, first.Slot.run)
	if err != nil {
		return nil, err
	}
	children := map[slot][]*Instance{}
	for _, instances := range day {
		for _, i := range instances {
			for _, parent := range i.Parents {
				children[parent] = append(children[parent], i)
			}
		}
	}
	found, seen := []*live{first}, map[slot]bool{first.Slot: true}
	for n := 0; n < len(found); n++ {
		for _, child := range children[found[n].Slot] {
			if l := s.wrap(child); !seen[child.Slot] && s.vertex(l) != nil {
				found, seen[child.Slot] = append(found, l), true
			}
		}
	}
	return slices.DeleteFunc(found, func(l *live) bool { return l.State == waiting }), nil
}
