// Package conformance checks the real binary against the vendors' own
// libraries. It is a module of its own, to keep them out of the product's go.mod.
//
//	npm ci --ignore-scripts --prefix node && go test ./...
package conformance

import (
	"testing"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
