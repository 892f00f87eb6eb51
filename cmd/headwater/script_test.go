package main

import (
	"flag"
	"log/slog"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the expected files in the scripts")

func TestMain(m *testing.M) {
	slog.SetLogLoggerLevel(slog.LevelError)
	testscript.Main(m, map[string]func(){"headwater": main})
}

// TestScripts runs the command line as users do. Each script has a folder of its own.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"await-server": awaitServer, "capture": capture},
	})
}

// awaitServer follows `exec headwater serve --listen 127.0.0.1:0 &`, and sets $URL and $ADDRESS.
func awaitServer(ts *testscript.TestScript, _ bool, _ []string) {
	dir := filepath.Join(ts.Getenv("WORK"), "headwater-data")
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		url, err := readAddress(dir)
		ts.Check(err)
		if url != "" {
			ts.Setenv("URL", url)
			ts.Setenv("ADDRESS", url[len("http://"):])
			return
		}
	}
	ts.Fatalf("the server did not start")
}

// capture NAME PATTERN sets a variable to the pattern's group in the last command's output.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("the output has no %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}
