package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"headwater/bench/internal/rig"
)

const (
	soakTables = 200
	soakDays   = 20
	soakPause  = 50 * time.Millisecond
	// soakGrowth is how far a reading may rise from the second quarter of the run to the last, and still be level.
	soakGrowth = 1.15
)

type soak struct {
	*rig.Server
	dir string
}

// A soakClient repeats one kind of work. number tells it from the others, and round counts its turns.
type soakClient struct {
	name  string
	count int
	work  func(s soak, ctx context.Context, number, round int) error
}

var soakClients = []soakClient{
	{"overwrites", 4, soak.overwrite},
	{"appends and queries", 3, soak.appendAndQuery},
	{"tables made and dropped", 2, soak.makeAndDrop},
	{"shell jobs", 1, soak.shell},
	{"imports", 4, soak.importAndUndo},
	{"walks", 8, soak.walk},
	{"searches", 3, soak.search},
	{"diagrams", 6, soak.draw},
	{"backups and deep checks", 1, soak.backUp},
}

// soakReadings are metrics of the server that must stay level.
var soakReadings = []string{"headwater_anonymous_memory_bytes", "go_gc_heap_live_bytes", "go_goroutines", "process_open_fds"}

func benchSoak(ctx context.Context, r *rig.Rig) error {
	server, err := r.Serve(ctx, filepath.Join(r.Dir, "data"))
	if err != nil {
		return err
	}
	s := soak{server, r.Dir}
	if err := s.setUp(ctx); err != nil {
		return err
	}
	length := time.Duration(r.Scaled(20*60)) * time.Second
	end := time.Now().Add(length)
	clients, running := errgroup.WithContext(ctx)
	rounds := make([]atomic.Int64, len(soakClients))
	for kind, client := range soakClients {
		for number := range client.count {
			clients.Go(func() error {
				for round := 0; time.Now().Before(end); round++ {
					if err := client.work(s, running, number, round); err != nil {
						return fmt.Errorf("%s: %w", client.name, err)
					}
					rounds[kind].Add(1)
					time.Sleep(soakPause)
				}
				return nil
			})
		}
	}
	readings := map[string][]float64{}
	clients.Go(func() error {
		for time.Now().Before(end) {
			if err := s.read(running, readings); err != nil {
				return err
			}
			time.Sleep(length / 400)
		}
		return nil
	})
	if err := clients.Wait(); err != nil {
		return err
	}
	for kind, client := range soakClients {
		r.Reportf(fmt.Sprintf("%s, from %d clients", client.name, client.count), "%d rounds, no error", rounds[kind].Load())
	}
	for _, name := range soakReadings {
		var medians []float64
		for quarter := range slices.Chunk(readings[name], (len(readings[name])+3)/4) {
			medians = append(medians, slices.Sorted(slices.Values(quarter))[len(quarter)/2])
		}
		r.Reportf(name+", by quarter", "%.0f", medians)
		r.AtMost("  the last against the second", medians[len(medians)-1]/medians[1], soakGrowth)
	}
	if err := s.Command(ctx, "doctor", "--deep"); err != nil {
		return err
	}
	r.Reportf("doctor --deep", "no problem")
	return nil
}

func (s soak) setUp(ctx context.Context) error {
	code := "CREATE TABLE source AS SELECT n, md5(n) AS word FROM (SELECT explode(sequence(1, 2000)) AS n) t;"
	for n := range 4 {
		code += fmt.Sprintf("CREATE TABLE daily%d (n BIGINT, word STRING) PARTITIONED BY (dt STRING); CREATE TABLE log%[1]d (n BIGINT);", n)
	}
	_, err := s.importTasks(ctx, "kept", soakTables)
	return cmp.Or(err, s.RunSQL(ctx, code, nil))
}

// send returns the body of an answer, or an error unless that is 200.
func (s soak) send(ctx context.Context, method, path, body string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, method, s.URL+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	response, err := s.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answered %s: %.300s", path, response.Status, answer)
	}
	return string(answer), err
}

func (s soak) read(ctx context.Context, readings map[string][]float64) error {
	page, err := s.send(ctx, http.MethodGet, "/metrics", "")
	for _, name := range soakReadings {
		var value float64
		_, after, _ := strings.Cut(page, "\n"+name+" ")
		_, missing := fmt.Sscan(after, &value)
		readings[name], err = append(readings[name], value), cmp.Or(err, missing)
	}
	return err
}

