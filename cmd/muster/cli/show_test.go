package cli

import (
	"testing"

	"muster/internal/hardware/inventory"
)

func TestAnUnknownCPUCountIsLeftOut(t *testing.T) {
	for count, want := range map[int]string{0: "Xeon, x86_64", 1: "Xeon, 1 thread, x86_64", 64: "Xeon, 64 threads, x86_64"} {
		if got := describeCPU(inventory.CPU{ModelName: "Xeon", Count: count, Architecture: "x86_64"}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
