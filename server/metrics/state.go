package metrics

import (
	"regexp"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/procfs"

	"headwater/graph"
	"headwater/workflow"
)

var liveHeap = regexp.MustCompile(`^/gc/heap/live:bytes$`)

// state reads what the server's parts know of themselves.
type state struct{ *graph.Services }

// Describe names no metric, which makes this what Prometheus calls an unchecked collector.
func (state) Describe(chan<- *prometheus.Desc) {}

func (s state) Collect(out chan<- prometheus.Metric) {
	to := sink(out)
	to.gauge("build_info", "The release, as a label.", 1, "version", s.Version)

	jobs := s.Engine.Load()
	to.gauge("jobs_queued", "Jobs that wait to start.", float64(jobs.Queued))
	to.gauge("jobs_running", "Jobs that are running.", float64(jobs.Running))
	to.gauge("queue_oldest_seconds", "For how long the next job to start has waited.", jobs.Waited.Seconds())

	commits := s.Store.Activity()
	to.counter("commits_total", "Changes of metadata that were committed.", float64(commits.Changes))
	to.counter("commit_syncs_total", "Synced writes, each of a group of commits.", float64(commits.Syncs))
	to.counter("commit_sync_seconds_total", "The time that synced writes took.", commits.SyncTime.Seconds())
	to.counter("commit_failures_total", "Synced writes that failed, as on a full disk.", float64(commits.Failures))
	to.gauge("metadata_bytes", "The size of the metadata store.", float64(commits.DiskBytes))

	_, last, tasks := s.Lineage.History().Span()
	to.gauge("history_tasks", "The tasks in history.", float64(tasks))
	if tasks > 0 {
		to.gauge("history_last_task_timestamp_seconds", "The time of the newest task.", float64(last.Unix()))
	}

	instances := s.Scheduler.Load()
	for _, state := range []workflow.State{workflow.WaitingForParents, workflow.WaitingForTime, workflow.WaitingForSlot, workflow.Running, workflow.Checking} {
		to.gauge("workflow_instances", "Instances that have not ended.", float64(instances.Unfinished[state]), "state", label(state))
	}
	for _, state := range []workflow.State{workflow.Succeeded, workflow.Skipped, workflow.Failed} {
		to.counter("workflow_instances_ended_total", "Instances that have ended.", float64(instances.Ended[state]), "state", label(state))
	}
	to.gauge("workflow_instances_late", "Instances that have not ended, and are past their deadline.", float64(instances.Late))

	// Resident memory also counts the store's mapped files, which the system takes back at need.
	if self, err := procfs.Self(); err == nil {
		if status, err := self.NewStatus(); err == nil {
			to.gauge("anonymous_memory_bytes", "Resident memory that no file backs: Go's and DuckDB's.", float64(status.RssAnon))
		}
	}
}

// sink takes a metric's name without its prefix, and at most one label, as its name and value.
type sink chan<- prometheus.Metric

func (s sink) gauge(name, help string, value float64, label ...string) {
	s.send(prometheus.GaugeValue, name, help, value, label)
}

func (s sink) counter(name, help string, value float64, label ...string) {
	s.send(prometheus.CounterValue, name, help, value, label)
}

func (s sink) send(kind prometheus.ValueType, name, help string, value float64, label []string) {
	half := len(label) / 2
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc("headwater_"+name, help, label[:half], nil), kind, value, label[half:]...)
}
