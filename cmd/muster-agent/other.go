//go:build !linux

package main

import (
	"fmt"
	"os"
)

func main() {
	fmt.Fprintln(os.Stderr, "muster-agent: only Linux machines can be inspected; build with GOOS=linux")
	os.Exit(1)
}
