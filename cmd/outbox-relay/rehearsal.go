package main

import (
	"fmt"
	"io"
)

// rehearsal is the flag of each command that repairs.
type rehearsal struct {
	DryRun bool `help:"Count what would be done, and change nothing."`
}

// conclude follows a command's counts with its notes.
func (r rehearsal) conclude(w io.Writer, notes ...string) {
	for _, note := range notes {
		fmt.Fprintln(w, note)
	}
	if r.DryRun {
		fmt.Fprintln(w, "This was a dry run: nothing was changed.")
	}
}
