package workflow

import (
	"context"
	"strings"

	"headwater/engine/job"
	"headwater/workflow/parameter"
)

// Written is what an instance in production has just finished writing.
type Written struct {
	Origin  job.Origin
	Job     job.Job
	Project string
	// Tables are the node's outputs, by full name.
	Tables []string
	// Run gives expressions such as $[yyyymmdd-1] the values that they have for the instance.
	Run parameter.Run
}

// Verdict has a line for each rule that an instance's tables break. Any line raises an alert.
type Verdict struct {
	// Blocking fails the instance, without retries, and so holds up its descendants.
	Blocking []string
	Warnings []string
}

// Verifier judges an instance whose job has succeeded, before its children may go. An error fails the
// instance. ctx carries the job's owner, and ends if the instance is stopped. After a crash it may be
// asked again about the same job.
type Verifier func(ctx context.Context, written Written) (Verdict, error)

// verify ends an instance whose job has succeeded, once its tables are judged. It keeps its slot meanwhile.
func (s *Scheduler) verify(l *live, j *job.Job) {
	v := s.vertex(l)
	if s.config.Verify == nil || v == nil || l.isTest() || len(v.Outputs) == 0 {
		s.end(l, Succeeded, "")
		return
	}
	if l.stopChecks != nil {
		return
	}
	written := Written{Origin: *l.origin(), Job: *j, Project: v.Workflow.Project, Tables: v.Outputs, Run: s.parameterRun(l.Slot)}
	ctx, stop := context.WithCancel(s.config.Users.With(s.life, j.Owner))
	l.stopChecks = stop
	s.workers.Go(func() {
		defer stop()
		verdict, err := s.config.Verify(ctx, written)
		s.react(func() {
			if ctx.Err() == nil && s.live[l.Slot] == l {
				s.judge(l, verdict, err)
			}
		})
	})
}

func (s *Scheduler) judge(l *live, verdict Verdict, err error) {
	broken := strings.Join(append(verdict.Blocking, verdict.Warnings...), "; ")
	message := ""
	if broken != "" {
		message = "a quality rule is broken.\n" + broken // viewers get only the first line, and so no value
	}
	switch {
	case err != nil:
		s.fail(l, "its tables could not be checked: "+err.Error())
	case len(verdict.Blocking) > 0:
		s.alert(l, eventBlocked, broken)
		s.end(l, Failed, message)
	case len(verdict.Warnings) > 0:
		s.alert(l, eventWarning, broken)
		fallthrough
	default:
		s.end(l, Succeeded, message)
	}
}
