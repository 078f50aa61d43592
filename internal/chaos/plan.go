package chaos

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"
)

// Kind is a kind of fault.
type Kind string

// The kinds of fault.
const (
	Kill            Kind = "kill"
	CleanStop       Kind = "clean stop"
	ShortFreeze     Kind = "short freeze"
	LongFreeze      Kind = "freeze past eviction"
	Cut             Kind = "cut connections"
	HalfOpen        Kind = "half-open connections"
	Outage          Kind = "receiver outage"
	PostgresCrash   Kind = "Postgres crash"
	PostgresRestart Kind = "Postgres restart"
	DropSlot        Kind = "slot dropped"
	InvalidateSlot  Kind = "slot invalidated"
	DropPublication Kind = "publication dropped"
	Failover        Kind = "failover"
)

// abrupt reports whether the fault can keep a relay from recording what it has sent.
func (k Kind) abrupt() bool { return k != CleanStop && k != Outage }

// blow says how to deal a kind of fault.
type blow struct {
	kind   Kind
	weight int
	takes  time.Duration // roughly, with the recovery; it only paces the writers
	deal   func(*run, context.Context) error
}

var blows = []blow{
	{Kill, 24, time.Second, (*run).kill},
	{CleanStop, 10, time.Second, (*run).stopCleanly},
	{ShortFreeze, 10, 2 * time.Second, (*run).freeze},
	{LongFreeze, 2, 22 * time.Second, (*run).freezePastEviction},
	{Cut, 12, time.Second, (*run).cut},
	{HalfOpen, 3, 18 * time.Second, (*run).silence},
	{Outage, 4, 2 * time.Second, (*run).outage},
	{PostgresCrash, 8, 2 * time.Second, (*run).crashPostgres},
	{PostgresRestart, 3, time.Second, (*run).restartPostgres},
	{DropSlot, 6, time.Second, (*run).dropSlot},
	{InvalidateSlot, 3, time.Second, (*run).invalidateSlot},
	{DropPublication, 3, time.Second, (*run).dropPublication},
	{Failover, 4, 4 * time.Second, (*run).failOver},
}

// Kinds lists every kind of fault.
func Kinds() (kinds []Kind) {
	for _, b := range blows {
		kinds = append(kinds, b.kind)
	}
	return kinds
}

// plan draws n faults of the given kinds: each once, as far as n allows, and the rest by weight.
func plan(random *rand.Rand, kinds []Kind, n int) []blow {
	var planned, urn []blow
	for _, b := range blows {
		if slices.Contains(kinds, b.kind) {
			planned, urn = append(planned, b), append(urn, slices.Repeat([]blow{b}, b.weight)...)
		}
	}
	for len(planned) < n {
		planned = append(planned, urn[random.IntN(len(urn))])
	}
	random.Shuffle(len(planned), func(i, j int) { planned[i], planned[j] = planned[j], planned[i] })
	return planned[:n]
}

// fork gives a goroutine, or a step whose draws depend on timing, numbers of its own.
func fork(random *rand.Rand) *rand.Rand {
	return rand.New(rand.NewPCG(random.Uint64(), random.Uint64()))
}

func upTo(random *rand.Rand, d time.Duration) time.Duration {
	return time.Duration(random.Int64N(int64(d)))
}
