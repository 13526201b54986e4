// Package e2e tests the built binary from outside: real processes, signals, ports and folders.
package e2e
