# Needs Go and make. The targets that need more say so, and fetch it into .venv or bin.

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
BUILD_CLI = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)'

# The template is the one place that names the architecture.
LAMBDA_ARCH = $(if $(shell grep -E '^ *Architectures:.*arm64' template.yaml),arm64,amd64)
BUILD_FUNCTION = CGO_ENABLED=0 GOOS=linux GOARCH=$(LAMBDA_ARCH) go build -trimpath -tags lambda.norpc -ldflags '-s -w'

# The race detector needs cgo, and does not start on every kernel.
RACE = $(shell go test -race -run NONE ./pkg/verify >/dev/null 2>&1 && echo -race || echo "No race detector on this machine." >&2)

GOLANGCI_LINT = bin/tools/golangci-lint
ACTIONLINT = bin/tools/actionlint
PYTHON_LINTERS = .venv/lint/bin/ruff
MINISTACK = .venv/ministack/installed
PEER = bench/powertools/node_modules/.package-lock.json
# The vendors' own libraries, for any test that needs them.
PYTHON_MAKERS = .venv/makers/installed
NODE_MAKERS = e2e/makers/node_modules/.package-lock.json
PLATFORMS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
FUZZTIME = 20s
# The handlers in docs/forwarding.md, as files for the linters.
HANDLERS = e2e/makers/handler.py e2e/makers/handler.js
PYTHON_FILES = $(shell git ls-files '*.py') $(filter %.py,$(HANDLERS))

# The commit that test-deploy upgrades from.
RELEASE = d018daedaff34f950c74e3ee57a8f2fdef26ed78

# An installed SAM CLI comes first.
export PATH := $(PATH):$(CURDIR)/.venv/sam/bin

# Tests that start other tools must not be able to reach an account.
test-sam test-moto test-vendors lint: export AWS_ACCESS_KEY_ID = local
test-sam test-moto test-vendors lint: export AWS_SECRET_ACCESS_KEY = local
test-sam test-moto test-vendors lint: export AWS_DEFAULT_REGION = us-east-1
test-sam test-moto test-vendors lint: export AWS_ENDPOINT_URL = http://127.0.0.1:4566
test-sam test-moto test-vendors lint: export AWS_EC2_METADATA_DISABLED = true
test-sam test-moto test-vendors lint: export SAM_CLI_TELEMETRY = 0
unexport AWS_PROFILE AWS_DEFAULT_PROFILE AWS_SESSION_TOKEN

.PHONY: help build run generate test test-sam test-moto test-vendors test-deploy test-install fuzz lint events bench dist sam docker clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-13s %s\n", $$1, $$2 }' Makefile

build: ## Build the command line as bin/calhook
	@$(BUILD_CLI) -o bin/calhook ./cmd/calhook

run: build ## Start calhook dev and deliver some samples; ARGS adds flags
	@exec bin/calhook dev --demo $(ARGS)

generate: build ## Write calhook.toml's vendors into template.yaml and local/
	@bin/calhook generate

test: ## Run every test that needs only Go
	go test $(RACE) -count=1 ./...

test-sam: docker sam ## Run the events and scenarios through the SAM CLI (Docker, Python)
	go test -tags sam -count=1 -timeout 30m -v -run SAM ./e2e

test-moto: .venv/moto/bin/moto_server ## Run the scenarios and the contract against moto (Python)
	go test -tags moto -count=1 -v -run Moto ./e2e

test-vendors: $(PYTHON_MAKERS) $(NODE_MAKERS) ## Test each preset against its vendor's own library, and the manual's snippets (Python, Node.js)
	go test -tags makers -count=1 -v -run Makers ./e2e

test-deploy: sam $(MINISTACK) bin/release.tar ## Deploy, upgrade and delete with the SAM CLI on an emulator (Linux, Python); ARGS adds flags
	go mod download
	go test -tags deploy -exec "$(CURDIR)/.ci/isolated" -count=1 -parallel 4 -timeout 20m ./e2e/deploy $(ARGS)

test-install: dist ## Install calhook both ways, and use it in an empty folder
	.ci/test-install

fuzz: ## Fuzz each parser for FUZZTIME
	@set -e; for file in $$(grep -rl '^func Fuzz' --include '*_test.go' internal pkg); do \
		for name in $$(sed -n 's/^func \(Fuzz[A-Za-z]*\).*/\1/p' $$file); do \
			go test ./$$(dirname $$file) -run NONE -fuzz "^$$name$$" -fuzztime $(FUZZTIME); \
		done; \
	done

