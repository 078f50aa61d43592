package conformance

import (
	"encoding/json"
	"errors"
	"io"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// nodeCall names a function in node/libraries.js, and holds its arguments.
type nodeCall struct {
	Name        string            `json:"name"`
	Secret      string            `json:"secret"`
	MoreSecrets []string          `json:"moreSecrets,omitempty"`
	EndpointID  string            `json:"endpointId"`
	Headers     map[string]string `json:"headers"`
	Body        []byte            `json:"body"`
}

// nodeProcess serves all the tests, since loading the libraries takes seconds. It ends with its input.
type nodeProcess struct {
	mu      sync.Mutex
	cmd     *exec.Cmd
	calls   io.Writer
	answers *json.Decoder
	stderr  strings.Builder
}

var startNode = sync.OnceValues(func() (*nodeProcess, error) {
	p := &nodeProcess{cmd: exec.Command("node", "node/main.js")}
	p.cmd.Stderr = &p.stderr
	stdin, inErr := p.cmd.StdinPipe()
	stdout, outErr := p.cmd.StdoutPipe()
	p.calls, p.answers = stdin, json.NewDecoder(stdout)
	return p, errors.Join(inErr, outErr, p.cmd.Start())
})

// on returns what the function returned, or what it threw. A fault of Node's
// own fails the test, so that it can't pass for a refusal.
func (c nodeCall) on(t *testing.T, w webhook) (json.RawMessage, error) {
	t.Helper()
	c.Headers, c.Body = map[string]string{}, w.body
	for name, values := range w.header {
		c.Headers[strings.ToLower(name)] = strings.Join(values, ", ") // as node:http does
	}
	p, err := startNode()
	require.NoError(t, err, "install Node.js 20 or later")
	p.mu.Lock()
	defer p.mu.Unlock()
	var answer struct {
		Result json.RawMessage
		Error  string
	}
	if err := errors.Join(json.NewEncoder(p.calls).Encode(c), p.answers.Decode(&answer)); err != nil {
		_ = p.cmd.Process.Kill()
		_ = p.cmd.Wait()
		t.Fatalf("Node.js gave no answer (%v): run `npm ci --ignore-scripts --prefix node` in conformance/\n%.2000s", err, p.stderr.String())
	}
	if answer.Error != "" {
		return nil, errors.New(answer.Error)
	}
	return answer.Result, nil
}

// into is on for a call that must succeed.
func (c nodeCall) into(t *testing.T, w webhook, result any) {
	t.Helper()
	raw, err := c.on(t, w)
	require.NoError(t, err, c.Name)
	require.NoError(t, json.Unmarshal(raw, result))
}
