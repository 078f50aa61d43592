package event

import "time"

// Summary is what a listing shows of an event.
type Summary struct {
	ID, Type, Key, Tenant string
	At                    time.Time // zero: unknown
	Mark                  Mark
}

// Mark is how far one of a listing's sources has been read. What its fields
// mean is up to the source. The zero value is the start.
type Mark struct {
	Micros int64  `json:"t,omitempty"`
	N      int64  `json:"n,omitempty"`
	ID     string `json:"i,omitempty"`
}

// Stretch is what one read of a source found, newest first.
type Stretch struct {
	Found []Summary
	// Reached is where to go on after the last of them. Nil means that there are no more.
	Reached *Mark
}
