.DEFAULT_GOAL := build
.PHONY: build console demo demo-synced test test-all test-race package test-package record-release spark-up spark-down fuzz bench lint typecheck generate generate-api check-generated system-packages

GQLGEN ?= go tool gqlgen
GENQLIENT ?= go tool genqlient
GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := .tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
VENV := .tools/venv
NODE_MODULES := web/node_modules/.package-lock.json
BUNDLE := web/dist/bundle/index.html
CONSOLE_SOURCES := schema.graphql web/index.html web/vite.config.ts $(shell find web/src web/public -type f -not -path '*/generated*')

build: console
	go build -o bin/headwater ./cmd/headwater

ifeq ($(shell command -v npm),)
console:
	@echo "Node.js is not installed, so this build has no web console. Everything else works."
else
console: $(BUNDLE)
endif

demo: build
	bin/headwater demo $(DEMO_FLAGS)

demo-synced: build
	scripts/install-servers
	go run ./examples/user-profile/synced $(DEMO_FLAGS)

test:
	go test ./...

# Packages without tagged tests are answered from the cache of `make test`.
test-all: test $(BUNDLE) build $(VENV) system-packages
	go test -tags integration -timeout 30m ./...
	cd web && npm run test:browser

# The race detector slows tests many times, so it leaves out those that only compute.
RACING := ./internal/store ./internal/access ./internal/audit ./tasks_history ./lineage ./catalog/search ./discovery ./ingest/... \
	./engine ./engine/script ./engine/warehouse ./engine/filestore ./engine/sqljob ./workflow ./collector ./impact/provenance

test-race:
	go test -race $(RACING)
	go test -race ./cmd/headwater -run 'Backup|Shutdown|Mutation|Subscription.*Result|TLS'

package: build
	scripts/install-packages dpkg-dev
	scripts/package

test-package: package
	scripts/test-package

record-release:
	go test ./cmd/headwater -run Released -release

spark-up:
	@address=$$(scripts/spark-cluster up) && echo "export HEADWATER_SPARK_URL=$$address"

spark-down:
	scripts/spark-cluster down

fuzz:
	scripts/fuzz $(FUZZ)

bench: build $(VENV)
	scripts/install-packages bubblewrap postgresql default-jdk-headless maven
	scripts/install-servers
	go run ./bench $(BENCH)

lint: $(GOLANGCI_LINT) $(NODE_MODULES) $(VENV)
	$(GOLANGCI_LINT) run ./...
	cd web && npm run lint
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .

typecheck: $(NODE_MODULES) $(VENV)
	go vet ./...
	cd web && npm run typecheck
	$(VENV)/bin/mypy --strict --disable-error-code import-untyped bench engine/udf/python engine/pyodps

generate: generate-api
	go generate ./...

generate-api:
	$(GQLGEN) generate
	$(GENQLIENT) cmd/headwater/internal/api/genqlient.yaml

check-generated:
	@before=$$(git diff | git hash-object --stdin) && $(MAKE) generate && \
	test "$$before" = "$$(git diff | git hash-object --stdin)" || \
	{ git diff --stat; echo "Generated files were out of date: commit what 'make generate' writes."; exit 1; }

system-packages:
	scripts/install-packages bubblewrap chromium fonts-noto-cjk default-jdk-headless maven
	scripts/install-servers
	scripts/spark-cluster install

$(BUNDLE): $(NODE_MODULES) $(CONSOLE_SOURCES)
	cd web && npm run build

$(NODE_MODULES): web/package-lock.json
	cd web && npm ci --no-audit --no-fund

$(VENV): requirements-test.txt
	python3 -m venv $@
	$@/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

$(GOLANGCI_LINT):
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
