# Needs Go and make. `make help` lists the targets.
OUT ?= .
SPECS := $(sort $(basename $(notdir $(wildcard configs/*.toml))))
W2LAB := bin/w2lab
MODULES := $(dir $(shell find . -name go.mod -not -path './.*'))
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
export CGO_ENABLED = 0

.PHONY: help build all quick check report test bench generate dist clean $(SPECS)
# Each run uses all cores, and figure3 measures time.
.NOTPARALLEL:

help: ## list the targets
	@printf '  make %-10s %s\n' SPEC 'run one spec into results/ and figures/:' && printf '%18s%s\n' '' '$(SPECS)'
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  make %-10s %s\n", $$1, $$2 }' Makefile
	@echo 'OUT=DIR writes somewhere else, and ARGS passes flags on: make figure6 ARGS=--quick'

build: ## build bin/w2lab
	@go build -o $(W2LAB) ./cmd/w2lab

$(SPECS): build
	$(W2LAB) run $@ --out "$(OUT)" $(ARGS)

all: $(SPECS) ## run every spec: the whole paper

quick: build ## run every spec small, in seconds
	@for spec in $(SPECS); do $(W2LAB) run $$spec --quick --out "$(OUT)" $(ARGS) || exit 1; done

check: build ## decide the paper's claims from the stored tables
	@$(W2LAB) check $(SPECS) --out "$(OUT)" $(ARGS)

report: build ## put the verdicts and figures into report.html
	@$(W2LAB) report $(SPECS) --out "$(OUT)"

test: ## run the tests
	@for module in $(MODULES); do go -C $$module test $(ARGS) ./... || exit 1; done

bench: ## compare the speed with POT and OTT; ARGS=--quick for a subset (needs micromamba or conda)
	bench/run $(ARGS)

generate: ## write the assembly kernels again
	go generate ./...

dist: ## build binaries for Linux, macOS and Windows into dist/
	@for platform in $(PLATFORMS); do \
		echo dist/$${platform%/*}-$${platform#*/}; \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -trimpath -ldflags=-s -o dist/$${platform%/*}-$${platform#*/}/ ./cmd/w2lab || exit 1; \
	done

clean: ## remove the binaries and the cache of trials
	rm -rf bin dist results/.cache