func (s soak) overwrite(ctx context.Context, number, round int) error {
	from := "source WHERE true"
	if number > 0 {
		from = fmt.Sprintf("daily%d WHERE dt = '${day}'", number-1)
	}
	return s.RunSQL(ctx, fmt.Sprintf("INSERT OVERWRITE TABLE daily%d PARTITION (dt='${day}') SELECT n + 1, upper(word) FROM %s", number, from),
		map[string]string{"day": strconv.Itoa(20240301 + round%soakDays)})
}

func (s soak) appendAndQuery(ctx context.Context, number, round int) error {
	return s.RunSQL(ctx, fmt.Sprintf("INSERT INTO log%d VALUES (%d); SELECT count(*), max(word) FROM log%[1]d JOIN source USING (n)", number, round), nil)
}

func (s soak) makeAndDrop(ctx context.Context, number, _ int) error {
	return s.RunSQL(ctx, fmt.Sprintf("CREATE TABLE brief%d AS SELECT word FROM source WHERE n < 100; DROP TABLE brief%[1]d", number), nil)
}

func (s soak) shell(ctx context.Context, _, _ int) error {
	return s.RunJob(ctx, map[string]any{"kind": "SHELL", "code": "headwater sql -e 'INSERT INTO log3 VALUES (1)'"})
}

// importTasks has each of the first tables made from two before it, and returns the import's id.
func (s soak) importTasks(ctx context.Context, prefix string, tables int) (string, error) {
	var file strings.Builder
	file.WriteString("inst_id,end_time,input_tables,output_tables,operation_text\n")
	for n := 2; n < tables; n++ {
		fmt.Fprintf(&file, `%s-%d,2024-03-01 02:00:00,"[far.t%d,far.t%d]",[far.t%[2]d],INSERT OVERWRITE TABLE far.t%[2]d SELECT a.x FROM far.t%[3]d a JOIN far.t%[4]d b ON a.k = b.k`+"\n",
			prefix, n, n/2, n-1)
	}
	answer, err := s.send(ctx, http.MethodPost, "/api/v1/imports/history", file.String())
	return gjson.Get(answer, "id").String(), err
}

// importAndUndo keeps one import in twenty, so that history grows no faster than a large warehouse's.
func (s soak) importAndUndo(ctx context.Context, number, round int) error {
	id, err := s.importTasks(ctx, fmt.Sprintf("%d-%d", number, round), soakTables/2)
	if time.Sleep(time.Second); err != nil || round%20 == 0 {
		return err
	}
	return s.GraphQL(ctx, `mutation($id: ID!) { undoImport(id: $id) { status } }`, map[string]any{"id": id}, new(any))
}

func anySoakTable() string { return fmt.Sprint("far.t", 2+rand.IntN(soakTables-2)) }

func (s soak) walk(ctx context.Context, number, _ int) error {
	if number == 0 {
		return s.GraphQL(ctx, `{ stalePartitions { table reason } impact(input: {table: "source", column: "word"}) { breaks { name } } }`, nil, new(any))
	}
	return s.GraphQL(ctx, `query($table: String!) {
		lineage(table: $table, depth: 3) { edges { source target lastTask { operationText } } }
		columnLineage(table: $table, depth: 2) { edges { sourceColumn } }
		live: lineage(table: "daily3", view: LIVE) { edges { source } }
	}`, map[string]any{"table": anySoakTable()}, new(any))
}

func (s soak) search(ctx context.Context, _, _ int) error {
	return s.GraphQL(ctx, `query($text: String!) { search(text: $text) { table { name } } tasksHistory(first: 20) { totalCount nodes { instId } } }`,
		map[string]any{"text": anySoakTable()}, new(any))
}

func (s soak) draw(ctx context.Context, _, round int) error {
	_, err := s.send(ctx, http.MethodGet, "/lineage/"+anySoakTable()+[]string{".svg", ".mmd", ".svg", ".png"}[round%4]+"?depth=2", "")
	return err
}

func (s soak) backUp(ctx context.Context, _, _ int) error {
	defer time.Sleep(30 * time.Second)
	return cmp.Or(s.Command(ctx, "backup", filepath.Join(s.dir, "backup.tar")), s.Command(ctx, "doctor", "--deep"))
}
