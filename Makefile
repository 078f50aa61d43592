export CGO_ENABLED ?= 0

.PHONY: build demo test bench

build:
	go build -trimpath -o bin/outbox-relay ./cmd/outbox-relay

demo: build
	@exec bin/outbox-relay demo

# Most tests wait on Postgres or a socket, so more run at once than there are cores.
test:
	RAPID_SEED=1 RAPID_NOFAILFILE=true go test -count=1 -parallel 8 $(ARGS) ./...

bench:
	cd bench && go run . $(ARGS)
