# Tools that the tests and the linter need are put here. Nothing is installed elsewhere.
TOOLS := $(CURDIR)/bin/tools
export PATH := $(TOOLS)/bin:$(PATH)
export CGO_ENABLED ?= 0
# A cache that two clones share reports one's findings under the other's paths.
export GOLANGCI_LINT_CACHE := $(TOOLS)/lint-cache

.PHONY: build run test test-all test-kind test-kind-all test-short test-race test-repeat fuzz dist nightly soak bench lint generate tools

build:
	go build -o bin/hopcheck ./cmd/hopcheck

dist:
	hack/dist.sh

run: build
	bin/hopcheck run --from 4.16.20 --to 4.17.5

# The summary lists each test that was skipped, and why. The packages whose tests wait go first,
# so that the run does not end with idle cores. Fewer garbage collections leave them more time.
test: tools
	GOGC=400 gotestsum --format pkgname -- -count 1 -vet=off -p 2 -timeout $(or $(TIMEOUT),20m) ./cli ./suites/... ./clusters/... ./...

test-all:
	HOPCHECK_TEST_LONG=1 $(MAKE) test TIMEOUT=90m

test-kind:
	hack/kind/test.sh

test-kind-all:
	HOPCHECK_TEST_LONG=1 $(MAKE) test-kind

# A race halts its process, or one in a cluster's supervisor would only reach a log.
# Ginkgo refuses -parallel, so only the package that starts many clusters gets it.
test-race: export CGO_ENABLED = 1
test-race: export GORACE = halt_on_error=1
test-race: tools
	go test -race -parallel 2 -timeout 2h ./cli
	go test -race -p 1 -timeout 2h $$(go list ./... | grep -v '/cli$$')

# The cluster tests again and again. They load every core, so each is the others' noise. TESTS chooses among them.
test-repeat: tools
	HOPCHECK_TEST_LONG=1 go test -count $(or $(COUNT),20) -timeout 0 -run '$(TESTS)' ./cli

fuzz:
	for package in e2e/scenario e2e/snapshot e2e/internal/dump cli/internal/updategraph; do \
		go test -run '^$$' -fuzz . -fuzztime $(or $(FUZZTIME),1m) ./$$package || exit; \
	done

# Only the tests that start no cluster and take little time. Half of that time is the linker's, which
# is quicker with fewer garbage collections.
test-short:
	GOGC=400 go test -short -vet=off ./suites ./...

# The built-in matrix in two shards, and its gate. RUN_FLAGS go to each shard.
nightly: build
	rm -rf _artifacts/nightly
	-bin/hopcheck run nightly --shard 1/2 --parallel 2 --retries 1 --artifacts _artifacts/nightly/shard-1 $(RUN_FLAGS)
	-bin/hopcheck run nightly --shard 2/2 --parallel 2 --retries 1 --artifacts _artifacts/nightly/shard-2 $(RUN_FLAGS)
	bin/hopcheck gate _artifacts/nightly --policy ci/policy.yaml --reports _artifacts/nightly

soak:
	HOPCHECK_SOAK=12 go test -count 1 -timeout 40m -parallel 4 -run 'TestSeededNoise|TestEveryEnding' -v ./cli

bench: tools build
	go test -p 1 -run '^$$' -bench 'MinorHop|BareStart' -benchtime 3x ./cli ./clusters/internal/simulator/controlplane
	go test -run '^$$' -bench . ./e2e/diagnose
	go test -run '^$$' -bench RealMustGathers -benchtime 3x ./e2e/diff
	go test -run '^$$' -bench History -benchtime 3x ./cli
	go test -run '^$$' -bench DiagnoseMustGather -benchtime 10x ./cli
	HOPCHECK_TEST_BINARY=$${HOPCHECK_TEST_BINARY:-$(CURDIR)/bin/hopcheck} go test -run '^$$' -bench LongReplay -benchtime 3x ./suites/internal/replay
	go test -run '^$$' -bench BesideOC -benchtime 60x ./cli
	go test -run '^$$' -bench 'DiagnoseCapture/200-' -benchtime 3x ./cli
	go test -run '^$$' -bench 'FoundingBugs|Rehearsal|Minimize|PlainDecoding|DiagnoseCapture/2000-|Watching' -benchtime 1x -timeout 1h ./cli

lint:
	hack/install-tool.sh $(TOOLS) golangci-lint golangci-lint=2.12.2
	hack/install-tool.sh $(TOOLS) shellcheck shellcheck
	hack/install-tool.sh $(TOOLS) actionlint actionlint=1.7
	shellcheck --external-sources .ci/run $$(git grep -lE '^#!.*(ba)?sh$$' -- hack ci) hack/kind/common.sh
	actionlint ci/github/nightly.yaml
	command -v apidiff >/dev/null || GOBIN=$(TOOLS)/bin go install golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5
	hack/check-api.sh
	go vet ./...
	golangci-lint run
	cd examples/owntest && go vet . && golangci-lint run

generate: build
	bin/hopcheck validate --schema > docs/scenario.schema.json
	{ printf '# Rules\n\nThis is the output of `hopcheck list rules -o markdown`.\n\n'; bin/hopcheck list rules -o markdown; } > docs/rules.md

tools:
	-hack/install-tool.sh $(TOOLS) oc openshift-cli=4.20
	command -v gotestsum >/dev/null || GOBIN=$(TOOLS)/bin go install gotest.tools/gotestsum@v1.13.0
