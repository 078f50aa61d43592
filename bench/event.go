package main

import (
	"bytes"
	"strconv"
	"strings"
)

const (
	eventType     = "order.paid"
	payloadPrefix = `{"n":`
)

// payloadSuffix brings a payload to about 500 bytes.
var payloadSuffix = `,"currency":"EUR","total":4200,"note":"` + strings.Repeat("lorem ipsum ", 37) + `"}`

type event struct {
	key, tenant string // empty for none
	payload     string
}

// plainEvent returns the nth event. Its payload carries n, so that the
// receiver needs no map of ids.
func plainEvent(n int) event {
	return event{payload: payloadPrefix + strconv.Itoa(n) + payloadSuffix}
}

// numberOf returns the n of a webhook's body, if the payload is intact.
func numberOf(body []byte) (n int, ok bool) {
	_, rest, found := bytes.Cut(body, []byte(payloadPrefix))
	end := bytes.IndexByte(rest, ',')
	if !found || end < 0 || !bytes.HasPrefix(rest[end:], []byte(payloadSuffix)) {
		return 0, false
	}
	n, err := strconv.Atoi(string(rest[:end]))
	return n, err == nil && n >= 0
}
