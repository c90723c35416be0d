//go:build linux

package shorttest

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"time"
	"unsafe"
)

const (
	// chunkBytes is how much is written or read between two looks at the clock.
	chunkBytes = 1 << 20
	wordBytes  = 8
	chunkWords = chunkBytes / wordBytes

	// maxListed bounds the faults that a result lists one by one.
	maxListed = 8
)

// pattern gives each word a value, from its address.
type pattern struct{ factor, mask uint64 }

func (p pattern) at(address uintptr) uint64 { return uint64(address)*p.factor ^ p.mask }

// scatter is odd, so that no two addresses get the same value, and has no regular bits.
const scatter = 0x9e3779b97f4a7c15

// patterns come in pairs that set every bit both ways. The first pair also finds two addresses that share a cell.
var patterns = []pattern{
	{factor: scatter}, {factor: scatter, mask: 1<<64 - 1},
	{mask: 0x5555555555555555}, {mask: 0xaaaaaaaaaaaaaaaa},
	{mask: 0}, {mask: 1<<64 - 1},
	{factor: 1}, {factor: 1, mask: 1<<64 - 1},
}

// region is the memory that one thread tests, and what it has found there.
type region struct {
	words []uint64

	testedBytes    int64
	bytesPerSecond float64
	errors         int64
	firstErrors    []string
	listed         []uintptr // the addresses in firstErrors
}

// test reads no word back before the whole region has been written, so that the caches cannot answer for the memory.
func (r *region) test(ctx context.Context, memory []byte, duration time.Duration) (err error) {
	debug.SetPanicOnFault(true)
	defer r.catchFault(&err)
	deadline := time.Now().Add(duration)
	r.words = unsafe.Slice((*uint64)(unsafe.Pointer(&memory[0])), len(memory)/wordBytes)
	r.fill(ctx, time.Now().Add(duration/3))

	// The speed leaves out the filling, which mostly measures the kernel.
	began := time.Now()
	var checkedBytes int64
	for pass := 0; ; pass++ {
		old, next := patterns[pass%len(patterns)], patterns[(pass+1)%len(patterns)]
		for chunk := range slices.Chunk(r.words, chunkWords) {
			if err := ctx.Err(); err != nil {
				return err
			}
			// The first pair of patterns is checked in full, however late it is.
			if pass >= 2 && time.Now().After(deadline) {
				r.bytesPerSecond = float64(checkedBytes) / time.Since(began).Seconds()
				return nil
			}
			r.checkAndWrite(chunk, old, next)
			checkedBytes += chunkBytes
			if pass == 0 {
				r.testedBytes = checkedBytes
			}
		}
	}
}

// fill writes the first pattern. If time runs out, the region shrinks to what has been written.
func (r *region) fill(ctx context.Context, until time.Time) {
	filled := 0
	for chunk := range slices.Chunk(r.words, chunkWords) {
		first := patterns[0]
		for i := range chunk {
			chunk[i] = first.at(addressOf(&chunk[i]))
		}
		filled += len(chunk)
		if ctx.Err() != nil || time.Now().After(until) {
			break
		}
	}
	r.words = r.words[:filled]
}

func (r *region) checkAndWrite(chunk []uint64, old, next pattern) {
	for i, got := range chunk {
		address := addressOf(&chunk[i])
		if want := old.at(address); got != want {
			r.noteWrongWord(address, got, want)
		}
		chunk[i] = next.at(address)
	}
}

func addressOf(word *uint64) uintptr { return uintptr(unsafe.Pointer(word)) }

func (r *region) noteWrongWord(address uintptr, got, want uint64) {
	r.errors++
	if len(r.listed) == maxListed || slices.Contains(r.listed, address) {
		return
	}
	r.listed = append(r.listed, address)
	r.firstErrors = append(r.firstErrors, fmt.Sprintf("wrote %016x and read %016x at %s", want, got, locate(address)))
}

// catchFault counts a bus error, by which the kernel takes away a page that had an uncorrectable error.
func (r *region) catchFault(err *error) {
	cause := recover()
	if cause == nil {
		return
	}
	fault, isFault := cause.(interface{ Addr() uintptr })
	if !isFault {
		panic(cause)
	}
	r.errors++
	r.firstErrors = append(r.firstErrors, "a bus error at "+locate(fault.Addr()))
	*err = errors.New("a bus error ended the test")
}

// locate describes a virtual address by the physical one, which the kernel tells only to root.
func locate(address uintptr) string {
	const (
		unknown   = "an unknown physical address"
		present   = 1 << 63
		frameMask = 1<<55 - 1
	)
	pagemap, err := os.Open("/proc/self/pagemap")
	if err != nil {
		return unknown
	}
	defer pagemap.Close()
	pageBytes := uint64(os.Getpagesize())
	var raw [8]byte
	if _, err := pagemap.ReadAt(raw[:], int64(uint64(address)/pageBytes)*int64(len(raw))); err != nil {
		return unknown
	}
	entry := binary.NativeEndian.Uint64(raw[:])
	if entry&present == 0 || entry&frameMask == 0 {
		return unknown
	}
	return fmt.Sprintf("physical address %#x", (entry&frameMask)*pageBytes+uint64(address)%pageBytes)
}
