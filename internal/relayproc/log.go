package relayproc

import (
	"bytes"
	"encoding/json"
	"strings"
	"sync"
)

const linesKept = 200

// log collects JSON lines, and remembers which messages it has seen.
type log struct {
	mu       sync.Mutex
	partial  []byte
	lines    []string
	messages map[string]chan struct{} // closed once seen
}

func newLog() *log { return &log{messages: map[string]chan struct{}{}} }

func (l *log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.partial = append(l.partial, p...)
	for {
		end := bytes.IndexByte(l.partial, '\n') + 1
		if end == 0 {
			return len(p), nil
		}
		l.add(l.partial[:end])
		l.partial = l.partial[end:]
	}
}

func (l *log) add(line []byte) {
	l.lines = append(l.lines, string(line))
	l.lines = l.lines[max(0, len(l.lines)-linesKept):]

	var entry struct{ Msg string }
	if json.Unmarshal(line, &entry) != nil {
		return
	}
	signal := l.signal(entry.Msg)
	select {
	case <-signal:
	default:
		close(signal)
	}
}

func (l *log) seen(msg string) <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.signal(msg)
}

func (l *log) signal(msg string) chan struct{} {
	if l.messages[msg] == nil {
		l.messages[msg] = make(chan struct{})
	}
	return l.messages[msg]
}

func (l *log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Join(l.lines, "") + string(l.partial)
}
