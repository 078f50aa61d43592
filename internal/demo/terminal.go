package demo

import (
	"context"
	"fmt"
	"os/exec"
	"strings"

	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
	"github.com/outbox-relay/outbox-relay/internal/terminal"
)

// maxShown keeps a large payload from flooding the terminal.
const maxShown = 2000

func printable(text string) string {
	shown := terminal.Escape(terminal.Cut(text, maxShown))
	if len(text) > maxShown {
		shown += fmt.Sprintf("... (%d bytes in all)", len(text))
	}
	return shown
}

// psqlLine is a shell command that inserts an event.
func psqlLine(ctx context.Context, pg *pgtemp.Server) string {
	psql := "psql"
	if _, err := exec.LookPath(psql); err != nil {
		psql = shellQuote(pg.Command(ctx, psql).Path)
	}
	return psql + " " + shellQuote(pg.URL("postgres")) +
		` -c "INSERT INTO outbox.events (type, payload) VALUES ('hello.world', '{\"from\": \"psql\"}')"`
}

func shellQuote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
