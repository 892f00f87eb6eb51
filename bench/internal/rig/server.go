package rig

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"syscall"

	"github.com/Khan/genqlient/graphql"
)

var (
	addressPattern = regexp.MustCompile(`http://\S+`)
	memoryPattern  = regexp.MustCompile(`VmHWM:\s*(\d+) kB\nVmRSS:\s*(\d+) kB`)
)

// Server is a `headwater serve` process on loopback.
type Server struct {
	URL     string
	token   string
	process *exec.Cmd
	http    *http.Client
}

// Serve starts a server on the data folder dir, and returns once it answers.
func (r *Rig) Serve(ctx context.Context, dir string, flags ...string) (*Server, error) {
	s := &Server{token: rand.Text(), http: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}}
	s.process = exec.CommandContext(ctx, r.Binary, append([]string{"serve", "--data", dir, "--listen", "127.0.0.1:0", "--log-level", "warn"}, flags...)...)
	s.process.Env = append(os.Environ(), "HEADWATER_TOKEN="+s.token)
	s.process.Stderr = os.Stderr
	out, err := s.process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := s.process.Start(); err != nil {
		return nil, err
	}
	r.servers = append(r.servers, s)
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("the server did not start: %w", err)
	}
	s.URL = addressPattern.FindString(line)
	return s, s.GraphQL(ctx, "{ __typename }", nil, new(any))
}

// Stop ends the server and waits for it.
func (s *Server) Stop() error {
	if s.process.ProcessState != nil {
		return nil
	}
	return errors.Join(s.process.Process.Signal(syscall.SIGTERM), s.process.Wait())
}

// Do sends request with the admin token.
func (s *Server) Do(request *http.Request) (*http.Response, error) {
	request.Header.Set("Authorization", "Bearer "+s.token)
	return s.http.Do(request)
}

// GraphQL runs an operation, and decodes its data into answer.
func (s *Server) GraphQL(ctx context.Context, query string, variables map[string]any, answer any) error {
	return graphql.NewClient(s.URL+"/graphql", s).
		MakeRequest(ctx, &graphql.Request{Query: query, Variables: variables}, &graphql.Response{Data: answer})
}

// RunSQL submits a job and waits for it to succeed.
func (s *Server) RunSQL(ctx context.Context, code string, parameters map[string]string) error {
	pairs := []map[string]string{}
	for key, value := range parameters {
		pairs = append(pairs, map[string]string{"key": key, "value": value})
	}
	return s.RunJob(ctx, map[string]any{"code": code, "parameters": pairs})
}

// RunJob is RunSQL for any JobInput.
func (s *Server) RunJob(ctx context.Context, job map[string]any) error {
	var answer struct {
		Job struct{ ID, Status, Error string }
	}
	input := map[string]any{"input": job}
	if err := s.GraphQL(ctx, `mutation($input: JobInput!) { job: submitJob(input: $input) { id } }`, input, &answer); err != nil {
		return err
	}
	id := map[string]any{"id": answer.Job.ID}
	if err := s.GraphQL(ctx, `query($id: ID!) { job(id: $id, waitSeconds: 3600) { status error } }`, id, &answer); err != nil {
		return err
	}
	if answer.Job.Status != "SUCCEEDED" {
		return fmt.Errorf("the job is %s: %s", answer.Job.Status, answer.Job.Error)
	}
	return nil
}

// Command runs a client command against the server.
func (s *Server) Command(ctx context.Context, args ...string) error {
	command := exec.CommandContext(ctx, s.process.Path, args...)
	command.Env = append(os.Environ(), "HEADWATER_SERVER="+s.URL, "HEADWATER_TOKEN="+s.token)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("headwater %s: %w: %s", args[0], err, output)
	}
	return nil
}

// Memory returns the server's resident megabytes, now and at their highest. It needs Linux.
func (s *Server) Memory() (now, peak float64, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.Process.Pid))
	if err != nil {
		return 0, 0, err
	}
	match := memoryPattern.FindStringSubmatch(string(status))
	if match == nil {
		return 0, 0, errors.New("the process's status shows no memory")
	}
	peak, peakErr := strconv.ParseFloat(match[1], 64)
	now, err = strconv.ParseFloat(match[2], 64)
	return now / 1024, peak / 1024, errors.Join(err, peakErr)
}
