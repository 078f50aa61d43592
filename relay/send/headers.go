package send

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/event"
)

// addHeaders adds the headers that the event and the endpoint ask for. Requests
// share the value slices, which are only read.
func addHeaders(h http.Header, ep *endpoint.Endpoint, ev *event.Event) error {
	if len(ev.Headers) > 0 {
		if err := addEventHeaders(h, ep, ev.Headers); err != nil {
			return err
		}
	}
	maps.Copy(h, ep.Headers)
	return nil
}

func addEventHeaders(h http.Header, ep *endpoint.Endpoint, object []byte) error {
	var values map[string]*string
	if json.Unmarshal(object, &values) != nil {
		return errors.New("the event's headers are not a JSON object of strings")
	}
	for name, value := range values {
		name = http.CanonicalHeaderKey(name)
		switch {
		case value == nil || ep.Reserves(name) || ep.Headers[name] != nil:
			continue
		case !httpguts.ValidHeaderFieldName(name):
			return errors.New("one of the event's headers has a name that HTTP does not allow")
		case !httpguts.ValidHeaderFieldValue(*value):
			return fmt.Errorf("the event's header %.60s has a control character in its value", name)
		}
		// Space around a value is no part of it.
		h[name] = append(h[name], strings.Trim(*value, " \t"))
		// Names that differ only in case must come out alike on every attempt.
		slices.Sort(h[name])
	}
	return nil
}
