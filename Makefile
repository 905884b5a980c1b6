# Needs only Go, except where docs/architecture.md says otherwise.
GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0
ACTIONLINT := github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
FUZZTIME ?= 1m
SOUND ?= 2PC 2PCAppend Lock CMHStatic CMHOr CMH Central Bank
BENCHES ?= $(notdir $(patsubst %/main.go,%,$(wildcard internal/testtools/bench/*/main.go)))
# The commit of the latest release, whose programs and files must go on working.
RELEASED := 6492c94

.PHONY: verify build test test-large test-docs test-examples test-released test-db fuzz mutants tlc prove lint api bench dist

verify: build ## Explore, fuzz and check every protocol
	bin/lockstep verify

build:
	go build -o bin/ ./cmd/lockstep

test: ## Every test that needs neither Java nor a server
	go test ./...

test-large: ## Hold the large models to TLC's records too
	go test ./internal/protocols -run Mirror -large -timeout 30m

test-docs: ## Run the commands that the docs show
	go test ./cmd/lockstep -run Docs -docs -count 1

test-examples: build ## Fuzz the examples, with and without their bugs
	examples/check

test-released: build ## Run the released examples, and open the files that the release saves
	.ci/released $(RELEASED)

test-db: ## Test against throw-away PostgreSQL and MariaDB servers
	go test -tags servers -run '^TestServers' -count 1 -p 1 -timeout 40m ./...

fuzz: ## go test -fuzz on each sound system, for FUZZTIME each
	for system in $(SOUND); do \
		go test ./fuzz/targets -run '^$$' -fuzz "^Fuzz$$system$$" -fuzztime $(FUZZTIME) || exit; \
	done

mutants: ## Plant each known fault in ref/, and have the fuzzer find it
	go run ./internal/testtools/mutants

tlc: build ## Run TLC on every configuration, and renew its records
	bin/lockstep tlc

prove: build ## Run TLAPS on every proof, and on the controls that must fail
	bin/lockstep prove
	TLAPM=$${TLAPM:-tlapm} go test ./internal/tla/tlaps -count 1 -timeout 1h

lint:
	go vet -tags servers ./...
	go run $(GOLANGCI_LINT) run
	cd examples/go && go vet ./... && go run $(GOLANGCI_LINT) run
	cd examples/services && go vet ./... && go run $(GOLANGCI_LINT) run
	go run $(ACTIONLINT) examples/shards/workflow.yml
	cd examples/shards && go test ./...

api: ## Fail on an incompatible change of the public API since the last release
	.ci/apidiff $(RELEASED)

bench: ## Measure side by side with Porcupine, Spin and TLC, on a quiet machine
	missed=; for bench in $(BENCHES); do go run ./internal/testtools/bench/$$bench || missed="$$missed $$bench"; done; \
	test -z "$$missed" || { echo "failed, or missed a goal:$$missed" >&2; exit 1; }

dist: ## An archive for each of PLATFORMS, in dist/
	.ci/dist $(VERSION) $(PLATFORMS)
