package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// memoryLimit is the relay's target for resident memory, in MiB.
const memoryLimit = 64

// peakMemory is the running sender's highest resident memory so far.
func (t *trial) peakMemory(name string) (figure, error) {
	value, err := procField(fmt.Sprintf("/proc/%d/status", t.sender.Pid()), "VmHWM")
	if err != nil {
		return figure{}, err
	}
	kib, err := strconv.ParseFloat(strings.TrimSuffix(value, " kB"), 64)
	return figure{name: name + ", MiB", value: kib / 1024, under: cmp.Or(t.memoryLimit, memoryLimit)}, err
}

// usage holds running totals: subtract one reading from a later one.
type usage struct {
	senderCPU, postgresCPU time.Duration
	walBytes               int64
}

func (t *trial) usage(ctx context.Context) (u usage, err error) {
	if t.sender != nil {
		u.senderCPU = familyCPU(strconv.Itoa(t.sender.Pid()))
	}
	pidFile, err := os.ReadFile(filepath.Join(t.pg.Dir(), "postmaster.pid"))
	if err != nil {
		return u, err
	}
	postmaster, _, _ := strings.Cut(string(pidFile), "\n")
	u.postgresCPU = familyCPU(postmaster)
	err = t.db.QueryRow(ctx, "SELECT (pg_current_wal_insert_lsn() - '0/0')::bigint").Scan(&u.walBytes)
	return u, err
}

// familyCPU is the CPU time of a process and its children, live or finished.
func familyCPU(pid string) (total time.Duration) {
	// Positions after the command's name; see proc_pid_stat(5).
	const parent, firstTime, lastTime = 1, 11, 14
	const tick = 10 * time.Millisecond
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range paths {
		stat, _ := os.ReadFile(path) // A process may have just exited.
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) <= lastTime || (path != "/proc/"+pid+"/stat" && fields[parent] != pid) {
			continue
		}
		for _, field := range fields[firstTime : lastTime+1] {
			ticks, _ := strconv.Atoi(field)
			total += time.Duration(ticks) * tick
		}
	}
	return total
}

// procField reads the value from a "name: value" line.
func procField(path, name string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(content)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value), nil
		}
	}
	return "", fmt.Errorf("%s has no %s", path, name)
}