lint: sam $(GOLANGCI_LINT) $(ACTIONLINT) $(PYTHON_LINTERS) $(PEER) $(NODE_MAKERS) $(HANDLERS) ## Lint the Go, Python, JavaScript, template, scripts and workflow (Python, Node.js, shellcheck)
	$(GOLANGCI_LINT) run
	cd bench && ../$(GOLANGCI_LINT) run
	go mod tidy -diff
	cd bench/powertools && npm run --silent check
	cd e2e/makers && npm run --silent check
	"$$(command -v sam)" validate --lint
	.venv/lint/bin/ruff check --no-cache $(PYTHON_FILES)
	.venv/lint/bin/ruff format --no-cache --diff $(PYTHON_FILES)
	.venv/lint/bin/mypy --strict --ignore-missing-imports --cache-dir .venv/lint/cache $(PYTHON_FILES)
	shellcheck .ci/*
	$(ACTIONLINT)

events: ## Write events/ afresh
	go test ./e2e -run '^TestEventFiles$$' -update

bench: $(PEER) bin/release.tar ## Measure against the peers and compute the bill (Linux, Node.js); ARGS adds flags
	cd bench/powertools && npm run --silent build
	cd bench && go run . $(ARGS)

dist: ## Build release archives of the command line in dist/
	@set -e; rm -rf dist; for platform in $(PLATFORMS); do \
		name=calhook_$(VERSION)_$${platform%/*}_$${platform#*/}; \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} $(BUILD_CLI) -o dist/$$name/ ./cmd/calhook; \
		cp LICENSE README.md dist/$$name/; \
		tar -C dist -czf dist/$$name.tar.gz $$name; \
		rm -r dist/$$name; \
		echo dist/$$name.tar.gz; \
	done

clean: ## Remove what the other targets made
	rm -rf bin dist .aws-sam .venv bench/powertools/node_modules e2e/makers/node_modules $(HANDLERS)

# "sam build" calls this for each function. The plan fails if the template is stale.
build-%Function:
	folder=$$(CGO_ENABLED=0 GOOS= GOARCH= go run -trimpath ./internal/ops/generate/plan $*Function) && \
		$(BUILD_FUNCTION) -o "$(ARTIFACTS_DIR)/bootstrap" "$$folder"

docker:
	@docker info >/dev/null 2>&1 || { echo "sam local needs Docker, and no engine answers. Install or start Docker, then try again." >&2; exit 1; }

sam:
	@command -v sam >/dev/null || { python3 -m venv .venv/sam && .venv/sam/bin/pip install -q 'aws-sam-cli==1.170.0'; }

.venv/moto/bin/moto_server:
	python3 -m venv .venv/moto && .venv/moto/bin/pip install -q 'moto[server]==5.2.7'

$(MINISTACK): e2e/deploy/requirements.txt
$(PYTHON_MAKERS): e2e/makers/requirements.txt
$(MINISTACK) $(PYTHON_MAKERS):
	python3 -m venv $(@D) && $(@D)/bin/pip install -q -r $^
	touch $@

$(HANDLERS): docs/forwarding.md
	awk -v fence='```$(if $(filter %.py,$@),python,js)' '/^```/ { on = ($$0 == fence); next } on' $< >$@
	test -s $@

$(PYTHON_LINTERS):
	python3 -m venv .venv/lint && .venv/lint/bin/pip install -q 'ruff==0.17.8' 'mypy==2.5.0'

# test-deploy builds the release with no network, so its modules are fetched here.
bin/release.tar: Makefile
	@git cat-file -e $(RELEASE) || { echo "The released commit is not in this clone. Run: git fetch --unshallow" >&2; exit 1; }
	mkdir -p bin
	git show $(RELEASE):go.mod >bin/release.mod
	git show $(RELEASE):go.sum >bin/release.sum
	go mod download -modfile bin/release.mod
	git archive -o $@ $(RELEASE)

%/node_modules/.package-lock.json: %/package-lock.json
	cd $* && npm ci --no-audit --no-fund --silent

$(GOLANGCI_LINT):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

$(ACTIONLINT):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
