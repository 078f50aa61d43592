package e2e

import (
	"debug/elf"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestBinaryIsStatic(t *testing.T) {
	binary, err := elf.Open(harness.Binary())
	require.NoError(t, err)
	defer binary.Close()
	libraries, err := binary.ImportedLibraries()
	require.NoError(t, err)
	require.Empty(t, libraries)
}
