package signer_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/signer"
)

func TestManualListsEveryOptionWithItsDefault(t *testing.T) {
	manual, err := os.ReadFile("../docs/dialects.md")
	require.NoError(t, err)
	for _, d := range signer.Dialects() {
		for _, o := range d.Options() {
			row := "`" + string(d) + "`[^|]*" + regexp.QuoteMeta("| `"+o.Name+"` | `"+o.Default+"` |")
			require.True(t, regexp.MustCompile(row).Match(manual), "%s %s", d, o.Name)
		}
	}
}
