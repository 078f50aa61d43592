// Package digest keeps a log readable when the same thing happens to thousands of deliveries or endpoints.
package digest

import (
	"sync"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

const (
	// A burst is summed up soon, and lasting trouble once a minute.
	firstPeriod = 10 * time.Second
	laterPeriod = time.Minute

	mostLines = 5  // of one message in a period, beside its summary
	mostNames = 10 // in a summary
)

// Core writes a message the first time that it concerns an endpoint, and counts
// the repeats. At the end of each period it writes the last of those, with the
// count and the endpoints concerned, so nothing is dropped in silence.
// Sync ends every period. Fields that With adds would bypass it.
type Core struct {
	zapcore.Core

	mu     sync.Mutex
	topics map[string]*topic // by message
}

// subject is what makes a line news. An error is no part of it, as its text may vary from try to try.
type subject struct{ endpoint, reason string }

// topic is one message's current period.
type topic struct {
	timer        *time.Timer
	before, seen map[subject]bool // in the previous period, and in this one
	lines        int

	held      int
	endpoints map[string]bool // of the lines held
	names     []string
	entry     zapcore.Entry
	fields    []zapcore.Field
}

// Wrap returns a logger that digests what it writes to log.
func Wrap(log *zap.Logger) *zap.Logger {
	return zap.New(&Core{Core: log.Core(), topics: map[string]*topic{}})
}

// Check implements zapcore.Core.
func (c *Core) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if c.Enabled(entry.Level) {
		return checked.AddCore(entry, c)
	}
	return checked
}

// Write implements zapcore.Core.
func (c *Core) Write(entry zapcore.Entry, fields []zapcore.Field) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.topics[entry.Message]
	if t == nil {
		t = c.begin(entry.Message, nil, firstPeriod)
	}
	s := subjectOf(fields)
	news := !t.seen[s] && !t.before[s]
	if t.seen[s] = true; news && t.lines < mostLines {
		t.lines++
		return c.Core.Write(entry, fields)
	}
	t.held++
	t.entry, t.fields = entry, append(t.fields[:0], fields...)
	if s.endpoint != "" && !t.endpoints[s.endpoint] {
		if t.endpoints[s.endpoint] = true; len(t.names) < mostNames {
			t.names = append(t.names, s.endpoint)
		}
	}
	return nil
}

func subjectOf(fields []zapcore.Field) (s subject) {
	for _, f := range fields {
		switch f.Key {
		case "endpoint":
			s.endpoint = f.String
		case "reason":
			s.reason = f.String
		}
	}
	return s
}

func (c *Core) begin(message string, before map[subject]bool, period time.Duration) *topic {
	t := &topic{before: before, seen: map[subject]bool{}, endpoints: map[string]bool{}}
	c.topics[message] = t
	t.timer = time.AfterFunc(period, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.topics[message] != t {
			return // Sync got there first
		}
		if c.end(message, t); len(t.seen) > 0 {
			c.begin(message, t.seen, laterPeriod)
		}
	})
	return t
}

func (c *Core) end(message string, t *topic) {
	t.timer.Stop()
	delete(c.topics, message)
	if t.held == 0 {
		return
	}
	fields := append(t.fields, zap.Int("times", t.held), zap.Time("last", t.entry.Time)) //nolint:gocritic // the topic is over
	if len(t.endpoints) > 1 {
		fields = append(fields, zap.Int("endpoints", len(t.endpoints)), zap.Strings("among", t.names))
	}
	t.entry.Time = time.Now()
	_ = c.Core.Write(t.entry, fields) // there is nowhere else to say so
}

// Sync writes the summaries that are owed.
func (c *Core) Sync() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for message, t := range c.topics {
		c.end(message, t)
	}
	return nil
}
