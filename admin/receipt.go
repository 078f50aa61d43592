package admin

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

var errKeyReused = conflict("this idempotency key was used for a different request: give each request a key of its own")

// digest stands for a request, which is made of text, numbers and maps of them.
func digest(request any) string {
	text, _ := json.Marshal(request) // those can't fail, and maps come sorted
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

func receiptFor(key string, request any) endpoint.Receipt {
	return endpoint.Receipt{Key: digest(key), Request: digest(request)}
}

// receipt is the same for requests that differ only in layout, or in settings that are empty.
func (e NewEndpoint) receipt() endpoint.Receipt {
	given := Values{}
	for name, value := range e.Settings {
		if value = strings.TrimSpace(value); value != "" {
			given[name] = value
		}
	}
	// Not e itself: a field that is added to it would void every stored receipt.
	return receiptFor("", []any{e.Name, e.Tenant, e.Paused, given})
}
