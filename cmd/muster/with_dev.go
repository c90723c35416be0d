//go:build !production

package main

import "muster/cmd/muster/dev"

var devCommand = dev.Command
