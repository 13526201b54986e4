// Command reins is a live monitor and circuit breaker for LLM agent sessions.
package main

import (
	"os"

	"github.com/reins-guard/reins/cli"
)

func main() { os.Exit(cli.Main()) }
