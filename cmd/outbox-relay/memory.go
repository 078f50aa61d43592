package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// usualMemory is the runtime's share of 64 MiB. The rest is for the binary itself.
const usualMemory = 43 << 20

// paceCollector trades memory that a sidecar has to spare for speed. The live
// heap is a few megabytes, so at Go's default pace it would be collected without pause.
func paceCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(400)
		followLiveHeap(struct{}{})
	}
}

// followLiveHeap sets the memory limit after each collection. Thousands of
// endpoints or connections outgrow a fixed one, and the collector would then run all the time.
func followLiveHeap(struct{}) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	live, stacks := samples[0].Value.Uint64(), samples[1].Value.Uint64()
	debug.SetMemoryLimit(int64(max(usualMemory, 2*live+stacks+4<<20)))
	runtime.AddCleanup(new(*byte), followLiveHeap, struct{}{})
}
