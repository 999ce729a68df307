# Tools that the tests and the linter need are put here. Nothing is installed elsewhere.
TOOLS := $(CURDIR)/bin/tools
export PATH := $(TOOLS)/bin:$(PATH)
export CGO_ENABLED ?= 0

.PHONY: build run test test-kind test-short nightly soak bench lint generate tools

build:
	go build -o bin/hopcheck ./cmd/hopcheck

run: build
	bin/hopcheck run --from 4.16.20 --to 4.17.5

test: tools
	go test -p 1 -timeout 25m ./...

test-kind:
	hack/kind/test.sh

# Only the tests that start no cluster.
test-short:
	go test -short ./...

# The built-in matrix in two shards, and its gate. RUN_FLAGS go to each shard.
nightly: build
	rm -rf _artifacts/nightly
	-bin/hopcheck run nightly --shard 1/2 --parallel 2 --retries 1 --artifacts _artifacts/nightly/shard-1 $(RUN_FLAGS)
	-bin/hopcheck run nightly --shard 2/2 --parallel 2 --retries 1 --artifacts _artifacts/nightly/shard-2 $(RUN_FLAGS)
	bin/hopcheck gate _artifacts/nightly --policy ci/policy.yaml --reports _artifacts/nightly

soak:
	HOPCHECK_SOAK=20 go test -count 1 -timeout 25m -run TestSeededNoise -v ./cmd/hopcheck

bench:
	go test -p 1 -run '^$$' -bench 'MinorHop|BareStart' -benchtime 3x ./cmd/hopcheck ./clusters/internal/controlplane
	go test -run '^$$' -bench FoundingBugs -benchtime 1x -timeout 20m ./cmd/hopcheck

lint:
	hack/install-tool.sh $(TOOLS) golangci-lint golangci-lint=2.12.2
	hack/install-tool.sh $(TOOLS) shellcheck shellcheck
	hack/install-tool.sh $(TOOLS) actionlint actionlint=1.7
	shellcheck --external-sources .ci/run $$(git grep -lE '^#!.*(ba)?sh$$' -- hack ci) hack/kind/common.sh
	actionlint ci/github/nightly.yaml
	go vet ./...
	golangci-lint run

generate: build
	bin/hopcheck validate --schema > docs/scenario.schema.json
	{ printf '# Rules\n\nThis is the output of `hopcheck list rules -o markdown`.\n\n'; bin/hopcheck list rules -o markdown; } > docs/rules.md

tools:
	-hack/install-tool.sh $(TOOLS) oc openshift-cli=4.20
