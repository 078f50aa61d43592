package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"time"

	"github.com/outbox-relay/outbox-relay/internal/relayproc"
)

// command runs the relay's binary to its end.
func (t *trial) command(ctx context.Context, stdin io.Reader, args ...string) error {
	cmd := exec.CommandContext(ctx, t.contender.(relayContender).binary, args...)
	cmd.Env, cmd.Stdin = relayproc.Env(t.env()), stdin
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		return err
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		// The peak that wait(2) reports would include this process's own.
		if peak, err := peakMemory(cmd.Process.Pid); err == nil {
			t.commandPeak = peak.value
		}
		select {
		case <-time.After(10 * time.Millisecond):
		case err := <-done:
			if err != nil {
				return fmt.Errorf("outbox-relay %s: %w:\n%.2000s", args, err, output.Bytes())
			}
			t.exitedCPU += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			return nil
		}
	}
}
