package admin

import (
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/outbox-relay/outbox-relay/relay/event"
)

// Paging chooses a page of events or deliveries.
type Paging struct {
	Limit int
	// After is the Next of the page before, or empty for the first.
	After string
}

const maxPage = 10_000

// cursor has a mark for each of a listing's sources that may have more. It is nil on the first page.
type cursor map[string]event.Mark

// open checks the paging, and reads a cursor that may name these sources, which are letters.
func (p Paging) open(sources string) (c cursor, err error) {
	if p.Limit < 1 || p.Limit > maxPage {
		return nil, invalid("limit", "must be from 1 to %d", maxPage)
	}
	after := strings.TrimSpace(p.After)
	if after == "" {
		return nil, nil
	}
	text, err := base64.RawURLEncoding.DecodeString(after)
	valid := err == nil && json.Unmarshal(text, &c) == nil && len(c) > 0
	for source, mark := range c {
		valid = valid && len(source) == 1 && strings.Contains(sources, source) && checkText("after", mark.ID) == nil
	}
	if !valid {
		return nil, invalid("after", "is not a cursor of this list: copy it whole from the page before")
	}
	return c, nil
}

// next is nil if no source has more.
func (c cursor) next() *string {
	if len(c) == 0 {
		return nil
	}
	text, _ := json.Marshal(c) // numbers and strings can't fail
	return new(base64.RawURLEncoding.EncodeToString(text))
}

// orNil makes a zero value null in JSON.
func orNil[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}
