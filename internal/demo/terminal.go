package demo

import (
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"strings"

	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
)

// maxShown keeps a large payload from flooding the terminal.
const maxShown = 2000

// printable escapes whatever a terminal would obey rather than show.
func printable(text string) string {
	var b strings.Builder
	for i, r := range text {
		switch {
		case i >= maxShown:
			return fmt.Sprintf("%s... (%d bytes in all)", b.String(), len(text))
		case strconv.IsGraphic(r):
			b.WriteRune(r)
		default:
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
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
