// Prefetch downloads the boot packages of the architectures that it is given, for tests that have no network.
package main

import (
	"context"
	"log"
	"os"

	"muster/internal/boot/ramdisk"
)

func main() {
	for _, name := range os.Args[1:] {
		arch, err := ramdisk.ParseArch(name)
		if err != nil {
			log.Fatal(err)
		}
		if err := ramdisk.Prefetch(context.Background(), ramdisk.DefaultCache(), arch); err != nil {
			log.Fatal(err)
		}
	}
}
