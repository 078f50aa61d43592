package main

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// usualMemory is the runtime's share of 64 MiB. The rest is for the binary itself.
const usualMemory = 34 << 20

// binaryPages count against a container's limit, but not against the runtime's.
const binaryPages = 26 << 20

// mostGarbage is plenty for any rate. A heap past it holds huge payloads, which are quick to collect.
const mostGarbage = 48 << 20

// paceCollector trades memory that a sidecar has to spare for speed. The live
// heap is a few megabytes, so at Go's default pace it would be collected without pause.
func paceCollector() {
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	ceiling := uint64(math.MaxInt64)
	if limit, err := memlimit.FromCgroup(); err == nil {
		ceiling = ceilingWithin(limit)
	}
	if os.Getenv("GOGC") != "" {
		debug.SetMemoryLimit(int64(ceiling))
		return
	}
	debug.SetGCPercent(400)
	followLiveHeap(ceiling)
}

// ceilingWithin is the runtime's share of a container's limit. A tenth is kept
// back because the runtime's limit is soft, and sockets are charged to the container too.
func ceilingWithin(limit uint64) uint64 {
	return limit - min(limit/2, limit/10+binaryPages)
}

// followLiveHeap sets the memory limit after each collection. Thousands of
// endpoints or connections outgrow a fixed one, and the collector would then run all the time.
func followLiveHeap(ceiling uint64) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	live, stacks := samples[0].Value.Uint64(), samples[1].Value.Uint64()
	debug.SetMemoryLimit(int64(min(ceiling, max(usualMemory, live+min(live, mostGarbage)+stacks+2<<20))))
	runtime.AddCleanup(new(*byte), followLiveHeap, ceiling)
}
