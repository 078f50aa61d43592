// Package e2e tests the real binary on real Postgres, as its users meet it.
package e2e

import (
	"testing"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
