export CGO_ENABLED ?= 0

.PHONY: build dist demo test test-slow bench chaos test-examples test-vendors test-monitoring test-deploy test-browser

build:
	go build -trimpath -o bin/outbox-relay ./cmd/outbox-relay

# VERSION and PLATFORMS, such as v1.2.3 and linux/arm64, override the defaults.
dist:
	deploy/dist.sh

demo: build
	@exec bin/outbox-relay demo

# Most tests wait on Postgres or a socket, so more run at once than there are cores.
test:
	RAPID_SEED=1 RAPID_NOFAILFILE=true go test -count=1 -parallel 8 -vet=off $(ARGS) ./...

# Also those that wait out timeouts, move bulk data or start several servers.
test-slow:
	$(MAKE) test ARGS='-timeout 20m -tags slow $(ARGS)'

bench:
	cd bench && go run . $(ARGS)

chaos:
	go run ./internal/chaos/soak $(ARGS)

# These need more than Go and Postgres: .ci/run has the packages.
test-examples:
	npm ci --ignore-scripts --prefix examples/express
	npm ci --ignore-scripts --prefix examples/testdata/prisma
	go test -count=1 -parallel 5 -tags examples ./examples

test-vendors:
	npm ci --ignore-scripts --prefix conformance/node
	cd conformance && go test -count=1 -parallel 8 ./...

# Needs prometheus and promtool. One test outlasts a two-minute limit.
test-monitoring:
	go test -count=1 -parallel 3 -tags monitoring -run TestMonitoring ./e2e

# Needs root, buildah, an API server and its clients: .ci/run has the packages. The tests have no network.
test-deploy:
	go mod download
	go test -count=1 -timeout 20m -tags deploy $(ARGS) ./deploy

test-browser:
	cd browser && go test -count=1 -parallel 2 $(ARGS) ./...
