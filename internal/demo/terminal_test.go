package demo

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPrintable(t *testing.T) {
	require.Equal(t, `Köln\x1b[2J`, printable("Köln\x1b[2J"))
	require.Equal(t, strings.Repeat("é", maxShown/2)+"... (4002 bytes in all)", printable(strings.Repeat("é", maxShown+1)))
}
