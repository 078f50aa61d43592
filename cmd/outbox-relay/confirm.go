package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"
)

// confirmation is the flag of each command that destroys.
type confirmation struct {
	Yes bool `short:"y" help:"Don't ask first."`
}

func (c confirmation) asks() bool { return !c.Yes && term.IsTerminal(int(os.Stdin.Fd())) }

// confirm asks before more than one thing is destroyed. A script, which has no terminal, is not asked.
func (c confirmation) confirm(ctx context.Context, things int64, question string) error {
	if things <= 1 || !c.asks() {
		return nil
	}
	fmt.Fprint(os.Stderr, printable(question), " [y/N] ")
	answer, _ := fromStdin(ctx, func() (string, error) { return bufio.NewReader(os.Stdin).ReadString('\n') })
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errors.New("not confirmed, so nothing was changed")
	}
	return nil
}

// fromStdin lets Ctrl-C end a read, which the signal alone does not, since main catches it.
func fromStdin[T any](ctx context.Context, read func() (T, error)) (zero T, _ error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return zero, context.Cause(ctx)
	}
}
