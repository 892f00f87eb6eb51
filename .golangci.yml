version: "2"
run:
  build-tags: [integration]
linters:
  default: standard
  enable: [copyloopvar, depguard, errorlint, intrange, misspell, nolintlint, unconvert, usestdlibvars, wastedassign]
  exclusions:
    presets: [std-error-handling]
    paths: [web/node_modules]
  settings:
    misspell:
      ignore-rules: [cancelled]
    depguard:
      # Each layer imports only from those below it. Tests may reach upward, to run on real parts.
      rules:
        internal:
          files: ["${base-path}/internal/**", "!$test"]
          deny:
            - {pkg: headwater/sql, desc: &order "imports go downward only; see docs/architecture.md"}
            - &catalog {pkg: headwater/catalog, desc: *order}
            - &history {pkg: headwater/tasks_history, desc: *order}
            - &lineage {pkg: headwater/lineage, desc: *order}
            - &ingest {pkg: headwater/ingest, desc: *order}
            - &engine {pkg: headwater/engine, desc: *order}
            - &workflow {pkg: headwater/workflow, desc: *order}
            - &impact {pkg: headwater/impact, desc: *order}
            - &graph {pkg: headwater/graph, desc: *order}
            - &server {pkg: headwater/server, desc: *order}
        sql:
          files: ["${base-path}/sql/**", "!$test"]
          deny: [*catalog, *history, *lineage, *ingest, *engine, *workflow, *impact, *graph, *server, {pkg: headwater/internal/store, desc: "sql/ does no I/O"}]
        catalog:
          files: ["${base-path}/catalog/**", "!$test"]
          deny: [*history, *lineage, *ingest, *engine, *workflow, *impact, *graph, *server]
        history:
          files: ["${base-path}/tasks_history/**", "!$test"]
          deny: [*catalog, *lineage, *ingest, *engine, *workflow, *impact, *graph, *server]
        lineage:
          files: ["${base-path}/lineage/**", "!$test"]
          deny: [*ingest, *engine, *workflow, *impact, *graph, *server]
        ingest:
          files: ["${base-path}/ingest/**", "!$test"]
          deny: [*engine, *workflow, *impact, *graph, *server]
        engine:
          files: ["${base-path}/engine/**", "!$test"]
          deny: [*workflow, *impact, *graph, *server]
        workflow:
          files: ["${base-path}/workflow/**", "!$test"]
          deny: [*impact, *graph, *server]
        impact:
          files: ["${base-path}/impact/**", "!$test"]
          deny: [*graph, *server]
        discovery:
          files: ["${base-path}/discovery/**", "${base-path}/annotations/**", "!$test"]
          deny: [*impact, *graph, *server]
        upkeep:
          files: ["${base-path}/backup/**", "${base-path}/doctor/**", "!$test"]
          deny: [*graph, *server]
        collector:
          files: ["${base-path}/collector/**", "!$test"]
          deny: [*catalog, *history, *lineage, *ingest, *engine, *workflow, *graph, *server]
        graph:
          files: ["${base-path}/graph/**", "!$test"]
          deny: [*server]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [headwater]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
