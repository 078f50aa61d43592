package admin

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

const maxImportLine = 1 << 20

// ImportLine is one line of an import: an endpoint, or why it is not one.
type ImportLine struct {
	Number int
	NewEndpoint
	Err error
}

// ReadImport reads JSON lines. Its errors, and those of its lines, quote no value.
func ReadImport(r io.Reader) (lines []ImportLine, _ error) {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(nil, maxImportLine)
	number := 1
	for ; scanner.Scan(); number++ {
		// Files that were joined have a byte order mark in the middle too.
		text := bytes.TrimSpace(bytes.TrimPrefix(scanner.Bytes(), []byte("\uFEFF")))
		switch {
		case len(text) == 0:
			continue
		case len(lines) == 0 && (bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff"))):
			return nil, invalid("input", "is UTF-16: save it as UTF-8")
		case len(lines) == 0 && text[0] == '[':
			return nil, invalid("input", "is a JSON array: put one object on each line, as `jq -c '.[]'` does")
		case len(lines) == 0 && string(text) == "{":
			return nil, invalid("input", "spreads an object over several lines: put each on one, as `jq -c` does")
		}
		line := ImportLine{Number: number}
		line.NewEndpoint, line.Err = ParseEndpoint(text)
		lines = append(lines, line)
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return nil, invalid(fmt.Sprint("line ", number), "is longer than %d bytes: put one object on each line", maxImportLine)
	}
	if scanner.Err() == nil && len(lines) == 0 {
		return nil, invalid("input", "is empty: pipe in one JSON object for each endpoint, a line each")
	}
	return lines, scanner.Err()
}
