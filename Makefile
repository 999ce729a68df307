# Tools that the tests and the linter need are put here. Nothing is installed elsewhere.
TOOLS := $(CURDIR)/bin/tools
export PATH := $(TOOLS)/bin:$(PATH)
export CGO_ENABLED ?= 0

.PHONY: build run test test-kind test-short soak bench lint generate tools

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

soak:
	HOPCHECK_SOAK=20 go test -count 1 -timeout 25m -run TestSeededNoise -v ./cmd/hopcheck

bench:
	go test -p 1 -run '^$$' -bench 'MinorHop|BareStart' -benchtime 3x ./cmd/hopcheck ./clusters/internal/controlplane
	go test -run '^$$' -bench FoundingBugs -benchtime 1x -timeout 20m ./cmd/hopcheck

lint:
	hack/install-tool.sh $(TOOLS) golangci-lint golangci-lint=2.12.2
	go vet ./...
	golangci-lint run

generate: build
	bin/hopcheck validate --schema > docs/scenario.schema.json
	{ printf '# Rules\n\nThis is the output of `hopcheck list rules -o markdown`.\n\n'; bin/hopcheck list rules -o markdown; } > docs/rules.md

tools:
	-hack/install-tool.sh $(TOOLS) oc openshift-cli=4.20
