# `make test` needs only Go. It names each suite that it skips for lack of a package.

PACKAGES := $(shell cat e2e/packages/*.txt | sort -u)
# Only `make e2e-boot` needs these, so CI does not install them.
BOOT_PACKAGES := $(shell cat e2e/packages/boot/*.txt | sort -u)
# Only packages with tests, so that the race detector never has to compile the Temporal server.
UNIT = $(shell go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}' ./... | grep -v /e2e)
SUDO := $(shell [ "$$(id -u)" = 0 ] || echo sudo)
LINT := $(or $(shell command -v golangci-lint),.tools/bin/golangci-lint)
PLATFORM = $(shell go env GOOS)-$(shell go env GOARCH)
OTHER_ARCH = $(if $(filter arm64,$(shell go env GOARCH)),x86_64,arm64)

export SKIP_LIST := $(CURDIR)/bin/skipped.txt

.PHONY: build test unit e2e e2e-boot chaos soak bench fuzz fuzz-report fuzz-dhcp fuzz-tftp deps deps-boot lint dist screenshot

build:
	go build -o bin/ ./cmd/...

test:
	@mkdir -p bin && : >$(SKIP_LIST)
	@$(MAKE) --no-print-directory --keep-going unit e2e; status=$$?; \
	if [ -s $(SKIP_LIST) ]; then echo; echo "Skipped:"; sort -u $(SKIP_LIST) | sed 's/^/  /'; fi; \
	exit $$status

# RACE=1 adds the race detector, which needs a C compiler.
unit:
	go test -count=1 $(if $(RACE),-race) $(UNIT)

# One package at a time: each starts servers that fill two cores.
e2e:
	go test -count=1 -p 1 -timeout 30m ./e2e/...

e2e-boot: deps-boot
	ALL_BOOTS=1 NO_SKIP=1 go test -count=1 -timeout 60m -v -run '^TestBoot' ./e2e/metal

# SEED=N repeats a run.
chaos:
	NO_SKIP=1 go test -count=1 -timeout 30m -v -run '^TestChaos|^TestABatch' ./e2e/production -servers 300 -batch 1000 $(if $(SEED),-seed $(SEED))

soak:
	NO_SKIP=1 go test -timeout 3h -run '^$$' -bench Soak -benchtime 1x -v ./e2e/production $(if $(SEED),-seed $(SEED))

bench:
	NO_SKIP=1 go test -timeout 60m -run '^$$' -bench '$(or $(BENCH),AgainstInspector)' -benchtime 1x -v ./e2e/bench

# Only our own packages and the two that parse packets are instrumented: `go test -fuzz` would scan the counters of all of OPA after each input.
# Unless told otherwise, Go also spends up to a minute on shrinking each input that reaches new code.
FUZZED := muster/... github.com/insomniacslk/dhcp/... github.com/pin/tftp/...
run-fuzzer = go test -c $(foreach p,$(FUZZED),-gcflags='$(p)=-d=libfuzzer') -o bin/fuzz.test ./$(1) && \
	cd $(1) && $(CURDIR)/bin/fuzz.test -test.run '^$$' -test.fuzz $(2) $(if $(WORKERS),-test.parallel $(WORKERS)) \
		-test.fuzztime $(or $(TIME),10m) -test.fuzzminimizetime 10x -test.fuzzcachedir $(CURDIR)/bin/fuzz

fuzz: fuzz-report fuzz-dhcp fuzz-tftp

fuzz-report:
	$(call run-fuzzer,internal/processing/hooks,FuzzReport)

fuzz-dhcp:
	$(call run-fuzzer,internal/boot/netboot,FuzzDHCP)

fuzz-tftp:
	$(call run-fuzzer,internal/boot/netboot,FuzzTFTP)

# Debian 12. The tests start their own servers, so none of these needs to run as a service.
install-packages = dpkg -s $(1) >/dev/null 2>&1 || { $(SUDO) apt-get update && \
	$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends -o DPkg::Lock::Timeout=600 $(1); }

deps: bin/axe-core/axe.min.js
	@$(call install-packages,$(PACKAGES))

# The console's tests check accessibility with it. It is under the MPL, and is not shipped.
bin/axe-core/axe.min.js:
	mkdir -p $(@D) && cd $(@D) && tar -xzf "$$(npm pack --silent axe-core@4.14.1)" --strip-components 1 package/axe.min.js

screenshot:
	NO_SKIP=1 go test -count=1 -tags screenshot -run TestScreenshot ./e2e/console

# The signed loaders and arm64's kernel are not installed, but unpacked in the cache of `muster ramdisk build`.
deps-boot: deps
	@$(call install-packages,$(BOOT_PACKAGES))
	go run ./internal/testenv/prefetch x86_64 arm64

# The cache holds absolute paths, so a shared one gives false findings once another checkout has gone.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/.lint-cache
lint: $(LINT)
	go vet ./...
	go vet -tags production ./cmd/muster
	$(LINT) run --timeout 20m ./...

.tools/bin/golangci-lint:
	if command -v micromamba >/dev/null; then micromamba create -y -q -p $(CURDIR)/.tools -c conda-forge golangci-lint=2.12.2; \
	else GOBIN=$(CURDIR)/.tools/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2; fi

# The agent is static, since it is also the ramdisk's init. The other architecture's has that in its name.
dist:
	rm -rf dist && mkdir -p dist/muster
	go build -ldflags='-s -w' -o dist/muster/ ./cmd/muster
	CGO_ENABLED=0 go build -ldflags='-s -w' -o dist/muster/ ./cmd/muster-agent
	CGO_ENABLED=0 GOOS=linux GOARCH=$(subst x86_64,amd64,$(OTHER_ARCH)) go build -ldflags='-s -w' -o dist/muster/muster-agent-$(OTHER_ARCH) ./cmd/muster-agent
	cp -R README.md docs deploy dist/muster/
	cp -R policies/examples dist/muster/policies
	tar -C dist -czf dist/muster-$(PLATFORM).tar.gz muster
