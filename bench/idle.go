package main

import (
	"context"
	"time"
)

const idleCPU = "relay's and Postgres's CPU, % of a core"

// idle watches a relay that has sent its few events. Postgres's own background work counts too.
func (t *trial) idle(ctx context.Context) ([]figure, error) {
	if _, err := t.backlog(ctx); err != nil {
		return nil, err
	}
	time.Sleep(t.rest / 5) // for what follows a delivery to end
	before, err := t.usage(ctx)
	if err != nil {
		return nil, err
	}
	time.Sleep(t.rest)
	after, err := t.usage(ctx)
	if err != nil {
		return nil, err
	}
	seconds, sender := after.at.Sub(before.at).Seconds(), after.senderCPU-before.senderCPU
	peak, err := peakMemory(t.sender.Pid())
	return []figure{
		{name: idleCPU, value: 100 * (sender + after.postgresCPU - before.postgresCPU).Seconds() / seconds},
		{name: "the relay's alone", value: 100 * sender.Seconds() / seconds},
		peak,
	}, err
}
