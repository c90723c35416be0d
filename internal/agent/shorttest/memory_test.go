//go:build linux

package shorttest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

func TestSpareMemoryLeavesAReserve(t *testing.T) {
	for name, c := range map[string]struct {
		meminfo string
		wantMiB int64
		wantErr string
	}{
		"small":   {meminfo: "MemTotal: 524288 kB\nMemAvailable:     409600 kB\nCached: 1 kB\n", wantMiB: 400 - 96 - 8},
		"large":   {meminfo: "MemAvailable: 1024000000 kB\n", wantMiB: 1_000_000 - 96 - 20_000},
		"tiny":    {meminfo: "MemAvailable: 81920 kB\n", wantErr: "only 80 MiB"},
		"unknown": {meminfo: "MemTotal: 524288 kB\n", wantErr: "cannot tell how much memory is free"},
	} {
		spare, err := spareMemory(c.meminfo)
		if spare != c.wantMiB<<20 || (err == nil) != (c.wantErr == "") || !strings.Contains(fmt.Sprint(err), c.wantErr) {
			t.Errorf("%s: got %d MiB, %v", name, spare>>20, err)
		}
	}
}

func TestHealthyMemoryHasNoErrors(t *testing.T) {
	cpus := fewCPUs(t)
	size := int64(len(cpus) * chunkBytes)
	result, err := memoryTest{cpus: cpus, size: size, allocate: allocate}.run(t.Context(), 50*time.Millisecond)
	if err != nil || result.Errors != 0 || result.TestedBytes != size || result.BytesPerSecond <= 0 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestOnlyWhatWasCheckedCountsAsTested(t *testing.T) {
	result, err := memoryTest{cpus: fewCPUs(t)[:1], size: 8 * chunkBytes, allocate: allocate}.run(t.Context(), 0)
	if err != nil || result.Errors != 0 || result.TestedBytes != chunkBytes {
		t.Errorf("got %+v, %v", result, err)
	}
}

// betweenChunks is a context that acts whenever the test looks at it, which it does between any two chunks.
type betweenChunks struct {
	context.Context
	act func()
}

func (c betweenChunks) Err() error {
	c.act()
	return c.Context.Err()
}

// runSpoiled tests one chunk for the shortest time, and lets spoil change it after every write.
func runSpoiled(t *testing.T, spoil func(memory []byte)) (errors int64, first []string) {
	var memory []byte
	keep := func(size int) (_ []byte, err error) {
		memory, err = allocate(size)
		return memory, err
	}
	result, err := memoryTest{cpus: fewCPUs(t)[:1], size: chunkBytes, allocate: keep}.run(betweenChunks{t.Context(), func() { spoil(memory) }}, 0)
	if err != nil {
		t.Fatal(err)
	}
	return result.Errors, result.FirstErrors
}

func TestAFlippedBitIsFound(t *testing.T) {
	var once bool
	var want string
	count, first := runSpoiled(t, func(memory []byte) {
		if !once {
			once = true
			word := (*uint64)(unsafe.Pointer(&memory[4096+8]))
			want = fmt.Sprintf("wrote %016x and read %016x at %s", *word, *word^0x20, locate(addressOf(word)))
			*word ^= 0x20
		}
	})
	if count != 1 || len(first) != 1 || first[0] != want {
		t.Errorf("got %d errors, %q; want %q", count, first, want)
	}
}

func TestTheShortestTestFindsABitStuckEitherWay(t *testing.T) {
	for name, stick := range map[string]func([]byte){
		"at 0": func(memory []byte) { memory[chunkBytes-1] &^= 4 },
		"at 1": func(memory []byte) { memory[chunkBytes-1] |= 4 },
	} {
		if count, first := runSpoiled(t, stick); count != 1 {
			t.Errorf("stuck %s: got %d errors, %q", name, count, first)
		}
	}
}

func TestTwoAddressesThatShareACellAreFound(t *testing.T) {
	const shared = 4096
	count, first := runSpoiled(t, func(memory []byte) { copy(memory[:shared], memory[chunkBytes/2:]) })
	if count != 2*shared/wordBytes || len(first) != maxListed {
		t.Errorf("got %d errors, %q", count, first)
	}
}

// Memory past the end of a mapped file gives the signal that a page with an uncorrectable error does.
func TestABusErrorIsAMemoryError(t *testing.T) {
	empty, err := os.Create(t.TempDir() + "/empty")
	if err != nil {
		t.Fatal(err)
	}
	defer empty.Close()
	mapFile := func(size int) ([]byte, error) {
		return unix.Mmap(int(empty.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	result, err := memoryTest{cpus: fewCPUs(t)[:1], size: chunkBytes, allocate: mapFile}.run(t.Context(), 0)
	if err != nil || result.Errors != 1 || !strings.HasPrefix(result.FirstErrors[0], "a bus error at ") {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestMemoryThatCannotBeHadIsNotMeasured(t *testing.T) {
	refuse := func(int) ([]byte, error) { return nil, unix.ENOMEM }
	if _, err := (memoryTest{cpus: fewCPUs(t)[:1], size: chunkBytes, allocate: refuse}).run(t.Context(), 0); !errors.Is(err, unix.ENOMEM) {
		t.Errorf("got %v", err)
	}
	if _, err := (memoryTest{cpus: fewCPUs(t), size: 4096, allocate: allocate}).run(t.Context(), 0); err == nil {
		t.Error("less than a chunk was tested")
	}
}

func TestTheMemoryTestStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err := memoryTest{cpus: fewCPUs(t), size: 2 * chunkBytes, allocate: allocate}.run(ctx, time.Hour)
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
