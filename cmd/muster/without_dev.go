//go:build production

package main

import (
	"errors"

	"github.com/spf13/cobra"
)

func devCommand() *cobra.Command {
	return &cobra.Command{
		Use: "dev", Hidden: true, DisableFlagParsing: true,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("this is a production build, without the embedded Temporal server; run muster api and muster worker, or build without -tags production")
		},
	}
}
