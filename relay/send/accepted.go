package send

import (
	"bytes"
	"strconv"
)

// plainAcceptance recognises the usual answer without net/http's parser and its
// allocations: a whole 2xx response in HTTP/1.1, of a stated length, that keeps
// the connection, with nothing after it. For anything else it returns 0, and that parser decides.
func plainAcceptance(response []byte) (status int) {
	head, body, whole := bytes.Cut(response, []byte("\r\n\r\n"))
	line, headers, _ := bytes.Cut(head, crlf)
	if !whole || len(line) < 12 || string(line[:10]) != "HTTP/1.1 2" || len(line) > 12 && line[12] != ' ' || !printable(line) {
		return 0
	}
	status, _ = strconv.Atoi(string(line[9:12]))
	sized := false
	for len(headers) > 0 {
		line, headers, _ = bytes.Cut(headers, crlf)
		name, value, _ := bytes.Cut(line, []byte(": "))
		switch {
		case len(name) == len(line) || !plainName(name) || !printable(value) || spells(name, "Transfer-Encoding"):
			return 0
		case spells(name, "Connection") && !spells(value, "keep-alive"):
			return 0
		case spells(name, "Content-Length"):
			if sized = true; string(value) != strconv.Itoa(len(body)) {
				return 0
			}
		}
	}
	if status == 204 && len(body) == 0 || status != 204 && sized {
		return status
	}
	return 0
}

var crlf = []byte("\r\n")

func spells(text []byte, name string) bool {
	return len(text) == len(name) && bytes.EqualFold(text, []byte(name))
}

func plainName(name []byte) bool {
	for _, c := range name {
		if lower := c | 0x20; c != '-' && (c < '0' || c > '9') && (lower < 'a' || lower > 'z') {
			return false
		}
	}
	return len(name) > 0
}

func printable(text []byte) bool {
	for _, c := range text {
		if c < ' ' || c > '~' {
			return false
		}
	}
	return true
}
