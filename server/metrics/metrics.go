// Package metrics describes a running server to Prometheus. No label holds a name that a user chose.
package metrics

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"headwater/engine/job"
	"headwater/graph"
)

var (
	jobBuckets     = []float64{0.01, 0.1, 1, 10, 60, 300, 1800, 3600, 6 * 3600}
	requestBuckets = []float64{0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60}
)

// Metrics counts what happens in one server.
type Metrics struct {
	jobs           *prometheus.CounterVec
	jobTime        *prometheus.HistogramVec
	queueTime      prometheus.Histogram
	requests       *prometheus.CounterVec
	requestSeconds *prometheus.HistogramVec
}

// New returns Metrics with every count of jobs at zero, so that a rate shows the first failure.
func New() *Metrics {
	m := &Metrics{
		jobs: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "headwater_jobs_ended_total", Help: "Jobs that have ended.",
		}, []string{"kind", "status"}),
		jobTime: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "headwater_job_duration_seconds", Help: "The time from a job's start to its end.", Buckets: jobBuckets,
		}, []string{"kind"}),
		queueTime: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "headwater_job_wait_seconds", Help: "The time from a job's submission to its start, counted at its end.", Buckets: jobBuckets,
		}),
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "headwater_http_requests_total", Help: "HTTP requests that have been answered.",
		}, []string{"route", "code"}),
		requestSeconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "headwater_http_request_duration_seconds", Help: "The time to answer a request, waits and subscriptions included.", Buckets: requestBuckets,
		}, []string{"route"}),
	}
	for _, kind := range []job.Kind{job.SQL, job.Shell, job.PyODPS, job.Sync} {
		for _, status := range []job.Status{job.Succeeded, job.Failed, job.Cancelled} {
			m.jobs.WithLabelValues(label(kind), label(status))
		}
	}
	return m
}

func label[T ~string](value T) string { return strings.ToLower(string(value)) }

// JobEnded counts a job.
func (m *Metrics) JobEnded(j job.Job) {
	m.jobs.WithLabelValues(label(j.Kind), label(j.Status)).Inc()
	if !j.StartTime.IsZero() {
		m.queueTime.Observe(j.StartTime.Sub(j.SubmitTime).Seconds())
		m.jobTime.WithLabelValues(label(j.Kind)).Observe(j.EndTime.Sub(j.StartTime).Seconds())
	}
}

// RequestAnswered counts a request. route must come from a fixed set.
func (m *Metrics) RequestAnswered(route string, status int, took time.Duration) {
	m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
	m.requestSeconds.WithLabelValues(route).Observe(took.Seconds())
}

// Handler serves the counts, and the state of services and of the process at each call.
func (m *Metrics) Handler(services *graph.Services) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.jobs, m.jobTime, m.queueTime, m.requests, m.requestSeconds, state{services},
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		collectors.NewGoCollector(collectors.WithGoCollectorRuntimeMetrics(collectors.GoRuntimeMetricsRule{Matcher: liveHeap})))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}
