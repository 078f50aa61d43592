package admin

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

// As in the events table.
const maxTenant, maxType = 1024, 1024

func isLine(text string, most int) bool {
	return len(text) <= most && !strings.ContainsRune(text, utf8.RuneError) && !strings.ContainsFunc(text, unicode.IsControl)
}

func notALine(field string, most int) error {
	return invalid(field, "must be one line of text, at most %d bytes long", most)
}

// checkText refuses what no column can hold.
func checkText(field, value string) error {
	if !utf8.ValidString(value) || strings.ContainsRune(value, 0) {
		return invalid(field, "is not text in UTF-8")
	}
	return nil
}

// exactlyOne fails unless one of the choices, whose fields are named in order, was made.
func exactlyOne(fields [3]string, made ...bool) error {
	n := 0
	for _, m := range made {
		if m {
			n++
		}
	}
	if n != 1 {
		return invalid("", "give exactly one of --%s, --%s and --%s, and no empty value", fields[0], fields[1], fields[2])
	}
	return nil
}

// A name goes into headers, URLs and command lines as it is.
var endpointName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.:-]{0,127}$`)

func checkEndpointName(name string) error {
	switch {
	case name == "":
		return invalid("name", "is required")
	case !endpointName.MatchString(name):
		// Not quoted: a URL in its place may hold a secret.
		return invalid("name", "is not usable: use up to 128 letters, digits and _ . : -, with a letter or digit first")
	case strings.EqualFold(name, endpoint.DefaultName):
		return invalid("name", "default is the endpoint that the OUTBOX_ENDPOINT_* variables define: choose another name")
	}
	return nil
}

// checkAnyEndpointName also takes the default endpoint's.
func checkAnyEndpointName(name string) error {
	if name == endpoint.DefaultName {
		return nil
	}
	return checkEndpointName(name)
}
