package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/outbox-relay/outbox-relay/internal/terminal"
)

// output is the flag of each command that reports.
type output struct {
	JSON bool `help:"Print JSON, for scripts."`
}

// print writes value as JSON if that was asked for, and otherwise what text
// writes, with its tab-separated columns aligned.
func (o output) print(value any, text func(io.Writer)) error {
	if o.JSON {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
	var b strings.Builder
	text(&b)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, printable(b.String())); err != nil {
		return err
	}
	return table.Flush()
}

// say reports what a command did.
func (o output) say(message string) error {
	return o.print(map[string]string{"result": message}, func(w io.Writer) { fmt.Fprintln(w, message) })
}

// printable keeps names that came from users or from Postgres from steering the terminal.
func printable(text string) string { return terminal.Escape(text, '\n', '\t') }

// writeField writes a name and its value in two columns, however many lines the value has.
func writeField(w io.Writer, name, value string) {
	fmt.Fprintf(w, "%s\t%s\n", name, strings.NewReplacer("\n", "\n\t", "\t", " ").Replace(value))
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
