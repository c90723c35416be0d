// Command muster is the inspection service and its command line.
package main

import (
	"os"

	"muster/cmd/muster/cli"
)

func main() { os.Exit(cli.Main(devCommand())) }
