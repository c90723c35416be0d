//go:build unix

// Package cputime lets a benchmark report CPU time, which a busy machine distorts less than wall time.
package cputime

import (
	"syscall"
	"testing"
	"time"
)

// Report adds cpu-ms/op, the garbage collector's share included. Write
// `defer cputime.Report(b)()` just before the loop.
func Report(b *testing.B) func() {
	start := Used()
	return func() {
		milliseconds := float64((Used() - start).Microseconds()) / 1000
		b.ReportMetric(milliseconds/float64(b.N), "cpu-ms/op")
	}
}

// Used is the CPU time of this process so far, without that of its children.
func Used() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
