package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/outbox-relay/outbox-relay/admin"
)

// paging is the flags of the lists of events and deliveries.
type paging struct {
	Limit int    `default:"50" help:"The most to list."`
	After string `placeholder:"CURSOR" help:"Go on from the page that printed this."`
}

func (p paging) page() admin.Paging { return admin.Paging(p) }

func writeNext(w io.Writer, next *string) {
	if next != nil {
		fmt.Fprintf(w, "There may be more: add --after %s\n", *next)
	}
}

// narrowing is the value of a flag that narrows a list. A script's unset variable must not list everyone's.
func narrowing(flag string, value *string) (string, error) {
	if value == nil {
		return "", nil
	}
	if *value == "" {
		return "", usageError{fmt.Errorf("--%s is empty: give it a value, or leave it out", flag)}
	}
	return *value, nil
}

var oneLine = strings.NewReplacer("\r\n", " ", "\n", " ", "\t", " ")

// cell keeps text from users and receivers to one cell of a table, of at most width characters.
func cell(text *string, width int) string {
	if text == nil || *text == "" {
		return "-"
	}
	short := fmt.Sprintf("%.*s", width, *text)
	if short != *text {
		short += "…"
	}
	return oneLine.Replace(short)
}

func timeCell(t *time.Time) string {
	if t == nil {
		return "-"
	}
	return stamp(*t)
}
